"""What steers a running player: rosbag2's services, and the space bar."""

import os
import select
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import partial
from queue import Empty, SimpleQueue
from threading import Event, Thread
from typing import Any, Protocol

from rclpy.executors import SingleThreadedExecutor

from mimic_ros.geometry.time import SECOND
from mimic_ros.nodes.interfaces import install_hint, interface


class Controlled(Protocol):
    """What can be asked of a player. Each says whether it worked."""

    def pause(self) -> bool: ...
    def resume(self) -> bool: ...
    def toggle_paused(self) -> bool: ...
    def seek(self, stamp: int) -> bool: ...
    def set_rate(self, rate: float) -> bool: ...
    def play_next(self) -> bool: ...


_SERVICES: dict[str, tuple[str, Callable[[Any], tuple[object, ...]]]] = {
    "pause": ("Pause", lambda _: ()),
    "resume": ("Resume", lambda _: ()),
    "toggle_paused": ("TogglePaused", lambda _: ()),
    "seek": ("Seek", lambda request: (request.time.sec * SECOND + request.time.nanosec,)),
    "set_rate": ("SetRate", lambda request: (request.rate,)),
    "play_next": ("PlayNext", lambda _: ()),
}


class Controls:
    """Requests arrive on other threads, and are carried out on the player's while it waits."""

    def __init__(self, node: Any, player: Controlled, warn: Callable[[str], object]) -> None:
        self._node, self._player, self._over = node, player, Event()
        self._requests: SimpleQueue[Callable[[], object]] = SimpleQueue()
        for name, (kind, arguments) in _SERVICES.items():
            if (service := interface(f"rosbag2_interfaces/srv/{kind}")) is None:
                warn(
                    f"there are no services to pause or seek; {install_hint('rosbag2_interfaces')}"
                )
                break
            node.create_service(
                service, f"~/{name}", partial(self._serve, getattr(player, name), arguments)
            )

    def _serve(
        self,
        action: Callable[..., bool],
        arguments: Callable[[Any], tuple[object, ...]],
        request: Any,
        response: Any,
    ) -> Any:
        outcome: Future[bool] = Future()
        self.post(lambda: outcome.set_result(action(*arguments(request))))
        while not (outcome.done() or self._over.wait(0.002)):
            pass
        if hasattr(response, "success"):
            response.success = outcome.done() and outcome.result()
        return response

    def post(self, request: Callable[[], object]) -> None:
        """Have the player's thread call `request`."""
        self._requests.put(request)

    def wait(self, seconds: float) -> bool:
        """Sleep for up to `seconds`, or until a request has been carried out, and say which."""
        try:
            request = self._requests.get(seconds > 0, seconds if seconds > 0 else None)
        except Empty:
            return False
        request()
        return True

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Serve requests and callbacks for as long as this is entered."""
        executor = SingleThreadedExecutor()
        executor.add_node(self._node)

        def spin() -> None:
            while not self._over.is_set():
                executor.spin_once(timeout_sec=1.0)

        # `executor.wake` would only make it wait anew.
        alarm = self._node.create_guard_condition(lambda: None)
        thread = Thread(target=spin, daemon=True)
        thread.start()
        try:
            with self._keyboard():
                yield
        finally:
            self._over.set()
            alarm.trigger()
            thread.join()
            executor.shutdown()

    @contextmanager
    def _keyboard(self) -> Iterator[None]:
        import termios
        import tty

        # A background job that touched its terminal would be stopped.
        if not (sys.stdin and sys.stdin.isatty() and _in_foreground(sys.stdin.fileno())):
            yield
            return
        terminal = sys.stdin.fileno()
        before = termios.tcgetattr(terminal)
        tty.setcbreak(terminal)
        Thread(target=self._read_keys, args=(terminal,), daemon=True).start()
        try:
            yield
        finally:
            with suppress(termios.error):
                termios.tcsetattr(terminal, termios.TCSADRAIN, before)

    def _read_keys(self, terminal: int) -> None:
        with suppress(OSError):
            while not self._over.is_set():
                if select.select([terminal], [], [], 0.2)[0]:
                    if not (key := os.read(terminal, 1)):
                        return
                    if key == b" ":
                        self.post(self._player.toggle_paused)


def _in_foreground(terminal: int) -> bool:
    try:
        return os.tcgetpgrp(terminal) == os.getpgrp()
    except OSError:
        return False
