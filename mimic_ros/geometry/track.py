"""Poses over time, and the one rule for where a pose is known."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mimic_ros.geometry.arrays import Flags, Floats, Integers
from mimic_ros.geometry.poses import IDENTITY_POSE, interpolate, normalised, turn_between, usable
from mimic_ros.geometry.time import FOREVER, MILLISECOND, SECOND, usual_step

REACH = 200 * MILLISECOND  # How far motion is continued beyond either end.
_SHORTEST_BASELINE = 9 * MILLISECOND  # Continuing from closer poses would magnify their noise.


def dropouts(instants: Integers) -> Flags:
    """For each step between sorted instants, whether it is too long to bridge."""
    steps = np.diff(instants)
    long = steps > SECOND
    return long & (steps > 5 * usual_step(instants)) if long.any() else long


def time_order(instants: Integers) -> Integers:
    """The rows that sort instants. Of several at one instant, only the last is among them."""
    order = np.argsort(instants, kind="stable")
    return order[np.diff(instants[order], append=FOREVER) > 0]


@dataclass(frozen=True, eq=False)
class Track:
    """Poses (N, 7) at strictly rising instants (N,), in nanoseconds."""

    instants: Integers
    poses: Floats

    def __len__(self) -> int:
        return len(self.instants)

    def __getitem__(self, rows: Flags | Integers | slice) -> "Track":
        if isinstance(rows, np.ndarray) and rows.dtype == bool and rows.all():
            return self
        return Track(self.instants[rows], self.poses[rows])

    @cached_property
    def dropouts(self) -> Flags:
        """For each step, whether it is too long to bridge."""
        return dropouts(self.instants)

    @property
    def moves(self) -> bool:
        """Whether any pose differs from the first."""
        return bool((self.poses != self.poses[:1]).any())

    def at(self, instants: Integers) -> tuple[Floats, Flags]:
        """The poses at `instants`, and which of them are known. The others mean nothing.

        One pose stands still. Motion is continued for `REACH` beyond the ends, and a dropout is
        not bridged.
        """
        if len(self) < 2:
            pose = self.poses[0] if len(self) else IDENTITY_POSE
            return np.tile(pose, (len(instants), 1)), np.full(len(instants), len(self) == 1)
        nearest = np.minimum(np.searchsorted(self.instants, instants), len(self) - 1)
        poses, known = self.poses[nearest], self.instants[nearest] == instants
        if not known.all():
            between = np.flatnonzero(~known)
            poses[between], known[between] = self._between(instants[between])
        return poses, known

    def knows(self, instants: Integers) -> Flags:
        """Which poses `at` would know, at less cost."""
        if len(self) < 2:
            return np.full(len(instants), len(self) == 1)
        known: Flags = (instants >= self.instants[0] - REACH) & (
            instants <= self.instants[-1] + REACH
        )
        if self.dropouts.any():
            before = np.clip(np.searchsorted(self.instants, instants) - 1, 0, len(self) - 2)
            known &= (
                ~self.dropouts[before]
                | (instants == self.instants[before])
                | (instants == self.instants[before + 1])
            )
        return known

    def _between(self, instants: Integers) -> tuple[Floats, Flags]:
        own = self.instants
        before = np.clip(np.searchsorted(own, instants) - 1, 0, len(own) - 2)
        after = before + 1
        known = self.knows(instants)
        head = min(int(np.searchsorted(own, own[0] + _SHORTEST_BASELINE)), len(own) - 1)
        tail = max(int(np.searchsorted(own, own[-1] - _SHORTEST_BASELINE)) - 1, 0)
        if not self.dropouts[:head].any():
            after[instants < own[0]] = head
        if not self.dropouts[tail:].any():
            before[instants > own[-1]] = tail
        fraction = np.where(known, (instants - own[before]) / (own[after] - own[before]), 0)
        return interpolate(self.poses[before], self.poses[after], fraction), known

    def sampled(self, instants: Integers) -> "Track":
        """The track at those of the sorted, distinct `instants` where it is known."""
        poses, known = self.at(instants)
        return Track(instants, poses)[known]

    def velocities(self) -> tuple[Floats, Floats]:
        """Linear and angular velocity in the parent frame, never measured across a dropout."""
        before, after, seconds = self._neighbours()
        start, end = self.poses[before], self.poses[after]
        return (end[:, :3] - start[:, :3]) / seconds, turn_between(start, end) / seconds

    def rate_of(self, vectors: Floats) -> Floats:
        """How fast something that has a vector at each instant changes."""
        before, after, seconds = self._neighbours()
        return np.asarray((vectors[after] - vectors[before]) / seconds)

    def _neighbours(self) -> tuple[Integers, Integers, Floats]:
        before, after = np.arange(len(self)), np.arange(len(self))
        before[1:] -= ~self.dropouts
        after[:-1] += ~self.dropouts
        return (
            before,
            after,
            np.maximum(self.instants[after] - self.instants[before], 1)[:, None] / SECOND,
        )


def pose_rows(instants: Integers, poses: Floats) -> Integers:
    """The rows with a real pose, by time. Of several at one instant, the last."""
    rows = np.flatnonzero(usable(poses))
    return rows[time_order(instants[rows])]


def usable_track(instants: Integers, poses: Floats) -> Track:
    """The track of `pose_rows`, from poses in any order and of any quality."""
    rows = pose_rows(instants, poses)
    return Track(instants[rows], normalised(poses[rows], in_place=True))


NO_TRACK = Track(np.empty(0, np.int64), np.empty((0, 7)))
