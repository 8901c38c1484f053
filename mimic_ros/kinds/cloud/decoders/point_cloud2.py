"""sensor_msgs/PointCloud2."""

import struct
from collections import deque
from functools import lru_cache

import numpy as np

from mimic_ros.geometry.arrays import DType, Points
from mimic_ros.kinds.cloud.point_cloud2 import DATATYPES, layout
from mimic_ros.kinds.decoder import Decoder
from mimic_ros.ros import cdr, types
from mimic_ros.ros.layout import Layout
from mimic_ros.ros.types import Bytes
from mimic_ros.stream.collecting import Body, Load, Peek
from mimic_ros.stream.streams import MessageStream, Shape
from mimic_ros.util.errors import DamagedError, UnsupportedError

_BOOL = 11
_CODES = {number: code for code, number in DATATYPES.items()} | {_BOOL: "u1"}
_MOST_FIELDS = 1024
_TWO_NUMBERS = struct.Struct("<II")

_Fields = tuple[tuple[str, int, int, int], ...]
_Description = tuple[_Fields, bool, int]  # With `is_bigendian` and `point_step`.
_recent: deque[tuple[bytes, _Description]] = deque(maxlen=8)


class PointCloud2Decoder(Decoder):
    """Gives every named field as it lies in the message."""

    type = types.CLOUD
    message = "cloud"

    def peek(self, layout: Layout, load: Load) -> Peek:
        try:
            return _peek(layout)
        except struct.error:  # With very many fields, its start does not reach the data.
            layout.unique = True
            return _peek(Layout(load()))._replace(body=None)

    def content(self, stream: MessageStream, row: int) -> Points:
        return stream.decoded(row, decode_cloud)


def _peek(message: Layout) -> Peek:
    stamp_at, frame = message.header()
    factors_at = message.field(4), message.field(4)
    fields, is_big_endian, point_step = _read_fields(message)
    message.field(4)  # row_step
    body = Body(message.field(4), least=point_step, factors_at=factors_at, trailing=1)
    names = _received_layout(fields, point_step, is_big_endian).names if fields else ()
    return Peek(Shape(frame, fields=names or ()), stamp_at, body)


def _read_fields(message: Layout) -> _Description:
    if (count := message.constant("I")) > _MOST_FIELDS:
        raise DamagedError(f"claims {count} fields, over the limit of {_MOST_FIELDS}")
    fields = tuple(
        (message.text(), message.constant("I"), message.constant("B"), message.constant("I"))
        for _ in range(count)
    )
    return fields, message.constant("?"), message.constant("I")


def _described(data: Bytes, start: int) -> tuple[_Description, int]:
    """The description at `start`, and its end. A sensor repeats it, so few are ever parsed."""
    for known, description in _recent.copy():
        if data[start : start + len(known)] == known:
            return description, start + len(known)
    message = Layout(data)
    message.position = start
    description = _read_fields(message)
    _recent.appendleft((bytes(data[start : message.position]), description))
    return description, message.position


def decode_cloud(data: Bytes) -> Points:
    """Every named field of a `PointCloud2` as it lies in the message, in rows if organised."""
    try:
        start = cdr.aligned(cdr.read_header(data)[2], 4)
        height, width = _TWO_NUMBERS.unpack_from(data, start)
        (fields, is_big_endian, point_step), end = _described(data, start + _TWO_NUMBERS.size)
        row_step, size = _TWO_NUMBERS.unpack_from(data, end)
        # `is_dense` follows the points.
        body = np.frombuffer(data, np.uint8, size + 1, end + _TWO_NUMBERS.size)[:-1]
    except (struct.error, ValueError):
        raise DamagedError(f"is not a whole {types.CLOUD}") from None
    count, row = width * height, width * point_step
    if not count and not fields:
        return np.empty(0, [(axis, "<f4") for axis in "xyz"])
    dtype = _received_layout(fields, point_step, is_big_endian)
    if size < row * height:
        raise DamagedError(f"claims {count} points of {point_step} bytes, but holds {size} bytes")
    # Drivers leave row_step 0 or stale, so it counts only where the data has room for it.
    if height > 1 and row < row_step <= size // height:
        body = body[: row_step * height].reshape(height, -1)[:, :row].ravel()
    points = np.frombuffer(body, dtype, count)
    return points.reshape(height, -1) if count and height > 1 else points


@lru_cache(maxsize=64)
def _received_layout(fields: _Fields, size: int, big: bool) -> DType:
    places: dict[str, tuple[DType, int]] = {}
    if size > 1 << 20:
        raise DamagedError(f"claims points of {size} bytes, over the limit of 1 MiB")
    for written, offset, datatype, count in fields:
        if written in ("_", ""):
            continue
        code = _CODES.get(datatype)
        if code is None or offset + int(code[1]) * max(count, 1) > size:
            raise DamagedError(
                f"has a field {written[:40]!r} of no known type, or outside the point"
            )
        # A PLY property is one word.
        name = "".join(c if c.isprintable() and not c.isspace() else "_" for c in written[:200])
        while name in places:
            name += "_"
        places[name] = (
            np.dtype(((">" if big else "<") + code, (count,) if count > 1 else ())),
            offset,
        )
    if not all(axis in places and not places[axis][0].shape for axis in "xyz"):
        raise UnsupportedError(f"has no x, y and z among its fields ({' '.join(places)[:100]})")
    if sum(kind.itemsize for kind, _ in places.values()) > 2 * size:
        raise DamagedError("has fields that lie on top of each other")
    return layout(places, size)
