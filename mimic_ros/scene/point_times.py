"""The per-point times that lidar drivers write, each in its own way."""

from typing import NamedTuple

import numpy as np

from mimic_ros.geometry.arrays import Floats, Points
from mimic_ros.geometry.time import SECOND

_NAMES = (
    "timestamp",
    "time",
    "t",
    "time_stamp",
    "offset_time",
    "time_offset",
    "timestamps",
    "stamp",
)
_SPLIT_NAMES = (
    ("timestamp_sec", "timestamp_nsec"),
    ("timestamp_s", "timestamp_ns"),
    ("time_sec", "time_nsec"),
    ("timesec", "timenanosec"),
    ("sec", "nsec"),
    ("sec", "nanosec"),
    ("secs", "nsecs"),
    ("seconds", "nanoseconds"),
)
_UNITS = (1, 1000, 1_000_000, SECOND)
_NEAR = SECOND  # No point of a sweep is further than this from the sweep's stamp.


class PointTime(NamedTuple):
    """A field of times, in units of `unit` nanoseconds."""

    name: str
    unit: int
    absolute: bool
    nanoseconds: str | None = None  # A second field, for times that come in two parts.
    first: float = 0  # What the field holds at the stamp, where it is on a clock of its own.

    def offsets(self, points: Points, stamp: int) -> Floats:
        """Each point's time in seconds after `stamp`; NaN where a point has no time."""
        with np.errstate(all="ignore"):
            return self._offsets(points, stamp)

    def span(self, points: Points, stamp: int) -> tuple[float, float] | None:
        """The least and the greatest of the offsets."""
        values = np.ascontiguousarray(points[self.name])
        ends = self.offsets(points[[values.argmin(), values.argmax()]], stamp)
        if self.nanoseconds or np.isnan(ends).any():
            ends = self.offsets(points, stamp)
            ends = ends[~np.isnan(ends)]
        return (float(ends.min()), float(ends.max())) if len(ends) else None

    def _offsets(self, points: Points, stamp: int) -> Floats:
        values = points[self.name]
        whole, rest = divmod(stamp if self.absolute else 0, self.unit)
        exact = values.astype(np.float64 if values.dtype.kind == "f" else np.int64) - (
            self.first or whole
        )
        seconds = exact * (self.unit / SECOND) - rest / SECOND
        if self.nanoseconds:
            seconds += points[self.nanoseconds] / SECOND
        # Drivers leave 0 in the absolute time of a beam that saw nothing.
        return np.where(np.abs(seconds) <= _NEAR / SECOND, seconds, np.nan)

    def shift(self, points: Points, nanoseconds: int) -> None:
        """Move absolute times in place."""
        whole, rest = divmod(nanoseconds, self.unit)
        values = points[self.name]
        if self.nanoseconds:
            carry, points[self.nanoseconds] = np.divmod(
                points[self.nanoseconds] + np.int64(rest), SECOND
            )
            points[self.name] = values.astype(np.int64) + whole + carry
        elif values.dtype.kind == "f":
            points[self.name] = values + whole + rest / self.unit
        else:
            points[self.name] = values.astype(np.int64) + whole


def scalar_fields(points: Points) -> dict[str, str]:
    """The fields that hold one number, by their names in lower case and without CloudCompare's prefix."""
    return {
        name.lower().removeprefix("scalar_"): name
        for name in points.dtype.names or ()
        if not points.dtype[name].shape
    }


def time_fields(points: Points) -> list[str]:
    """The fields that are named as per-point times are, and that differ between points."""
    fields = scalar_fields(points)
    return [
        fields[each]
        for each in _NAMES
        if each in fields and (points[fields[each]] != points[fields[each]][:1]).any()
    ]


def find_point_time(points: Points, stamp: int, period: int = 0) -> PointTime | None:
    """The field that times the points of a cloud whose header says `stamp`, if one does.

    With the `period` between sweeps, it also finds one in another unit or on another clock.
    """
    fields = scalar_fields(points)
    for seconds, nanoseconds in _SPLIT_NAMES:
        if seconds in fields and nanoseconds in fields:
            near = abs(_typical(points, fields[seconds]) * SECOND - stamp) <= 2 * _NEAR
            return PointTime(fields[seconds], SECOND, True, fields[nanoseconds]) if near else None
    for plain in _NAMES:
        if plain in fields and (found := _interpret(points, fields[plain], stamp)):
            return found
    fitting = (_by_period(points, name, period) for name in (time_fields(points) if period else ()))
    return next(filter(None, fitting), None)


def _by_period(points: Points, name: str, period: int) -> PointTime | None:
    """In the one unit that makes the points span most of a period."""
    values = points[name][np.isfinite(points[name]) & (points[name] != 0)]
    if not len(values):
        return None
    first, span = values.min().item(), values.max().item() - values.min().item()
    unit = next((each for each in _UNITS if 0.5 < span * each / period < 1.2), None)
    # On another clock, the stamp can only be taken for the first point's time.
    return (
        PointTime(name, unit, False, first=first if abs(first) > 1.2 * span else 0)
        if unit
        else None
    )


def _typical(points: Points, name: str) -> float:
    values = points[name][:: max(len(points) // 64, 1) | 1].astype(np.float64)
    if not (timed := np.isfinite(values) & (values != 0)).any():
        values = points[name].astype(np.float64)
        timed = np.isfinite(values) & (values != 0)
    return float(np.sort(values[timed])[timed.sum() // 2]) if timed.any() else np.nan


def _interpret(points: Points, name: str, stamp: int) -> PointTime | None:
    typical, kind = _typical(points, name), points.dtype[name]
    if kind.itemsize == 8:
        for unit in (SECOND, 1, 1000) if kind.kind == "f" else (1, 1000):
            distance = abs(typical * unit - stamp)
            # Near time 0 both readings fit, and drivers' names decide.
            nearer = name == "timestamp" or distance < abs(typical * unit) / 2
            if distance <= _NEAR and nearer and distance <= abs(typical * unit) + 1:
                return PointTime(name, unit, absolute=True)
    if kind.kind == "f" and abs(typical) <= _NEAR / SECOND:
        return PointTime(name, SECOND, absolute=False)
    # Smaller numbers might be micro- or milliseconds, and a wrong unit is worse than none.
    return PointTime(name, 1, absolute=False) if 1e6 <= abs(typical) <= _NEAR else None
