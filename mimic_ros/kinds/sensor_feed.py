"""The events of cameras, lidars and radars."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from mimic_ros.geometry.arrays import Integers
from mimic_ros.geometry.time import MILLISECOND, SECOND
from mimic_ros.kinds.camera import messages
from mimic_ros.kinds.camera.camera_info import encode_camera_info
from mimic_ros.kinds.cloud import point_cloud2
from mimic_ros.kinds.cloud.radar_scan import encode_radar_scan
from mimic_ros.profiles.autoware.clouds import AutowareLidar
from mimic_ros.rig.resolver import COMPRESSED, Route
from mimic_ros.ros import cdr, types
from mimic_ros.ros.types import Message, Topic
from mimic_ros.scene.formats.images import ImageFile
from mimic_ros.scene.formats.ply import read_rows
from mimic_ros.scene.model import Camera, Lidar, Sensor, frames_of
from mimic_ros.scene.mounts import Mount, mount_of
from mimic_ros.scene.sweeps import Sweeps, sweeps_of
from mimic_ros.stream.events import EventSource, TimeMap
from mimic_ros.stream.manifest import DETAILS, flags_of, json_message, usual_flags
from mimic_ros.stream.manifest_v1 import Details
from mimic_ros.stream.plan import Plan

_LEAD_IN = 50 * MILLISECOND


class SensorFeed:
    """One sensor's frames inside the window, with where and when each is sent."""

    def __init__(self, plan: Plan, sensor: Sensor, route: Route) -> None:
        self.sensor, self.route = sensor, route
        every = sweeps_of(plan.scene, sensor)
        rows = plan.window.rows(every.middles)
        self.earliest_stamp = int(every.starts.min(initial=plan.first))
        self.sweeps = Sweeps(*(column[rows] for column in every))
        self.frames = frames_of(sensor)[rows]
        self.usual_flags = usual_flags(sensor)
        self.mount = mount_of(plan.scene, sensor, plan.ego, rigid=route.rigid)
        if self.mount.in_world and not plan.localized:
            self.mount = Mount(plan.ego, self.mount.fixed)
        self.notes: dict[str, None] = {}  # What turns up only while frames are sent.
        self._repeats = _repeats(self.sweeps)
        self.autoware = AutowareLidar(plan, sensor, self) if isinstance(sensor, Lidar) else None
        self.earliest_stamp -= _LEAD_IN * (route.message == "autoware")

    def lead_in(self) -> Integers:
        """An instant before the first sweep, for a stamp that is known only once that is read."""
        return self.sweeps.starts[: self.route.message == "autoware"] - _LEAD_IN

    def sources(self, number: int, *, offer_raw: bool) -> list[EventSource]:
        """The events of the timeline's sensor `number`; with `offer_raw`, decoded images too."""
        slow = any(getattr(frame.filepath, "slow", False) for frame in self.frames)
        if not isinstance(self.sensor, Camera):
            kind = types.RADAR_SCAN if self.route.message == "radar_scan" else types.CLOUD
            topic = Topic(self.route.topic, kind)
            return [
                EventSource(
                    [topic, DETAILS],
                    self.sweeps.ends,
                    partial(self._cloud, topic),
                    decodes=slow or self.route.message == "autoware",
                    sensor=number,
                )
            ]
        sources = [self._camera_source(self.sensor, number, slow)]
        if offer_raw and self.route.topic.endswith(COMPRESSED) and not self.route.raw:
            raw = Topic(self.route.topic.removesuffix(COMPRESSED), types.IMAGE)
            render = partial(self._raw_image, self.sensor, raw)
            sources.append(
                EventSource(
                    [raw], self.sweeps.ends, render, decodes=True, sensor=number, on_demand=True
                )
            )
        return sources

    def _raw_image(
        self, camera: Camera, topic: Topic, index: int, clock: TimeMap
    ) -> Sequence[Message]:
        pixels = ImageFile(self.frames[index].filepath, camera.intrinsics).pixels()
        return [
            Message(
                topic,
                messages.encode_raw(
                    self.route.frame, clock(int(self.sweeps.stamps[index])), pixels
                ),
            )
        ]

    def _details(
        self, index: int, stamp: int, *, own_rgb: bool = False, earlier: int = 0
    ) -> Sequence[Message]:
        flags = flags_of(self.frames[index])
        if earlier:
            flags["stamp_offset"] = (
                int(self.sweeps.stamps[index] - self.sweeps.middles[index]) + earlier
            ) / SECOND
        # Compared as text too, since 1, 1.0 and true are different JSON.
        unusual: dict[str, Any] = {
            name: value
            for name, value in flags.items()
            if value is not (usual := self.usual_flags[name]) and repr(value) != repr(usual)
        }
        if not unusual and not own_rgb:
            return ()
        repeat = self._repeats.get(index, 0)
        details = Details(
            stamp=stamp, topic=self.route.topic, repeat=repeat, flags=unusual, own_rgb=own_rgb
        )
        return [json_message(details)]

    def _camera_source(self, camera: Camera, number: int, slow: bool) -> EventSource:
        route = self.route
        topic = Topic(route.topic, types.IMAGE if route.raw else types.COMPRESSED_IMAGE)
        info_topic = Topic(route.camera_info or "", types.CAMERA_INFO)
        info: Callable[[bool, int, int], bytes] = cache(
            lambda undistorted, *size: encode_camera_info(
                route.frame, camera.lens(undistorted=undistorted), *size
            )
        )

        def render(index: int, clock: TimeMap) -> Sequence[Message]:
            frame, stamp = self.frames[index], clock(int(self.sweeps.stamps[index]))
            file = ImageFile(frame.filepath, camera.intrinsics)
            if route.raw:
                image = messages.encode_raw(route.frame, stamp, file.pixels())
            else:
                image = messages.encode_compressed(route.frame, stamp, file.header, file.encoded())
            undistorted = getattr(frame, "undistorded", False)
            calibration = cdr.restamped(
                info(undistorted, file.header.width, file.header.height), stamp
            )
            return [
                *self._details(index, stamp),
                Message(info_topic, [calibration]),
                Message(topic, image),
            ]

        return EventSource(
            [topic, info_topic, DETAILS],
            self.sweeps.ends,
            render,
            decodes=route.raw or slow,
            sensor=number,
        )

    def _cloud(self, topic: Topic, index: int, clock: TimeMap) -> Sequence[Message]:
        frame, instant = self.frames[index], int(self.sweeps.stamps[index])
        if self.autoware and self.route.message == "autoware":
            points, earlier = self.autoware.extended(index)
            stamp = clock(instant + earlier)
            return [
                *self._details(index, stamp, earlier=earlier),
                Message(topic, point_cloud2.encode_cloud(self.route.frame, stamp, points, 1, True)),
            ]
        stamp, rows = clock(instant), read_rows(frame.filepath, getattr(frame, "height", 1))
        stored, height = rows.ravel(), len(rows) if rows.ndim == 2 else 1
        if topic.type == types.RADAR_SCAN:
            return [Message(topic, encode_radar_scan(self.route.frame, stamp, stored))]
        points = point_cloud2.wire_points(stored)
        if points.dtype["x"] == "<f8":
            self.notes[
                "x, y and z stay float64, which RViz cannot draw, since float32 would move points by over 1 mm"
            ] = None
        dense = not getattr(frame, "has_missing_points", False) and point_cloud2.all_finite(points)
        points = point_cloud2.shifted_points(points, instant, stamp - instant)
        own_rgb = "rgb" in (stored.dtype.names or ())
        cloud = point_cloud2.encode_cloud(self.route.frame, stamp, points, height, dense)
        return [*self._details(index, stamp, own_rgb=own_rgb), Message(topic, cloud)]


def _repeats(sweeps: Sweeps) -> dict[int, int]:
    """For each frame that shares its stamp with ones sent before it, how many those are."""
    if (np.diff(sweeps.stamps) > 0).all():
        return {}
    seen: Counter[int] = Counter()
    repeats = {}
    for index in np.argsort(sweeps.ends, kind="stable").tolist():
        stamp = int(sweeps.stamps[index])
        repeats[index] = seen[stamp]
        seen[stamp] += 1
    return repeats
