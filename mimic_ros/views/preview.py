"""One picture of a scene: each camera with overlays, beside a view from above."""

import math

import cv2
import numpy as np

from mimic_ros.kinds.actors.messages import COLOURS
from mimic_ros.reader.posed_scene import PosedScene
from mimic_ros.reader.shutter import Exposure
from mimic_ros.scene.formats.images import ImageFile
from mimic_ros.scene.model import Camera
from mimic_ros.scene.names import sensor_tokens
from mimic_ros.views.drawing import Picture, bgr, blank, caption, dots, lines
from mimic_ros.views.from_above import from_above
from mimic_ros.views.overlays import (
    box_strokes,
    boxes_at,
    bulb_strokes,
    bulbs_at,
    in_world,
    nearness,
    sweeps_at,
)

_EDGE_STEPS = 16


class Previewer:
    """Draws pictures of one size. The view from above takes the cell that cameras leave free."""

    def __init__(self, posed: PosedScene, width: int) -> None:
        self._posed, self._names = posed, sensor_tokens(posed.scene)
        self._cameras = [each for each in posed.sensors if isinstance(each, Camera)]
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
            else (0, self._columns * width if self._cameras else 0)
        )
        picture[top:, left:] = from_above(
            self._posed, instant, self.size[0] - left, self.size[1] - top, label
        )
        return picture

    def _camera(self, sensor: int, camera: Camera, instant: int) -> Picture:
        name = camera.name if camera.name.isascii() else self._names[sensor]
        index = self._posed.nearest(sensor, instant)
        if index is None:
            caption(panel := blank(*self._cell), f"{name}: no image now")
            return panel
        image, exposure = self._posed.frame(sensor, index), self._posed.exposure(sensor, index)
        pixels = ImageFile(image.filepath, camera.intrinsics).pixels()
        scale = min(self._cell[0] / pixels.shape[1], self._cell[1] / len(pixels))
        size = max(int(pixels.shape[1] * scale), 1), max(int(len(pixels) * scale), 1)
        small = np.atleast_3d(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))
        small = small if small.itemsize == 1 else small * (255 / max(int(small.max()), 1))
        panel = np.ascontiguousarray(
            np.broadcast_to(small[..., :3], (size[1], size[0], 3)), np.uint8
        ).copy()
        if exposure:
            self._overlay(panel, exposure, self._posed.frame_instants[sensor].item(index))
        state = exposure.lens.model if exposure else "no pose" if camera.lens() else "uncalibrated"
        caption(panel, f"{name}  {state}")
        return panel

    def _overlay(self, panel: Picture, exposure: Exposure, instant: int) -> None:
        scale = np.array([panel.shape[1] / exposure.lens.width, len(panel) / exposure.lens.height])
        pixels, depths, _ = exposure.project(
            in_world(sweeps_at(self._posed, "lidar", instant).values()), np.eye(4)
        )
        order, dotted = np.argsort(-depths), panel.copy()
        dots(
            dotted,
            pixels[order] * scale,
            nearness(depths[order]),
            2 if panel.shape[1] > 500 and len(pixels) < 12_000 else 1,
        )
        cv2.addWeighted(dotted, 0.75, panel, 0.25, 0, panel)
        boxes, bulbs = boxes_at(self._posed, instant), bulbs_at(self._posed, instant)
        strokes = box_strokes(exposure, boxes, _EDGE_STEPS) * scale
        for kind, colour in COLOURS.items():
            lines(
                panel,
                strokes[[row for row, each in enumerate(boxes.actors) if each.boxtype == kind]],
                bgr(colour),
            )
        for disc, stroke in zip(bulbs, bulb_strokes(exposure, bulbs) * scale, strict=True):
            lines(panel, stroke[None], bgr(disc.colour), 2)
