"""What the timeline is made of."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from mimic_ros.geometry.arrays import Integers
from mimic_ros.geometry.time import SECOND
from mimic_ros.ros.types import Message, Topic

# The one map from a scene's instants to the stamps that are sent, both in nanoseconds.
TimeMap = Callable[[int], int]

LONGEST_SILENCE = 600 * SECOND


@dataclass(frozen=True, eq=False)
class EventSource:
    """A run of events. Event `i` is due at `due[i]`, and `render` gives its messages."""

    topics: Sequence[Topic]
    due: Integers
    render: Callable[[int, TimeMap], Sequence[Message]]
    is_state: bool = False  # Its last event still holds later, so a seek sends it again.
    decodes: bool = False  # Slow, and safe on any thread.
    sensor: int | None = None  # Whose frames these are.
    on_demand: bool = False  # Made only while its first topic has a subscriber.


def ticks(instants: Integers, period: int) -> Integers:
    """Every `period` from the first of the sorted instants to the last.

    Streams on different clocks can lie decades apart, so a long silence is not filled.
    """
    breaks = np.flatnonzero(np.diff(instants) > LONGEST_SILENCE) + 1
    runs = np.split(instants, breaks) if len(instants) else []
    return np.concatenate([instants[:0], *(np.arange(run[0], run[-1] + 1, period) for run in runs)])
