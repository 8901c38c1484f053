"""Which part of a long bag a time window needs, and whether that part turned out to be enough.

A bag's index knows receive times, and a window is in header stamps. The one stands in for the other
only where every stream keeps a steady delay.
"""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from mimic_ros.bag.received import Channel, Excerpt
from mimic_ros.geometry.arrays import Integers
from mimic_ros.geometry.time import ALWAYS, FOREVER, SECOND, Window
from mimic_ros.rig.resolver import DETAILS, MANIFEST, is_static_topic
from mimic_ros.ros import types
from mimic_ros.scene.model import Scene, Sensor
from mimic_ros.stream.streams import Streams, Timed

_MARGIN = 6 * SECOND  # More than a driver's latency, and than the time between our reminders.
_MOST_JITTER = 2 * SECOND
_NEVER = Window(FOREVER, -FOREVER)


def plan_excerpt(received: Window, counts: Mapping[Channel, int], wanted: Window) -> Excerpt | None:
    """The part for a window that counts from the bag's start; None if that is most of the bag."""
    head = Window(-FOREVER, received.start + _MARGIN)
    start = max(received.start + wanted.start - _MARGIN, head.end)
    end = min(received.start + wanted.end + _MARGIN, received.end)
    length = received.end - received.start
    if 2 * (_MARGIN + end - start) > length or start >= end:
        return None
    middle = Window(start if start > head.end else -FOREVER, end if end < received.end else FOREVER)
    whole = {
        channel
        for channel, count in counts.items()
        if count * _MARGIN <= length or channel.topic == MANIFEST or is_static_topic(channel.topic)
    }
    return Excerpt(head, middle, whole, set(counts) - whole)


def is_steady(streams: Streams, excerpt: Excerpt) -> bool:
    """Whether every topic that was cut is heard near the window, with a steady delay."""
    silent = {channel.topic for channel in excerpt.cut - excerpt.heard} - {DETAILS}
    return not silent and all(_jitter(each) <= _MOST_JITTER for each in _cut(streams, excerpt))


def _cut(streams: Streams, excerpt: Excerpt) -> Iterator[Timed]:
    topics = {channel.topic for channel in excerpt.cut}
    every: list[Timed] = [*streams.bulks.values(), *streams.series, *streams.links]
    return (each for each in every if each.topic in topics)


def _jitter(stream: Timed) -> int:
    delays = (stream.received - stream.stamps)[stream.stamps != 0]
    return int(np.ptp(delays)) if len(delays) else 0


def complete_stamps(streams: Streams, unused: Iterable[str]) -> Window:
    """The stamps at which every stream has all that it has in the whole bag."""
    if (excerpt := streams.excerpt) is None:
        return ALWAYS
    skipped, bounds = set(unused), [ALWAYS]
    actors = {link.child: link for link in streams.links if link.child in streams.actors}
    for stream in _cut(streams, excerpt):
        if stream.topic not in skipped and getattr(stream, "child", None) not in actors:
            if len(stamps := _near(stream, excerpt)) < 2:
                return _NEVER
            bounds.append(_covered(stamps, _jitter(stream)))
    common = _common(bounds, excerpt)
    for frame, (born, gone) in streams.lives.items():
        link, record = actors.get(frame), streams.actors[frame]
        if record.posed and record.timestamp is None and born < common.end and gone >= common.start:
            # An actor may begin or end here, but must not lack poses while it lives.
            if link is None or not len(stamps := _near(link, excerpt)):
                return _NEVER
            first, last = _covered(stamps, _jitter(link))
            bounds.append(
                Window(
                    first if born < stamps.min() else -FOREVER,
                    last if gone > stamps.max() else FOREVER,
                )
            )
    return _common(bounds, excerpt)


def _near(stream: Timed, excerpt: Excerpt) -> Integers:
    start, end = excerpt.middle
    return stream.stamps[(stream.received >= start) & (stream.received < end)]


def _covered(stamps: Integers, jitter: int) -> Window:
    return Window(int(stamps.min()) + jitter, int(stamps.max()) - jitter)


def _common(bounds: list[Window], excerpt: Excerpt) -> Window:
    starts, ends = zip(*bounds, strict=True)
    return Window(
        max(starts) if excerpt.middle.start > -FOREVER else -FOREVER,
        min(ends) if excerpt.middle.end < FOREVER else FOREVER,
    )


def may_lack_more(scene: Scene, topics: list[list[str]], excerpt: Excerpt, first: int) -> bool:
    """Whether the rest of the bag may hold a sensor's place, the vehicle's motion or the first fix."""
    ego, cut = scene.track(scene.ego_vehicle.trajectory), {each.topic for each in excerpt.cut}
    unplaced = any(
        sensor.extrinsics is None and not _is_followed(sensor, seldom=cut.isdisjoint(own))
        for sensor, own in zip(scene.sensors, topics, strict=True)
    )
    if (unplaced or not ego.moves) and any(each.type == types.TRANSFORMS for each in excerpt.cut):
        return True
    return bool(scene.geodetic_origin and len(ego) and ego.instants[0] > first + _MARGIN)


def _is_followed(sensor: Sensor, *, seldom: bool) -> bool:
    # One pose would stand still, and a sensor that seldom sends has the next ones far away.
    return not seldom and sensor.trajectory is not None and len(sensor.trajectory.timestamps) > 1
