"""Images as `CompressedImage` and `Image` messages."""

from functools import lru_cache

import numpy as np

from mimic_ros.geometry.arrays import Pixels
from mimic_ros.ros import cdr, types
from mimic_ros.ros.types import Bytes
from mimic_ros.scene.formats.images import ImageHeader


def format_string(image: ImageHeader) -> str:
    """`format` as image_transport writes it: the encoding to give, then how the file decodes."""
    if image.channels == 1:
        stored = "mono8" if image.codec == "jpeg" else ""
        return f"mono{image.bits}; {image.codec} compressed {stored}"
    depth = f"{'a' if image.channels == 4 else ''}{image.bits}"
    return f"rgb{depth}; {image.codec} compressed bgr{depth}"


def encode_compressed(frame: str, stamp: int, image: ImageHeader, data: Bytes) -> list[Bytes]:
    """A `CompressedImage` around a file's untouched bytes."""
    return [
        cdr.restamped(_compressed_prefix(frame, image), stamp) + cdr.LENGTH.pack(len(data)),
        data,
    ]


@lru_cache(maxsize=256)
def _compressed_prefix(frame: str, image: ImageHeader) -> bytes:
    fields = {"header": cdr.header(frame), "format": format_string(image)}
    return cdr.encode(types.COMPRESSED_IMAGE, fields)[: -cdr.LENGTH.size]


def encode_raw(frame: str, stamp: int, pixels: Pixels) -> list[Bytes]:
    """An `Image` of grey, BGR or BGRA pixels."""
    channels = {(): "mono", (3,): "bgr", (4,): "bgra"}[pixels.shape[2:]]
    fields = {
        "header": cdr.header(frame, stamp),
        "height": pixels.shape[0],
        "width": pixels.shape[1],
        "encoding": f"{channels}{pixels.itemsize * 8}",
        "step": pixels.nbytes // len(pixels),
    }
    prefix = cdr.encode(types.IMAGE, fields)[: -cdr.LENGTH.size]
    return [prefix + cdr.LENGTH.pack(pixels.nbytes), np.ascontiguousarray(pixels).data.cast("B")]
