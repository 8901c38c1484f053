"""radar_msgs/RadarScan."""

from functools import cache

import numpy as np

from mimic_ros.geometry.arrays import Floats, Points
from mimic_ros.ros import cdr, types
from mimic_ros.ros.types import Bytes

DOPPLER_NAMES = (
    "doppler_velocity",
    "doppler",
    "radial_velocity",
    "radial_speed",
    "range_rate",
    "v_doppler_mps",
    "v_r",
)
_AMPLITUDE_NAMES = ("amplitude", "rcs", "intensity", "power")
RADAR_RETURN = np.dtype(
    [(name, "<f4") for name in ("range", "azimuth", "elevation", "doppler_velocity", "amplitude")]
)


def encode_radar_scan(frame: str, stamp: int, points: Points) -> list[Bytes]:
    """The points as returns. A Doppler speed or an amplitude that they lack is NaN."""
    names, returns = points.dtype.names or (), np.empty(len(points), RADAR_RETURN)
    x, y, z = (points[axis].astype(np.float64) for axis in "xyz")
    level = np.hypot(x, y)
    polar = {
        "range": np.hypot(level, z),
        "azimuth": np.arctan2(y, x),
        "elevation": np.arctan2(z, level),
    }
    # The points' own values are used only if they say the same, and so are in the same units.
    own = polar.keys() <= set(names) and np.allclose(
        cartesian(points), [x, y, z], atol=1e-3, equal_nan=True
    )
    for name, values in polar.items():
        returns[name] = points[name] if own else values
    doppler = next((points[name] for name in DOPPLER_NAMES if name in names), np.nan)
    if not set(DOPPLER_NAMES) & set(names) and {"vx", "vy"} <= set(names):
        doppler = (points["vx"] * x + points["vy"] * y) / np.maximum(polar["range"], 1e-9)
    returns["doppler_velocity"] = doppler
    returns["amplitude"] = next(
        (points[name] for name in _AMPLITUDE_NAMES if name in names), np.nan
    )
    return [cdr.restamped(_prefix(frame), stamp) + cdr.LENGTH.pack(len(returns)), returns.tobytes()]


@cache
def _prefix(frame: str) -> bytes:
    return cdr.encode(types.RADAR_SCAN, {"header": cdr.header(frame)})[: -cdr.LENGTH.size]


def cartesian(returns: Points) -> list[Floats]:
    """The x, y and z of points with a range, an azimuth and an elevation."""
    with np.errstate(all="ignore"):
        distance, azimuth, elevation = (
            returns[name].astype(np.float64) for name in ("range", "azimuth", "elevation")
        )
        level = distance * np.cos(elevation)
        return [level * np.cos(azimuth), level * np.sin(azimuth), distance * np.sin(elevation)]
