"""Compressed and raw images."""

import struct
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mimic_ros.geometry.arrays import Pixels
from mimic_ros.kinds.camera.encodings import demosaic, raw_pixels, swap_red_and_blue
from mimic_ros.ros import cdr, types
from mimic_ros.ros.types import Bytes
from mimic_ros.scene.formats.images import BadImageError, ImageHeader, decode_pixels, parse_header
from mimic_ros.util.errors import DamagedError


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


class ImageShape(NamedTuple):
    """What the start of an image message says. `encoding` is a compressed image's `format`."""

    frame: str
    encoding: str
    width: int  # 0 for a compressed image that is neither PNG nor JPEG.
    height: int


def _format_and_body(data: Bytes, header_end: int) -> tuple[str, int]:
    """A `CompressedImage`'s format, and where its file's bytes start."""
    text, end = cdr.read_text(data, header_end)
    return text, cdr.aligned(end, 4) + cdr.LENGTH.size


def peek_image(kind: str, start: Bytes, load: Callable[[], Bytes]) -> tuple[int, ImageShape]:
    """The stamp and shape of an `Image` or `CompressedImage`, mostly from its `start` alone."""
    stamp, frame, end = cdr.read_header(start)
    if kind == types.IMAGE:
        height, width = struct.unpack_from("<II", start, cdr.aligned(end, 4))
        return stamp, ImageShape(
            frame, cdr.read_text(start, cdr.aligned(end, 4) + 8)[0], width, height
        )
    text, body = _format_and_body(start, end)
    for whole in (False, True) if start[body : body + 1] in (b"\xff", b"\x89") else ():
        with suppress(BadImageError):
            header = parse_header((load() if whole else start)[body:], whole=False)
            return stamp, ImageShape(frame, text, header.width, header.height)
    return stamp, ImageShape(frame, text, 0, 0)


def decode_image(kind: str, data: Bytes) -> Bytes | Pixels:
    """A file's untouched bytes, or pixels where the message holds none that a viewer shows right."""
    if kind == types.IMAGE:
        message = cdr.decode(kind, data)
        return raw_pixels(
            message.encoding,
            message.width,
            message.height,
            message.step,
            message.data,
            message.is_bigendian,
        )
    text, start = _format_and_body(data, cdr.read_header(data)[2])
    (size,) = cdr.LENGTH.unpack_from(data, start - cdr.LENGTH.size)
    if len(body := memoryview(data)[start : start + size]) < size:
        raise DamagedError(f"is not a whole {kind}")
    source, _, stored = text.lower().partition(";")
    if not source.startswith("bayer_") and "compressed rgb" not in stored:
        return body
    try:
        parse_header(body)
        pixels = decode_pixels(body)
    except BadImageError as error:
        raise DamagedError(str(error)) from None
    if pixels.ndim == 2:
        return demosaic(source, pixels) if source.startswith("bayer_") else body
    return swap_red_and_blue(pixels) if "compressed rgb" in stored else body
