"""All of a scene's actors in flat arrays, so that thousands are handled at once."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from mimic_ros.geometry.arrays import Flags, Floats, Integers, distinct
from mimic_ros.geometry.poses import interpolate, poses_from_matrices
from mimic_ros.geometry.time import FOREVER, SECOND
from mimic_ros.geometry.track import Track
from mimic_ros.scene.model import Scene

_POSES_AT_ONCE = 16384


class ActorTable:
    """Actor `i` owns the rows from `bounds[i]` to `bounds[i + 1]` of `instants` and `poses`."""

    def __init__(self, scene: Scene) -> None:
        self.actors = scene.actors
        trajectories = [actor.trajectory for actor in scene.actors]
        self.bounds = np.cumsum([0, *(len(each.timestamps) for each in trajectories)])
        self.instants = scene.instants(
            np.concatenate([[], *(each.timestamps for each in trajectories)])
        )
        self.poses = np.empty((len(self.instants), 7))
        for first, last in self._batches():
            matrices = np.concatenate([each.object2world for each in trajectories[first:last]])
            self.poses[self.bounds[first] : self.bounds[last]] = poses_from_matrices(matrices)
        everyone, edges = Track(self.instants, self.poses), self.bounds.tolist()
        self.tracks = [everyone[edges[index] : edges[index + 1]] for index in range(len(edges) - 1)]
        self.permanent = np.array([actor.permanent for actor in scene.actors], bool)
        lives = [
            (t.instants[0], t.instants[-1]) if len(t) else (FOREVER, -FOREVER) for t in self.tracks
        ]
        self.firsts, self.lasts = np.array(lives, np.int64).reshape(-1, 2).T.copy()
        self.firsts[self.permanent], self.lasts[self.permanent] = -FOREVER, FOREVER

    def _batches(self) -> Iterator[tuple[int, int]]:
        first = 0
        while first < len(self.actors):
            last = int(np.searchsorted(self.bounds, self.bounds[first] + _POSES_AT_ONCE))
            yield first, (first := min(last, len(self.actors)))

    @cached_property
    def _search(self) -> tuple[Integers, Integers, Flags]:
        """Every instant once; a rising key for each row, from its actor and its instant; the rows before a dropout."""
        every, dropouts = distinct(self.instants), np.zeros(len(self.instants), bool)
        owners = np.repeat(np.arange(len(self.actors)), np.diff(self.bounds))
        for index in distinct(
            owners[:-1][(np.diff(self.instants) > SECOND) & (np.diff(owners) == 0)]
        ).tolist():
            dropouts[self.bounds[index] : self.bounds[index + 1] - 1] = self.tracks[index].dropouts
        return every, owners * (len(every) + 1) + np.searchsorted(every, self.instants), dropouts

    def present(self, instant: int, slack: int = 0) -> tuple[Integers, Floats]:
        """The actors at one instant, and their poses. With `slack`, also those so near their life."""
        every, keys, dropouts = self._search
        alive = np.flatnonzero(
            (self.firsts <= instant + slack)
            & (self.lasts >= instant - slack)
            & (np.diff(self.bounds) > 0)
        )
        firsts, lasts = self.bounds[alive], self.bounds[alive + 1] - 1
        after = np.searchsorted(keys, alive * (len(every) + 1) + np.searchsorted(every, instant))
        after = np.minimum(np.maximum(after, firsts + 1), lasts)
        before = np.maximum(after - 1, firsts)
        start, end = self.instants[before], self.instants[after]
        shares = (instant - start) / np.maximum(end - start, 1) * (end > start)
        known = ~dropouts[before] | (start == instant) | (end == instant)
        return alive[known], interpolate(self.poses[before], self.poses[after], shares)[known]

    def at(self, instants: Integers) -> tuple[Integers, Floats, Flags]:
        """For T sorted instants: the A actors alive then, poses (T, A, 7), presence (T, A)."""
        alive = np.flatnonzero((self.firsts <= instants[-1]) & (self.lasts >= instants[0]))
        poses = np.empty((len(instants), len(alive), 7))
        present = np.zeros((len(instants), len(alive)), bool)
        starts = np.searchsorted(instants, self.firsts[alive]).tolist()
        ends = np.searchsorted(instants, self.lasts[alive], "right").tolist()
        for column, index in enumerate(alive.tolist()):
            rows = slice(starts[column], ends[column])
            poses[rows, column], present[rows, column] = self.tracks[index].at(instants[rows])
        return alive, poses, present
