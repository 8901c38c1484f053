"""A generated KITTI drive beside kitti2mcap, and a batch on one process and on two."""

import shutil
from datetime import datetime, timedelta
from pathlib import Path

import cv2
from numpy.lib.recfunctions import repack_fields

from benchmarks import shapes, workloads
from benchmarks.measure import PRODUCT, Command, cat, race, report

_FRAMES = 300
_DAY = "2011_09_26"


def kitti_drive(root: Path) -> Path:
    """The demo street in KITTI's layout and sizes."""
    drive = root / _DAY / f"{_DAY}_drive_0001_sync"
    views = [
        cv2.resize(each, (1242, 699), interpolation=cv2.INTER_NEAREST)[150:525]
        for each in workloads.pictures()
    ]
    grey, colour = (
        [cv2.imencode(".png", each[..., channels])[1].tobytes() for each in views]
        for channels in (1, slice(3))
    )
    streams = {
        **{f"image_0{number}": ("png", colour if number > 1 else grey) for number in range(4)},
        "velodyne_points": (
            "bin",
            [
                repack_fields(each[["x", "y", "z", "intensity"]]).tobytes()
                for each in workloads.sweeps()
            ],
        ),
        "oxts": (
            "txt",
            [
                f"{49 + index / 1e5} 8.4 110 0 0 1.57{' 0' * 19} 4 11 6 6 6\n".encode()
                for index in range(_FRAMES)
            ],
        ),
    }
    times = (datetime(2011, 9, 26, 13) + timedelta(seconds=index / 10) for index in range(_FRAMES))
    stamps = "".join(f"{each:%Y-%m-%d %H:%M:%S.%f}000\n" for each in times)
    for name, (suffix, contents) in streams.items():
        (drive / name / "data").mkdir(parents=True)
        (drive / name / "timestamps.txt").write_text(stamps)
        for index in range(_FRAMES):
            (drive / name / f"data/{index:010d}.{suffix}").write_bytes(
                contents[index % len(contents)]
            )
    level = "1 0 0 0 1 0 0 0 1"
    camera = {
        "S": "1392 512",
        "K": "980 0 690 0 980 230 0 0 1",
        "D": "0 0 0 0 0",
        "R": level,
        "T": "0 0 0",
        "S_rect": "1242 375",
        "R_rect": level,
        "P_rect": "720 0 610 0 0 720 173 0 0 0 1 0",
    }
    (drive.parent / "calib_cam_to_cam.txt").write_text(
        "".join(
            f"{key}_0{number}: {value}\n" for number in range(4) for key, value in camera.items()
        )
    )
    (drive.parent / "calib_velo_to_cam.txt").write_text("R: 0 -1 0 0 0 -1 1 0 0\nT: 0 0 -0.3\n")
    (drive.parent / "calib_imu_to_velo.txt").write_text(f"R: {level}\nT: -0.8 0.3 -0.8\n")
    return drive


def run(work: Path) -> None:
    """KITTI."""
    drive, out = kitti_drive(work / "kitti"), work / "out.mcap"
    peer = [
        Path(PRODUCT).with_name("kitti2mcap"),
        "--date",
        _DAY,
        "--drive",
        "0001",
        "--kitti-dir",
        work / "kitti",
        "--cameras",
        "0,1,2,3",
        "--output",
        out,
    ]
    forms = {
        f"{images}, {codec}": ["--images", images, "--compression", codec]
        for images in ("compressed", "raw")
        for codec in ("none", "zstd")
    }
    commands = {name: [PRODUCT, "to-bag", drive, out, *options] for name, options in forms.items()}
    results = race(
        f"KITTI, {_FRAMES} frames of four cameras and the lidar",
        commands | {"kitti2mcap": peer, "cat": cat(drive, out)},
        out,
    )
    for name, least in zip(forms, (10, None, 3, None), strict=True):
        report(
            f"times faster than kitti2mcap ({name})",
            results["kitti2mcap"].seconds / results[name].seconds,
            least=least,
        )


def run_batches(work: Path) -> None:
    """One process beside two. Only sqlite3 is single-threaded: MCAP has a thread that writes."""
    scene, out = shapes.brief_actors(work / "fleet"), work / "out"
    scenes = [shutil.copytree(scene, work / f"fleet_{number}") for number in range(6)]
    for storage, least in (("sqlite3", 1.7), ("mcap", None)):
        command: Command = [PRODUCT, "batch", "to-bag", *scenes, "--out", out, "--storage", storage]
        commands = {f"--jobs {jobs}": [*command, "--jobs", jobs] for jobs in "12"}
        one, two = race(
            f"batch of 6 scenes of 5,000 brief actors, {storage}", commands, out
        ).values()
        report("times faster on two processes", one.seconds / two.seconds, least=least)
