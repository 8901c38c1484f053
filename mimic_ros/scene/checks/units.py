"""Finds timestamps that are not in seconds."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from mimic_ros.geometry.arrays import Floats
from mimic_ros.geometry.time import ROS_SECONDS, SECOND
from mimic_ros.scene.json_paths import sensors_with_paths, trajectories_with_paths
from mimic_ros.scene.model import Scene, timestamps_of
from mimic_ros.util.errors import Fault

_LAST_ROS_SECOND = ROS_SECONDS - 1
_UNITS = (("milliseconds", 1e3), ("microseconds", 1e6), ("nanoseconds", 1e9))


def unit_faults(scene: Scene) -> Iterator[Fault]:
    """Streams whose instants ROS cannot hold, or whose steps no drive has."""
    origin = (scene.time_origin_ns or 0) / SECOND
    if abs(origin) > _LAST_ROS_SECOND:
        yield Fault("time_origin_ns", "is after 2038, where ROS time ends; write nanoseconds")
        return
    slow, longest_plausible = [], 0.0
    for place, seconds in _streams(scene):
        largest = seconds[np.abs(seconds).argmax()]
        if max(abs(largest), abs(origin + largest)) >= _LAST_ROS_SECOND:
            yield Fault(place, f"reaches {largest:.0f}, {_beyond(seconds, origin)}")
        elif step := _implausible_step(seconds):
            slow.append((place, step, float(np.ptp(seconds))))
        else:
            longest_plausible = max(longest_plausible, float(np.ptp(seconds)))
    for place, step, span in slow:
        # A sparse stream is believed if an ordinary one covers a like span.
        if span > 20 * longest_plausible and not scene.time_unit:
            other = 'if they are seconds already, add "time_unit": "seconds" to the scene'
            yield Fault(place, f"steps by {step:.6g}, {_likely(step, 1.5)}; {other}")


def in_seconds(scene: Scene) -> Scene:
    """A scene whose timestamps are known to be seconds, saying so if they do not look it."""
    return replace(scene, time_unit="seconds") if any(unit_faults(scene)) else scene


def _streams(scene: Scene) -> Iterator[tuple[str, Floats]]:
    for place, trajectory in trajectories_with_paths(scene):
        if trajectory.timestamps is not None and len(trajectory.timestamps):
            yield f"{place}.timestamps", trajectory.timestamps
    for place, sensor in sensors_with_paths(scene):
        seconds = timestamps_of(sensor)
        if len(seconds := seconds[~np.isnan(seconds)]):
            yield f"{place}.{sensor.frames_key}", seconds


def _implausible_step(seconds: Floats) -> float | None:
    """The usual step, if it is too long to be seconds. More steps are more evidence."""
    if np.ptp(seconds) < 20:
        return None
    steps = np.diff(np.sort(seconds))
    steps = np.sort(steps[steps > 0])
    step = float(steps[(len(steps) - 1) // 2])
    least = 4 if len(steps) >= 50 else 20 if len(steps) >= 2 else 10_000
    return step if step >= least else None


def _beyond(seconds: Floats, origin: float) -> str:
    largest = float(np.abs(seconds).max())
    if origin and 1e9 < largest < _LAST_ROS_SECOND:
        return "and time_origin_ns is added to that; set the origin to 0, or subtract it"
    if largest < 1e11 and (step := _implausible_step(seconds)):
        return _likely(step, 1.5)
    return _likely(largest, _LAST_ROS_SECOND)


def _likely(value: float, most: float) -> str:
    name, scale = next((unit for unit in _UNITS if value / unit[1] <= most), _UNITS[-1])
    return f"which looks like {name}; timestamps are seconds, so divide them by {scale:,.0f}"
