"""Casts a grid of rays into the street. Cameras, lidar and radar all see through this."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from mimic_ros.datasets.demo import street
from mimic_ros.datasets.demo.street import Solid

Grid: TypeAlias = NDArray["np.floating[Any]"]  # Single precision, for speed.
Region: TypeAlias = tuple[slice, slice]

FAR = 1000.0
_COARSE = 12  # Every so many rays are tried against every solid, to find where each may show.
_FACES = 4  # Facing x, y, z, and a window.
_SHADES = np.array([0.92, 0.74, 1.08, 1.0])
_WINDOW = (70, 92, 118)
_TEXELS_A_METRE = 20
_MAP_CORNER = (-50, -40)


class Sight(NamedTuple):
    """For each ray: metres to what it hits (`FAR` for the sky), its colour, and which solid."""

    ranges: Grid
    colours: NDArray[np.uint8]  # RGB.
    solids: NDArray[np.int32]  # -1 for the ground and the sky.


def cast(solids: Sequence[Solid], origins: Grid, directions: Grid, times: Grid) -> Sight:
    """Directions are (3, rows, columns). Origins (3, 1, C) and times (C) may vary by column."""
    inverse = 1 / np.where(directions == 0, np.float32(1e-12), directions)
    ranges = np.minimum(np.where(inverse[2] < 0, -origins[2] * inverse[2], np.float32(FAR)), FAR)
    faces = np.full(ranges.shape, -1, np.int32)
    centres, sizes, velocities = (
        np.array([getattr(solid, name) for solid in solids], np.float32)[..., None, None]
        for name in ("centre", "size", "velocity")
    )
    middle = times[len(times) // 2]
    offsets = centres + velocities * middle - origins[..., len(times) // 2, None]
    drift = 20 * float(np.ptp(times))
    for index, region in _regions(offsets, sizes / 2 + drift, directions):
        columns = region[1] if len(times) > 1 else slice(None)
        offset = centres[index] + velocities[index] * times[columns] - origins[..., columns]
        rays = (slice(None), *region)
        if solids[index].look in ("round", "lamp"):
            near, hit, face = _ellipsoid(offset, sizes[index] / 2, directions[rays])
        else:
            near, hit, face = _box(offset, sizes[index] / 2, inverse[rays])
        hit &= near < ranges[region]
        np.copyto(ranges[region], near, where=hit)
        np.copyto(faces[region], face + np.int32(_FACES * index), where=hit)
    return Sight(ranges, _paint(solids, faces, origins + directions * ranges), faces // _FACES)


def _regions(offsets: Grid, halves: Grid, directions: Grid) -> Iterator[tuple[int, Region]]:
    """For each solid that may be seen, the rows and columns that may see it."""
    steps = [_COARSE if size > 10 * _COARSE else 1 for size in directions.shape[1:]]
    coarse = directions[:, :: steps[0], :: steps[1]]
    spacing = max(
        float(np.linalg.norm(np.diff(coarse, axis=axis), axis=0).max()) for axis in (1, 2)
    )
    margins = spacing * np.linalg.norm(np.abs(offsets) + halves, axis=1, keepdims=True)
    inverse = 1 / np.where(coarse == 0, np.float32(1e-12), coarse)
    middles, reach = offsets * inverse, (halves + margins) * np.abs(inverse)
    seen = np.maximum((middles - reach).max(axis=1), 0) < (middles + reach).min(axis=1)
    spans = []
    for axis, step in zip((2, 1), steps, strict=True):
        lines = seen.any(axis=axis)
        starts, ends = lines.argmax(axis=1) - 1, lines.shape[1] - lines[:, ::-1].argmax(axis=1)
        spans.append(list(map(slice, (starts.clip(0) * step).tolist(), (ends * step + 1).tolist())))
    for index in np.flatnonzero(seen.any(axis=(1, 2))).tolist():
        yield index, (spans[0][index], spans[1][index])


def _box(
    offset: Grid, half: Grid, inverse: Grid
) -> tuple[Grid, NDArray[np.bool_], NDArray[np.int8]]:
    first, second = (offset - half) * inverse, (offset + half) * inverse
    enter, leave = np.minimum(first, second), np.maximum(first, second, out=first).min(axis=0)
    near = enter.max(axis=0)
    face = np.maximum(
        (near == enter[1]).view(np.int8), (near == enter[2]).view(np.int8) * np.int8(2)
    )
    return near, (near < leave) & (near > 0), face


def _ellipsoid(
    offset: Grid, half: Grid, directions: Grid
) -> tuple[Grid, NDArray[np.bool_], NDArray[np.int8]]:
    ray, centre = directions / half, offset / half
    square = (ray * ray).sum(axis=0)
    closest = (ray * centre).sum(axis=0) / square
    inside = 1 - np.square(ray * closest - centre).sum(axis=0)
    near = closest - np.sqrt(np.maximum(inside, 0) / square)
    height = ray[2] * near - centre[2]
    face = (height < -0.3).view(np.int8) + (height > 0.45).view(np.int8) * np.int8(2)
    return near, (inside > 0) & (near > 0), face


def _paint(solids: Sequence[Solid], faces: NDArray[np.int32], points: Grid) -> NDArray[np.uint8]:
    looks = np.array([solid.look for solid in solids])
    shades = np.where(looks[:, None] == "lamp", 1, _SHADES)
    palette = np.array([solid.colour for solid in solids])[:, None] * shades[..., None]
    palette[:, 3] = _WINDOW
    along, up = (points[0] + points[1]) / 2.6, points[2] / 3.1
    glazed = (along - np.floor(along) < 0.5) & (np.abs(up - np.floor(up) - 0.55) < 0.22)
    glazed &= np.repeat(looks == "building", _FACES).take(faces)
    colours = (
        palette.clip(0, 255)
        .astype(np.uint8)
        .reshape(-1, 3)
        .take(faces | glazed * np.int32(3), axis=0)
    )
    across, down = ((points[axis] - _MAP_CORNER[axis]) * _TEXELS_A_METRE for axis in (0, 1))
    ground = cv2.remap(_ground(), across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    cv2.copyTo(ground, (faces < 0).view(np.uint8), colours)
    return np.asarray(colours)


@cache
def _ground() -> NDArray[np.uint8]:
    """The road from above, with a shadow under all that stands still."""
    picture = np.full((80 * _TEXELS_A_METRE, 200 * _TEXELS_A_METRE, 3), (168, 163, 152), np.uint8)

    def patch(x0: float, x1: float, y0: float, y1: float) -> NDArray[np.uint8]:
        left, right = (max(round((x - _MAP_CORNER[0]) * _TEXELS_A_METRE), 0) for x in (x0, x1))
        top, bottom = (max(round((y - _MAP_CORNER[1]) * _TEXELS_A_METRE), 0) for y in (y0, y1))
        return picture[top:bottom, left:right]

    for border, colour in ((0.2, (205, 203, 198)), (0, (78, 80, 86))):
        patch(-50, 150, -street.KERB - border, street.KERB + border)[:] = colour
        patch(street.CROSSING[0] - border, street.CROSSING[1] + border, -40, 40)[:] = colour
    for x in (*range(-48, 42, 6), *range(62, 130, 6)):
        patch(x, x + 3, -0.08, 0.08)[:] = 235
    for y in (-3.6, 3.5):
        patch(-50, 42, y, y + 0.1)[:] = patch(62, 130, y, y + 0.1)[:] = 220
    for y in range(-6, 6):
        patch(*street.ZEBRA, y + 0.25, y + 0.75)[:] = 235
    patch(42.6, 43, -3.6, 0)[:] = 235
    for body in street.BODIES:
        if body.boxtype == "vehicle" and not body.speed:
            (x, y), (length, width, _) = body.start, body.size
            patch(x - length / 2, x + length / 2, y - width / 2 - 0.1, y + width / 2 + 0.1)[:] //= 2
    return picture
