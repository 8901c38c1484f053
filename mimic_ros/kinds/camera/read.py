"""Cameras from someone else's image and CameraInfo topics."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from mimic_ros.geometry.arrays import Floats
from mimic_ros.geometry.poses import matrix_from_euler
from mimic_ros.kinds.camera.messages import ImageShape
from mimic_ros.kinds.discovery import camera_identity, is_rectified
from mimic_ros.rig.model import CameraRig
from mimic_ros.rig.resolver import info_topic_beside
from mimic_ros.scene.formats.calibration import Calibration, UnusableError
from mimic_ros.scene.labels import words
from mimic_ros.scene.model import Camera, ImageData
from mimic_ros.stream.context import Context
from mimic_ros.stream.streams import Bulk, Calibrated
from mimic_ros.util.errors import counted

_MOST_CALIBRATIONS = 8  # More are the jitter of an autofocus, not a change of setting.


@dataclass(eq=False)
class CameraPart:
    """The images of one topic that share a size, a frame and a calibration."""

    camera: Camera
    frame: str
    info_topic: str | None
    camera2frame: Floats  # Not identity for rectified images, or the second camera of a pair.


def camera_parts(context: Context, bulk: Bulk, entry: CameraRig) -> list[CameraPart]:
    """One camera; or several, if the topic changes its size or its calibration midway."""
    usual = Counter(bulk.shapes).most_common(1)[0][0]
    topic = _info_topic(context, bulk, usual, entry)
    rectified = is_rectified(bulk.topic) if entry.rectified is None else entry.rectified
    groups: dict[tuple[ImageShape, Calibrated | None], list[int]] = defaultdict(list)
    for row, (shape, info) in enumerate(
        zip(bulk.shapes, _in_force(context, bulk, topic), strict=True)
    ):
        if shape.width and shape.height:
            groups[shape._replace(encoding="", frame=shape.frame or usual.frame), info].append(row)
        else:
            context.findings.damaged(bulk.topic, "is not an image")
    if len(groups) > 1:
        context.findings.note(
            f"{bulk.topic} changes its size, frame or calibration, so it gives {counted(len(groups), 'camera')}"
        )
    timestamps, parts = context.timestamps(bulk.stamps), []
    for (shape, info), rows in sorted(groups.items(), key=lambda group: -len(group[1])):
        images = [
            ImageData(
                filepath=context.payloads.image(bulk, row),
                timestamp=timestamps[row],
                undistorded=rectified,
            )
            for row in rows
        ]
        part = CameraPart(
            Camera(id=0, name="", images_data=images),
            shape.frame or (info.frame if info else ""),
            topic,
            np.eye(4),
        )
        if info:
            try:
                part.camera = info.calibration.applied(
                    part.camera, (shape.width, shape.height), rectified=rectified
                )
                part.camera2frame = _offset(
                    context, bulk.topic, part.frame, info.calibration, rectified
                )
                context.findings.take(topic or "", f"calibration of {bulk.topic}")
            except UnusableError as error:
                context.findings.skip(topic or "", str(error))
        parts.append(part)
    return parts


def _info_topic(context: Context, bulk: Bulk, shape: ImageShape, entry: CameraRig) -> str | None:
    infos = context.streams.calibrations
    if entry.camera_info:
        return entry.camera_info if entry.camera_info in infos else None
    identity, usual = camera_identity(bulk.topic), info_topic_beside(bulk.topic)
    others = {
        camera_identity(each.topic)
        for each in context.streams.bulks.values()
        if each.shapes[0].width
    } - {identity}
    # One that is named after another camera is that camera's.
    free = [topic for topic in infos if camera_identity(topic) not in others]
    sibling = [topic for topic in free if topic == usual]
    named = [topic for topic in free if camera_identity(topic) == identity]
    framed = [topic for topic in free if shape.frame and infos[topic][-1].frame == shape.frame]
    depth = len(words(usual.rpartition("/")[0]))
    alone = not any(other[:depth] == identity[:depth] for other in others)
    choices = ([topic for topic in sibling if topic in named], named, framed, sibling * alone)
    return next((found[0] for found in choices if len(found) == 1), None)


def _in_force(context: Context, bulk: Bulk, topic: str | None) -> list[Calibrated | None]:
    """The calibration of each image. The first also holds for the images before it."""
    changes = context.streams.calibrations.get(topic or "", [])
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
        return [changes[0] if changes else None] * len(bulk)
    stamps = np.array([each.stamp for each in changes])
    by_stamp = stamps[1] > 0 and (np.diff(stamps) > 0).all() and bulk.written_stamps.all()
    starts, times = (
        (stamps, bulk.written_stamps)
        if by_stamp
        else (np.sort([each.received for each in changes]), bulk.received)
    )
    return [
        first_seen[changes[row].calibration]
        for row in (np.searchsorted(starts, times, "right") - 1).clip(0).tolist()
    ]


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
