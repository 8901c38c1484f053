"""Where a track clearly travels, as against standing in its own noise or jumping."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mimic_ros.geometry.arrays import Floats, Integers
from mimic_ros.geometry.time import SECOND, usual_step
from mimic_ros.geometry.track import Track

_SAMPLES = 1000
_SLOWEST_FIX = 0.4  # Metres a second. A parked receiver drifts more slowly.


@dataclass(frozen=True, eq=False)
class Travel:
    """The mean velocities over strides of steady motion, and the rows in their middles."""

    rows: Integers
    velocities: Floats
    distance: float = 0.0  # Covered by such strides.
    least: float = 1.0  # The distance from which it is more than noise.
    course_noise: float = 0.0  # Radians.

    @property
    def is_clear(self) -> bool:
        """Whether there is enough of it to judge by."""
        return self.distance > self.least

    @cached_property
    def speeds(self) -> Floats:
        """Of each stride."""
        return np.asarray(np.linalg.norm(self.velocities, axis=1))


def measure_travel(track: Track, *, noisy: bool, samples: int = _SAMPLES) -> Travel:
    """`noisy` is for satellite fixes, which need longer strides."""
    if len(track) < 3:
        return Travel(np.empty(0, np.int64), np.empty((0, 3)))
    middles = np.arange(1, len(track) - 1, len(track) // (samples + 1) + 1)
    step, noise = usual_step(track.instants[:_SAMPLES]), 0.0
    if noisy:
        before, here, after = (track.poses[middles + each, :2] for each in (-1, 0, 1))
        noise = float(np.median(np.linalg.norm(before - 2 * here + after, axis=1))) / 2.9
    tries = [
        _strides(track, middles, max(seconds * SECOND // 2, step), noise if noisy else None)
        for seconds in ((1, 2, 4, 8) if noisy else (1,))
    ]
    most = max(each.distance for each in tries)
    return next(each for each in tries if each.distance >= 0.7 * most)


def _strides(track: Track, middles: Integers, half: int, noise: float | None) -> Travel:
    instants, positions = track.instants, track.poses[:, :3]
    starts = np.minimum(np.searchsorted(instants, instants[middles] - half), middles - 1)
    ends = np.maximum(np.searchsorted(instants, instants[middles] + half, "right") - 1, middles + 1)
    early, late = (
        (instants[b] - instants[a])[:, None] / SECOND
        for a, b in ((starts, middles), (middles, ends))
    )
    first, second = positions[middles] - positions[starts], positions[ends] - positions[middles]
    if noise is not None:  # A fix's altitude is far worse than its place.
        first[:, 2] = second[:, 2] = 0
    seconds, lengths = (early + late)[:, 0], np.linalg.norm(first + second, axis=1)
    shortest = 0.05 if noise is None else np.maximum(max(2.0, 10 * noise), _SLOWEST_FIX * seconds)
    is_steady = np.linalg.norm(first / early - second / late, axis=1) < 0.6 * lengths / seconds
    kept = is_steady & (lengths > shortest) & (seconds < 5 * half / SECOND)
    share = (
        np.minimum(instants[middles + 1] - instants[middles], 2 * half)
        / SECOND
        * (len(track) - 2)
        / len(middles)
    )
    return Travel(
        middles[kept],
        (first + second)[kept] / seconds[kept, None],
        float((lengths / seconds * share)[kept].sum()),
        1.0 if noise is None else max(8.0, 20 * noise),
        float(1.5 * (noise or 0) / np.median(lengths[kept])) if kept.any() else 0.0,
    )
