"""PointCloud2, laid out as RViz and PCL expect."""

from functools import lru_cache
from typing import Any

import numpy as np

from mimic_ros.geometry.arrays import Points
from mimic_ros.messages import cdr, types
from mimic_ros.messages.types import Bytes
from mimic_ros.scene.point_times import find_point_time

DATATYPES = {
    "i1": 1,
    "u1": 2,
    "i2": 3,
    "u2": 4,
    "i4": 5,
    "u4": 6,
    "f4": 7,
    "f8": 8,
    "i8": 9,
    "u8": 10,
}
_COLOUR_BYTES = {"blue": 0, "green": 1, "red": 2}  # Where each lies in a little-endian `rgb`.


def wire_points(points: Points) -> Points:
    """Points with little-endian fields, float32 x y z, and byte colours packed into `rgb`."""
    sent, filled = _wire_layout(points.dtype)
    if sent == points.dtype:
        return points
    packed = np.zeros(len(points), filled)
    with np.errstate(over="ignore", invalid="ignore"):
        for name in points.dtype.names or ():
            packed[name] = points[name]
    return packed.view(sent)


@lru_cache(maxsize=256)
def _wire_layout(stored: np.dtype[Any]) -> tuple[np.dtype[Any], np.dtype[Any]]:
    """The layout to send, and the same bytes under the stored names."""
    names = stored.names or ()
    coloured = "rgb" not in names and all(
        name in names and stored[name] == "u1" for name in _COLOUR_BYTES
    )
    fields: list[tuple[Any, ...]] = []
    for name in names:
        if name in ("x", "y", "z") or (coloured and name == "red"):
            fields.append(("rgb" if name == "red" else name, "<f4"))
        elif not (coloured and name in _COLOUR_BYTES):
            fields.append((name, stored[name].base.newbyteorder("<"), stored[name].shape))
    sent = np.dtype(fields)
    places = dict(field_places(sent))
    if coloured:
        _, start = places.pop("rgb")
        places |= {name: (np.dtype("u1"), start + at) for name, at in _COLOUR_BYTES.items()}
    return sent, layout(places, sent.itemsize)


def field_places(dtype: np.dtype[Any]) -> dict[str, tuple[np.dtype[Any], int]]:
    """The type and offset of each field."""
    return {name: (place[0], place[1]) for name, place in (dtype.fields or {}).items()}


def layout(places: dict[str, tuple[np.dtype[Any], int]], size: int) -> np.dtype[Any]:
    """A point of `size` bytes with fields of these types and offsets."""
    formats, offsets = zip(*places.values(), strict=True)
    return np.dtype(
        {"names": list(places), "formats": formats, "offsets": offsets, "itemsize": size}
    )


def shifted_points(points: Points, stamp: int, shift: int) -> Points:
    """Points whose absolute times, if they have any, have moved with their stamp.

    Adding to a float can round its last bits, so the old value rides along as padding.
    """
    time = find_point_time(points, stamp) if shift else None
    if time is None or not time.absolute:
        return points
    size = points.dtype.itemsize
    spare = 8 if points.dtype[time.name] == "<f8" else 0
    moved = np.zeros((len(points), size + spare), np.uint8)
    moved[:, :size] = _as_bytes(points).reshape(-1, size)
    if spare:
        moved[:, size:] = _as_bytes(points[time.name]).reshape(-1, spare)
    result = moved.ravel().view(layout(field_places(points.dtype), size + spare))
    time.shift(result, shift)
    return result


def _as_bytes(array: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
    return np.ascontiguousarray(array).view(np.uint8)


def all_finite(points: Points) -> bool:
    """Whether every point has a position."""
    if (
        points.dtype.itemsize % 4 == 0
        and points.flags.c_contiguous
        and _floats_aligned(points.dtype)
    ):
        # One contiguous pass is several times faster than three strided ones.
        words = points.view(np.uint8).view("<u4")
        if not len(words) or (words.view("<i4").max() < 0x7F800000 and words.max() < 0xFF800000):
            return True
    return all(np.isfinite(points[axis]).all() for axis in "xyz")


@lru_cache(maxsize=256)
def _floats_aligned(dtype: np.dtype[Any]) -> bool:
    places = field_places(dtype)
    return all(places[axis][0] == "<f4" and places[axis][1] % 4 == 0 for axis in "xyz")


def encode_cloud(frame: str, stamp: int, points: Points, height: int, dense: bool) -> list[Bytes]:
    """A `PointCloud2` around little-endian points."""
    prefix = _prefix(frame, points.dtype, height, len(points) // height)
    return [cdr.restamped(prefix, stamp), _as_bytes(points).data, b"\1" if dense else b"\0"]


@lru_cache(maxsize=1024)
def _prefix(frame: str, dtype: np.dtype[Any], height: int, width: int) -> bytes:
    fields = [
        (name, offset, DATATYPES[kind.base.str[1:]], kind.shape[0] if kind.shape else 1)
        for name, (kind, offset) in field_places(dtype).items()
    ]
    cloud = {
        "header": cdr.header(frame),
        "height": height,
        "width": width,
        "fields": fields,
        "point_step": dtype.itemsize,
        "row_step": dtype.itemsize * width,
    }
    # The message ends with the length of `data`, its bytes, and one byte for `is_dense`.
    empty = cdr.encode(types.CLOUD, cloud)
    return empty[: -cdr.LENGTH.size - 1] + cdr.LENGTH.pack(dtype.itemsize * width * height)
