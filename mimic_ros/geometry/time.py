"""Exact conversion between seconds and integer nanoseconds."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mimic_ros.geometry.arrays import Flags, Floats, Integers

SECOND = 1_000_000_000
MILLISECOND = 1_000_000
_EXACT_IN_A_FLOAT = 2**53
BETWEEN_CLOCKS = 86_400 * SECOND  # Instants that lie further apart are on unrelated clocks.
LONGEST_LATENCY = 5 * SECOND  # A stamp that lies further from its receive time is on another clock.
FOREVER = 2**62
ROS_SECONDS = 2**31  # A stamp holds fewer.


class Window(NamedTuple):
    """The instants from `start` up to, but not including, `end`."""

    start: int = -FOREVER
    end: int = FOREVER

    def moved(self, offset: int) -> "Window":
        """The same length of time, `offset` later. An open end stays open."""
        return Window(*(edge + offset if abs(edge) < FOREVER else edge for edge in self))

    def overlaps(self, other: "Window") -> bool:
        """Whether they share an instant."""
        return self.start < other.end and other.start < self.end

    def holds(self, instants: Integers) -> Flags:
        """Which instants, in any order, lie inside."""
        return (instants >= self.start) & (instants < self.end)

    def rows(self, instants: Integers) -> slice:
        """The part of sorted instants that lies inside."""
        return slice(*np.searchsorted(instants, self).tolist())

    def inside(self, instants: Integers) -> Integers:
        """Those of the sorted instants that lie inside."""
        return instants[self.rows(instants)]


ALWAYS = Window()


def to_nanoseconds(seconds: ArrayLike) -> Integers:
    """The nanoseconds that `seconds` was written as.

    A float holds Unix time to only 240 ns, so 1532402927.604844 is stored as ...604844093. The
    shortest decimal that gives the same float is the one that was meant.
    """
    value = np.asarray(seconds, np.float64)
    whole = np.floor(value)
    fraction = value - whole
    nanoseconds = np.rint(fraction * SECOND)
    if value.size and np.abs(whole).max() * SECOND > _EXACT_IN_A_FLOAT / 2:
        for scale in (1e8, 1e7, 1e6):
            digits = np.rint(fraction * scale)
            same = whole + digits / scale == value
            nanoseconds = np.where(same, digits * (SECOND / scale), nanoseconds)
    return np.asarray(whole.astype(np.int64) * SECOND + nanoseconds.astype(np.int64))


def to_seconds(nanoseconds: ArrayLike) -> Floats:
    """The floats nearest to `nanoseconds`."""
    value = np.asarray(nanoseconds, np.int64)
    whole, fraction = np.divmod(value, SECOND)
    return np.where(np.abs(value) < _EXACT_IN_A_FLOAT, value / SECOND, whole + fraction / SECOND)


def usual_step(instants: Integers) -> int:
    """The lower median of the steps between sorted instants, or 0 if there is no step."""
    steps = np.diff(instants)
    steps = steps[steps > 0]
    middle = (len(steps) - 1) // 2
    return int(np.partition(steps, middle)[middle]) if len(steps) else 0


def format_instant(nanoseconds: int) -> str:
    """Seconds, with every digit that counts."""
    whole, fraction = divmod(abs(nanoseconds), SECOND)
    return f"{'-' if nanoseconds < 0 else ''}{whole}.{fraction:09d}".rstrip("0").rstrip(".")
