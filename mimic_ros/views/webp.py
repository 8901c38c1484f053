"""Joins still WebP pictures into an animation, which older OpenCV releases cannot write."""

import struct
from collections.abc import Iterable
from typing import BinaryIO

_ANIMATED = 0x02
_REPLACE_CANVAS = b"\x02"


def write_animation(
    file: BinaryIO, stills: Iterable[bytes], size: tuple[int, int], milliseconds: int
) -> None:
    """Write an endless loop of lossy stills of one size."""
    extent = b"".join((each - 1).to_bytes(3, "little") for each in size)
    file.write(
        b"RIFF\0\0\0\0WEBP"
        + _chunk(b"VP8X", struct.pack("<I", _ANIMATED) + extent)
        + _chunk(b"ANIM", bytes(6))
    )
    for still in stills:
        placement = bytes(6) + extent + milliseconds.to_bytes(3, "little") + _REPLACE_CANVAS
        file.write(_chunk(b"ANMF", placement + still[still.index(b"VP8 ", 12) :]))
    length = file.tell() - 8
    file.seek(4)
    file.write(struct.pack("<I", length))


def _chunk(name: bytes, body: bytes) -> bytes:
    return name + struct.pack("<I", len(body)) + body + bytes(len(body) % 2)
