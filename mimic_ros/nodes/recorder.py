"""Journals a live graph until it is told to stop."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from rclpy.executors import SingleThreadedExecutor

from mimic_ros.kinds.extras.roles import is_measured
from mimic_ros.live.journal import Journal, Received
from mimic_ros.nodes.diagnostics import DIAGNOSTICS, diagnostic_array
from mimic_ros.nodes.interfaces import install_hint, interface
from mimic_ros.nodes.middleware import middleware
from mimic_ros.nodes.reporter import Reporter
from mimic_ros.nodes.runtime import qos
from mimic_ros.nodes.subscriptions import Subscriptions
from mimic_ros.options import RecordOptions
from mimic_ros.rig.model import Rig
from mimic_ros.ros.types import Topic
from mimic_ros.scene.replacing import piece_name
from mimic_ros.stream.findings import Outcome
from mimic_ros.util.errors import listed

_NAP = 0.01
_SHORT_NAP = 0.002  # Where a message is stamped only when we take it.
# A large graph is slow to read, so that gets one part in this many of our time.
_PATIENCE = 50
_LONGEST_REST = 0.5
_UNSYNCED = (
    "the disk cannot be synced at this rate, so a power cut would cost more than a second; "
    "record to a faster one"
)
_TRIGGER = "std_srvs/srv/Trigger"


class _Chore:
    """Work that must not keep us from the messages. If it finds news, more is likely to follow soon."""

    def __init__(self, period: float) -> None:
        self._period, self._due, self._eager_until = period, 0.0, 0.0

    def when_due(self, work: Callable[[], object]) -> None:
        if (now := time.monotonic()) < self._due:
            return
        started = time.thread_time()
        if work():
            self._eager_until = now + 1
        rest = (time.thread_time() - started) * (1 if now < self._eager_until else _PATIENCE)
        self._due = time.monotonic() + max(min(rest, _LONGEST_REST), self._period)


class Recorder:
    """Writes `folder`/journal.mcap or, when splitting, one in each numbered folder inside it."""

    def __init__(
        self,
        node: Any,
        folder: Path,
        rig: Rig,
        options: RecordOptions,
        on_piece: Callable[[Path], object],
        reporter: Reporter,
    ) -> None:
        self._node, self._folder, self._options, self._reporter = node, folder, options, reporter
        self.journal = Journal(on_piece)
        self.subscriptions = Subscriptions(node, rig, options, self._deliver)
        self.pieces, self.stopping = 0, False
        self._wanted, self._open = not options.paused, False
        self._began = self._piece_began = self.ended = 0.0
        self._run = time.time_ns()
        self._announced: set[str] = set()
        self._troubled: set[str] = set()
        for kind in (_TRIGGER, DIAGNOSTICS):
            if interface(kind) is None:
                reporter.warn(f"{kind} is missing, so it is not offered; {install_hint(kind)}")
        for name, action in (
            (("start", self._start), ("stop", self._stop)) if interface(_TRIGGER) else ()
        ):
            node.create_service(interface(_TRIGGER), f"~/{name}", action)
        self._diagnostics = interface(DIAGNOSTICS) and node.create_publisher(
            interface(DIAGNOSTICS), "/diagnostics", qos(10)
        )

    def _deliver(self, topic: Topic, messages: Sequence[Received]) -> int:
        now = time.monotonic()
        # Pieces and --duration count from the first message that is no latched leftover.
        overdue = self._options.split and now - self._piece_began >= self._options.split
        if self._wanted and not topic.latched and (overdue or not self._open):
            if self._options.split:
                self.journal.begin(self._folder / piece_name(self.pieces), self._run)
            else:
                self.journal.begin(self._folder)
            self.pieces += 1
            self._open = True
            self._piece_began = now
            self._began = self._began or now
        return self.journal.add(topic, messages)

    def _start(self, _: Any, response: Any) -> Any:
        response.success = not self._wanted
        response.message = "already recording" if self._wanted else "recording"
        self._wanted = True
        return response

    def _stop(self, _: Any, response: Any) -> Any:
        response.success = self._wanted
        response.message = "finishing the scene" if self._wanted else "not recording"
        # When splitting, `start` can begin another piece.
        self.stopping = self.stopping or (self._wanted and not self._options.split)
        self._wanted = self._open = False
        self.journal.end()
        return response

    def run(self, longest: float = float("inf")) -> None:
        """Record until `stopping`, the duration, a failing disk, or `longest` seconds."""
        executor, started = SingleThreadedExecutor(), time.monotonic()
        executor.add_node(self._node)
        nap = _NAP if middleware().stamps_arrivals else _SHORT_NAP
        discovering, serving, reporting = _Chore(0), _Chore(0.1), _Chore(1)
        try:
            while not (self.stopping or self.journal.error):
                if not self.subscriptions.poll():
                    time.sleep(nap)
                now = time.monotonic()
                if now - started > longest or (
                    self._began and now - self._began >= (self._options.duration or longest)
                ):
                    break
                discovering.when_due(self.subscriptions.discover)
                serving.when_due(partial(executor.spin_once, timeout_sec=0))
                reporting.when_due(self._report)
            self.subscriptions.finish()
            self.ended = self.subscriptions.now()
        finally:
            executor.shutdown()
            self.journal.close()

    def _report(self) -> None:
        now = self.subscriptions.now()
        if new := sorted(self.subscriptions.tallies.keys() - self._announced):
            self._announced.update(new)
            self._reporter.say(f"Listening to {listed(new, 12)}")
        if self.journal.schedule.was_suspended and _UNSYNCED not in self._announced:
            self._announced.add(_UNSYNCED)
            self._reporter.warn(_UNSYNCED)
        self.subscriptions.ask_for_losses()
        for topic, tally in self.subscriptions.tallies.items():
            is_troubled = tally.has_losses or tally.dropped or tally.silent(now)
            if is_troubled and topic not in self._troubled:
                self._troubled.add(topic)
                self._reporter.warn(f"{topic}: {'; '.join(tally.troubles(now))}")
        if self._diagnostics:
            self._diagnostics.publish(diagnostic_array(self._node, self.subscriptions.tallies, now))

    def lost_sensors(self) -> list[str]:
        """The topics of sensors that were not recorded, though the user did not leave them out."""
        kinds = self.subscriptions.types
        return [
            topic
            for topic, verdict in self.subscriptions.skipped.items()
            if verdict.outcome is Outcome.UNUSED and is_measured(topic, kinds[topic])
        ]

    def summary(self) -> list[str]:
        """Each topic's count, rate and troubles, and every topic that was not recorded."""
        tallies = self.subscriptions.tallies
        width, lines = max(map(len, [*tallies, *self.subscriptions.skipped]), default=0), []
        for topic, tally in sorted(tallies.items()):
            troubles = "; ".join(tally.troubles(self.ended))
            lines.append(
                f"  {topic:<{width}}  {tally.received:>7,} at {tally.rate:6.1f} Hz  {troubles}".rstrip()
            )
        lines += [
            f"  {topic:<{width}}  not recorded: {verdict.detail}"
            for topic, verdict in sorted(self.subscriptions.skipped.items())
        ]
        if any(tally.has_losses for tally in tallies.values()):
            lines.append(f"Messages were lost. {middleware().advice()}")
        return lines
