"""Inputs of other shapes, in both directions, beside the plain scripts."""

import io
import subprocess
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from msgspec.structs import replace
from plyfile import PlyData, PlyElement

from benchmarks import workloads
from benchmarks.interfaces import compare, in_ros
from benchmarks.measure import PRODUCT, Command, race, remove, report, script
from benchmarks.to_scene import rivals
from mimic_ros import scene_to_bag
from mimic_ros.datasets.demo import sensors
from mimic_ros.scene.formats.ply import ply_parts
from mimic_ros.scene.model import LidarPointCloudData, RadarPointCloudData


def tiny(folder: Path) -> Path:
    """One camera for a second."""
    ticks = np.arange(10) / 10
    return workloads.save(
        folder, ticks, [], cameras=workloads.jpeg_cameras(folder, 1, ticks, workloads.pictures())
    )


def hour_of_poses(folder: Path) -> Path:
    """An hour of poses at 200 Hz."""
    return workloads.save(folder, np.arange(720_000) / 200, [])


def brief_actors(folder: Path) -> Path:
    """5,000 actors that each live for 3 s of 300."""
    ticks = np.arange(3000) / 10
    return workloads.save(
        folder, ticks, [workloads.actor(n, ticks[n * 2970 // 5000 :][:30]) for n in range(5000)]
    )


def many_cameras(folder: Path) -> Path:
    """30 cameras of 640x360 for 60 s."""
    ticks = np.arange(600) / 10
    views = [cv2.resize(each, (640, 360)) for each in workloads.pictures()]
    return workloads.save(
        folder, ticks, [], cameras=workloads.jpeg_cameras(folder, 30, ticks, views)
    )


def small_frames(folder: Path) -> Path:
    """100,000 radar frames of about 50 points."""
    radar = sensors.radar()
    scans = [b"".join(ply_parts(workloads.sweeps()[0][:count])) for count in range(30, 70)]
    frames = workloads.files(folder / "radar", "ply", scans, np.arange(100_000) / 100)
    return workloads.save(
        folder,
        np.arange(10_001) / 10,
        [],
        radars=[replace(radar, radar_pcds_data=[RadarPointCloudData(**each) for each in frames])],
    )


def ascii_clouds(folder: Path) -> Path:
    """Ten ASCII PLY sweeps of 120,000 points."""
    PlyData([PlyElement.describe(workloads.sweeps()[0], "vertex")], text=True).write(
        text := io.BytesIO()
    )
    frames = workloads.files(folder / "top", "ply", [text.getvalue()], np.arange(10) / 10)
    return workloads.save(
        folder,
        np.arange(11) / 10,
        [],
        lidars=[
            replace(
                sensors.lidar(), lidar_pcds_data=[LidarPointCloudData(**each) for each in frames]
            )
        ],
    )


SHAPES: list[Callable[[Path], Path]] = [
    tiny,
    hour_of_poses,
    brief_actors,
    many_cameras,
    small_frames,
    ascii_clouds,
]


@cache
def _made(shape: Callable[[Path], Path], work: Path) -> tuple[Path, str]:
    return shape(work / shape.__name__), (shape.__doc__ or "").rstrip(".")


def run(work: Path) -> None:
    """Every shape and every container, through every interface."""
    out = work / "out"
    for shape in SHAPES:
        scene, title = _made(shape, work)
        compare(title, "to-bag", scene, out)
        if shape is not ascii_clouds:
            compare(title, "to-scene", workloads.bag_of(scene), out)
    scene = workloads.sensor_heavy(work, 20)
    for storage, codec in (("sqlite3", "none"), ("mcap", "zstd")):
        title = f"sensor-heavy, 20 s, {storage}, {codec}"
        compare(title, "to-bag", scene, out, storage=storage, compression=codec)
        compare(title, "to-scene", workloads.bag_of(scene, storage, codec), out)


def run_long_bag(work: Path) -> None:
    """A window of a long bag, and `info`."""
    out = work / "out"
    for storage, codec in (("mcap", "none"), ("mcap", "zstd"), ("sqlite3", "none")):
        bag = workloads.bag_of(workloads.sensor_heavy(work, 200), storage, codec)
        compare(
            f"10 s out of 200, {storage}, {codec}", "to-scene", bag, out, start=100, duration=10
        )
        commands = {"command": [PRODUCT, "info", bag], "script": script("info", bag)}
        ours, plain = race(f"info: 200 s, {storage}, {codec}", commands, out).values()
        report("times faster than the script", plain.seconds / ours.seconds, least=1)
        if (storage, codec) != ("mcap", "none"):
            remove(bag)


_CONTAINERS = {
    "MCAP with zstd chunks": ("", "--dst-storage=mcap --compress=zstd --compress-mode=storage"),
    "MCAP with zstd on the file": ("", "--dst-storage=mcap --compress=zstd --compress-mode=file"),
    "sqlite3 with zstd on each message": ("", "--compress=zstd --compress-mode=message"),
    "ROS 1": (".bag", ""),
    "ROS 1 with lz4": (".bag", "--compress=lz4"),
    "ROS 1 with bz2": (".bag", "--compress=bz2"),
}


def run_containers(work: Path) -> None:
    """Sensors, TF and odometry as someone else's bag, in each form that rosbags writes."""
    out, convert = work / "out", Path(PRODUCT).with_name("rosbags-convert")
    for title, (suffix, options) in _CONTAINERS.items():
        seconds, ours, theirs = 6 if "bz2" in title else 60, work / "ours", work / f"theirs{suffix}"
        scene_to_bag(
            workloads.sensor_heavy(work, 60), ours, publish="localization", duration=seconds
        )
        unwanted = ["--exclude-topic", "/mimic/scene", "/mimic/details", "/ego/path"]
        subprocess.run(
            [convert, "--src", ours, "--dst", theirs, *options.split(), *unwanted], check=True
        )
        remove(ours)
        product, plain = race(f"to-scene: {seconds} s, {title}", rivals(theirs, out), out).values()
        report("times faster than the script", plain.seconds / product.seconds, least=2)
        remove(theirs)


def run_features(work: Path) -> None:
    """What has no script to race, on every shape."""
    out = work / "out.png"
    copy = "import sys, mimic_ros as m; m.save_scene(m.load_scene(sys.argv[1]), sys.argv[2])"
    for shape in SHAPES:
        scene, title = _made(shape, work)
        commands: dict[str, Command] = {
            "info": [PRODUCT, "info", scene],
            "check": [PRODUCT, "check", scene],
            "preview": [PRODUCT, "preview", scene, out],
            "rviz": [PRODUCT, "rviz", scene, out],
            "load_scene and save_scene": [sys.executable, "-c", copy, scene, out],
            "play --rate 0": in_ros("-m", "mimic_ros", "play", scene, "--rate", "0"),
        }
        race(title, commands, out)
        subprocess.run(in_ros("-m", "benchmarks.live_play", "round_trip", scene), check=True)


def run_split(work: Path) -> None:
    """An hour of short-lived actors, whole and in pieces."""
    ticks, out = np.arange(36_030) / 10, work / "out"
    actors = [workloads.actor(number, ticks[number:][:30]) for number in range(36_000)]
    scene = workloads.save(work / "crowd", ticks, actors)
    for name, source in (("a scene", scene), ("a bag", workloads.bag_of(scene))):
        whole = [PRODUCT, "to-scene", source, out]
        commands = {"whole": whole, "--split 10": [*whole, "--split=10"]}
        one, many = race(f"to-scene, 36,000 actors, from {name}", commands, out).values()
        report("times the unsplit time", many.seconds / one.seconds, most=1.2)
