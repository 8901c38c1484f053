"""The frames of a sensor as columns. An hour of a fleet vehicle has millions."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, overload

import numpy as np

from mimic_ros.geometry.arrays import Floats, Integers

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class FrameList(Sequence[T]):
    """Builds each frame anew when it is asked for, from its row in the source and its timestamp."""

    build: Callable[[int, float], T]
    rows: Integers | range
    timestamps: Floats
    stamp_offsets: Floats

    def __len__(self) -> int:
        return len(self.timestamps)

    @overload
    def __getitem__(self, index: int) -> T: ...

    @overload
    def __getitem__(self, index: slice | Integers) -> "FrameList[T]": ...

    def __getitem__(self, index: Any) -> "T | FrameList[T]":
        if isinstance(index, int | np.integer):
            return self.build(int(self.rows[index]), self.timestamps.item(index))
        rows = self.rows[index] if isinstance(index, slice) else np.asarray(self.rows)[index]
        return FrameList(self.build, rows, self.timestamps[index], self.stamp_offsets[index])

    def __iter__(self) -> Iterator[T]:
        return map(self.build, map(int, self.rows), self.timestamps.tolist())

    def by_time(self) -> "FrameList[T]":
        """Sorted. Frames of one timestamp keep their order."""
        is_sorted = (self.timestamps[1:] >= self.timestamps[:-1]).all()
        return self if is_sorted else self[np.argsort(self.timestamps, kind="stable")]
