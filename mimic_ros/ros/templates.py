"""Messages that are serialized once and then only have their stamps and numbers filled in.

A field to fill is serialized as `STAMP` or `VALUE`. Their bytes occur in no text and in no
finite number, so searching for them gives the offsets without a second CDR implementation.
"""

import struct
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from mimic_ros.geometry.time import SECOND
from mimic_ros.ros import cdr

_STAMP_BYTES = b"\xf6\xf7\xf8\xf9\xfa\xfb\xfc\xfd"
_VALUE_BYTES = b"\xf5\xf6\xfe\xfd\xfc\xfb\xf8\x7f"
STAMP = cdr.TIME.unpack(_STAMP_BYTES)
(VALUE,) = struct.unpack("<d", _VALUE_BYTES)
VECTOR = (VALUE,) * 3
POSE = cdr.pose((VALUE,) * 7)


class Template:
    """A serialized message with gaps. One thread may use it at a time."""

    def __init__(self, data: bytes) -> None:
        self._data = bytearray(data)
        body = len(data) - cdr.PREAMBLE
        # A stamp is 8 bytes that may start at any multiple of 4, so these words overlap.
        self._words = np.ndarray(max(body // 4 - 1, 0), "<u8", self._data, cdr.PREAMBLE, (4,))
        self._numbers = np.ndarray(body // 8, "<f8", self._data, cdr.PREAMBLE)
        self._stamps = np.flatnonzero(self._words == np.frombuffer(_STAMP_BYTES, "<u8"))
        self._values = np.flatnonzero(
            self._numbers.view("<u8") == np.frombuffer(_VALUE_BYTES, "<u8")
        )

    def fill(self, stamp: int, values: ArrayLike) -> bytes:
        """The message with `stamp` for every `STAMP`, and `values` for each `VALUE` in turn."""
        seconds, nanoseconds = divmod(stamp, SECOND)
        self._words[self._stamps] = seconds | nanoseconds << 32
        self._numbers[self._values] = values
        return bytes(self._data)


class Element:
    """One element of an array. Its padding depends on where it starts, so it has two forms."""

    def __init__(self, kind: str, fields: cdr.Fields) -> None:
        self._kind, self._fields = kind, fields
        self._forms: dict[int, bytes] = {}

    def at(self, offset: int) -> bytes:
        """The element as it lies 0 or 4 bytes past an 8-byte boundary."""
        if (form := self._forms.get(offset)) is None:
            form = self._forms[offset] = cdr.encode_element(self._kind, self._fields, offset)
        return form


def joined(empty: bytes, elements: Iterable[Element]) -> bytes:
    """A message that ends in an array, from its form with that array empty."""
    parts = [empty[: -cdr.LENGTH.size], b""]
    offset = (len(empty) - cdr.PREAMBLE) % 8
    for element in elements:
        parts.append(part := element.at(offset))
        offset = (offset + len(part)) % 8
    parts[1] = cdr.LENGTH.pack(len(parts) - 2)
    return b"".join(parts)
