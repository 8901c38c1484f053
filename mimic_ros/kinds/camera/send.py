"""The events of a camera."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

import numpy as np

from mimic_ros.geometry.arrays import Integers, distinct
from mimic_ros.geometry.time import MILLISECOND
from mimic_ros.kinds.camera.camera_info import encode_camera_info, ros_model
from mimic_ros.kinds.camera.messages import encode_compressed, encode_raw
from mimic_ros.rig.resolver import COMPRESSED, Route, stereo_pairs
from mimic_ros.ros import cdr, types
from mimic_ros.ros.types import Message, Topic
from mimic_ros.scene.formats.images import ImageFile
from mimic_ros.scene.model import Camera, Rectification, Sensor
from mimic_ros.scene.stereo import rectifications, without_baseline
from mimic_ros.scene.sweeps import Sweeps
from mimic_ros.stream.events import EventSource, TimeMap
from mimic_ros.stream.manifest import DETAILS
from mimic_ros.stream.plan import Plan
from mimic_ros.stream.sensor_feed import SensorFeed


class CameraFeed(SensorFeed):
    """Each image goes out with its CameraInfo. A live graph is also offered decoded images."""

    sensor: Camera

    def __init__(self, plan: Plan, sensor: Sensor, route: Route) -> None:
        super().__init__(plan, sensor, route)
        self._frame, self._rectification = route.frame, self.sensor.rectification
        self._own_stamps, cameras = self.sweeps.stamps, plan.scene.ego_vehicle.sensors.cameras
        if route.stereo_left and self._rectification:
            self._rectification = without_baseline(self._rectification)
        for right, left in stereo_pairs(plan.scene, plan.wiring.routes).items():
            if sensor is cameras[left]:
                self._rectification = rectifications(cameras[left], cameras[right])[0]
            elif sensor is cameras[right]:
                self._rectification = rectifications(cameras[left], cameras[right])[1]
                self._frame = plan.wiring.routes[left].frame
                stamps = _matched(self._own_stamps, plan.scene.frame_instants(cameras[left]))
                self.sweeps = Sweeps(stamps, stamps, stamps, stamps)

    def sources(self, number: int) -> list[EventSource]:
        sources = [self._camera_source(self.sensor, number, self.slow)]
        if self.plan.live and self.route.topic.endswith(COMPRESSED) and not self.route.raw:
            raw = Topic(self.route.topic.removesuffix(COMPRESSED), types.IMAGE)
            render = partial(self._raw_image, self.sensor, raw)
            sources.append(
                EventSource(
                    [raw], self.sweeps.ends, render, decodes=True, sensor=number, on_demand=True
                )
            )
        return sources

    def _rectification_of(self, undistorted: bool) -> Rectification | None:
        """The R and P of raw images do not hold for one of them that has been undistorted since."""
        lens = self.sensor.lens()
        return (
            None
            if undistorted and lens and lens.distortion and lens.distortion.terms
            else self._rectification
        )

    def notes(self) -> Iterator[str]:
        yield from super().notes()
        flags = {getattr(frame, "undistorded", False) for frame in self.frames}
        lenses = [self.sensor.lens(undistorted=flag) for flag in sorted(flags)]
        if lens := next((each for each in lenses if each and not ros_model(each)), None):
            model = f"{lens.model} with skew" if lens.skew else lens.model
            yield f"ROS has no exact model of this {model}, so its CameraInfo is uncalibrated"

    def _raw_image(
        self, camera: Camera, topic: Topic, index: int, clock: TimeMap
    ) -> Sequence[Message]:
        pixels = ImageFile(self.frames[index].filepath, camera.intrinsics).pixels()
        return [
            Message(
                topic,
                encode_raw(self._frame, clock(int(self.sweeps.stamps[index])), pixels),
            )
        ]

    def _camera_source(self, camera: Camera, number: int, slow: bool) -> EventSource:
        route = self.route
        topic = Topic(route.topic, types.IMAGE if route.raw else types.COMPRESSED_IMAGE)
        info_topic = Topic(route.camera_info or "", types.CAMERA_INFO)
        info: Callable[[bool, int, int], bytes] = cache(
            lambda undistorted, *size: encode_camera_info(
                self._frame,
                camera.lens(undistorted=undistorted),
                size[0],
                size[1],
                self._rectification_of(undistorted),
            )
        )

        def render(index: int, clock: TimeMap) -> Sequence[Message]:
            frame, stamp = self.frames[index], clock(int(self.sweeps.stamps[index]))
            file = ImageFile(frame.filepath, camera.intrinsics)
            if route.raw:
                image = encode_raw(self._frame, stamp, file.pixels())
            else:
                image = encode_compressed(self._frame, stamp, file.header, file.encoded())
            undistorted = getattr(frame, "undistorded", False)
            calibration = cdr.restamped(
                info(undistorted, file.header.width, file.header.height), stamp
            )
            return [
                *self.details(
                    index, stamp, moved=int(self.sweeps.stamps[index] - self._own_stamps[index])
                ),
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


def _matched(stamps: Integers, left: Integers) -> Integers:
    """Each stamp, or the left camera's if that is within a millisecond."""
    if not len(left):
        return stamps
    nearest = left[np.searchsorted(left[:-1] + np.diff(left) // 2, stamps)]
    matched = np.where(np.abs(nearest - stamps) <= MILLISECOND, nearest, stamps)
    # Two images of the right camera must not end up with one stamp.
    return matched if len(distinct(matched)) == len(distinct(stamps)) else stamps
