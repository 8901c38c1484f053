"""One picture of a scene: each camera with overlays, beside a view from above."""

import math
from itertools import combinations

import cv2
import numpy as np

from mimic_ros.geometry.arrays import Floats
from mimic_ros.geometry.lens import Lens
from mimic_ros.geometry.time import MILLISECOND
from mimic_ros.kinds.actors.messages import COLOURS
from mimic_ros.scene.formats.images import ImageFile
from mimic_ros.scene.model import Camera
from mimic_ros.scene.names import sensor_tokens
from mimic_ros.views.drawing import Picture, bgr, blank, caption, dots, lines
from mimic_ros.views.moment import Stage, transformed

# Corners that differ in one bit share an edge. The last two cross the front face.
_EDGES = np.array(
    [*((a, b) for a, b in combinations(range(8), 2) if (a ^ b).bit_count() == 1), (4, 7), (5, 6)]
)
_ALONG = np.linspace(0, 1, 17)[:, None]  # Straight edges bend in a lens.
_CIRCLE = np.linspace(0, 2 * np.pi, 25)
_FARTHEST = 60.0
_NEAREST = 0.3
_ABOVE = 45.0  # Metres from the middle of the view from above to its top.
_SLACK = 100 * MILLISECOND  # Cameras fire just before an actor's first label, or after its last.


class Previewer:
    """Draws pictures of one size. The view from above takes the cell that cameras leave free."""

    def __init__(self, stage: Stage, width: int) -> None:
        self._stage, self._names = stage, sensor_tokens(stage.scene)
        self._cameras = [each for each in stage.sensors if isinstance(each, Camera)]
        shapes = [
            each.intrinsics.height / each.intrinsics.width
            for each in self._cameras
            if each.intrinsics
        ]
        aspect = min(max(float(np.median(shapes)) if shapes else 9 / 16, 0.25), 1.0)
        count = len(self._cameras)
        self._columns = max(math.ceil(math.sqrt(count * aspect)), 1)
        self._rows = max(math.ceil(count / self._columns), 1)
        self._shares_grid = count % self._columns > 0
        cell = width // self._columns if self._shares_grid else int(width * 0.68) // self._columns
        self._cell = cell, max(round(cell * aspect), 1)
        self.size = width, self._rows * self._cell[1] if count else width * 9 // 16

    def draw(self, instant: int, label: str) -> Picture:
        """The scene at `instant`."""
        picture, (width, height) = blank(*self.size), self._cell
        for index, camera in enumerate(self._cameras):
            row, column = divmod(index, self._columns)
            panel = self._camera(index, camera, instant)
            top = row * height + (height - len(panel)) // 2
            left = column * width + (width - panel.shape[1]) // 2
            picture[top : top + len(panel), left : left + panel.shape[1]] = panel
        row, column = divmod(len(self._cameras), self._columns)
        top, left = (
            (row * height, column * width)
            if self._shares_grid
            else (0, self._columns * width * bool(self._cameras))
        )
        picture[top:, left:] = self._from_above(
            instant, self.size[0] - left, self.size[1] - top, label
        )
        return picture

    def _camera(self, sensor: int, camera: Camera, instant: int) -> Picture:
        name = camera.name if camera.name.isascii() else self._names[sensor]
        index = self._stage.nearest(sensor, instant)
        if index is None:
            caption(panel := blank(*self._cell), f"{name}: no image now")
            return panel
        shot = self._stage.shot(sensor, index)
        pixels = ImageFile(shot.frame.filepath, camera.intrinsics).pixels()
        scale = min(self._cell[0] / pixels.shape[1], self._cell[1] / len(pixels))
        size = max(int(pixels.shape[1] * scale), 1), max(int(len(pixels) * scale), 1)
        small = np.atleast_3d(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))
        small = small if small.itemsize == 1 else small * (255 / max(int(small.max()), 1))
        panel = np.ascontiguousarray(
            np.broadcast_to(small[..., :3], (size[1], size[0], 3)), np.uint8
        ).copy()
        lens = camera.lens(undistorted=getattr(shot.frame, "undistorded", False))
        if lens is not None and shot.sensor2world is not None:
            self._overlay(panel, lens, np.asarray(np.linalg.inv(shot.sensor2world)), shot.instant)
        caption(
            panel,
            f"{name}  {'uncalibrated' if lens is None else 'no pose' if shot.sensor2world is None else lens.model}",
        )
        return panel

    def _overlay(self, panel: Picture, lens: Lens, world2camera: Floats, instant: int) -> None:
        scale = np.array([panel.shape[1] / lens.width, len(panel) / lens.height])

        def project(points: Floats) -> Floats:
            local = transformed(world2camera, points)
            too_near = np.linalg.norm(local, axis=-1, keepdims=True) < _NEAREST
            return np.asarray(np.where(too_near, np.nan, lens.project(local).pixels) * scale)

        local = transformed(world2camera, self._stage.cloud("lidar", instant))
        local = local[local[:, 2] > 0] if lens.distortion else local
        ranges = np.linalg.norm(local, axis=1)
        order, dotted = np.argsort(-ranges), panel.copy()
        dots(
            dotted,
            lens.project(local[order]).pixels * scale,
            1 - np.sqrt(ranges[order] / _FARTHEST),
            1 + (panel.shape[1] > 500 and len(local) < 30_000),
        )
        cv2.addWeighted(dotted, 0.75, panel, 0.25, 0, panel)
        boxes = self._stage.boxes(instant, _SLACK)
        for kind, colour in COLOURS.items():
            ends = np.array(
                [corners[_EDGES] for actor, corners in boxes if actor.boxtype == kind]
            ).reshape(-1, 2, 1, 3)
            lines(panel, project(ends[:, 0] + _ALONG * (ends[:, 1] - ends[:, 0])), bgr(colour))
        for disc in self._stage.bulbs(instant):
            rim = (
                np.column_stack(
                    [0 * _CIRCLE, disc.width * np.cos(_CIRCLE), disc.height * np.sin(_CIRCLE)]
                )
                / 2
            )
            lines(panel, project(transformed(disc.matrix, rim))[None], bgr(disc.colour), 2)

    def _from_above(self, instant: int, width: int, height: int, label: str) -> Picture:
        stage, panel = self._stage, blank(width, height)
        vehicle = stage.vehicle(instant)
        if vehicle is None:
            caption(panel, f"{label}  no pose")
            return panel
        # The vehicle heads along the panel's longer side.
        heading = math.atan2(vehicle[1, 0], vehicle[0, 0]) - (math.pi / 2 if height >= width else 0)
        scale = max(width, height) / 2 / _ABOVE
        cosine, sine = math.cos(heading), math.sin(heading)
        turn = scale * np.array([[cosine, sine], [sine, -cosine]])
        middle = transformed(vehicle, np.array([12.0, 0, 0]))

        def project(points: Floats) -> Floats:
            return np.asarray((points[..., :2] - middle[:2]) @ turn + (width / 2, height / 2))

        for radius in (10, 20, 30, 40, 50):
            ring = np.linspace(0, 2 * np.pi, 91)
            lines(
                panel,
                project(vehicle[:2, 3] + radius * np.column_stack([np.cos(ring), np.sin(ring)]))[
                    None
                ],
                (58, 52, 48),
            )
        cloud = stage.cloud("lidar", instant)
        cloud = cloud[np.argsort(cloud[:, 2])]
        dots(
            panel,
            project(cloud),
            (cloud[:, 2] - np.percentile(cloud[:, 2], 5)) / 6 if len(cloud) else cloud[:, 2],
        )
        shown = stage.ego[:: len(stage.ego) // 20_000 + 1]
        route = np.insert(
            project(shown.poses[:, :3]), np.flatnonzero(shown.dropouts) + 1, np.nan, 0
        )
        lines(
            panel,
            np.where(
                (np.abs(route) < 4 * max(width, height)).all(axis=1, keepdims=True), route, np.nan
            )[None],
            (235, 235, 235),
        )
        for actor, corners in stage.boxes(instant, _SLACK):
            outline = np.vstack(
                [corners[[4, 0, 2, 6, 4]], corners[[4, 6]].mean(axis=0), corners.mean(axis=0)]
            )
            lines(panel, project(outline)[None], bgr(COLOURS[actor.boxtype]))
        for x, y in project(stage.cloud("radar", instant)).clip(-9, 1e4).astype(int).tolist():
            cv2.drawMarker(panel, (x, y), (255, 80, 255), cv2.MARKER_TILTED_CROSS, 5)
        for disc in sorted(stage.bulbs(instant), key=lambda disc: max(disc.colour)):
            cv2.circle(
                panel,
                project(disc.matrix[:3, 3]).clip(-9, 1e4).astype(int).tolist(),
                5,
                bgr(disc.colour),
                -1,
                cv2.LINE_AA,
            )
        arrow = transformed(
            vehicle, np.array([[-1, 0.9, 0], [3.2, 0, 0], [-1, -0.9, 0], [-1, 0.9, 0]])
        )
        lines(panel, project(arrow)[None], (255, 255, 255), 2)
        caption(panel, label)
        return panel
