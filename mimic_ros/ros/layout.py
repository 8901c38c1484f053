"""Where the fields of a serialized message lie, so that many like it can be read at once."""

import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mimic_ros.geometry.arrays import DType
from mimic_ros.ros import cdr
from mimic_ros.ros.types import Bytes


class Layout:
    """Walks one little-endian message, field by field.

    Another message has the same layout if it has the same bytes in each of the `constants`.
    """

    def __init__(self, data: Bytes) -> None:
        self.data, self.position = data, cdr.PREAMBLE
        self.constants: list[tuple[int, int]] = []
        self.unique = False  # What was learnt from it holds for no other message.

    def field(self, size: int, alignment: int | None = None) -> int:
        """Step over a field whose value may vary, and give its offset."""
        start = cdr.aligned(self.position, alignment or size)
        self.position = start + size
        if self.position > len(self.data):
            raise struct.error("the message ends early")
        return start

    def constant(self, code: str) -> Any:
        """A number of a `struct` code, which is part of the layout."""
        start = self.field(struct.calcsize(code))
        self.constants.append((start, self.position))
        return struct.unpack_from(f"<{code}", self.data, start)[0]

    def fixed(self, start: int, end: int) -> None:
        """Make some bytes part of the layout."""
        self.position = max(self.position, end)
        if end > len(self.data):
            raise struct.error("the message ends early")
        self.constants.append((start, end))

    def text(self) -> str:
        """A string, which is part of the layout."""
        start = cdr.aligned(self.position, 4)
        text, self.position = cdr.read_text(self.data, start)
        self.constants.append((start, self.position))
        return text

    def header(self) -> tuple[int, str]:
        """The offset of a header's stamp, and its frame."""
        return self.field(cdr.TIME.size, 4), self.text().lstrip("/")


def array_in(data: Bytes, length_at: int, start: int, dtype: DType, stride: int) -> NDArray[Any]:
    """A view of a sequence of messages that all have one size."""
    (count,) = cdr.LENGTH.unpack_from(data, length_at)
    if not count:
        return np.empty(0, dtype)
    if start + (count - 1) * stride + dtype.itemsize > len(data):
        raise struct.error("the message ends early")
    return np.ndarray((count,), dtype, data, start, (stride,))
