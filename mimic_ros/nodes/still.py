"""Gives subscribers what holds at one instant, as after a seek or when they come during a pause."""

import time
from collections.abc import Collection

from mimic_ros.convert.timeline import Timeline
from mimic_ros.live.lookahead import packed
from mimic_ros.nodes.publishers import Publishers
from mimic_ros.ros import types
from mimic_ros.stream.events import EventSource, TimeMap

HEAD_START = 0.02  # Seconds. A message that is delivered is not yet in the stack's TF buffer.


class Still:
    """Sends events out of their turn."""

    def __init__(self, timeline: Timeline, stamps: TimeMap, publishers: Publishers) -> None:
        self._timeline, self._stamps, self._publishers = timeline, stamps, publishers
        self._served = self._seen = dict[str, int]()

    def announce_cameras(self, instant: int) -> None:
        """Send the CameraInfo of each camera whose first image is still to come."""
        self._publishers.announce(
            [
                packet
                for source in self._timeline.sources
                if source.sensor is not None and source.due[0] >= instant
                if any(topic.type == types.CAMERA_INFO for topic in source.topics)
                for packet in packed(source, 0, self._stamps)
                if packet[0].type == types.CAMERA_INFO
            ]
        )

    def show(
        self, instant: int, *, frames: bool, only: Collection[EventSource] | None = None
    ) -> None:
        """Send transforms, snapshots and calibrations, and then any `frames`."""
        last = []
        for source, index in self._timeline.state_before(instant, frames=frames):
            if not self._publishers.is_wanted(source) or (only is not None and source not in only):
                continue
            for packet in packed(source, index, self._stamps):
                if source.sensor is not None and packet[0] == source.topics[0]:
                    last.append(packet)
                else:
                    self._publishers.publish([packet])
        if last:
            time.sleep(HEAD_START)
            self._publishers.publish(last)

    def note_audience(self) -> None:
        """Those who subscribe now have had all that holds."""
        self._served = self._seen = self._publishers.audience()

    def greet(self, instant: int) -> None:
        """Call now and then during a pause. New subscribers get what holds before `instant`."""
        before, self._seen = self._seen, self._publishers.audience()
        # A subscriber matches a moment after we do, and RViz subscribes to a camera's topics in turn.
        if self._seen != before:
            return
        gained = {name for name, count in before.items() if count > self._served.get(name, 0)}
        self._served = before
        if not gained:
            return
        sources = self._timeline.sources
        named = {each for each in sources if any(topic.name in gained for topic in each.topics)}
        sensors = {each.sensor for each in named} - {None}
        self.announce_cameras(instant)
        self.show(instant, frames=True, only=named | {s for s in sources if s.sensor in sensors})
