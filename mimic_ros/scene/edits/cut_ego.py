"""Cuts the vehicle itself out of a lidar's sweeps."""

from collections.abc import Callable
from functools import partial

import numpy as np
from msgspec.structs import replace

from mimic_ros.geometry.arrays import Points
from mimic_ros.scene.edits.deskew import writable
from mimic_ros.scene.edits.sensors import map_sensors
from mimic_ros.scene.formats.ply import read_rows
from mimic_ros.scene.model import Lidar, LidarPointCloudData, Scene, Sensor
from mimic_ros.scene.payload import Computed


def cut_ego(scene: Scene, note: Callable[[str], object]) -> Scene:
    """The scene without the points nearer than each lidar's `min_cut_off_range`."""

    def edit(lidar: Sensor) -> Sensor:
        if not isinstance(lidar, Lidar):
            return lidar
        if lidar.min_cut_off_range is None:
            note(f"{lidar.name} is not cut: it has no min_cut_off_range, which the rig can supply")
            return lidar
        frames = [
            replace(
                frame,
                filepath=Computed(frame.filepath, partial(_beyond, frame, lidar.min_cut_off_range)),
                has_missing_points=frame.height > 1 or frame.has_missing_points,
            )
            for frame in lidar.lidar_pcds_data
        ]
        return replace(lidar, lidar_pcds_data=frames)

    return map_sensors(scene, edit)


def _beyond(frame: LidarPointCloudData, least: float) -> Points:
    points = read_rows(frame.filepath, frame.height)
    with np.errstate(all="ignore"):
        near = sum(np.square(points[axis], dtype=np.float64) for axis in "xyz") < least**2
    if points.ndim == 1:
        return np.asarray(points.view(f"V{points.itemsize}")[~np.asarray(near)]).view(points.dtype)
    points = writable(points)  # An organised cloud keeps its shape, so its points become NaN.
    for axis in "xyz":
        points[axis][near] = np.nan
    return points
