"""Turns a scene into Rerun's entities, frame by frame.

Rerun has only pinhole cameras and float32. So overlays are projected here, and the world is
shifted to the vehicle's first position.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import rerun as rr
from numpy.typing import NDArray

from mimic_ros.geometry.arrays import Floats, distinct
from mimic_ros.geometry.lens import Lens
from mimic_ros.geometry.poses import inverse, matrix_from_euler, poses_from_matrices, transformed
from mimic_ros.geometry.time import SECOND, Window
from mimic_ros.kinds.actors.messages import COLOURS
from mimic_ros.reader.posed_scene import PosedScene
from mimic_ros.reader.shutter import Exposure
from mimic_ros.scene.formats.images import ImageFile
from mimic_ros.scene.model import Actor, Camera
from mimic_ros.scene.names import sensor_tokens
from mimic_ros.util.errors import DamagedError
from mimic_ros.util.threads import shared_cache
from mimic_ros.views.drawing import shaded
from mimic_ros.views.overlays import (
    box_strokes,
    boxes_at,
    bulb_strokes,
    bulbs_at,
    height_shades,
    nearness,
    visible_points,
)
from mimic_ros.views.viewer.layout import MAP, VEHICLE, WORLD, image_path
from mimic_ros.views.viewer.plots import time_column

_OVERLAID_POINTS = 30_000  # Of each sweep.
_MAP_SWEEPS, _MAP_POINTS = 200, 10_000
_MOST_POSES = 100_000
_STEP = SECOND // 20  # Between snapshots of the actors and the lights.
_EDGE_STEPS = 6
_WHITE, _RADAR = (235, 235, 235), (255, 80, 255)
_VEHICLE_ARROW = [(-1, 0.9, 0.2), (3.2, 0, 0.2), (-1, -0.9, 0.2), (0, 0, 0.2), (-1, 0.9, 0.2)]
# Our shades as Rerun packs colours: red in the highest byte, and opaque.
_RAMP: NDArray[np.uint32] = (
    shaded(np.linspace(0, 1, 256)) @ np.array([1 << 8, 1 << 16, 1 << 24]) + 255
).astype(np.uint32)
_STRIPS = rr.components.LineStrip2DBatch([]).as_arrow_array().type
_SNAPSHOT = -1  # In place of a sensor's index.


class Logged(NamedTuple):
    """An archetype for an entity. `size` is about its bytes."""

    path: str
    archetype: Any
    size: int = 0
    static: bool = False


class Entities:
    """Of one window of a scene, whose start is 0 on the timeline."""

    def __init__(self, posed: PosedScene, window: Window) -> None:
        self._posed, self._window, self._tokens = posed, window, sensor_tokens(posed.scene)
        rows = window.rows(posed.ego.instants)
        ego = posed.ego[max(rows.start - 1, 0) : rows.stop + 1]
        self._ego = ego[:: len(ego) // _MOST_POSES + 1]
        self._origin = self._ego.poses[0, :3] if len(self._ego) else np.zeros(3)
        self.route = self._ego.poses[:, :3] - self._origin
        self._rows = [window.rows(each) for each in posed.frame_instants]
        self._visible = shared_cache(partial(visible_points, posed), 2 * len(posed.sensors))
        self._thinned = shared_cache(self._for_overlays, 2 * len(posed.sensors))

    def send_constants(self, stream: rr.RecordingStream) -> None:
        """The route, the vehicle's poses and the cameras' frustums."""
        for root in (WORLD, MAP):
            stream.log(root, rr.ViewCoordinates.RIGHT_HAND_Z_UP, static=True)
        if len(ego := self._ego):
            strips = np.split(self.route, np.flatnonzero(ego.dropouts) + 1)
            stream.log(
                f"{WORLD}/route",
                rr.LineStrips3D(strips, colors=[_WHITE], radii=rr.Radius.ui_points(1)),
                static=True,
            )
            poses = rr.Transform3D.columns(translation=self.route, quaternion=ego.poses[:, 3:])
            times = np.append(min(ego.instants[0], self._window.start), ego.instants[1:])
            stream.send_columns(
                VEHICLE,
                [time_column(np.maximum(times, self._window.start), self._window.start)],
                poses,
            )
        stream.log(
            f"{VEHICLE}/arrow",
            rr.LineStrips3D([_VEHICLE_ARROW], colors=[_WHITE], radii=rr.Radius.ui_points(1.5)),
            static=True,
        )
        for camera, token, mount in zip(
            self._posed.sensors, self._tokens, self._posed.mounts, strict=True
        ):
            if isinstance(camera, Camera) and (lens := camera.lens()) and mount.has_transform:
                path = f"{WORLD if mount.moves else VEHICLE}/cameras/{token}"
                strips = [
                    each
                    if mount.moves or camera.extrinsics is None
                    else transformed(camera.extrinsics, each)
                    for each in _frustum(lens)
                ]
                stream.log(
                    path,
                    rr.LineStrips3D(
                        strips, colors=[(150, 160, 175)], radii=rr.Radius.ui_points(0.6)
                    ),
                    static=True,
                )

    def events(self) -> list[tuple[int, int, int]]:
        """The instant, the sensor and the index of each frame, with snapshots between, by time."""
        posed, window = self._posed, self._window
        found = [
            (instant, sensor, index)
            for sensor, rows in enumerate(self._rows)
            for index, instant in enumerate(posed.frame_instants[sensor][rows].tolist(), rows.start)
        ]
        changes = [posed.actors.instants, *([posed.lights.instants] if posed.lights else [])]
        if any(map(len, changes)):
            lidars = [
                own
                for each, own in zip(posed.sensors, posed.frame_instants, strict=True)
                if each.kind == "lidar"
            ]
            # Boxes sit on a sweep's points only at that sweep's instant.
            instants = window.inside(
                max(lidars, key=len) if lidars else distinct(*changes) // _STEP * _STEP
            )
            found += [
                (each, _SNAPSHOT, 0)
                for each in distinct(instants, np.array([window.start])).tolist()
            ]
        return sorted(found)

    def render(self, event: tuple[int, int, int]) -> list[Logged]:
        """What an event shows. A damaged frame shows nothing."""
        instant, sensor, index = event
        try:
            if sensor == _SNAPSHOT:
                return list(self._snapshot(instant))
            is_camera = self._posed.sensors[sensor].kind == "camera"
            return list(
                self._image(instant, sensor, index) if is_camera else self._cloud(sensor, index)
            )
        except DamagedError:
            return []

    def _snapshot(self, instant: int) -> Iterator[Logged]:
        boxes, bulbs = boxes_at(self._posed, instant), bulbs_at(self._posed, instant)
        poses = poses_from_matrices(boxes.matrices)
        labels = [f"{each.original_boxtype or each.boxtype} {each.id}" for each in boxes.actors]
        yield Logged(
            f"{WORLD}/actors",
            rr.Boxes3D(
                sizes=boxes.sizes,
                centers=poses[:, :3] - self._origin,
                quaternions=poses[:, 3:],
                colors=_class_colours(boxes.actors),
                labels=labels,
                show_labels=False,
                radii=rr.Radius.ui_points(0.8),
            ),
        )
        if self._posed.lights:
            places = np.reshape([each.matrix[:3, 3] for each in bulbs], (-1, 3)) - self._origin
            yield Logged(
                f"{WORLD}/traffic_lights",
                rr.Points3D(places, colors=_bytes([each.colour for each in bulbs]), radii=0.3),
            )

    def _cloud(self, sensor: int, index: int) -> Iterator[Logged]:
        (xyz, pose) = self._visible(sensor, index)
        kind = self._posed.sensors[sensor].kind
        token = self._tokens[sensor]
        # A sensor that nothing places is shown in its own frame, at the vehicle.
        path = f"{VEHICLE}/unplaced_{kind}s/{token}" if pose is None else f"{WORLD}/{kind}s/{token}"
        if pose is not None:
            xyz = transformed(matrix_from_euler(-self._origin) @ pose, xyz)
        points = np.ascontiguousarray(xyz, np.float32)
        if kind == "radar":
            yield Logged(path, rr.Points3D(points, colors=[_RADAR], radii=rr.Radius.ui_points(2.5)))
            return
        colours = _packed(height_shades(xyz))
        yield Logged(
            path,
            rr.Points3D(points, colors=colours, radii=rr.Radius.ui_points(0.8)),
            16 * len(points),
        )
        rows = self._rows[sensor]
        if (
            pose is not None
            and len(self._ego) > 1
            and (index - rows.start) % ((rows.stop - rows.start) // _MAP_SWEEPS + 1) == 0
        ):
            some = slice(None, None, len(points) // _MAP_POINTS | 1)
            yield Logged(
                f"{MAP}/{token}/{index}",
                rr.Points3D(points[some], colors=colours[some], radii=rr.Radius.ui_points(0.5)),
                static=True,
            )

    def _image(self, instant: int, sensor: int, index: int) -> Iterator[Logged]:
        posed, token = self._posed, self._tokens[sensor]
        path, image = image_path(token), ImageFile(posed.frame(sensor, index).filepath)
        # Rerun scales raw pixels to their range, which a thermal camera needs.
        if image.header.bits > 8:
            yield Logged(
                f"{path}/image",
                rr.Image(pixels := image.rgb() if image.header.channels > 1 else image.pixels()),
                pixels.nbytes,
            )
        else:
            data = bytes(image.encoded())
            yield Logged(
                f"{path}/image",
                rr.EncodedImage(contents=data, media_type=f"image/{image.header.codec}"),
                len(data),
            )
        if (exposure := posed.exposure(sensor, index)) is None:
            lidars = (
                token
                for each, token in zip(posed.sensors, self._tokens, strict=True)
                if each.kind == "lidar"
            )
            for name in (*lidars, "actors", "traffic_lights"):
                yield Logged(f"{path}/overlays/{name}", rr.Clear())
            return
        if posed.mounts[sensor].moves:
            pose = inverse(exposure.world2camera)
            yield Logged(
                f"{WORLD}/cameras/{token}",
                rr.Transform3D(translation=pose[:3, 3] - self._origin, mat3x3=pose[:3, :3]),
            )
        for lidar, each in enumerate(posed.sensors):
            if each.kind == "lidar":
                yield self._points_over(
                    exposure, lidar, instant, f"{path}/overlays/{self._tokens[lidar]}"
                )
        boxes, bulbs = boxes_at(posed, instant), bulbs_at(posed, instant)
        if posed.scene.actors:
            yield Logged(
                f"{path}/overlays/actors",
                _strips(
                    exposure.lens,
                    box_strokes(exposure, boxes, _EDGE_STEPS),
                    _class_colours(boxes.actors),
                ),
            )
        if posed.lights:
            yield Logged(
                f"{path}/overlays/traffic_lights",
                _strips(
                    exposure.lens,
                    bulb_strokes(exposure, bulbs),
                    _bytes([each.colour for each in bulbs]),
                ),
            )

    def _for_overlays(self, lidar: int, index: int) -> tuple[Floats, Floats | None]:
        xyz, pose = self._visible(lidar, index)
        return np.asfortranarray(xyz[:: len(xyz) // _OVERLAID_POINTS | 1]), pose

    def _points_over(self, exposure: Exposure, lidar: int, instant: int, path: str) -> Logged:
        index = self._posed.nearest(lidar, instant)
        xyz, pose = (np.empty((0, 3)), None) if index is None else self._thinned(lidar, index)
        if pose is None:
            return Logged(path, rr.Clear())
        pixels, depths, _ = exposure.project(xyz, pose)
        return Logged(
            path,
            rr.Points2D(pixels, colors=_packed(nearness(depths)), radii=rr.Radius.ui_points(0.7)),
            12 * len(pixels),
        )


def _packed(shades: Floats) -> NDArray[np.uint32]:
    return np.asarray(_RAMP.take((shades.clip(0, 1) * 255).astype(np.uint8)))


def _bytes(colours: Sequence[Sequence[float]]) -> NDArray[np.uint8]:
    return np.asarray(np.reshape(colours, (-1, 3)) * 255, np.uint8)


def _class_colours(actors: Sequence[Actor]) -> NDArray[np.uint8]:
    return _bytes([COLOURS[each.boxtype][:3] for each in actors])


def _strips(lens: Lens, strokes: Floats, colours: NDArray[np.uint8]) -> Any:
    """The parts of strokes (N, K, 2) that lie in the image, and do not leap across a panorama's seam."""
    inside = np.abs(strokes[..., 0] / lens.width - 0.5) < 0.55
    inside &= np.abs(strokes[..., 1] / lens.height - 0.5) < 0.55
    drawn = (
        inside[:, :-1] & inside[:, 1:] & (np.abs(np.diff(strokes[..., 0], axis=1)) < lens.width / 2)
    )
    rows, edges = np.nonzero(np.diff(drawn, axis=1, prepend=False, append=False))
    used = np.pad(drawn, ((0, 0), (0, 1))) | np.pad(drawn, ((0, 0), (1, 0)))
    # Rerun would convert a list of strips one by one.
    points = pa.FixedSizeListArray.from_arrays(strokes[used].astype(np.float32).ravel(), 2)
    offsets = np.append(0, np.cumsum(edges[1::2] + 1 - edges[::2])).astype(np.int32)
    strips = pa.ListArray.from_arrays(offsets, points).cast(_STRIPS)
    return rr.LineStrips2D(
        strips, colors=colours[rows[::2]], radii=rr.Radius.ui_points(0.7), draw_order=40
    )


def _frustum(lens: Lens) -> list[Floats]:
    """In optical axes: the image's border, and a line to each corner."""
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)])
    along = np.linspace(0, 1, 9)[:, None]
    border = (corners[:-1, None] + along * np.diff(corners, axis=0)[:, None]) * (
        lens.width,
        lens.height,
    )
    rays = lens.unproject(border)
    ends = (rays.origins + 1.2 * rays.directions)[rays.valid]
    return [ends, *(np.array([np.zeros(3), each]) for each in ends[::9])] if len(ends) else []
