"""What a sweep's rings and times measure about the lidar."""

import numpy as np

from mimic_ros.geometry.arrays import Floats, Integers, Points
from mimic_ros.scene.model import LidarIntrinsics, VerticalResolution
from mimic_ros.scene.point_times import find_point_time

_RING_NAMES = ("ring", "channel", "laser_id", "line", "ring_id")
_MOST_RINGS = 1024
_FEWEST_POINTS = 8  # On a ring, for its median to mean something.
_ELEVATION_SPREAD = np.radians(0.5)


def ring_field(points: Points) -> str | None:
    """The field that numbers a point's beam."""
    names = points.dtype.names or ()
    return next(
        (name for name in _RING_NAMES if name in names and not points.dtype[name].shape), None
    )


def measure_lidar(points: Points, stamp: int, period: int) -> LidarIntrinsics | None:
    """Elevations from rings; the angular step and the direction from rings and times."""
    if (name := ring_field(points)) is None:
        return None
    with np.errstate(all="ignore"):
        x, y, z, rings = (points[each].astype(np.float64) for each in ("x", "y", "z", name))
        level = np.hypot(x, y)
        seen = np.isfinite(level + z) & (level > 0.1) & (rings >= 0) & (rings < _MOST_RINGS)
    rows = np.flatnonzero(seen)
    rows = rows[np.argsort(rings[rows], kind="stable")]
    if not len(rows):
        return None
    groups = np.split(rows, np.searchsorted(rings[rows], np.arange(1, rings[rows[-1]] + 1)))
    result = LidarIntrinsics(vertical_resolution=_elevations(np.arctan2(z, level), groups))
    if time := find_point_time(points, stamp, period):
        _measure_turning(result, np.arctan2(y, x), time.offsets(points, stamp), groups)
    return None if result == LidarIntrinsics() else result


def _elevations(angles: Floats, groups: list[Integers]) -> VerticalResolution | None:
    quartiles = [
        np.percentile(angles[rows], (25, 50, 75)) if len(rows) >= _FEWEST_POINTS else None
        for rows in groups
    ]
    spreads = [each[2] - each[0] for each in quartiles if each is not None]
    if not spreads or np.median(spreads) > _ELEVATION_SPREAD:
        return None  # Its beams do not keep an elevation.
    return VerticalResolution(
        elevation_channel_mapping=[None if each is None else float(each[1]) for each in quartiles]
    )


def _measure_turning(
    result: LidarIntrinsics, azimuths: Floats, times: Floats, groups: list[Integers]
) -> None:
    steps = []
    for rows in groups:
        ordered = rows[np.argsort(times[rows], kind="stable")]
        turns = (np.diff(azimuths[ordered]) + np.pi) % (2 * np.pi) - np.pi
        steps.append(turns[np.diff(times[ordered]) > 0])  # A second return has the same time.
    every = np.concatenate(steps)
    if (
        len(every) >= _FEWEST_POINTS
        and (step := float(np.median(every)))
        and np.mean(every * step > 0) > 0.9
    ):
        result.horizontal_resolution = abs(step)
        result.rotation_type = "counter-clockwise" if step > 0 else "clockwise"
