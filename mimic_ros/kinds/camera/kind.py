"""Cameras as a kind of data."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from mimic_ros.kinds.camera.camera_info import CalibrationCollector
from mimic_ros.kinds.camera.decoders.compressed import CompressedImageDecoder
from mimic_ros.kinds.camera.decoders.raw import RawImageDecoder
from mimic_ros.kinds.camera.decoders.video import COMPRESSED_VIDEO, FFMPEG_PACKET, VideoDecoder
from mimic_ros.kinds.camera.discovery import IMAGE_WORDS, camera_identity, choose_cameras
from mimic_ros.kinds.camera.read import Images, camera_parts, declared_calibration
from mimic_ros.kinds.camera.send import CameraFeed
from mimic_ros.kinds.decoder import frame_list
from mimic_ros.kinds.discovery import Candidate, Choice, without_transport
from mimic_ros.kinds.interface import MakeCollector
from mimic_ros.kinds.placement import placed, placed_as_declared
from mimic_ros.kinds.sensor_kind import SensorKind, declared_entry, declared_frames, decoded_topic
from mimic_ros.rig.model import CameraRig, is_topic
from mimic_ros.rig.overrides import in_sensor_axes
from mimic_ros.rig.resolver import COMPRESSED, Route, image_form, stereo_pairs
from mimic_ros.ros import types
from mimic_ros.scene.edits.sensors import with_frames
from mimic_ros.scene.model import Camera, ImageData, Sensor
from mimic_ros.scene.stereo import without_baseline
from mimic_ros.stream.context import Binding, Context, Declared, Draft, Found
from mimic_ros.stream.outgoing import Outgoing
from mimic_ros.stream.plan import Plan
from mimic_ros.stream.sensor_feed import SensorFeed
from mimic_ros.stream.streams import MessageStream, Streams


class Cameras(SensorKind):
    """Images, with the CameraInfo beside them."""

    sensor_types = ("camera",)
    generic_words = IMAGE_WORDS

    def __init__(self) -> None:
        super().__init__(
            [
                RawImageDecoder(),
                CompressedImageDecoder(),
                VideoDecoder(FFMPEG_PACKET),
                VideoDecoder(COMPRESSED_VIDEO),
            ]
        )

    def claims(self) -> Mapping[str, MakeCollector]:
        return {**super().claims(), types.CAMERA_INFO: CalibrationCollector}

    def candidate(self, stream: MessageStream, streams: Streams) -> Candidate:
        # A few broken images do not make a topic something else.
        shape = stream.usual_shape._replace(width=max(each.width for each in stream.shapes))
        return Candidate(
            stream.topic,
            stream.type,
            shape._replace(encoding=shape.encoding or "(none)"),
            is_encoded=self.decoder_of(stream).is_encoded,
            is_calibrated=camera_identity(stream.topic)
            in map(camera_identity, streams.calibrations),
        )

    def choose(self, candidates: Sequence[Candidate]) -> Choice:
        return choose_cameras(candidates)

    def feed(self, plan: Plan, sensor: Sensor, route: Route) -> SensorFeed:
        return CameraFeed(plan, sensor, route)

    def send(self, outgoing: Outgoing) -> None:
        super().send(outgoing)
        scene, routes = outgoing.plan.scene, outgoing.plan.wiring.routes
        pairs = stereo_pairs(scene, routes).items()
        outgoing.manifest_values["stereo_left"] = {
            routes[right].topic: scene.sensors[left].name for right, left in pairs
        }

    def read(self, context: Context, draft: Draft) -> None:
        super().read(context, draft)
        _find_pairs(draft.sensors)
        for topic in context.streams.calibrations:
            context.findings.skip(topic, "no camera that was taken goes with it")

    def build(self, context: Context, binding: Binding, draft: Draft) -> Iterator[Found]:
        stream, stated = binding.stream, binding.stated
        assert isinstance(stated, CameraRig)
        source = Images(self.decoder_of(stream), stream, context.request.images) if stream else None
        if binding.declared:
            yield _declared(context, draft, binding, binding.declared, source)
            return
        assert source
        topic = source.stream.topic
        for number, part in enumerate(camera_parts(context, source, stated), 1):
            own = context.part_of(binding, number, source.stream)
            name, frame = own.name, context.frame_of(own, part.frame)
            camera2frame = in_sensor_axes(np.eye(4), stated) @ part.camera2frame
            camera = placed(
                context, draft, replace(part.camera, name=name), own, frame, camera2frame
            )
            is_offset = bool(part.camera2frame[:3, 3].any())
            if is_offset and camera.rectification and not _has_left(context, binding, part.frame):
                camera = replace(camera, rectification=without_baseline(camera.rectification))
            entry = CameraRig(
                topic=topic if is_topic(topic) else None,
                frame=frame or None,
                camera_info=part.info_topic if is_topic(part.info_topic or "") else None,
                images=image_form(topic, raw=source.stream.type == types.IMAGE),
            )
            if source.decoder.is_encoded and entry.topic:
                base = without_transport(topic)
                entry.packets, entry.images = topic, None
                entry.topic = decoded_topic(context, base + COMPRESSED) or decoded_topic(
                    context, f"{base}/decoded{COMPRESSED}"
                )
            yield Found(
                camera,
                entry if number == 1 else CameraRig(frame=entry.frame),
                own,
                [topic, part.info_topic or ""],
            )


def _declared(
    context: Context, draft: Draft, binding: Binding, declared: Declared, source: Images | None
) -> Found:
    route, camera = declared.route, placed_as_declared(context, draft, binding, declared)
    if source:
        usual, unusual, _ = declared_frames(context, declared, source.stream, ImageData)
        camera = with_frames(camera, frame_list(context, source, usual, unusual))
        info = getattr(binding.stated, "camera_info", None)
        if info in context.streams.calibrations and info != route.camera_info:
            camera = declared_calibration(context, camera, source.stream, info)
    entry = replace(
        declared_entry(binding, declared),
        camera_info=route.camera_info,
        images=image_form(route.topic, raw=route.raw),
        stereo_left=context.manifest.stereo_left.get(route.topic) if context.manifest else None,
    )
    return Found(
        camera, entry, binding, [source.stream.topic if source else route.topic, route.pose_topic]
    )


def _find_pairs(found: Sequence[Found]) -> None:
    """A right camera has a baseline in P, and the frame of a camera that has none."""
    cameras = [
        (each.sensor, each.entry)
        for each in found
        if isinstance(each.sensor, Camera) and isinstance(each.entry, CameraRig)
    ]
    names = {camera.name for camera, _ in cameras}
    for right, entry in cameras:
        entry.stereo_left = entry.stereo_left if entry.stereo_left in names else None
        for left, other in cameras if _baseline(right) > 0 and right.extrinsics is not None else ():
            if entry.frame and other.frame == entry.frame and left.lens() and not _baseline(left):
                entry.stereo_left = left.name


def _baseline(camera: Camera) -> float:
    return -camera.rectification.projection[3] if camera.rectification else 0.0


def _has_left(context: Context, right: Binding, frame: str) -> bool:
    others = (each for each in context.bindings if each is not right and each.kind == "camera")
    return any(each.stream and each.stream.usual_shape.frame == frame for each in others)
