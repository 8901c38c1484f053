"""Serializes messages through rosbags, from plain values, and reads them.

A message is a dict of the fields that are not zero, or a sequence of all fields in order.
"""

import struct
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.serde import SerdeError

from mimic_ros.geometry.time import SECOND
from mimic_ros.ros.types import Bytes, typestore
from mimic_ros.util.errors import DamagedError

Fields: TypeAlias = Mapping[str, Any] | Sequence[Any]

PREAMBLE = 4  # Bytes before the first field. Alignment counts from there.
LITTLE_ENDIAN = b"\0\1"  # How such a message starts.
LENGTH = struct.Struct("<I")
TIME = struct.Struct("<iI")

_NUMPY_NAMES = {"byte": "uint8", "char": "uint8"}


def encode(kind: str, fields: Fields) -> bytes:
    """One message as little-endian CDR."""
    return bytes(typestore(kind).serialize_cdr(_builder(kind)(fields), kind, little_endian=True))


def encode_element(kind: str, fields: Fields, offset: int) -> bytes:
    """One element of an array, as it lies `offset` bytes past an 8-byte boundary."""
    store, element = typestore(kind), _builder(kind)(fields)
    codec = store.get_msgdef(kind)
    data = memoryview(bytearray(-(-codec.getsize_cdr(offset, element, store) // 4) * 4))
    codec.serialize_cdr_le(data, offset, element, store)
    return bytes(data[offset:])


def decode(kind: str, data: Bytes) -> Any:
    """One message as rosbags' object. Its byte arrays are views of `data`."""
    try:
        return typestore(kind).deserialize_cdr(data, kind)
    except (SerdeError, IndexError, OverflowError) as error:
        raise DamagedError(f"is not a whole {kind} ({str(error).rpartition(': ')[2]})") from None


def read_header(data: Bytes) -> tuple[int, str, int]:
    """The stamp, the frame and the end of a leading header. The rest of `data` may be missing."""
    seconds, nanoseconds = TIME.unpack_from(data, PREAMBLE)
    frame, end = read_text(data, PREAMBLE + TIME.size)
    return seconds * SECOND + nanoseconds, frame.lstrip("/"), end


def read_text(data: Bytes, position: int) -> tuple[str, int]:
    """The string at or after `position`, and its end."""
    start = aligned(position, 4) + LENGTH.size
    end = start + LENGTH.unpack_from(data, start - LENGTH.size)[0]
    if end > len(data):
        raise struct.error("a string runs past the end")
    return str(data[start : max(end - 1, start)], "utf-8", "replace"), end


def aligned(position: int, size: int) -> int:
    """Where a field of `size` bytes that follows `position` starts."""
    return position + (PREAMBLE - position) % size


def pose_values(message: Any) -> tuple[float, ...]:
    """A decoded `Pose` as x y z qx qy qz qw."""
    at, turn = message.position, message.orientation
    return at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w


def header(frame: str, stamp: int = 0) -> Fields:
    """A `std_msgs/Header`."""
    return divmod(stamp, SECOND), frame


def pose(values: Any) -> Fields:
    """A `Pose` or `Transform`, from x y z qx qy qz qw."""
    return values[:3], values[3:]


def restamped(message: bytes, stamp: int) -> bytes:
    """A message that starts with a header, at another stamp."""
    return message[:PREAMBLE] + TIME.pack(*divmod(stamp, SECOND)) + message[PREAMBLE + TIME.size :]


@cache
def _builder(kind: str) -> Callable[[Fields], Any]:
    store = typestore(kind)
    cls = store.types[kind]
    converters, zeros = {}, {}
    for name, description in store.fielddefs[kind][1]:
        converters[name], zeros[name] = _field(description)

    def build(fields: Fields) -> Any:
        pairs = fields.items() if isinstance(fields, dict) else zip(converters, fields, strict=True)
        return cls(**zeros | {name: converters[name](value) for name, value in pairs})

    return build


def _field(description: Any) -> tuple[Callable[[Any], Any], Any]:
    """How to convert a value for a field, and the field's zero."""
    node, detail = description
    if node == Nodetype.BASE:
        return (lambda value: value), "" if detail[0] == "string" else 0
    if node == Nodetype.NAME:
        return _builder(detail), _builder(detail)(
            {"w": 1} if detail.endswith("/Quaternion") else {}
        )
    (item_node, item_detail), length = detail
    convert, zero = _field((item_node, item_detail))
    count = length if node == Nodetype.ARRAY else 0
    if item_node == Nodetype.BASE and item_detail[0] != "string":
        dtype = np.dtype(_NUMPY_NAMES.get(item_detail[0], item_detail[0]))
        return (lambda values: np.ascontiguousarray(values, dtype).ravel()), np.zeros(count, dtype)
    return (lambda values: [convert(each) for each in values]), [zero] * count
