"""The vehicle's speed and its IMU, as Rerun's time series."""

from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import rerun as rr

from mimic_ros.geometry.arrays import Floats, Integers
from mimic_ros.geometry.time import Window
from mimic_ros.reader.posed_scene import PosedScene
from mimic_ros.ros import cdr, types
from mimic_ros.scene.formats.extras_file import extra_topics_of
from mimic_ros.util.errors import DamagedError
from mimic_ros.views.viewer.layout import PLOTS, TIMELINE

_MOST_SAMPLES = 20_000
_AXES = {"x": (240, 90, 90), "y": (90, 220, 110), "z": (100, 150, 255)}


class Plot(NamedTuple):
    """`values` has one column, or one for each axis."""

    title: str
    instants: Integers
    values: Floats


def plots_of(posed: PosedScene, window: Window) -> dict[str, Plot]:
    """By entity name."""
    plots, ego = {}, posed.ego[window.rows(posed.ego.instants)]
    if len(ego := ego[:: len(ego) // _MOST_SAMPLES + 1]) > 1:
        plots["speed"] = Plot(
            "Speed (m/s)", ego.instants, np.linalg.norm(ego.velocities()[0], axis=1, keepdims=True)
        )
    extras = extra_topics_of(posed.scene)
    imus = [
        each.within(window)
        for each in (extras.topics if extras else ())
        if each.topic.type == types.IMU
    ]
    if imu := max(imus, key=len, default=None):
        imu, rows = imu[:: len(imu) // _MOST_SAMPLES + 1], []
        for row in range(len(imu)):
            with suppress(DamagedError):
                message = cdr.decode(types.IMU, imu.load(row))
                vectors = (message.linear_acceleration, message.angular_velocity)
                rows.append((row, *(getattr(vector, axis) for vector in vectors for axis in _AXES)))
        table = np.reshape(rows, (-1, 7))
        instants = imu.instants[table[:, 0].astype(np.intp)]
        plots["acceleration"] = Plot("IMU acceleration (m/s²)", instants, table[:, 1:4])
        plots["rotation"] = Plot("IMU rotation (rad/s)", instants, table[:, 4:])
    return plots


def send_plots(stream: rr.RecordingStream, plots: Mapping[str, Plot], first: int) -> None:
    """`first` is the instant at which the timeline is 0."""
    for name, (_, instants, values) in plots.items():
        lines = _AXES if values.shape[1] > 1 else {name: (235, 235, 235)}
        for (axis, colour), column in zip(lines.items(), values.T, strict=True):
            path = f"{PLOTS}/{name}/{axis}"
            stream.log(path, rr.SeriesLines(colors=[colour], names=[axis]), static=True)
            stream.send_columns(
                path, [time_column(instants, first)], rr.Scalars.columns(scalars=column)
            )


def time_column(instants: Integers, first: int) -> rr.TimeColumn:
    """Instants on the timeline."""
    return rr.TimeColumn(TIMELINE, duration=(instants - first).astype("timedelta64[ns]"))
