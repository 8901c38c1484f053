"""When each frame of a sensor begins, is stamped, and ends."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mimic_ros.geometry.arrays import Integers
from mimic_ros.geometry.time import MILLISECOND, to_nanoseconds, usual_step
from mimic_ros.scene.frame_list import FrameList
from mimic_ros.scene.model import Lidar, LidarPointCloudData, Scene, Sensor

_LONGEST_HALF_SWEEP = 100 * MILLISECOND


class Sweeps(NamedTuple):
    """Instants for each frame. For a camera or a radar all four are the same."""

    starts: Integers
    middles: Integers
    stamps: Integers
    ends: Integers


def sweeps_of(scene: Scene, sensor: Sensor) -> Sweeps:
    """A lidar's sweep reaches half a frame period either side of mid-scan, and to its stamp."""
    middles = scene.frame_instants(sensor)
    if not isinstance(sensor, Lidar):
        return Sweeps(middles, middles, middles, middles)
    frames: Sequence[LidarPointCloudData] = sensor.lidar_pcds_data
    offsets = to_nanoseconds(
        frames.stamp_offsets
        if isinstance(frames, FrameList)
        else [each.stamp_offset for each in frames]
    )
    half_period = usual_step(middles) // 2 or _LONGEST_HALF_SWEEP
    half = np.minimum(np.maximum(np.abs(offsets), half_period), _LONGEST_HALF_SWEEP)
    stamps = middles + offsets
    return Sweeps(
        np.minimum(middles - half, stamps), middles, stamps, np.maximum(middles + half, stamps)
    )
