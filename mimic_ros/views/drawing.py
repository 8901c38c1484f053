"""Small drawing steps on BGR pictures."""

from collections.abc import Sequence
from functools import cache
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from mimic_ros.geometry.arrays import Floats

Picture: TypeAlias = NDArray[np.uint8]

BACKGROUND = (30, 26, 24)
_FRACTION_BITS = 4


def blank(width: int, height: int) -> Picture:
    """An empty panel."""
    return np.full((height, width, 3), BACKGROUND, np.uint8)


def bgr(colour: Sequence[float]) -> tuple[int, ...]:
    """Red, green and blue from 0 to 1, as OpenCV draws them."""
    return tuple(round(255 * each) for each in reversed(colour))


@cache
def _ramp() -> Picture:
    return np.asarray(
        cv2.applyColorMap(np.arange(256, dtype=np.uint8)[:, None], cv2.COLORMAP_TURBO)[:, 0],
        np.uint8,
    )


def shaded(shades: Floats) -> Picture:
    """BGR colours from blue (0) to red (1)."""
    return np.asarray(_ramp().take((25 + shades.clip(0, 1) * 215).astype(np.intp), axis=0))


def dots(picture: Picture, pixels: Floats, shades: Floats, size: int = 1) -> None:
    """Squares at pixels (N, 2), coloured from blue (0) to red (1). Later ones cover earlier ones."""
    height, width = picture.shape[:2]
    corner = pixels - (size - 1) / 2
    inside = (
        (corner >= 0).all(axis=1)
        & (corner[:, 0] < width - size + 1)
        & (corner[:, 1] < height - size + 1)
    )
    columns, rows = corner[inside].astype(np.intp).T
    colours = shaded(shades[inside])
    for down, across in np.ndindex(size, size):
        picture[rows + down, columns + across] = colours


def lines(picture: Picture, strokes: Floats, colour: Sequence[int], thickness: int = 1) -> None:
    """Strokes (S, N, 2), broken where a point is NaN or leaps, as across a panorama's seam."""
    segments = np.stack([strokes[:, :-1], strokes[:, 1:]], axis=2).reshape(-1, 2, 2) - 0.5
    near = (np.abs(segments) < 1e4).all(axis=(1, 2))
    segments = segments[
        near & (np.abs(segments[:, 0, 0] - segments[:, 1, 0]) < picture.shape[1] / 2)
    ]
    fixed = np.rint(segments * 2**_FRACTION_BITS).astype(np.int32)
    cv2.polylines(picture, list(fixed), False, colour, thickness, cv2.LINE_AA, _FRACTION_BITS)


def caption(picture: Picture, text: str) -> None:
    """A label in the top left corner."""
    plain = text.encode("ascii", "replace").decode()
    (width, height), _ = cv2.getTextSize(plain, cv2.FONT_HERSHEY_SIMPLEX, 0.45, 1)
    picture[: height + 12, : width + 12] //= 3
    cv2.putText(
        picture,
        plain,
        (6, height + 5),
        cv2.FONT_HERSHEY_SIMPLEX,
        0.45,
        (255, 255, 255),
        1,
        cv2.LINE_AA,
    )
