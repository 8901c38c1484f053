"""The player and the recorder on real rclpy, beside `ros2 bag` where the ROS environment has it."""

import subprocess
from pathlib import Path

from benchmarks import workloads
from benchmarks.interfaces import in_ros


def run_play(work: Path) -> None:
    """Each load gets a network of its own."""
    scene = workloads.sensor_heavy(work, 20)
    workloads.bag_of(scene)
    for load in ("real_time", "first_message"):
        subprocess.run(in_ros("-m", "benchmarks.live_play", load, scene), check=True)


def run_record(work: Path) -> None:
    """Each load gets a network of its own."""
    for load in ("clouds", "flood", "small_messages", "raw_cameras"):
        subprocess.run(in_ros("-m", "benchmarks.live_record", load, work / "recording"), check=True)
