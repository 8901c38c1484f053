"""The events of a camera."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

from mimic_ros.kinds.camera.camera_info import encode_camera_info, ros_model
from mimic_ros.kinds.camera.messages import encode_compressed, encode_raw
from mimic_ros.rig.resolver import COMPRESSED
from mimic_ros.ros import cdr, types
from mimic_ros.ros.types import Message, Topic
from mimic_ros.scene.formats.images import ImageFile
from mimic_ros.scene.model import Camera
from mimic_ros.stream.events import EventSource, TimeMap
from mimic_ros.stream.manifest import DETAILS
from mimic_ros.stream.sensor_feed import SensorFeed


class CameraFeed(SensorFeed):
    """Each image goes out with its CameraInfo. A live graph is also offered decoded images."""

    sensor: Camera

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
                encode_raw(self.route.frame, clock(int(self.sweeps.stamps[index])), pixels),
            )
        ]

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
                image = encode_raw(route.frame, stamp, file.pixels())
            else:
                image = encode_compressed(route.frame, stamp, file.header, file.encoded())
            undistorted = getattr(frame, "undistorded", False)
            calibration = cdr.restamped(
                info(undistorted, file.header.width, file.header.height), stamp
            )
            return [
                *self.details(index, stamp),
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
