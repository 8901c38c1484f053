"""The player and the recorder on real rclpy. The work is in live_loads.py, in a ROS environment."""

import subprocess
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from benchmarks import workloads
from benchmarks.interfaces import in_ros
from mimic_ros.datasets.demo import sensors
from mimic_ros.scene.formats.ply import ply_parts
from mimic_ros.scene.model import LidarPointCloudData


def run(work: Path) -> None:
    """Three loads, each in a network of its own."""
    lidar = sensors.lidar()
    cloud = b"".join(
        ply_parts(np.ones(187_500, [(name, "<f4") for name in ("x", "y", "z", "intensity")]))
    )
    (frame,) = workloads.files(work / "flood/top", "ply", [cloud], np.zeros(1))
    frames = [
        LidarPointCloudData(filepath=frame["filepath"], timestamp=index / 100)
        for index in range(1000)
    ]
    flood = workloads.save(
        work / "flood", np.arange(101) / 10, [], lidars=[replace(lidar, lidar_pcds_data=frames)]
    )
    for load, scene in (
        ("real_time", workloads.sensor_heavy(work, 60)),
        ("flood", flood),
        ("raw_cameras", work / "recording"),
    ):
        subprocess.run(in_ros("-m", "benchmarks.live_loads", load, scene), check=True)
