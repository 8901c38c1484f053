"""The preview's view from above. Its scale fits the data."""

import math
from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from mimic_ros.geometry.arrays import Floats
from mimic_ros.geometry.poses import matrices_from_poses, transformed
from mimic_ros.kinds.actors.messages import COLOURS
from mimic_ros.reader.posed_scene import PosedScene, Sweep
from mimic_ros.scene.names import sensor_tokens
from mimic_ros.views.drawing import Picture, bgr, blank, caption, dots, lines
from mimic_ros.views.overlays import boxes_at, bulbs_at, height_shades, in_world, sweeps_at

_USUAL_REACH = 45.0  # Metres from the middle to the far edge, where no points tell.
_RING_STEPS = [digit * 10.0**power for power in range(-1, 7) for digit in (1, 2, 5)]
_RING = np.linspace(0, 2 * np.pi, 91)
_ARROW = np.array([[-1, 0.9, 0], [3.2, 0, 0], [-1, -0.9, 0], [-1, 0.9, 0]])


def from_above(posed: PosedScene, instant: int, width: int, height: int, label: str) -> Picture:
    """The vehicle among all that is placed. Sensors that are not placed are each drawn in their own frame."""
    sweeps = sweeps_at(posed, "lidar", instant) | sweeps_at(posed, "radar", instant)
    alone = [sensor for sensor, each in sweeps.items() if each.sensor2world is None]
    vehicle = posed.pose(instant)
    has_world = not alone or len(alone) < len(sweeps) or (posed.localized and vehicle is not None)
    panel, tokens = blank(width, height), sensor_tokens(posed.scene)
    count = len(alone) + 1 if has_world else len(alone)
    cells = np.array_split(panel, count, axis=1 if width > height * count / 2 else 0)
    if has_world:
        first = cells.pop(0)
        first[:] = _world(posed, instant, sweeps, first.shape, label)
    for cell, sensor in zip(cells, alone, strict=True):
        xyz, own = sweeps[sensor].xyz, posed.sensors[sensor]
        view = _View(cell.shape, np.eye(4), xyz)
        view.points(xyz, own.kind)
        lack = "no extrinsics" if own.extrinsics is None else "no pose"
        cell[:] = view.finished(f"{label}  {tokens[sensor]} in its own frame: {lack}")
    return panel


def _world(
    posed: PosedScene, instant: int, sweeps: Mapping[int, Sweep], shape: Sequence[int], label: str
) -> Picture:
    vehicle, boxes = posed.pose(instant), boxes_at(posed, instant)
    clouds = {
        kind: in_world(
            each for sensor, each in sweeps.items() if posed.sensors[sensor].kind == kind
        )
        for kind in ("lidar", "radar")
    }
    poses = [
        vehicle,
        *(each.sensor2world for each in sweeps.values()),
        *boxes.matrices[:1],
        *matrices_from_poses(posed.ego.poses[:1]),
        np.eye(4),
    ]
    shown = posed.ego[:: len(posed.ego) // 20_000 + 1]
    fitted = [*clouds.values()] if sweeps else [shown.poses[:, :3], boxes.matrices[:, :3, 3]]
    view = _View(shape, next(each for each in poses if each is not None), np.concatenate(fitted))
    view.points(clouds["lidar"], "lidar")
    route = np.insert(
        view.project(shown.poses[:, :3]), np.flatnonzero(shown.dropouts) + 1, np.nan, 0
    )
    route[~(np.abs(route) < 4 * max(shape)).all(axis=1)] = np.nan
    lines(view.panel, route[None], (235, 235, 235))
    for actor, corners in zip(boxes.actors, boxes.corners(), strict=True):
        outline = np.vstack(
            [corners[[4, 0, 2, 6, 4]], corners[[4, 6]].mean(axis=0), corners.mean(axis=0)]
        )
        lines(view.panel, view.project(outline)[None], bgr(COLOURS[actor.boxtype]))
    view.points(clouds["radar"], "radar")
    for disc in sorted(bulbs_at(posed, instant), key=lambda disc: max(disc.colour)):
        middle = view.project(disc.matrix[:3, 3]).clip(-9, 1e4).astype(int).tolist()
        cv2.circle(view.panel, middle, 5, bgr(disc.colour), -1, cv2.LINE_AA)
    if vehicle is not None:
        lines(
            view.panel,
            view.project(transformed(vehicle, _ARROW * min(view.reach / 30, 1)))[None],
            (255, 255, 255),
            2,
        )
    return view.finished(label if vehicle is not None and posed.localized else f"{label}  no pose")


class _View:
    """`origin` heads along the panel's longer side. The panel shows most of the `fitted` points."""

    def __init__(self, shape: Sequence[int], origin: Floats, fitted: Floats) -> None:
        height, width = shape[:2]
        self.panel, self._centre = blank(width, height), np.array([width, height]) / 2
        heading = math.atan2(origin[1, 0], origin[0, 0]) - (math.pi / 2 if height >= width else 0)
        turn = np.array(
            [[math.cos(heading), math.sin(heading)], [math.sin(heading), -math.cos(heading)]]
        )
        bounds = np.array([[-1.0, -1], [1, 1]]) * _USUAL_REACH * self._centre / self._centre.max()
        if len(fitted) > 1:
            offsets = (fitted[:: len(fitted) // 5000 + 1, :2] - origin[:2, 3]) @ turn
            low, high = np.percentile(offsets, (2, 98), axis=0)
            bounds = 1.15 * np.array([np.minimum(low, -1), np.maximum(high, 1)])
        scale = float((2 * self._centre / np.ptp(bounds, axis=0)).min())
        self.reach = self._centre.max() / scale
        self._middle, self._turn = origin[:2, 3] + turn @ bounds.mean(axis=0), scale * turn
        self._step = max(
            (each for each in _RING_STEPS if each < self.reach / 3), default=_RING_STEPS[0]
        )
        for radius in self._step * np.arange(1, 12):
            ring = origin[:2, 3] + radius * np.column_stack([np.cos(_RING), np.sin(_RING)])
            lines(self.panel, self.project(ring)[None], (58, 52, 48))

    def project(self, points: Floats) -> Floats:
        return np.asarray((points[..., :2] - self._middle) @ self._turn + self._centre)

    def points(self, points: Floats, kind: str) -> None:
        if kind == "radar":
            for x, y in self.project(points).clip(-9, 1e4).astype(int).tolist():
                cv2.drawMarker(self.panel, (x, y), (255, 80, 255), cv2.MARKER_TILTED_CROSS, 5)
        elif len(points):
            points = points[np.argsort(points[:, 2])]
            dots(
                self.panel,
                self.project(points),
                height_shades(points),
                2 if len(points) < 20_000 else 1,
            )

    def finished(self, label: str) -> Picture:
        caption(self.panel, f"{label}  rings of {self._step:g} m")
        return self.panel
