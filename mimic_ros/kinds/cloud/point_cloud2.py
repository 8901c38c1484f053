"""PointCloud2, laid out as RViz and PCL expect."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mimic_ros.geometry.arrays import DType, Points, copy_fields
from mimic_ros.ros import cdr, types
from mimic_ros.ros.types import Bytes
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
_MOST_ROUNDING = 1e-3  # Metres that narrowing to float32 may move a point.
# Where each lies in a little-endian `rgb`. PCL fills the fourth byte too.
_COLOUR_BYTES = {"red": 2, "green": 1, "blue": 0, "rgb_alpha": 3}


def wire_points(points: Points) -> Points:
    """Points with little-endian fields, x y z as floats, and byte colours packed into `rgb`."""
    sent, filled = _wire_layout(points.dtype, "<f4" if fits_float32(points) else "<f8")
    if sent == points.dtype:
        return points
    packed = np.zeros(len(points), filled)
    with np.errstate(over="ignore", invalid="ignore"):
        copy_fields(packed, points, points.dtype.names or ())
    return packed.view(sent)


def fits_float32(points: Points) -> bool:
    """Whether float32, which is all that RViz and PCL take, holds every position to a millimetre."""
    wide = [points[axis] for axis in "xyz" if not np.can_cast(points.dtype[axis], np.float32)]
    if not wide:
        return True
    with np.errstate(over="ignore", invalid="ignore"):
        moved = sum(np.square(each.astype(np.float32).astype(np.float64) - each) for each in wide)
        return not np.any(moved > _MOST_ROUNDING**2)


@lru_cache(maxsize=256)
def _wire_layout(stored: DType, position: str) -> tuple[DType, DType]:
    """The layout to send, and the same bytes under the stored names."""
    names = stored.names or ()
    colours = {name for name in _COLOUR_BYTES if name in names and stored[name] == "u1"}
    coloured = "rgb" not in names and colours >= {"red", "green", "blue"}
    fields: list[tuple[Any, ...]] = []
    for name in names:
        if name in ("x", "y", "z") or (coloured and name == "red"):
            fields.append(("rgb", "<f4") if name == "red" else (name, position))
        elif not (coloured and name in colours):
            fields.append((name, stored[name].base.newbyteorder("<"), stored[name].shape))
    sent = np.dtype(fields)
    places = dict(field_places(sent))
    if coloured:
        _, start = places.pop("rgb")
        places |= {name: (np.dtype("u1"), start + _COLOUR_BYTES[name]) for name in colours}
    return sent, layout(places, sent.itemsize)


def field_places(dtype: DType) -> dict[str, tuple[DType, int]]:
    """The type and offset of each field."""
    return {name: (place[0], place[1]) for name, place in (dtype.fields or {}).items()}


def layout(places: dict[str, tuple[DType, int]], size: int) -> DType:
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


def unshifted_points(points: Points, stamp: int, shift: int) -> Points:
    """Undo `shifted_points` for a cloud that arrived with `stamp`."""
    time = find_point_time(points, stamp) if shift else None
    if time is None or not time.absolute:
        return points
    size, raw = points.dtype.itemsize, _as_bytes(points).copy()
    result = raw.view(points.dtype)
    time.shift(result, -shift)
    used = max(offset + kind.itemsize for kind, offset in field_places(points.dtype).values())
    if size - used >= 8:
        old = np.ndarray(len(points), "<f8", raw, size - 8, (size,))
        with np.errstate(invalid="ignore"):
            np.copyto(
                result[time.name],
                old,
                where=np.abs(old - result[time.name]) * time.unit < 1,
                casting="unsafe",
            )
    return result


def _as_bytes(array: NDArray[Any]) -> NDArray[Any]:
    # As plain records, since numpy copies a structured array without its padding.
    return np.ascontiguousarray(array.view(f"V{array.itemsize}")).view(np.uint8)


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
    return all(np.isfinite(np.ascontiguousarray(points[axis])).all() for axis in "xyz")


@lru_cache(maxsize=256)
def _floats_aligned(dtype: DType) -> bool:
    places = field_places(dtype)
    return all(places[axis][0] == "<f4" and places[axis][1] % 4 == 0 for axis in "xyz")


def encode_cloud(frame: str, stamp: int, points: Points, height: int, dense: bool) -> list[Bytes]:
    """A `PointCloud2` around little-endian points."""
    prefix = _prefix(frame, points.dtype, height, len(points) // height)
    return [cdr.restamped(prefix, stamp), _as_bytes(points).data, b"\1" if dense else b"\0"]


@lru_cache(maxsize=1024)
def _prefix(frame: str, dtype: DType, height: int, width: int) -> bytes:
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


def unpacked_colours(points: Points) -> Points:
    """The same bytes with a packed `rgb` as `red`, `green` and `blue`, as PLY viewers expect."""
    if "rgb" not in (points.dtype.names or ()):
        return points
    places = field_places(points.dtype)
    kind, start = places["rgb"]
    if kind.itemsize != 4 or kind.shape or places.keys() & _COLOUR_BYTES:
        return points
    colours = {
        name: (np.dtype("u1"), start + (3 - at if kind.str[0] == ">" else at))
        for name, at in _COLOUR_BYTES.items()
    }
    if not points.view(layout(colours, points.itemsize))["rgb_alpha"].any():
        del colours["rgb_alpha"]
    unpacked: dict[str, tuple[DType, int]] = {}
    for name, place in places.items():
        unpacked |= colours if name == "rgb" else {name: place}
    return points.view(layout(unpacked, points.itemsize))
