"""The pixel encodings of raw images, turned into grey, BGR or BGRA."""

import re
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from mimic_ros.geometry.arrays import Pixels
from mimic_ros.util.errors import DamagedError

_PLAIN = re.compile(r"(mono|rgba?|bgra?|bayer_(?:rggb|bggr|gbrg|grbg))(8|10|12|14|16)")
_UNNAMED = {
    "8uc1": "mono8",
    "8uc3": "bgr8",
    "8uc4": "bgra8",
    "16uc1": "mono16",
    "16uc3": "bgr16",
    "16uc4": "bgra16",
}
_PACKED_YUV = {"yuv422": "UYVY", "uyvy": "UYVY", "yuv422_yuy2": "YUY2", "yuyv": "YUY2"}
_PLANAR_YUV = ("nv12", "nv21", "nv24")
# OpenCV names a pattern by the second row's second and third pixels.
_BAYER = {"rggb": "BG", "bggr": "RG", "gbrg": "GR", "grbg": "GB"}


def is_camera_encoding(encoding: str) -> bool:
    """Whether `raw_pixels` knows the encoding."""
    name = _named(encoding)
    return bool(_PLAIN.fullmatch(name)) or name in (*_PACKED_YUV, *_PLANAR_YUV)


def _named(encoding: str) -> str:
    return _UNNAMED.get(encoding.lower(), encoding.lower())


def least_bytes(encoding: str, width: int, height: int) -> int:
    """How many bytes an image takes with no padding; 0 if its encoding is not known."""
    name = _named(encoding)
    if plain := _PLAIN.fullmatch(name):
        bits = (8 if plain[2] == "8" else 16) * (
            len(plain[1]) if plain[1][:3] in ("rgb", "bgr") else 1
        )
    else:
        bits = {**dict.fromkeys(_PACKED_YUV, 16), "nv12": 12, "nv21": 12, "nv24": 24}.get(name, 0)
    return width * height * bits // 8


def raw_pixels(
    encoding: str, width: int, height: int, step: int, data: NDArray[Any], big: bool
) -> Pixels:
    """The pixels of an `Image`, at their own depth."""
    name = _named(encoding)
    if not (plain := _PLAIN.fullmatch(name)):
        return _from_yuv(name, width, height, step, data)
    order, size = plain[1], 1 if plain[2] == "8" else 2
    channels = len(order) if order[:3] in ("rgb", "bgr") else 1
    rows = _rows(data, height, width * channels * size, step)
    if size == 2:
        rows = (
            np.ascontiguousarray(rows).view(">u2" if big else "<u2").astype(np.uint16, copy=False)
        )
        # Fewer bits fill the range of 16, unless the driver has shifted them already.
        spare = 16 - int(plain[2])
        rows = rows << spare if spare and not rows.max() >> (16 - spare) else rows
    pixels = rows.reshape(height, width, channels) if channels > 1 else rows
    if order.startswith("bayer"):
        return demosaic(order, pixels)
    return swap_red_and_blue(pixels) if order.startswith("rgb") else pixels


def _rows(data: NDArray[Any], count: int, size: int, step: int) -> NDArray[Any]:
    # Some drivers leave `step` 0 or stale where rows have no padding.
    step = size if len(data) == count * size or step < size else step
    if len(data) < (count - 1) * step + size:
        raise DamagedError(f"holds {len(data)} bytes, too few for {count} rows of {step}")
    return np.ndarray((count, size), np.uint8, data, 0, (step, 1))


def _from_yuv(name: str, width: int, height: int, step: int, data: NDArray[Any]) -> Pixels:
    import cv2

    if name == "nv24":
        step = step if step * height * 3 <= len(data) and step > width else width
        luma = _rows(data[: step * height], height, width, step)
        chroma = _rows(data[step * height :], height, 2 * width, 2 * step).reshape(height, width, 2)
        # As pairs of equal pixels, so that the colours are those of the other YUV encodings.
        pairs = np.dstack([luma, chroma[..., 0], luma, chroma[..., 1]]).reshape(height, -1, 2)
        return cast(
            "Pixels", np.ascontiguousarray(cv2.cvtColor(pairs, cv2.COLOR_YUV2BGR_YUY2)[:, ::2])
        )
    if (
        name not in (*_PACKED_YUV, *_PLANAR_YUV)
        or width % 2
        or (name in _PLANAR_YUV and height % 2)
    ):
        raise DamagedError(
            f"has the encoding {name[:40]!r}, which {width}x{height} pixels cannot have"
        )
    if name in _PACKED_YUV:
        planes = _rows(data, height, 2 * width, step).reshape(height, width, 2)
        code = _PACKED_YUV[name]
    else:
        planes, code = _rows(data, height * 3 // 2, width, step), name.upper()
    return cast("Pixels", cv2.cvtColor(planes, getattr(cv2, f"COLOR_YUV2BGR_{code}")))


def demosaic(encoding: str, mosaic: Pixels) -> Pixels:
    """BGR from a mosaic whose encoding starts with `bayer_rggb` or the like."""
    import cv2

    if encoding[6:10] not in _BAYER or min(mosaic.shape) < 2:
        raise DamagedError(f"is not a mosaic of the pattern {encoding[:40]!r}")
    return cast(
        "Pixels", cv2.cvtColor(mosaic, getattr(cv2, f"COLOR_Bayer{_BAYER[encoding[6:10]]}2BGR"))
    )


def swap_red_and_blue(pixels: Pixels) -> Pixels:
    """RGB to BGR, with or without alpha."""
    import cv2

    return cast(
        "Pixels",
        cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR if pixels.shape[2] == 3 else cv2.COLOR_RGBA2BGRA),
    )
