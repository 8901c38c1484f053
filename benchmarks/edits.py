"""Rectifying, deskewing, previews and Autoware."""

import timeit
from pathlib import Path

import numpy as np

from benchmarks import workloads
from benchmarks.measure import PRODUCT, ROUNDS, race, report, script
from mimic_ros import load_scene
from mimic_ros.datasets.demo import sensors
from mimic_ros.scene.edits.deskew import deskew
from mimic_ros.scene.formats.ply import ply_parts, read_ply
from mimic_ros.scene.model import LidarPointCloudData


def run(work: Path) -> None:
    """The edits and the preview."""
    out, ticks = work / "out", np.arange(100) / 10
    scene = workloads.save(
        work / "distorted",
        ticks,
        [],
        cameras=workloads.jpeg_cameras(work / "distorted", 6, ticks, workloads.pictures(), lens=1),
    )
    commands = {
        "product": [PRODUCT, "to-bag", scene, out, "--rectify"],
        "script": script("rectify", scene, out),
    }
    ours, plain = race("rectifying 600 JPEG images of 1600x900", commands, out).values()
    report("times faster than the script", plain.seconds / ours.seconds, least=2)

    print("\ndeskewing a file of 120,000 points, with reading it")
    for name, fields in (
        ("point times", ["x", "y", "z", "intensity", "time", "ring"]),
        ("azimuths", ["x", "y", "z", "intensity"]),
    ):
        report(f"ms, by {name}", _deskew_milliseconds(work / name, fields), most=10)

    picture = work / "out.png"
    commands = {
        f"{s} s": [PRODUCT, "preview", workloads.sensor_heavy(work, s), picture] for s in (20, 200)
    }
    report(
        "seconds",
        max(each.seconds for each in race("preview, sensor-heavy", commands, picture).values()),
        most=1.5,
    )


def _deskew_milliseconds(folder: Path, fields: list[str]) -> float:
    lidar, ticks = sensors.lidar(64, 2000), np.arange(10) / 10
    frames = workloads.files(
        folder / "top", "ply", [b"".join(ply_parts(workloads.sweeps()[0][fields]))], ticks + 0.05
    )
    lidar.lidar_pcds_data = [LidarPointCloudData(**each) for each in frames]
    scene = deskew(
        load_scene(workloads.save(folder, np.arange(101) / 100, [], lidars=[lidar])), [False], print
    )
    paths = [each.filepath for each in scene.sensors[0].lidar_pcds_data]
    return (
        min(timeit.repeat(lambda: [len(read_ply(each)) for each in paths], number=1, repeat=ROUNDS))
        * 1e3
        / len(paths)
    )


def run_autoware(work: Path) -> None:
    """Autoware's layouts, with the merged cloud."""
    command = [
        PRODUCT,
        "to-bag",
        workloads.sensor_heavy(work, 60),
        work / "out",
        "--config",
        "autoware",
    ]
    (ours,) = race(
        "to-bag for Autoware, sensor-heavy, 60 s", {"product": command}, work / "out"
    ).values()
    report("times faster than real time", 60 / ours.seconds, least=30)
