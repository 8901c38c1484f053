"""Playback time: where the playhead is, and which stamp each instant goes out with."""

import time
from bisect import bisect_left

import numpy as np

from mimic_ros.geometry.arrays import Integers
from mimic_ros.geometry.time import BETWEEN_CLOCKS, MILLISECOND, ROS_SECONDS, SECOND
from mimic_ros.util.errors import MimicError

_LAP_GAP = 100 * MILLISECOND


class Playhead:
    """Moves through a scene's instants at a rate, unless it is held. Rate 0 never waits."""

    def __init__(self, instant: int, rate: float) -> None:
        self.rate, self.running = rate, False
        self._instant, self._since = instant, time.monotonic()

    def now(self) -> int:
        """The instant that is playing."""
        seconds = time.monotonic() - self._since if self.running else 0.0
        return self._instant + int(seconds * self.rate * SECOND)

    def seconds_until(self, instant: int) -> float:
        """How long to wait for an instant; below 0 if it is late."""
        return (
            (instant - self._instant) / SECOND / self.rate - (time.monotonic() - self._since)
            if self.rate
            else 0.0
        )

    def place(self, instant: int, *, running: bool) -> None:
        """Go on, or stand, from `instant`."""
        self._instant, self._since, self.running = instant, time.monotonic(), running


class Stamps:
    """The one time map of a playback: the scene's own stamps, rising with each lap."""

    def __init__(self, shift: int, due: Integers) -> None:
        self._shift, self._offset = shift, shift
        self._first, self._last = int(due[0]), int(due[-1])
        # Streams on different clocks can lie decades apart. Such a silence takes no time to play.
        breaks = np.flatnonzero(np.diff(due) > BETWEEN_CLOCKS)
        silences = due[breaks + 1] - due[breaks]
        self._middles: list[int] = (due[breaks] + silences // 2).tolist()
        self._skipped: list[int] = [0, *np.cumsum(silences - _LAP_GAP).tolist()]

    def __call__(self, instant: int) -> int:
        return _checked(instant + self._offset)

    def _played(self, instant: int) -> int:
        """The instant with the silences between clocks before it taken out."""
        return instant - self._skipped[bisect_left(self._middles, instant)]

    def next_lap(self) -> int:
        """Begin again. Returns the instant to place the playhead at."""
        length = self._played(self._last) - self._first
        lap = (length + _LAP_GAP) // MILLISECOND * MILLISECOND
        self._offset += lap
        return self._first + length - lap

    def follow(self, sent: int | None, instant: int, rate: float) -> None:
        """The playhead goes on from `instant` now. Instants up to `sent` keep their stamps."""

    def instant_of(self, stamp: int) -> int:
        """What a seek to `stamp` means: a time of this lap, or else of the scene's bag."""
        in_lap = stamp - self._offset
        return in_lap if in_lap >= self._first else stamp - self._shift


class WallStamps(Stamps):
    """Stamps each instant with the wall time at which it plays."""

    def __init__(self, shift: int, due: Integers) -> None:
        super().__init__(shift, due)
        self._ends: list[int] = []  # Piece `i` holds up to `_ends[i]`; the last has no end.
        self._pieces = [(self._first, time.time_ns(), 1.0)]
        self._latest = 0

    def __call__(self, instant: int) -> int:
        start, wall, rate = self._pieces[bisect_left(self._ends, instant)]
        return _checked(wall + round((self._played(instant) - self._played(start)) / rate))

    def next_lap(self) -> int:
        """Begin again; the wall clock keeps the stamps rising."""
        self._latest = self(self._last)
        return self._first - _LAP_GAP

    def follow(self, sent: int | None, instant: int, rate: float) -> None:
        """A cloud sent after a pause must still have the stamp that its transforms had before it."""
        if sent is None:
            self._ends, self._pieces = [], []
        elif not rate:
            return  # With no pace to follow, the first offset holds.
        else:
            self._latest = self(sent)
            kept = bisect_left(self._ends, sent)
            self._ends, self._pieces = [*self._ends[:kept], sent], self._pieces[: kept + 1]
        self._pieces.append((instant, max(time.time_ns(), self._latest + 1), rate or 1.0))


def _checked(stamp: int) -> int:
    if stamp >= ROS_SECONDS * SECOND:
        raise MimicError(
            "the stamps have reached 2038, where ROS time ends; play with a higher --rate, or without --loop"
        )
    return stamp
