"""The views that Rerun opens with, and the entities that they show."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import rerun.blueprint as views

from mimic_ros.geometry.arrays import Floats
from mimic_ros.geometry.poses import camera_yaw
from mimic_ros.reader.posed_scene import PosedScene
from mimic_ros.scene.model import Camera
from mimic_ros.scene.names import sensor_tokens

TIMELINE = "time"
WORLD, VEHICLE, MAP, PLOTS = "/world", "/world/vehicle", "/map", "/plots"
_BACKGROUND = (24, 26, 30)


def image_path(token: str) -> str:
    """Where a camera's image and its overlays are."""
    return f"/cameras/{token}"


def layout(posed: PosedScene, plots: Mapping[str, str], route: Floats) -> Any:
    """`plots` gives the title of each entity under `PLOTS`, and `route` the vehicle's positions."""
    has_space = (
        len(posed.ego) or posed.scene.actors or any(each.kind != "camera" for each in posed.sensors)
    )
    images = _images(posed)
    sides = [
        views.TimeSeriesView(
            origin=f"{PLOTS}/{name}",
            name=title,
            plot_legend=views.PlotLegend(visible=name != "speed"),
        )
        for name, title in plots.items()
    ]
    if len(route) > 1 and any(each.kind == "lidar" for each in posed.sensors):
        middle = (route.min(axis=0) + route.max(axis=0)) / 2
        reach = float(np.ptp(route, axis=0).max()) + 45
        above = views.EyeControls3D(
            position=middle + np.array([0, -0.45, 0.9]) * reach,
            look_target=middle,
            eye_up=(0, 0, 1),
        )
        sides.insert(
            0,
            _space(
                MAP, [f"{MAP}/**", f"{WORLD}/route", f"{VEHICLE}/**"], "Accumulated sweeps", above
            ),
        )
    behind = views.EyeControls3D(position=(-17, 0, 11), look_target=(9, 0, 0), eye_up=(0, 0, 1))
    upper = (
        [
            _space(
                VEHICLE,
                [f"{WORLD}/**"],
                "Around the vehicle" if posed.localized else "No poses",
                behind,
            )
        ]
        if has_space
        else []
    )
    if sides:
        shares = [2.2 if isinstance(each, views.Spatial3DView) else 1 for each in sides]
        upper.append(views.Vertical(*sides, row_shares=shares))
    rows: list[Any] = (
        [views.Horizontal(*upper, column_shares=[2, 1][: len(upper)])] if upper else []
    )
    columns = (
        len(images) if len(images) < 5 else math.ceil(len(images) / 2) if len(images) < 11 else 6
    )
    shares = [1.0] * len(rows)
    if images:
        rows.append(views.Grid(*images, grid_columns=columns))
        shares.append(min(1.5 * math.ceil(len(images) / columns) / max(columns, 2.5), 1.1))
    return views.Blueprint(
        views.Vertical(*rows, row_shares=shares),
        views.TimePanel(state="collapsed", timeline=TIMELINE),
        views.BlueprintPanel(state="collapsed"),
        views.SelectionPanel(state="collapsed"),
    )


def _space(origin: str, contents: list[str], name: str, eye: Any) -> Any:
    return views.Spatial3DView(
        origin=origin,
        contents=contents,
        name=name,
        background=_BACKGROUND,
        line_grid=False,
        eye_controls=eye,
    )


def _images(posed: PosedScene) -> list[Any]:
    """From left to right as the cameras look; with five or more, those that look back come after."""
    cameras = [
        (each, token)
        for each, token in zip(posed.sensors, sensor_tokens(posed.scene), strict=True)
        if isinstance(each, Camera)
    ]

    def direction(camera: Camera) -> tuple[bool, float, float]:
        if camera.extrinsics is None:
            return True, math.inf, 0
        yaw = camera_yaw(camera.extrinsics)
        looks_back = len(cameras) > 4 and abs(yaw) > math.radians(100)
        return (
            looks_back,
            round(yaw % math.tau if looks_back else -yaw, 1),
            -camera.extrinsics[1, 3],
        )

    return [
        views.Spatial2DView(
            origin=image_path(token),
            name=camera.name,
            background=_BACKGROUND,
            visual_bounds=views.VisualBounds2D(
                x_range=(0, camera.intrinsics.width), y_range=(0, camera.intrinsics.height)
            )
            if camera.intrinsics
            else None,
        )
        for camera, token in sorted(cameras, key=lambda each: direction(each[0]))
    ]
