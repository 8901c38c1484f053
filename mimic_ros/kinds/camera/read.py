"""Cameras from someone else's image and CameraInfo topics."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mimic_ros.geometry.arrays import Floats, Integers, distinct
from mimic_ros.geometry.poses import matrix_from_euler
from mimic_ros.kinds.camera.discovery import camera_identity, is_rectified
from mimic_ros.kinds.decoder import FrameSource, frame_list
from mimic_ros.kinds.discovery import without_transport
from mimic_ros.rig.model import CameraRig
from mimic_ros.rig.resolver import info_topic_beside
from mimic_ros.scene.edits.sensors import with_frames
from mimic_ros.scene.formats.calibration import Calibration, UnusableError
from mimic_ros.scene.formats.images import Lossy
from mimic_ros.scene.labels import words
from mimic_ros.scene.model import Camera, ImageData
from mimic_ros.stream.context import Context
from mimic_ros.stream.streams import Calibrated, MessageStream, Shape
from mimic_ros.util.errors import MimicError, counted

_MOST_CALIBRATIONS = 8  # More are the jitter of an autofocus, not a change of setting.


@dataclass(eq=False)
class CameraPart:
    """The images of one topic that share a size, a frame and a calibration."""

    camera: Camera
    frame: str
    info_topic: str | None
    camera2frame: Floats  # Not identity for rectified images, or the second camera of a pair.


@dataclass(frozen=True, eq=False)
class Images(FrameSource):
    """Pixels are stored as `stored_as` says; else video as JPEG, and raw images as PNG."""

    stored_as: str | None

    def content(self, row: int) -> Any:
        content = super().content(row)
        is_lossy = self.stored_as == "jpeg" if self.stored_as else self.decoder.is_encoded
        return Lossy(content) if is_lossy and self.decoder.slow else content


def camera_parts(context: Context, source: Images, entry: CameraRig) -> list[CameraPart]:
    """One camera; or several, if the topic changes its size or its calibration midway."""
    stream, parts = source.stream, []
    topic = _info_topic(context, stream, entry)
    rectified = _are_rectified(stream, entry)
    groups = _groups(context, stream, topic)
    if len(groups) > 1:
        context.findings.note(
            f"{stream.topic} changes its size, frame or calibration, so it gives {counted(len(groups), 'camera')}"
        )
    usual = ImageData(filepath=Path(), timestamp=0, undistorded=rectified)
    for (shape, info), rows in sorted(
        groups.items(), key=lambda group: (-len(group[1]), group[1][0])
    ):
        camera = with_frames(
            Camera(id=0, name="", images_data=[]), frame_list(context, source, usual, rows=rows)
        )
        part = CameraPart(camera, shape.frame or (info.frame if info else ""), topic, np.eye(4))
        if info:
            try:
                part.camera = info.calibration.applied(
                    camera, (shape.width, shape.height), rectified=rectified
                )
                part.camera2frame = _offset(
                    context, stream.topic, part.frame, info.calibration, rectified
                )
                context.findings.take(topic or "", f"calibration of {stream.topic}")
            except UnusableError as error:
                context.findings.skip(topic or "", str(error))
        parts.append(part)
    return parts


def _are_rectified(images: MessageStream, entry: CameraRig) -> bool:
    return is_rectified(images.topic) if entry.rectified is None else entry.rectified


def _groups(
    context: Context, stream: MessageStream, topic: str | None
) -> dict[tuple[Shape, Calibrated | None], Integers]:
    """The rows of the images that share a size, a frame and a calibration."""
    infos, info_numbers = list[Calibrated | None](), np.zeros(len(stream), np.int64)
    frames = [each.frame for each in stream.shapes]
    changes = context.streams.calibrations.get(topic or "", [])
    for frame in sorted(set(frames)):
        # Two cameras on one topic each have their own CameraInfo on the other.
        own = [each for each in changes if each.frame == frame]
        is_shared = (
            not own
            and {each.frame for each in changes} & set(frames)
            and frame
            and not _follows(stream, frame)
        )
        found, numbers = _in_force(context, stream, topic, own or ([] if is_shared else changes))
        rows = np.flatnonzero((np.array(frames) == frame)[stream.shape_numbers])
        info_numbers[rows] = numbers[rows] + len(infos)
        infos += found
    keys = stream.shape_numbers.astype(np.int64) * len(infos) + info_numbers
    order = np.argsort(keys, kind="stable")
    groups = defaultdict(list)
    for rows in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1):
        shape, info = divmod(keys.item(rows[0]), len(infos))
        frame, _, width, height, _ = stream.shapes[shape]
        if width and height:
            groups[Shape(frame or stream.usual_shape.frame, "", width, height), infos[info]].append(
                rows
            )
        else:
            context.findings.damaged(stream.topic, "is not an image", len(rows))
    return {key: distinct(*parts) for key, parts in groups.items()}


def _follows(stream: MessageStream, frame: str) -> bool:
    """Whether a frame's images come in one run, as when a camera is renamed."""
    rows = np.flatnonzero(
        np.array([each.frame == frame for each in stream.shapes])[stream.shape_numbers]
    )
    return not len(rows) or rows[-1] - rows[0] < len(rows)


def declared_calibration(
    context: Context, camera: Camera, stream: MessageStream, topic: str
) -> Camera:
    """A camera of ours with the calibration on another topic."""
    shape, rectified = stream.usual_shape, camera.images_data[0].undistorded
    try:
        camera = context.streams.calibrations[topic][-1].calibration.applied(
            camera, (shape.width, shape.height), rectified=rectified
        )
    except UnusableError as error:
        raise MimicError(
            f"cameras.{camera.name}.camera_info: {topic} {error}; name the camera's own"
        ) from None
    context.findings.take(topic, f"calibration of {stream.topic}")
    return camera


def _info_topic(context: Context, stream: MessageStream, entry: CameraRig) -> str | None:
    infos, shape = context.streams.calibrations, stream.usual_shape
    if entry.camera_info and (entry.camera_info in infos or not context.request.sending):
        return entry.camera_info if entry.camera_info in infos else None
    identity = camera_identity(stream.topic)
    usual = info_topic_beside(without_transport(stream.topic))
    others = {
        camera_identity(each.topic)
        for each in context.streams.by_topic.values()
        if each.shapes[0].width
    } - {identity}
    # One that is named after another camera is that camera's.
    free = [topic for topic in infos if camera_identity(topic) not in others]
    sibling = [topic for topic in free if topic == usual]
    named = [topic for topic in free if camera_identity(topic) == identity]
    framed = [topic for topic in free if shape.frame and infos[topic][-1].frame == shape.frame]
    depth = len(words(usual.rpartition("/")[0]))
    alone = not any(other[:depth] == identity[:depth] for other in others)
    # A driver that rectifies may offer both, and only the raw images have the distortion.
    rectified = _are_rectified(stream, entry)
    raw = [topic for topic in named if not rectified and any(infos[topic][-1].calibration.d)]
    choices = (
        raw,
        [topic for topic in sibling if topic in named],
        named,
        framed,
        sibling if alone else [],
    )
    return next((found[0] for found in choices if len(found) == 1), None)


def _in_force(
    context: Context, stream: MessageStream, topic: str | None, changes: list[Calibrated]
) -> tuple[Sequence[Calibrated | None], Integers]:
    """The calibrations, and which one each image has. The first also holds for the images before it."""
    changes = [each for each in changes if each.calibration.k[0] > 0] or changes[:1]
    first_seen: dict[Calibration, Calibrated] = {}
    for each in changes:
        first_seen.setdefault(each.calibration, each)
    if len(first_seen) > _MOST_CALIBRATIONS:
        context.findings.note(
            f"{topic} gives {len(first_seen)} different calibrations; the middle one by focal length is used"
        )
        changes = [
            sorted(first_seen.values(), key=lambda each: each.calibration.k[0])[
                len(first_seen) // 2
            ]
        ]
    if len(changes) < 2:
        return changes or [None], np.zeros(len(stream), np.int64)
    stamps = np.array([each.stamp for each in changes])
    by_stamp = stamps[1] > 0 and (np.diff(stamps) > 0).all() and stream.written_stamps.all()
    starts, times = (
        (stamps, stream.written_stamps)
        if by_stamp
        else (np.sort([each.received for each in changes]), stream.received)
    )
    rows = (np.searchsorted(starts, times, "right") - 1).clip(0)
    return [first_seen[each.calibration] for each in changes], rows


def _offset(
    context: Context, topic: str, frame: str, calibration: Calibration, rectified: bool
) -> Floats:
    """Where the camera that took these images is, in the frame that their headers name."""
    baseline, turn = calibration.baseline(), calibration.rectified_to_raw()
    infos = [changes[-1] for changes in context.streams.calibrations.values()]
    firsts = [
        each
        for each in infos
        if each.calibration.k[0] > 0 and not each.calibration.baseline().any()
    ]
    first = next((each for each in firsts if each.frame == frame), None)
    if not baseline.any() or not (
        first or (rectified and _lacks_baseline(context, topic, frame, baseline))
    ):
        return turn if rectified else np.eye(4)
    # The frame is the first camera's, so the way leads through the pair's rectified frame.
    offset = (first.calibration.rectified_to_raw() if first else turn) @ matrix_from_euler(baseline)
    context.findings.note(
        f"{topic}: its stereo baseline of {np.linalg.norm(baseline):.3f} m is taken from P, since TF lacks it"
    )
    return offset if rectified else offset @ turn.T


def _lacks_baseline(context: Context, topic: str, frame: str, baseline: Floats) -> bool:
    """Whether a frame is the pair's first camera's, as ROS intends, or this camera's own."""
    for other in sorted(context.tree.frames() - {frame}):
        pose = context.tree.fixed(other, frame)
        if (
            pose is not None
            and abs(pose[6]) > 0.999
            and np.linalg.norm(pose[:3] - baseline) < 0.2 * np.linalg.norm(baseline)
        ):
            return False
    sides = {"left", "right"}
    own_side, frame_side = sides & set(words(topic)), sides & set(words(frame))
    if frame_side:
        return frame_side != own_side
    return not set(camera_identity(topic)[-1:]) & set(words(frame)) or bool(own_side)
