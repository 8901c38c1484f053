"""Serializes a timeline's events shortly before they are due, so that sending takes no time."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

from mimic_ros.convert.timeline import Timeline
from mimic_ros.ros.types import Message, Topic
from mimic_ros.stream.events import EventSource, TimeMap
from mimic_ros.util.threads import thread_count

Packets = Sequence[tuple[Topic, bytes]]

_MOST_EVENTS = 200
_MOST_FRAMES = 10


class Ready(NamedTuple):
    """An event with its messages, which a thread may still be making."""

    due: int
    source: EventSource
    packets: "Packets | Future[Packets]"

    @property
    def holds_a_frame(self) -> bool:
        """Whether it takes the memory of an image or a cloud."""
        return self.source.sensor is not None and self.packets != ()

    def result(self) -> Packets:
        """The messages."""
        return self.packets.result() if isinstance(self.packets, Future) else self.packets


def packed(source: EventSource, index: int, stamps: TimeMap) -> Packets:
    """An event's messages, each as one `bytes`, which is what rclpy publishes."""
    messages: Sequence[Message] = source.render(index, stamps)
    return [(message.topic, b"".join(message.parts)) for message in messages]


class Lookahead:
    """A queue over a timeline. `wanted` says whether the events of a source are worth making."""

    def __init__(
        self, timeline: Timeline, stamps: TimeMap, wanted: Callable[[EventSource], bool]
    ) -> None:
        self._timeline, self._stamps, self._wanted = timeline, stamps, wanted
        self._pool = ThreadPoolExecutor(thread_count())
        self._queue: deque[Ready] = deque()
        self._costs: dict[EventSource, float] = {}
        self.restart(0)

    def restart(self, position: int) -> None:
        """Go on from an event, forgetting what was made with the time map as it was."""
        self.position, self._frames = position, 0
        self._events = self._timeline.events(position)
        self._next = next(self._events, None)
        self._queue.clear()

    @property
    def due(self) -> int | None:
        """When the next event is due, or None at the end."""
        return self._queue[0].due if self._queue else self._next[0] if self._next else None

    def prepare(self, seconds: float) -> bool:
        """Make one more event, if there is room and it should take less than `seconds`."""
        if self._next is None or len(self._queue) >= _MOST_EVENTS or self._frames >= _MOST_FRAMES:
            return False
        due, source, index = self._next
        if self._costs.get(source, 0.002) > seconds:
            return False
        started = time.perf_counter()
        if not self._wanted(source):
            packets: Packets | Future[Packets] = ()
        elif source.decodes:
            packets = self._pool.submit(packed, source, index, self._stamps)
        else:
            packets = packed(source, index, self._stamps)
        self._costs[source] = 1.5 * (time.perf_counter() - started)
        self._queue.append(Ready(due, source, packets))
        if self._queue[-1].holds_a_frame:
            self._frames += 1
        self._next = next(self._events, None)
        return True

    def pop(self) -> Ready:
        """The next event."""
        if not self._queue:
            self.prepare(float("inf"))
        ready = self._queue.popleft()
        if ready.holds_a_frame:
            self._frames -= 1
        self.position += 1
        return ready

    def close(self) -> None:
        """Stop the threads."""
        self._pool.shutdown(cancel_futures=True)
