"""Compensates a lidar's sweeps for the vehicle's motion."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from msgspec.structs import replace

from mimic_ros.geometry.arrays import Floats, Points
from mimic_ros.geometry.poses import compose, invert, matrices_from_poses
from mimic_ros.geometry.time import SECOND, usual_step
from mimic_ros.scene.edits.sensors import map_sensors
from mimic_ros.scene.formats.ply import read_rows
from mimic_ros.scene.model import Lidar, LidarPointCloudData, Scene, Sensor
from mimic_ros.scene.mounts import Mount, mount_of
from mimic_ros.scene.payload import Computed
from mimic_ros.scene.point_times import find_point_time
from mimic_ros.scene.sweeps import sweeps_of
from mimic_ros.util.errors import DamagedError, MimicError, counted

_KNOTS = 33  # Poses looked up over a sweep.
_STEPS = 4096  # Times told apart: at 50 m/s, a point is at most 0.6 mm from its own.
_LONGEST_TURN = SECOND // 4


def deskew(scene: Scene, rigid: Sequence[bool], note: Callable[[str], object]) -> Scene:
    """The scene with each sweep's points where the lidar saw them from at its header stamp."""
    ego, flags = scene.track(scene.ego_vehicle.trajectory), iter(rigid)

    def edit(lidar: Sensor) -> Sensor:
        is_rigid = next(flags)
        if not isinstance(lidar, Lidar) or all(
            each.egomotion_compensated for each in lidar.lidar_pcds_data
        ):
            return lidar
        timer, sweeps = SweepTimer(scene, lidar), sweeps_of(scene, lidar)
        if not timer.can_tell(lidar.lidar_pcds_data, sweeps.stamps.tolist()):
            note(
                f"{lidar.name} is not deskewed: its points have no times, and its rotation_type or rate is unknown"
            )
            return lidar
        mount = mount_of(scene, lidar, ego, rigid=is_rigid)
        posed = np.all([mount.to_world(each)[1] for each in sweeps], axis=0)
        frames = list(lidar.lidar_pcds_data)
        for index, frame in enumerate(frames):
            if not frame.egomotion_compensated and posed[index]:
                make = partial(_deskewed, frame, int(sweeps.stamps[index]), timer, mount)
                frames[index] = replace(
                    frame,
                    filepath=Computed(frame.filepath, make, slow=True),
                    egomotion_compensated=True,
                )

        if lost := sum(not each.egomotion_compensated for each in frames):
            note(f"{lidar.name}: {counted(lost, 'sweep')} not deskewed, for lack of poses")
        return replace(lidar, lidar_pcds_data=frames)

    return map_sensors(scene, edit)


class SweepTimer:
    """Tells when each point of a lidar's sweeps was measured."""

    def __init__(self, scene: Scene, lidar: Lidar) -> None:
        self._period = step = usual_step(scene.frame_instants(lidar))
        direction = lidar.intrinsics.rotation_type if lidar.intrinsics else None
        spins = (
            direction
            and 0 < step <= _LONGEST_TURN
            and getattr(lidar.intrinsics, "lidar_type", "") != "solid-state"
        )
        self._turn = (
            (step if direction == "counter-clockwise" else -step) / SECOND if spins else 0.0
        )

    def can_tell(self, frames: Sequence[LidarPointCloudData], stamps: Sequence[int]) -> bool:
        """Whether `offsets` has an answer, judged by the first sweep that has points."""
        for frame, stamp in zip(frames if not self._turn else (), stamps, strict=False):
            try:
                if (points := read_rows(frame.filepath, frame.height)).size:
                    return find_point_time(points.ravel(), stamp, self._period) is not None
            except DamagedError:
                continue
        return bool(self._turn)

    def offsets(self, points: Points, stamp: int, stamp_offset: float) -> Floats | None:
        """Seconds after the header stamp: the points' own times, or else from their azimuths."""
        if time := find_point_time(points, stamp, self._period):
            return time.offsets(points, stamp)
        if not self._turn:
            return None
        turns = np.arctan2(points["y"], points["x"]) * np.float32(np.sign(self._turn) / (2 * np.pi))
        shares = turns - _middle_azimuth(turns)
        return np.asarray((shares - np.rint(shares)) * abs(self._turn) - stamp_offset)


def _middle_azimuth(turns: Floats) -> float:
    """Where the beam points at mid-scan, in turns: ahead, unless the points come in firing order."""
    seen = turns[np.isfinite(turns)]
    steps = np.diff(seen[:: max(len(seen) // 1000, 1)])
    steps -= np.rint(steps)
    if len(steps) < 8 or not 0.9 < steps.sum() < 1.05 or np.abs(steps).sum() > 20:
        return 0.0
    return float(seen[0]) + 0.5 - 1e-6


def _deskewed(frame: LidarPointCloudData, stamp: int, timer: SweepTimer, mount: Mount) -> Points:
    points = read_rows(frame.filepath, frame.height)
    if not points.size:
        return points
    offsets = timer.offsets(points.ravel(), stamp, frame.stamp_offset)
    if offsets is None:
        raise MimicError(
            f"{frame.filepath}: lacks the per-point times of the first sweep; give the lidar a rotation_type"
        )
    return compensate(points.ravel(), offsets, stamp, mount).reshape(points.shape)


def compensate(
    points: Points, offsets: Floats, stamp: int, mount: Mount, target: Floats | None = None
) -> Points:
    """Move points that were seen `offsets` seconds after `stamp` into one frame.

    `target` is that frame's pose in the world; by default, the sensor's at `stamp`.
    """
    offsets = np.where(np.isnan(offsets), 0, offsets)
    first, last = float(offsets.min()), float(offsets.max())
    knots = np.linspace(first, last, _KNOTS)
    poses, known = mount.to_world(stamp + np.append(knots * SECOND, 0).round().astype(np.int64))
    if not known.any():
        return points
    knots = np.append(knots, 0)
    rows = np.flatnonzero(known)[np.argsort(knots[known], kind="stable")]
    matrices = matrices_from_poses(
        compose(invert(poses[-1] if target is None else target), poses[rows])
    )[:, :3].reshape(-1, 12)
    times = np.linspace(first, last, _STEPS + 1)
    table = np.array([np.interp(times, knots[rows], column) for column in matrices.T], np.float32)
    steps = ((offsets - first) * (_STEPS / max(last - first, 1e-12)) + 0.5).astype(np.intp)
    return moved(points, [[entry.take(steps) for entry in row] for row in table.reshape(3, 4, -1)])


def moved(points: Points, matrix: "Sequence[Sequence[float | Floats]]") -> Points:
    """The points through three rows of a transform. Zeros, which mean no return, stay zeros."""
    result = writable(points)
    x, y, z = (np.ascontiguousarray(result[axis]) for axis in "xyz")
    seen = (x != 0) | (y != 0) | (z != 0)
    with np.errstate(all="ignore"):
        for axis, (a, b, c, d) in zip("xyz", matrix, strict=True):
            result[axis] = (a * x + b * y + c * z + d) * seen
    return result


def writable(points: Points) -> Points:
    """A copy whose x, y and z are floats."""
    if all(points.dtype[axis].kind == "f" for axis in "xyz"):
        return np.array(points.view(f"V{points.itemsize}")).view(points.dtype)
    names = points.dtype.names or ()
    return points.astype(
        [(name, "<f4" if name in ("x", "y", "z") else points.dtype[name]) for name in names]
    )
