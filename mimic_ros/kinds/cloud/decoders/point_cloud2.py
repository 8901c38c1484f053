"""sensor_msgs/PointCloud2."""

import struct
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
    factors_at, count = (message.field(4), message.field(4)), message.constant("I")
    if count > _MOST_FIELDS:
        raise DamagedError(f"claims {count} fields, over the limit of {_MOST_FIELDS}")
    fields = tuple(
        (message.text(), message.constant("I"), message.constant("B"), message.constant("I"))
        for _ in range(count)
    )
    is_big_endian, point_step = message.constant("?"), message.constant("I")
    message.field(4)  # row_step
    body = Body(message.field(4), least=point_step, factors_at=factors_at, trailing=1)
    names = _received_layout(fields, point_step, is_big_endian).names if fields else ()
    return Peek(Shape(frame, fields=names or ()), stamp_at, body)


def decode_cloud(data: Bytes) -> Points:
    """Every named field of a `PointCloud2` as it lies in the message, in rows if organised."""
    cloud = cdr.decode(types.CLOUD, data)
    fields = tuple((each.name, each.offset, each.datatype, each.count) for each in cloud.fields)
    count, row = cloud.width * cloud.height, cloud.width * cloud.point_step
    if not count and not fields:
        return np.empty(0, [(axis, "<f4") for axis in "xyz"])
    dtype, body = _received_layout(fields, cloud.point_step, cloud.is_bigendian), cloud.data
    if len(body) < row * cloud.height:
        raise DamagedError(
            f"claims {count} points of {cloud.point_step} bytes, but holds {len(body)} bytes"
        )
    # Drivers leave row_step 0 or stale, so it counts only where the data has room for it.
    if cloud.height > 1 and row < cloud.row_step <= len(body) // cloud.height:
        body = body[: cloud.row_step * cloud.height].reshape(cloud.height, -1)[:, :row].ravel()
    points = np.frombuffer(body, dtype, count)
    return points.reshape(cloud.height, -1) if count and cloud.height > 1 else points


@lru_cache(maxsize=64)
def _received_layout(fields: tuple[tuple[str, int, int, int], ...], size: int, big: bool) -> DType:
    places: dict[str, tuple[DType, int]] = {}
    if len(fields) > _MOST_FIELDS or size > 1 << 20:
        raise DamagedError(f"claims {len(fields)} fields in points of {size} bytes")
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
        places[name] = np.dtype(((">" if big else "<") + code, (count,) * (count > 1))), offset
    if not all(axis in places and not places[axis][0].shape for axis in "xyz"):
        raise UnsupportedError(f"has no x, y and z among its fields ({' '.join(places)[:100]})")
    if sum(kind.itemsize for kind, _ in places.values()) > 2 * size:
        raise DamagedError("has fields that lie on top of each other")
    return layout(places, size)
