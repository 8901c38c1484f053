"""Names for the array types that the whole package uses."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

DType: TypeAlias = "np.dtype[Any]"  # Quoted, since numpy 1.21 cannot subscript it.
Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]
Pixels: TypeAlias = NDArray[np.uint8] | NDArray[np.uint16]
Points: TypeAlias = NDArray[np.void]  # One record per point, one named field per property.


def distinct(*instants: Integers) -> Integers:
    """The sorted union. Faster than `np.unique`, since the parts are mostly sorted already."""
    merged = np.sort(np.concatenate([np.empty(0, np.int64), *instants]), kind="stable")
    first = np.ones(len(merged), bool)
    first[1:] = merged[1:] != merged[:-1]
    return merged[first]


def copy_fields(target: Points, source: Points, names: Iterable[str]) -> None:
    """Copy fields by name, between points of any two layouts."""
    for name in names:
        # numpy copies between two unaligned fields five times as slowly as through a plain array.
        target[name] = np.ascontiguousarray(source[name])


def at_origin(points: Points) -> Flags:
    """Which points are all zeros, as some drivers write a beam that saw nothing."""
    return np.asarray((points["x"] == 0) & (points["y"] == 0) & (points["z"] == 0))
