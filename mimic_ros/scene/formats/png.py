"""A lossless PNG encoder that is several times faster than libpng, at about its size."""

import struct

import numpy as np

from mimic_ros.geometry.arrays import Pixels

PNG_MAGIC = b"\x89PNG\r\n\x1a\n"

_COLOUR_TYPES = {1: 0, 3: 2, 4: 6}
_FILTER_SUB = 1


def encode_png(pixels: Pixels) -> bytes:
    """Grey, BGR or BGRA pixels of 8 or 16 bits."""
    import cv2
    from isal import isal_zlib

    height, width, channels = np.atleast_3d(pixels).shape
    ordered = (
        pixels
        if channels == 1
        else cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB if channels == 3 else cv2.COLOR_BGRA2RGBA)
    )
    rows = np.ascontiguousarray(ordered, f">u{pixels.itemsize}").view(np.uint8).reshape(height, -1)
    step = channels * pixels.itemsize
    filtered = np.empty((height, rows.shape[1] + 1), np.uint8)
    filtered[:, 0], filtered[:, 1 : step + 1] = _FILTER_SUB, rows[:, :step]
    np.subtract(rows[:, step:], rows[:, :-step], out=filtered[:, step + 1 :])
    chunks = {
        b"IHDR": struct.pack(
            ">IIBBBBB", width, height, 8 * pixels.itemsize, _COLOUR_TYPES[channels], 0, 0, 0
        ),
        b"IDAT": isal_zlib.compress(filtered.data, 1),
        b"IEND": b"",
    }
    parts = [PNG_MAGIC]
    for name, body in chunks.items():
        checksum = isal_zlib.crc32(body, isal_zlib.crc32(name))
        parts += [struct.pack(">I", len(body)), name, body, struct.pack(">I", checksum)]
    return b"".join(parts)
