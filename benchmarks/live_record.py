"""Loads for the recorder. Usage, in a ROS environment: python -m benchmarks.live_record LOAD FOLDER"""

import os
import shutil
import sys
import time
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import numpy as np

from benchmarks.live_processes import OURS, ROSBAG2, Process, graph
from benchmarks.measure import ROUNDS, Command, report
from mimic_ros import source_info
from mimic_ros.kinds.camera.messages import encode_raw
from mimic_ros.kinds.cloud.point_cloud2 import encode_cloud
from mimic_ros.nodes.interfaces import interface
from mimic_ros.nodes.runtime import qos
from mimic_ros.ros import cdr, types

# The product, on a disk that takes nothing for one second.
_STALLED_RECORDER = """
import os, time
from mimic_ros.cli.main import run
pwrite, stalls = os.pwrite, [time.monotonic() + 15]
def stalling(*arguments):
    if stalls and time.monotonic() > stalls[0]:
        stalls.clear()
        time.sleep(1)
    return pwrite(*arguments)
os.pwrite = stalling
run()
"""


class Load(NamedTuple):
    """One message, sent on some topics in turn."""

    topics: list[str]
    type: str
    message: bytes
    rate: int
    seconds: int
    reliable: bool = True
    converted: bool = True


class Run(NamedTuple):
    """`cpu_seconds` is what the recorder used while the messages came."""

    lost: int
    cpu_seconds: float
    megabytes: float
    seconds_to_end: float
    rate: float


def _record(node: Any, load: Load, command: Command, folder: Path) -> Run:
    profile = qos(10, reliable=load.reliable)
    publishers = [
        node.create_publisher(interface(load.type), each, profile) for each in load.topics
    ]
    recorder, count = Process([*command, folder]), load.rate * load.seconds
    while not all(each.get_subscription_count() for each in publishers):
        if not recorder.running():
            sys.exit(f"{command} ended before it subscribed: {recorder.output()}")
        time.sleep(0.1)
    time.sleep(2)
    recorder.running()
    recorder.idle_seconds = recorder.cpu_seconds
    start, burst = time.monotonic(), max(load.rate // 1000, 1)
    for step in range(count):
        if step % burst == 0:
            time.sleep(max(start + step / load.rate - time.monotonic(), 0))
        publishers[step % len(publishers)].publish(cdr.restamped(load.message, time.time_ns()))
    rate = count / (time.monotonic() - start)
    time.sleep(0.5)
    recorder.running()
    seconds_to_end = recorder.stop(twice=not load.converted and command[0] == sys.executable)
    for each in publishers:
        node.destroy_publisher(each)
    info = source_info(folder)
    kept = sum(each.messages for each in info.topics if each.topic in load.topics)
    kept = kept or sum(each.frames for each in info.sensors)
    shutil.rmtree(folder)
    os.sync()
    return Run(
        count - kept,
        recorder.cpu_seconds - recorder.idle_seconds,
        recorder.megabytes,
        seconds_to_end,
        rate,
    )


def _compare(node: Any, title: str, load: Load, folder: Path) -> dict[str, list[Run]]:
    print(f"\nrecord, {title}, for {load.seconds} s", flush=True)
    recorders = {"product": [*OURS, "record"]}
    if ROSBAG2:
        recorders["rosbag2"] = [*ROSBAG2, "record", "--all", "-o"]
    runs: dict[str, list[Run]] = {name: [] for name in recorders}
    for _ in range(ROUNDS):
        for name, command in recorders.items():
            runs[name].append(_record(node, load, command, folder))
    for name, each in runs.items():
        columns = zip(Run._fields, zip(*each, strict=True), strict=True)
        ranges = (f"{what} {min(values):.5g} to {max(values):.5g}" for what, values in columns)
        print(f"  {name:<9}{', '.join(ranges)}", flush=True)
    report("lost", sum(run.lost for run in runs["product"]), most=0)
    report("MB", max(run.megabytes for run in runs["product"]), most=500)
    if ROSBAG2:
        ours, theirs = (median(run.cpu_seconds for run in each) for each in runs.values())
        report("times rosbag2's CPU", ours / theirs, most=0.5)
    return runs


def _clouds(rate: int, seconds: int) -> Load:
    points = np.ones(187_500, [(name, "<f4") for name in ("x", "y", "z", "intensity")])
    message = b"".join(encode_cloud("lidar", 0, points, 1, True))
    return Load(["/lidar/points"], types.CLOUD, message, rate, seconds)


def clouds(node: Any, folder: Path) -> None:
    """2.4 GB in all."""
    runs = _compare(node, "3 MB clouds at 300 MB/s", _clouds(100, 8), folder)["product"]
    report("seconds from Ctrl-C to the scene", median(run.seconds_to_end for run in runs), most=2)


def flood(node: Any, folder: Path) -> None:
    """The longer one needs 27 GB of disk, and twice that if it were converted."""
    for seconds in (8, 30):
        _compare(
            node, "3 MB clouds at 900 MB/s", _clouds(300, seconds)._replace(converted=False), folder
        )


def small_messages(node: Any, folder: Path) -> None:
    """From best-effort drivers."""
    kind = "sensor_msgs/msg/Temperature"
    message = cdr.encode(kind, {"header": cdr.header("base_link")})
    for count in (10, 300):
        load = Load([f"/topic_{each}" for each in range(count)], kind, message, 20_000, 8, False)
        _compare(node, f"20,000 messages a second on {count} topics", load, folder)


def raw_cameras(node: Any, folder: Path) -> None:
    """Six best-effort drivers, each frame 4.3 MB."""
    print("\nrecord, six raw 1600x900 cameras at 10 Hz for 30 s, with a disk stall of 1 s")
    image = b"".join(encode_raw("camera", 0, np.full((900, 1600, 3), 128, np.uint8)))
    topics = [f"/camera_{number}/image_raw" for number in range(6)]
    command = [sys.executable, "-c", _STALLED_RECORDER, "record"]
    run = _record(node, Load(topics, types.IMAGE, image, 60, 30, False, False), command, folder)
    report("lost", run.lost, most=0)
    report("MB", run.megabytes, most=500)


if __name__ == "__main__":
    with graph() as own:
        loads = {each.__name__: each for each in (clouds, flood, small_messages, raw_cameras)}
        loads[sys.argv[1]](own, Path(sys.argv[2]))
