"""`--rectify`, `--deskew` and `--cut-ego`, for every job that takes them."""

import dataclasses

from msgspec.structs import replace

from mimic_ros.jobs.opened import Opened
from mimic_ros.options import EditOptions
from mimic_ros.rig.model import CameraRig, LoadedRig
from mimic_ros.rig.resolver import rig_for, stereo_pairs
from mimic_ros.scene.edits import cut_ego, deskew, rectify
from mimic_ros.scene.names import sensor_tokens


def edited(opened: Opened, edits: EditOptions, *, sending: bool) -> Opened:
    """The edited source. When `sending`, rectified cameras move to `image_rect`."""
    scene, note = opened.scene, opened.findings.note
    rig = rig_for(scene, opened.rig, [True] * len(scene.sensors))
    entries = rig.entries()
    if edits.cut_ego:
        scene = cut_ego.cut_ego(scene, note)
    if edits.deskew:
        scene = deskew.deskew(scene, [bool(entry.rigid) for entry in entries], note)
    if edits.rectify:
        before = scene.sensors
        scene = rectify.rectify(
            scene,
            [getattr(entry, "rectify", None) for entry in entries],
            stereo_pairs(scene, entries),
            note,
        )
        for (key, entry), old, new, token in zip(
            list(rig.cameras.items()), before, scene.sensors, sensor_tokens(scene), strict=False
        ):
            if new is not old:
                # The rig's calibration describes the images as they were.
                topic = _rectified_topic(entry, token) if sending else entry.topic
                rig.cameras[key] = replace(entry, calibration=None, topic=topic)
    return dataclasses.replace(opened, scene=scene, rig=LoadedRig(rig, opened.rig.path))


def _rectified_topic(entry: CameraRig, token: str) -> str:
    return entry.rectified_topic or (entry.topic or f"/cameras/{token}/image_raw").replace(
        "/image_raw", "/image_rect"
    )
