"""Applies the rig and `--poses` to a source that is a scene already."""

import dataclasses
from itertools import compress
from pathlib import Path

from msgspec.structs import replace

from mimic_ros.convert.registry import load_rig
from mimic_ros.geometry.poses import compose, invert, poses_from_matrices
from mimic_ros.geometry.track import Track
from mimic_ros.jobs.opened import Opened
from mimic_ros.rig.applied import applied_keys, reading_keys
from mimic_ros.rig.model import LoadedRig
from mimic_ros.rig.overrides import override
from mimic_ros.rig.resolver import rig_for, stated_extrinsics, wire
from mimic_ros.scene.edits.rebase import require_overlap, with_ego
from mimic_ros.scene.edits.sensors import keep_sensors
from mimic_ros.scene.formats.extras_file import extra_topics_of
from mimic_ros.scene.layout import RIG_FILE
from mimic_ros.scene.model import Scene
from mimic_ros.util.errors import MimicError

_ONLY_FOR_BAGS = ("poses.source", "poses.imu", "poses.yaw_offset", "namespace", ".time_offset")


def with_rig_applied(opened: Opened, poses: Track | None, folder: Path | None) -> Opened:
    """`folder` is the scene's own. Without one, it is not known what the scene has had applied."""
    rig, scene, findings = opened.rig, opened.scene, opened.findings
    stated, applied = reading_keys(rig.rig), dict[str, object]()
    if stated and folder:
        applied = applied_keys(folder / RIG_FILE, load_rig)
    for place, value in stated.items():
        if place.endswith(_ONLY_FOR_BAGS) and value not in ("none", applied.get(place)):
            problem = f"{rig.path}: {place}: applies only while a bag is read"
            if folder:
                raise MimicError(
                    f"{problem}, and {opened.name} was made without it; convert the bag again, or remove the key"
                )
            findings.note(f"{problem}, and is taken to be applied already")
    scene = override(
        scene, rig, [place for place, value in applied.items() if stated.get(place) == value]
    )
    routes = wire(scene, rig).routes if rig.rig.exclude else []
    if poses:
        scene = _with_poses(scene, poses, rig, opened.name)
    kept = [not rig.rig.excludes(route.topic) for route in routes]
    if not all(kept):
        for sensor in compress(scene.sensors, (not each for each in kept)):
            findings.note(f"{sensor.name} is excluded by the rig")
        scene, rig = keep_sensors(scene, kept), LoadedRig(rig_for(scene, rig, kept), rig.path)
    if extras := extra_topics_of(scene):
        scene.extra_topics = extras = extras.having(
            each for each in extras.topics if not rig.rig.excludes(each.topic.name)
        )
        findings.keep_described(extras.topics)
    return dataclasses.replace(opened, scene=scene, rig=rig)


def _with_poses(scene: Scene, poses: Track, loaded: LoadedRig, name: str) -> Scene:
    rig = loaded.rig
    try:
        frames = [scene.frame_instants(each) for each in scene.sensors]
        require_overlap(poses, frames or [scene.instants(scene.ego_vehicle.trajectory.timestamps)])
        if frame := rig.poses.frame:
            mount = poses_from_matrices(stated_extrinsics(scene, wire(scene, loaded), frame))
            poses = Track(poses.instants, compose(poses.poses, invert(mount)))
    except MimicError as error:
        raise MimicError(f"{name}: {error}") from None
    scene, lost = with_ego(scene, poses)
    if lost:
        raise MimicError(
            f"{name}: --poses does not cover {lost} poses of actors and sensors; extend it"
        )
    return replace(scene, geodetic_origin=rig.geodetic_origin or scene.geodetic_origin)
