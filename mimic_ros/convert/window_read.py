"""Which part of a long bag a time window needs, and whether that part turned out to be enough.

A bag's index knows receive times, and a window is in header stamps. The one stands in for the other
only where a stream keeps a steady delay.
"""

import numpy as np

from mimic_ros.bag.channels import Need
from mimic_ros.bag.reader import BagReader
from mimic_ros.bag.records import Selection
from mimic_ros.geometry.arrays import Integers
from mimic_ros.geometry.time import ALWAYS, FOREVER, SECOND, Window, usual_step
from mimic_ros.kinds.ego.collect import MOTION_TYPES
from mimic_ros.rig.resolver import MANIFEST
from mimic_ros.ros import types
from mimic_ros.ros.transforms import is_static_topic
from mimic_ros.scene.model import Scene, Sensor
from mimic_ros.stream.context import Context
from mimic_ros.stream.streams import Series, Streams, Timed

MARGIN = 6 * SECOND  # More than a driver's latency, and than the time between our reminders.
_MOST_JITTER = 2 * SECOND
_PROBES = 4  # Looks at the poses elsewhere, for a frame such as `map` that appears only later.
_PROBE = 2 * SECOND
_NEVER = Window(FOREVER, -FOREVER)


class WindowRead:
    """The bag's start, the window with a margin, each topic's first messages, and all seldom topics."""

    def __init__(self, reader: BagReader, received: Window, wanted: Window) -> None:
        """`wanted` counts from the start of `received`."""
        length, head = received.end - received.start, Window(-FOREVER, received.start + MARGIN)
        start = max(received.start + wanted.start - MARGIN, head.end)
        end = min(received.start + wanted.end + MARGIN, received.end)
        self.worthwhile = start < end and 2 * (MARGIN + end - start) <= length
        self.middle = Window(
            start if start > head.end else -FOREVER, end if end < received.end else FOREVER
        )
        needed = [
            each for each in reader.catalogue.channels if each.need > Need.PLACE and each.count
        ]
        whole = {
            each
            for each in needed
            if each.count * MARGIN <= length
            or each.topic == MANIFEST
            or is_static_topic(each.topic)
        }
        spans = {each: [head, self.middle] for each in needed if each not in whole}
        for channel, first in reader.first_spans(spans if self.worthwhile else (), head).items():
            spans[channel] += [first] if first.end > head.end else []
        if not any(each.topic == MANIFEST for each in needed):
            ends = [received.start + length * (number + 1) // _PROBES for number in range(_PROBES)]
            for channel in spans:
                if channel.type in (types.TRANSFORMS, *MOTION_TYPES):
                    spans[channel] += [Window(each - _PROBE, each) for each in ends]
        self._cut = {each.topic for each in spans}
        for channel in reader.catalogue.channels:
            if channel.need is Need.PLACE:
                spans[channel] = [self.middle]
            if channel.need and channel.latched:
                whole.add(channel)
        self.selection = Selection(whole, spans)
        self._unsteady: set[Timed] = set()

    def note_delays(self, streams: Streams) -> None:
        """Call this before any stamp is corrected."""
        every: list[Timed] = [*streams.by_topic.values(), *streams.series, *streams.links]
        self._unsteady = {
            each for each in every if each.topic in self._cut and _jitter(each) > _MOST_JITTER
        }

    def roughly_complete(self, streams: Streams) -> Window:
        """The stamps at which the steady streams have all their messages, and their neighbours."""
        poses: list[Timed] = [each for each in streams.links if not each.constant] or [
            *streams.series
        ]
        every = [each for each in poses or streams.by_topic.values() if each.topic in self._cut]
        return self._common(
            [self._by_receipt(each, _MOST_JITTER) for each in every if each not in self._unsteady]
        )

    def complete(self, context: Context) -> Window:
        """The stamps at which every stream that was used has all that it has in the whole bag."""
        streams, findings = context.streams, context.findings
        actors = {link.child: link for link in streams.links if link.child in streams.actors}
        frames = [each for each in streams.by_topic.values() if findings.is_used(each.topic)]
        bounds = []
        for stream in (*frames, *context.tree.used):
            if stream in self._unsteady:
                return _NEVER
            if stream.topic in self._cut and getattr(stream, "child", None) not in actors:
                bounds.append(
                    self._of_poses(stream)
                    if isinstance(stream, Series)
                    else self._by_receipt(stream, 0)
                )
        common = self._common(bounds)
        for frame, (born, gone) in streams.lives.items():
            link, record = actors.get(frame), streams.actors[frame]
            if (
                record.posed
                and record.timestamp is None
                and born < common.end
                and gone >= common.start
            ):
                # An actor may begin or end here, but must not lack poses while it lives.
                if link is None or link in self._unsteady or not len(stamps := self._near(link)):
                    return _NEVER
                first, last = _covered(stamps, _jitter(link))
                bounds.append(
                    Window(
                        first if born < stamps.min() else -FOREVER,
                        last if gone > stamps.max() else FOREVER,
                    )
                )
        return self._common(bounds)

    def _of_poses(self, series: Series) -> Window:
        """A pose is known between two others, so these must have been read too."""
        step = usual_step(np.sort(series.stamps))
        if len(series) >= 10 and 0 < 5 * step <= _MOST_JITTER:
            # A silence that reaches beyond the margin is a dropout, whatever comes after it.
            return self._by_receipt(series, max(5 * step, SECOND))
        stamps = self._near(series)
        return _covered(stamps, _jitter(series)) if len(stamps) > 1 else _NEVER

    def _by_receipt(self, stream: Timed, slack: int) -> Window:
        delays = stream.received - stream.stamps
        return Window(
            self.middle.start - int(delays.min()) + slack,
            self.middle.end - int(delays.max()) - slack,
        )

    def _near(self, stream: Timed) -> Integers:
        return stream.stamps[self.middle.holds(stream.received)]

    def _common(self, bounds: list[Window]) -> Window:
        starts, ends = zip(ALWAYS, *bounds, strict=True)
        return Window(
            max(starts) if self.middle.start > -FOREVER else -FOREVER,
            min(ends) if self.middle.end < FOREVER else FOREVER,
        )

    def may_lack_more(self, scene: Scene, topics: list[list[str]], first: int) -> bool:
        """Whether the rest of the bag may hold a sensor's transform, the vehicle's motion or the first fix."""
        ego = scene.track(scene.ego_vehicle.trajectory)
        unplaced = any(
            sensor.extrinsics is None and not _is_followed(sensor, seldom=self._cut.isdisjoint(own))
            for sensor, own in zip(scene.sensors, topics, strict=True)
        )
        if (unplaced or not ego.moves) and any(
            each.type == types.TRANSFORMS for each in self.selection.spans
        ):
            return True
        return bool(scene.geodetic_origin and len(ego) and ego.instants[0] > first + MARGIN)


def _jitter(stream: Timed) -> int:
    delays = (stream.received - stream.stamps)[stream.stamps != 0]
    return int(np.ptp(delays)) if len(delays) else 0


def _covered(stamps: Integers, jitter: int) -> Window:
    return Window(int(stamps.min()) + jitter, int(stamps.max()) - jitter)


def _is_followed(sensor: Sensor, *, seldom: bool) -> bool:
    # One pose would stand still, and a sensor that seldom sends has the next ones far away.
    return not seldom and sensor.trajectory is not None and len(sensor.trajectory.timestamps) > 1
