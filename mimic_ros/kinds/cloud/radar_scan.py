"""radar_msgs/RadarScan."""

from functools import cache

import numpy as np

from mimic_ros.geometry.arrays import Floats, Points
from mimic_ros.ros import cdr, types
from mimic_ros.ros.types import Bytes
from mimic_ros.util.errors import DamagedError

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
_RETURN = np.dtype(
    [(name, "<f4") for name in ("range", "azimuth", "elevation", "doppler_velocity", "amplitude")]
)
_POINT = np.dtype([("x", "<f4"), ("y", "<f4"), ("z", "<f4"), *_RETURN.descr])


def encode_radar_scan(frame: str, stamp: int, points: Points) -> list[Bytes]:
    """The points as returns. A Doppler speed or an amplitude that they lack is NaN."""
    names, returns = points.dtype.names or (), np.empty(len(points), _RETURN)
    x, y, z = (points[axis].astype(np.float64) for axis in "xyz")
    level = np.hypot(x, y)
    polar = {
        "range": np.hypot(level, z),
        "azimuth": np.arctan2(y, x),
        "elevation": np.arctan2(z, level),
    }
    # The points' own values are used only if they say the same, and so are in the same units.
    own = polar.keys() <= set(names) and np.allclose(
        _cartesian(points), [x, y, z], atol=1e-3, equal_nan=True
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


def decode_radar_scan(data: Bytes) -> Points:
    """The returns as points, each with its own five values too."""
    start = cdr.aligned(cdr.read_header(data)[2], 4) + cdr.LENGTH.size
    count = int.from_bytes(data[start - cdr.LENGTH.size : start], "little")
    if start + count * _RETURN.itemsize > len(data):
        raise DamagedError(f"claims {count} returns, but holds {len(data)} bytes")
    returns, points = np.frombuffer(data, _RETURN, count, start), np.empty(count, _POINT)
    points["x"], points["y"], points["z"] = _cartesian(returns)
    points[list(_RETURN.names or ())] = returns
    return points


def _cartesian(returns: Points) -> list[Floats]:
    with np.errstate(all="ignore"):
        distance, azimuth, elevation = (
            returns[name].astype(np.float64) for name in ("range", "azimuth", "elevation")
        )
        level = distance * np.cos(elevation)
        return [level * np.cos(azimuth), level * np.sin(azimuth), distance * np.sin(elevation)]
