"""Poses from a lidar's sweeps, by KISS-ICP's registration against a local map.

The ground is left out of the matching: its rings move with the lidar, and would hold it still.
It only levels the result.
"""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mimic_ros.estimates.ground import HeightMap, split_ground
from mimic_ros.geometry.arrays import Floats, Integers
from mimic_ros.geometry.poses import (
    IDENTITY_POSE,
    compose,
    invert,
    matrices_from_poses,
    matrix_from_euler,
    poses_from_matrices,
    transformed,
    turn_between,
)
from mimic_ros.geometry.time import SECOND, usual_step
from mimic_ros.geometry.track import Track
from mimic_ros.scene.edits.deskew import SweepTimer
from mimic_ros.scene.formats.ply import read_rows
from mimic_ros.scene.model import Lidar, Scene
from mimic_ros.scene.sweeps import sweeps_of
from mimic_ros.util.errors import DamagedError, MimicError, counted
from mimic_ros.util.threads import ordered_map

_MOST_POINTS = 12_000  # Of a sweep.
_NEAREST, _FARTHEST = 2.5, 80.0  # Metres. Nearer points are the vehicle's own.
_GROUND_POINTS, _SOURCE_POINTS = 1500, 400
_MAP_VOXEL, _SOURCE_VOXEL, _MATCH_VOXEL = 0.3, 0.9, 0.5
_SEARCH_CELL, _SEARCH_CELLS = 0.25, 320
_FASTEST = 60.0  # Metres a second.
_FEWEST_POINTS = 60
_LEAST_OVERLAP = 0.25
_LONGEST_LOSS = SECOND


class _Timed(NamedTuple):
    points: Floats = np.empty((0, 3))  # In the vehicle's axes.
    times: Floats = np.empty(0)  # Seconds after mid-scan.


class _Sweep(NamedTuple):
    instant: int  # Mid-scan.
    standing: _Timed = _Timed()
    ground: _Timed = _Timed()


def lidar_poses(scene: Scene, lidar: Lidar, rows: slice, note: Callable[[str], object]) -> Track:
    """A pose at each of these sweeps that could be matched. The world is the vehicle's frame at the first."""
    odometry, timer, sweeps = _Odometry(), SweepTimer(scene, lidar), sweeps_of(scene, lidar)
    numbers, lost = range(len(sweeps.middles))[rows], list[int]()

    def load(row: int) -> _Sweep:
        return _prepared(lidar, timer, row, sweeps.stamps.item(row), sweeps.middles.item(row))

    for sweep in ordered_map(load, numbers):
        if odometry.instants and sweep.instant <= odometry.instants[-1]:
            continue
        if len(odometry.instants) > 1 and sweep.instant - odometry.instants[-1] > max(
            _LONGEST_LOSS, 2.5 * usual_step(sweeps.middles[:100])
        ):
            since = (odometry.instants[-1] - scene.time_origin_ns) / SECOND
            note(
                f"{lidar.name} lost track after {since:.1f} s, so the rest has no poses; convert that with --start"
            )
            break
        if not odometry.add(sweep):
            lost.append(sweep.instant)
    if len(odometry.instants) < 2:
        raise MimicError(
            f"--poses lidar: no two sweeps of {lidar.name} match; give a file, or `gnss`"
        )
    if lost:
        note(
            f"{lidar.name}: {counted(len(lost), 'sweep')} could not be matched, first at "
            f"{(lost[0] - scene.time_origin_ns) / SECOND:.1f} s"
        )
    return Track(np.array(odometry.instants), np.array(odometry.poses))


def _prepared(lidar: Lidar, timer: SweepTimer, row: int, stamp: int, middle: int) -> _Sweep:
    assert lidar.extrinsics is not None
    frame = lidar.lidar_pcds_data[row]
    try:
        points = read_rows(frame.filepath, frame.height).ravel()
    except DamagedError:
        return _Sweep(middle)
    # An odd step takes from every beam.
    points = points[:: (len(points) // _MOST_POINTS) | 1]
    # Compensated points are all at the stamp.
    times = np.full(len(points), (stamp - middle) / SECOND)
    if not frame.egomotion_compensated and len(points):
        offsets = timer.offsets(points, stamp, frame.stamp_offset)
        times = np.zeros(len(points)) if offsets is None else np.nan_to_num(times + offsets)
    xyz = np.column_stack([points[axis] for axis in "xyz"]).astype(np.float64)
    with np.errstate(all="ignore"):
        ranges = np.linalg.norm(xyz, axis=1)
        kept = (ranges > (lidar.min_cut_off_range or _NEAREST)) & (ranges < _FARTHEST)
    xyz, times = xyz[kept] @ lidar.extrinsics[:3, :3].T + lidar.extrinsics[:3, 3], times[kept]
    above, is_open = split_ground(xyz)
    ground = np.flatnonzero(is_open)[:: np.count_nonzero(is_open) // _GROUND_POINTS | 1]
    return _Sweep(middle, _Timed(xyz[above], times[above]), _Timed(xyz[ground], times[ground]))


class _Odometry:
    def __init__(self) -> None:
        from kiss_icp.mapping import VoxelHashMap
        from kiss_icp.registration import Registration

        self.instants: list[int] = []
        self.poses: list[Floats] = []
        self._map, self._registration = VoxelHashMap(1.0, _FARTHEST, 10), Registration(20, 2e-3)
        self._velocity = np.zeros(6)  # Linear and angular, in the vehicle's axes.
        self._heights = HeightMap()
        self._first: _Sweep | None = None
        self._occupied: deque[Integers] = deque(maxlen=3)

    def add(self, sweep: _Sweep) -> bool:
        """Whether it could be matched."""
        if len(sweep.standing.points) < _FEWEST_POINTS:
            return False
        if self._first is None or (
            len(self.instants) == 1 and sweep.instant - self._first.instant > _LONGEST_LOSS
        ):
            self._first, self.instants, self.poses = sweep, [sweep.instant], [IDENTITY_POSE]
            return True
        seconds = (sweep.instant - self.instants[-1]) / SECOND
        if len(self.instants) == 1:
            self._velocity = np.append(
                _shift_between(self._first, sweep, seconds) / seconds, np.zeros(4)
            )
        pose = IDENTITY_POSE
        # The first velocity is rough, and skews both sweeps, so it is refined once.
        for _ in range(2 if len(self.instants) == 1 else 1):
            if len(self.instants) == 1:
                self._map.clear()
                self._occupied.clear()
                self._heights = HeightMap()
                self._remember(self._first, IDENTITY_POSE)
            if (matched := self._matched(sweep, seconds)) is None:
                return False
            pose, step = matched, compose(invert(self.poses[-1]), matched)
            self._velocity = np.append(step[:3], turn_between(IDENTITY_POSE, step)) / seconds
        self._remember(sweep, pose)
        self.instants.append(sweep.instant)
        self.poses.append(pose)
        return True

    def _deskewed(self, sweep: _Timed) -> Floats:
        motion = self._velocity[:3] + np.cross(self._velocity[3:], sweep.points)
        return np.asarray(sweep.points + motion * sweep.times[:, None])

    def _matched(self, sweep: _Sweep, seconds: float) -> Floats | None:
        from kiss_icp.voxelization import voxel_down_sample

        source = voxel_down_sample(self._deskewed(sweep.standing), _SOURCE_VOXEL)
        source = source[
            np.linspace(0, len(source) - 1, min(len(source), _SOURCE_POINTS)).astype(np.intp)
        ]
        guess = matrices_from_poses(self.poses[-1]) @ matrix_from_euler(
            *np.split(self._velocity * seconds, 2)
        )
        for distance, kernel in ((1.5, 0.3), (0.6, 0.03)):
            guess = self._registration.align_points_to_map(
                source, self._map, guess, distance, kernel
            )
        if not np.isfinite(guess).all():
            return None
        guess = self._heights.levelled(guess, self._deskewed(sweep.ground))
        occupied = np.sort(np.concatenate(self._occupied))
        voxels = _voxels(transformed(guess, source))
        overlap = np.mean(occupied.take(np.searchsorted(occupied, voxels), mode="clip") == voxels)
        is_possible = np.linalg.norm(guess[:3, 3] - self.poses[-1][:3]) < _FASTEST * seconds
        return poses_from_matrices(guess) if is_possible and overlap > _LEAST_OVERLAP else None

    def _remember(self, sweep: _Sweep, pose: Floats) -> None:
        from kiss_icp.voxelization import voxel_down_sample

        points = voxel_down_sample(self._deskewed(sweep.standing), _MAP_VOXEL)
        matrix = matrices_from_poses(pose)
        self._map.update(points, matrix)
        self._heights.add(transformed(matrix, self._deskewed(sweep.ground)))
        self._occupied.append(_voxels(transformed(matrix, points)))


def _voxels(points: Floats) -> Integers:
    return np.asarray(np.floor(points / _MATCH_VOXEL).astype(np.int64) @ (1, 1 << 20, 1 << 40))


def _shift_between(first: _Sweep, second: _Sweep, seconds: float) -> Floats:
    """How far the vehicle has moved in x and y: where the two views from above agree best."""
    spectra, reach = [], _SEARCH_CELLS * _SEARCH_CELL / 2
    for sweep in (first, second):
        grid = np.histogramdd(sweep.standing.points[:, :2], _SEARCH_CELLS, [(-reach, reach)] * 2)[0]
        spectra.append(np.fft.rfft2(np.sqrt(grid)))
    product = spectra[0] * spectra[1].conj()
    # Walls along the road fit at any shift. Whitening lets posts and corners count for more.
    scores = np.fft.irfft2(product / np.sqrt(np.abs(product) + 1e-9))
    shifts = np.fft.fftfreq(_SEARCH_CELLS, 1 / _SEARCH_CELLS) * _SEARCH_CELL
    scores[np.hypot.outer(shifts, shifts) > _FASTEST * seconds] = -np.inf
    return np.asarray(shifts[list(np.unravel_index(scores.argmax(), scores.shape))])
