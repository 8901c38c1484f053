"""`--poses` where the poses depend on the source: estimates, and files with one for each sweep."""

import dataclasses
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from mimic_ros.geometry.poses import poses_from_matrices
from mimic_ros.geometry.track import Track, usable_track
from mimic_ros.jobs.opened import Opened
from mimic_ros.options import ESTIMATES, PathLike, WindowOptions
from mimic_ros.rig.resolver import stated_extrinsics, wire
from mimic_ros.scene.edits.crop import EGO, Cropper
from mimic_ros.scene.edits.rebase import with_ego
from mimic_ros.scene.edits.sensors import map_sensors
from mimic_ros.scene.formats.poses_file import is_matrix_file, read_matrices
from mimic_ros.scene.model import Lidar, Scene
from mimic_ros.stream.selection import window_of
from mimic_ros.util.errors import MimicError, counted
from mimic_ros.util.optional import missing_extra


def needs_the_scene(poses: PathLike | None) -> bool:
    """Whether `--poses` can be worked out only once the source is open."""
    return poses in ESTIMATES or (poses is not None and is_matrix_file(Path(poses)))


def with_given_poses(opened: Opened, poses: PathLike, options: WindowOptions) -> Opened:
    """The source on those poses. Only the window is worked on."""
    scene, findings, origin = opened.scene, opened.findings, None
    try:
        if poses == "gnss":
            from mimic_ros.estimates.gnss_course import gnss_poses

            track, origin = gnss_poses(scene, opened.rig.rig, findings.note)
        else:
            scene, lidar = _with_reference_lidar(scene, opened)
            track = (
                _odometry(scene, lidar, opened, options)
                if poses == "lidar"
                else _of_sweeps(scene, lidar, Path(poses), opened)
            )
    except MimicError as error:
        raise MimicError(
            str(error) if str(error).startswith(str(poses)) else f"{opened.name}: {error}"
        ) from None
    scene, lost = with_ego(scene, track)
    if lost and not options.is_window:
        findings.note(
            f"{lost} poses of actors and sensors are left out, where --poses has no ego pose"
        )
    scene.geodetic_origin = origin or opened.rig.rig.geodetic_origin
    scene.pose_estimate = "lidar" if poses == "lidar" else "gnss" if poses == "gnss" else None
    findings.poses_from = f"estimated by --poses {poses}" if scene.pose_estimate else "--poses"
    findings.missing[:] = [each for each in findings.missing if each not in findings.contradictions]
    offsets = {key: offset for key, offset in opened.clock_offsets.items() if key != EGO}
    return dataclasses.replace(opened, scene=scene, clock_offsets=offsets)


def _with_reference_lidar(scene: Scene, opened: Opened) -> tuple[Scene, Lidar]:
    """The lidar that `poses.frame` names, or else the highest. Where nothing is placed, its frame is the vehicle's."""
    routes, stated = wire(scene, opened.rig).routes, opened.rig.rig.poses.frame
    lidars = [
        (sensor, route.frame)
        for sensor, route in zip(scene.sensors, routes, strict=True)
        if isinstance(sensor, Lidar) and sensor.lidar_pcds_data
    ]
    if not lidars:
        raise MimicError("--poses: there is no lidar; give a file with timestamps, or `gnss`")
    lidar, _ = max(
        lidars,
        key=lambda each: (
            stated in (each[0].name, each[1]),
            -np.inf if each[0].extrinsics is None else each[0].extrinsics[2, 3],
        ),
    )
    if lidar.extrinsics is not None:
        return scene, lidar
    if any(each.extrinsics is not None for each in scene.sensors):
        raise MimicError(
            f"--poses: {lidar.name} has no extrinsics; supply lidars.{lidar.name}.mounting in the rig"
        )
    opened.findings.note(
        f"nothing places {lidar.name} on a vehicle, so its own frame is the vehicle's"
    )
    placed = replace(lidar, extrinsics=np.eye(4))
    return map_sensors(scene, lambda each: placed if each is lidar else each), placed


def _odometry(scene: Scene, lidar: Lidar, opened: Opened, options: WindowOptions) -> Track:
    if remedy := missing_extra("odometry"):
        raise MimicError(f"--poses lidar needs an extra; {remedy}")
    from mimic_ros.estimates.lidar_odometry import lidar_poses

    window = opened.window or window_of(
        options, opened.name, *Cropper(scene, opened.clock_offsets).span()
    )
    rows = window.rows(scene.frame_instants(lidar))
    return lidar_poses(
        scene, lidar, slice(max(rows.start - 1, 0), rows.stop + 1), opened.findings.note
    )


def _of_sweeps(scene: Scene, lidar: Lidar, path: Path, opened: Opened) -> Track:
    """KITTI's matrices, which place the lidar or the sensor of `poses.frame` against its own first pose."""
    matrices = read_matrices(path)
    instants = scene.frame_instants(lidar)
    stated = opened.rig.rig.poses.frame
    if len(matrices) != len(instants):
        raise MimicError(
            f"{path}: has {counted(len(matrices), 'pose')} for {counted(len(instants), 'sweep')} of "
            f"{lidar.name}; give one for each, or timestamps"
        )
    mount = (
        stated_extrinsics(scene, wire(scene, opened.rig), stated) if stated else lidar.extrinsics
    )
    assert mount is not None
    track = usable_track(instants, poses_from_matrices(mount @ matrices @ np.linalg.inv(mount)))
    steps = np.abs(np.diff(track.poses[:, :3], axis=0)).sum(axis=0)
    if not stated and steps[2] > max(1, steps[:2].sum()):
        raise MimicError(
            f"{path}: moves along z, as a camera's poses do; name that camera as poses.frame in the rig"
        )
    return track
