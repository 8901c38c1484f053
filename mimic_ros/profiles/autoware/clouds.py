"""Lidar sweeps as Autoware takes them: each by itself, and all merged in the vehicle's frame."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from mimic_ros.geometry.arrays import Floats, Integers, Points, distinct
from mimic_ros.geometry.poses import compose, invert, matrices_from_poses
from mimic_ros.geometry.time import MILLISECOND, SECOND, usual_step
from mimic_ros.kinds.cloud import point_cloud2
from mimic_ros.kinds.cloud.send import CloudFeed
from mimic_ros.profiles.autoware.points import (
    XYZIRC,
    as_xyzirc,
    intensity_scale,
    with_polar,
)
from mimic_ros.rig.resolver import Route
from mimic_ros.ros import types
from mimic_ros.ros.types import Message, Topic
from mimic_ros.scene.edits.deskew import SweepTimer, compensate, moved
from mimic_ros.scene.formats.ply import read_ply
from mimic_ros.scene.model import Lidar, Sensor
from mimic_ros.stream.events import EventSource, TimeMap
from mimic_ros.stream.plan import Plan
from mimic_ros.util.threads import shared_cache, thread_count

_LEAD_IN = 50 * MILLISECOND


class AutowareLidar:
    """Reads one lidar's sweeps into Autoware's layouts."""

    def __init__(self, feed: CloudFeed) -> None:
        assert isinstance(feed.sensor, Lidar)
        self._scene, self.lidar, self.feed = feed.plan.scene, feed.sensor, feed
        # A sweep is sent by itself and then merged, often by two threads at once.
        self._recent = shared_cache(self._read, thread_count() + 1)

    @cached_property
    def _timer(self) -> SweepTimer:
        return SweepTimer(self._scene, self.lidar)

    @cached_property
    def _scale(self) -> float:
        # From the scene's first points, so that a window does not change it.
        sweeps = (read_ply(frame.filepath) for frame in self.lidar.lidar_pcds_data)
        return self.feed.route.intensity_scale or next(
            (intensity_scale(each) for each in sweeps if len(each)), 1.0
        )

    def read(self, index: int) -> tuple[Points, Floats | None]:
        """A sweep's valid XYZIRC points, and their seconds after its stamp if it is still skewed."""
        return self._recent(index)

    def _read(self, index: int) -> tuple[Points, Floats | None]:
        frame, stamp = self.feed.frames[index], int(self.feed.sweeps.stamps[index])
        stored = self.feed.narrowed(read_ply(frame.filepath))
        skewed = len(stored) and not getattr(frame, "egomotion_compensated", False)
        offsets = (
            self._timer.offsets(stored, stamp, getattr(frame, "stamp_offset", 0.0))
            if skewed
            else None
        )
        points = as_xyzirc(stored, self._scale)
        if point_cloud2.all_finite(points):
            return points, offsets
        valid = np.isfinite(points["x"]) & np.isfinite(points["y"]) & np.isfinite(points["z"])
        return points[valid], None if offsets is None else offsets[valid]

    def extended(self, index: int) -> tuple[Points, int]:
        """XYZIRCAEDT points, and the nanoseconds from the frame's stamp to the earliest of them."""
        points, offsets = self.read(index)
        earliest = (
            0.0
            if offsets is None
            else float(np.nan_to_num(np.fmin.reduce(offsets, initial=np.inf), posinf=0))
        )
        return with_polar(points, None if offsets is None else offsets - earliest), round(
            earliest * SECOND
        )


class AutowareFeed(CloudFeed):
    """Sends XYZIRCAEDT, stamped at a sweep's earliest point."""

    slow = True

    def __init__(self, plan: Plan, sensor: Sensor, route: Route) -> None:
        super().__init__(plan, sensor, route)
        self.lidar = AutowareLidar(self)
        self.earliest_stamp -= _LEAD_IN

    def pose_instants(self) -> Integers:
        # The first stamp is known only once its sweep is read, and may come before the sweep's start.
        return distinct(super().pose_instants(), self.sweeps.starts[:1] - _LEAD_IN)

    def render(self, topic: Topic, index: int, clock: TimeMap) -> Sequence[Message]:
        points, earlier = self.lidar.extended(index)
        stamp = clock(int(self.sweeps.stamps[index]) + earlier)
        cloud = point_cloud2.encode_cloud(self.route.frame, stamp, points, 1, True)
        return [*self.details(index, stamp, earlier=earlier), Message(topic, cloud)]


def merged_source(
    plan: Plan, topic_name: str, lidars: Sequence[AutowareLidar]
) -> EventSource | None:
    """One deskewed cloud for each sweep of the busiest lidar, stamped at the earliest start."""
    lidars = [each for each in lidars if each.feed.frames and each.feed.mount.fixed is not None]
    if not lidars:
        return None
    lead = max(lidars, key=lambda each: len(each.feed.frames)).feed.sweeps
    reach = usual_step(lead.middles) or SECOND // 10
    parts = [list[tuple[AutowareLidar, int]]() for _ in lead.middles]
    stamps = lead.starts.copy()
    due = lead.ends.copy()
    borders = lead.middles[:-1] + np.diff(lead.middles) // 2
    for lidar in lidars:
        sweeps = lidar.feed.sweeps
        for index, row in enumerate(np.searchsorted(borders, sweeps.middles).tolist()):
            if abs(sweeps.middles[index] - lead.middles[row]) <= reach:
                parts[row].append((lidar, index))
                stamps[row] = min(stamps[row], sweeps.starts[index])
                due[row] = max(due[row], sweeps.ends[index])
    topic, vehicle = Topic(topic_name, types.CLOUD), plan.wiring.frames.vehicle

    def render(row: int, clock: TimeMap) -> Sequence[Message]:
        pieces = [_in_vehicle(plan, lidar, index, int(stamps[row])) for lidar, index in parts[row]]
        points = np.concatenate([each.view("V16") for each in pieces] or [np.empty(0, "V16")]).view(
            XYZIRC
        )
        return [
            Message(
                topic, point_cloud2.encode_cloud(vehicle, clock(int(stamps[row])), points, 1, True)
            )
        ]

    return EventSource([topic], np.maximum.accumulate(due), render, decodes=True)


def _in_vehicle(plan: Plan, lidar: AutowareLidar, index: int, stamp: int) -> Points:
    points, offsets = lidar.read(index)
    mount, own_stamp = lidar.feed.mount, int(lidar.feed.sweeps.stamps[index])
    x, y, z = (points[axis] for axis in "xyz")
    # What hit the vehicle itself would be an obstacle that never leaves.
    if not (beyond := x * x + y * y + z * z > (lidar.lidar.min_cut_off_range or 0) ** 2).all():
        points = points.view("V16")[beyond].view(XYZIRC)
        offsets = None if offsets is None else offsets[beyond]
    (vehicle,), (placed,) = plan.ego.at(np.array([stamp]))
    (sensor,), (posed,) = mount.to_world(np.array([own_stamp]))
    if placed and posed and offsets is not None and len(points):
        return compensate(points, offsets, own_stamp, mount, vehicle)
    assert mount.fixed is not None
    return moved(
        points,
        matrices_from_poses(compose(invert(vehicle), sensor) if placed and posed else mount.fixed)[
            :3
        ].tolist(),
    )
