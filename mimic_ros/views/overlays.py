"""What the preview and the viewer draw: clouds, boxes and bulbs, in the world and in an image."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from msgspec.structs import astuple

from mimic_ros.geometry.arrays import Floats
from mimic_ros.geometry.poses import transformed
from mimic_ros.geometry.time import MILLISECOND
from mimic_ros.reader.posed_scene import PosedScene, Sweep
from mimic_ros.reader.shutter import Exposure
from mimic_ros.scene.model import Actor

if TYPE_CHECKING:
    from mimic_ros.scene.bulbs import Disc

_CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))
# One stroke over every edge of a box, and a cross on its front.
_OUTLINE = [0, 1, 3, 2, 0, 4, 5, 1, 5, 7, 3, 7, 6, 2, 6, 4, 7, 6, 5]
_CIRCLE = np.linspace(0, 2 * np.pi, 25)
_NEAREST = 0.3
_FARTHEST = 60.0
_SLACK = 100 * MILLISECOND  # Cameras fire just before an actor's first label, or after its last.


class Boxes(NamedTuple):
    """Actors with their matrices and sizes."""

    actors: list[Actor]
    matrices: Floats
    sizes: Floats

    def corners(self) -> Floats:
        """(N, 8, 3). Corners that differ in one bit share an edge, and the last four are the front."""
        turned = (_CORNERS * self.sizes[:, None]) @ self.matrices[:, :3, :3].transpose(0, 2, 1)
        return np.asarray(turned + self.matrices[:, None, :3, 3])


def boxes_at(posed: PosedScene, instant: int) -> Boxes:
    """None are placed against a vehicle that has no poses."""
    actors, matrices = posed.actors_at(instant, _SLACK)
    count = len(actors) if posed.localized or not posed.sensors else 0
    sizes = [astuple(each.dimensions) for each in actors[:count]]
    return Boxes(actors[:count], matrices[:count], np.reshape(sizes, (-1, 3)))


def bulbs_at(posed: PosedScene, instant: int) -> list["Disc"]:
    """The bulbs that are known, placed in the world."""
    if not posed.lights:
        return []
    from mimic_ros.scene.bulbs import discs

    return [
        disc._replace(matrix=vehicle @ disc.matrix)
        for data, vehicle in posed.detections(instant)
        if vehicle is not None
        for disc in discs(data, instant)
    ]


def visible_points(posed: PosedScene, sensor: int, index: int) -> Sweep:
    """A sweep without the beams that saw nothing or the vehicle itself."""
    xyz, sensor2world = posed.sweep(sensor, index)
    least = getattr(posed.sensors[sensor], "min_cut_off_range", None) or 0.0
    with np.errstate(all="ignore"):
        squares = np.einsum("ij,ij->j", xyz.T, xyz.T)
    return Sweep(xyz.T.compress((squares > least**2) & (squares < 1e14), axis=1).T, sensor2world)


def sweeps_at(posed: PosedScene, kind: str, instant: int) -> dict[int, Sweep]:
    """Those of all lidars or all radars, by sensor."""
    return {
        sensor: visible_points(posed, sensor, index)
        for sensor, each in enumerate(posed.sensors)
        if each.kind == kind and (index := posed.nearest(sensor, instant)) is not None
    }


def in_world(sweeps: Iterable[Sweep]) -> Floats:
    """The points (N, 3) of those that have a pose."""
    parts = [transformed(pose, xyz) for xyz, pose in sweeps if pose is not None]
    return np.concatenate([np.empty((0, 3)), *parts])


def nearness(depths: Floats) -> Floats:
    """A shade from 0 for far to 1 for near."""
    return np.asarray(1 - np.sqrt(depths / _FARTHEST))


def box_strokes(exposure: Exposure, boxes: Boxes, steps: int) -> Floats:
    """The pixels (N, K, 2) along each box. Straight edges bend in a lens, so each is cut in `steps`."""
    corners, lens = boxes.corners(), exposure.lens
    strokes = np.full((len(corners), steps * (len(_OUTLINE) - 1) + 1, 2), np.nan)
    depths = corners @ exposure.world2camera[2, :3] + exposure.world2camera[2, 3]
    rows = np.flatnonzero(
        (depths > 0).any(axis=1) | (lens.distortion is None or lens.distortion.fisheye)
    )
    strokes[rows] = _strokes(exposure, _outline_weights(steps) @ corners[rows])
    return strokes


@cache
def _outline_weights(steps: int) -> Floats:
    """How much of each corner each point of the outline has."""
    places = np.arange(steps * (len(_OUTLINE) - 1) + 1) / steps
    return np.column_stack(
        [np.interp(places, np.arange(len(_OUTLINE)), each) for each in np.eye(8)[_OUTLINE].T]
    )


def bulb_strokes(exposure: Exposure, bulbs: Sequence["Disc"]) -> Floats:
    """The pixels (N, K, 2) around each bulb."""
    rim = np.column_stack([0 * _CIRCLE, np.cos(_CIRCLE), np.sin(_CIRCLE)]) / 2
    rims = [transformed(each.matrix, rim * (0, each.width, each.height)) for each in bulbs]
    return _strokes(exposure, np.reshape(rims, (len(bulbs), len(rim), 3)))


def _strokes(exposure: Exposure, points: Floats) -> Floats:
    local = transformed(exposure.world2camera, points.reshape(-1, 3))
    local[np.einsum("ij,ij->i", local, local) < _NEAREST**2] = np.nan
    return exposure.pixels(local)[0].reshape(*points.shape[:2], 2)


def height_shades(points: Floats) -> Floats:
    """A shade from low at the ground to 1 at the top, or at 6 m."""
    if not len(heights := points[:, 2]):
        return heights
    some = np.sort(heights[:: len(heights) // 500 + 1])
    ground = some[len(some) // 20]
    return np.asarray(0.08 + (heights - ground) / min(max(some[-1] - ground, 1), 6))
