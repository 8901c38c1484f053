"""Autoware's two point layouts. It checks them field by field, and aborts on any other."""

import numpy as np

from mimic_ros.geometry.arrays import Floats, Points, copy_fields
from mimic_ros.geometry.time import SECOND
from mimic_ros.scene.lidar_intrinsics import ring_field
from mimic_ros.scene.point_times import scalar_fields

XYZIRC = np.dtype(
    [
        ("x", "<f4"),
        ("y", "<f4"),
        ("z", "<f4"),
        ("intensity", "u1"),
        ("return_type", "u1"),
        ("channel", "<u2"),
    ]
)
XYZIRCAEDT = np.dtype(
    [
        *XYZIRC.descr,
        ("azimuth", "<f4"),
        ("elevation", "<f4"),
        ("distance", "<f4"),
        ("time_stamp", "<u4"),
    ]
)

_TINY = np.float32(1e-30)
_DIFFUSE_WHITE = 100  # Above it, up to 255, lie retroreflectors.
_INTENSITY_NAMES = ("intensity", "reflectivity", "reflectance", "i")


def _intensities(points: Points) -> Floats | None:
    names = scalar_fields(points)
    return next((points[names[each]] for each in _INTENSITY_NAMES if each in names), None)


def intensity_scale(points: Points) -> float:
    """The factor that brings a lidar's intensities into Autoware's range, judged by one sweep."""
    values = _intensities(points)
    values = np.empty(0) if values is None else values[np.isfinite(values)]
    if not len(values) or values.dtype.itemsize == 1:
        return 1.0
    if values.max() <= 1 and values.dtype.kind == "f":
        return _DIFFUSE_WHITE
    return (
        1.0 if values.max() <= 255 else _DIFFUSE_WHITE / max(float(np.percentile(values, 99)), 255)
    )


def as_xyzirc(points: Points, scale: float) -> Points:
    """XYZIRC points from any cloud. What it lacks is 0, which means unknown."""
    result, names = np.zeros(len(points), XYZIRC), points.dtype.names or ()
    with np.errstate(all="ignore"):
        copy_fields(result, points, "xyz")
        if (values := _intensities(points)) is not None:
            result["intensity"] = np.fmin(np.fmax(values * np.float32(scale), 0), 255) + np.float32(
                0.5
            )
        if ring := ring_field(points):
            result["channel"] = points[ring]
        if "return_type" in names and not points.dtype["return_type"].shape:
            result["return_type"] = points["return_type"]
    return result


def with_polar(plain: Points, seconds: Floats | None) -> Points:
    """XYZIRCAEDT from XYZIRC. `seconds` count from the earliest point."""
    x, y, z = (np.ascontiguousarray(plain[axis]) for axis in "xyz")
    points = np.zeros(len(plain), XYZIRCAEDT)
    points.view("V16")[::2] = plain.view("V16")
    with np.errstate(all="ignore"):
        square = x * x + y * y
        points["azimuth"] = np.arctan2(y, x)
        # The angle that arctan2 gives, in half the time.
        points["elevation"] = np.arctan(z / np.maximum(np.sqrt(square), _TINY))
        points["distance"] = np.sqrt(square + z * z)
        if seconds is not None:
            points["time_stamp"] = np.fmax(seconds, 0) * SECOND + 0.5
    return points
