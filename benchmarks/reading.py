"""`SceneReader` beside nuscenes-devkit, and `view --save` beside Rerun's own converter."""

import json
import os
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from benchmarks import workloads
from benchmarks.measure import PRODUCT, ROUNDS, race, remove, report
from mimic_ros import SceneReader, scene_to_bag

_SAMPLES, _ACTORS, _POINTS = 200, 60, 34_720
_VERSION = "v1.0-bench"


def _nuscenes(root: Path) -> Path:
    """Key frames of a lidar and a camera, with the sizes of the real data set's."""
    random, still = np.random.default_rng(0), [1, 0, 0, 0]
    (root / _VERSION).mkdir(parents=True)
    cv2.imwrite(str(root / "map.png"), np.zeros((8, 8), np.uint8))
    picture = cv2.resize(
        random.integers(0, 256, (90, 160, 3), np.uint8), (1600, 900), interpolation=cv2.INTER_CUBIC
    )

    def chained(name: str, step: int) -> dict[str, str]:
        before, own, after = (
            f"{name}{each}" if 0 <= each < _SAMPLES else "" for each in (step - 1, step, step + 1)
        )
        return {"prev": before, "token": own, "next": after}

    tables: dict[str, list[Any]] = {
        name: []
        for name in (
            "attribute",
            "visibility",
            "sample",
            "sample_data",
            "ego_pose",
            "sample_annotation",
        )
    }
    for step in range(_SAMPLES):
        stamp = 1_532_402_927_000_000 + step * 500_000
        tables["sample"].append(chained("s", step) | {"timestamp": stamp, "scene_token": "scene"})
        (random.normal(size=(_POINTS, 5)) * (20, 20, 2, 0, 0)).astype(np.float32).tofile(
            root / f"{step}.pcd.bin"
        )
        cv2.imwrite(str(root / f"{step}.jpg"), picture)
        for name, file, delay in (
            ("lidar", f"{step}.pcd.bin", 0),
            ("camera", f"{step}.jpg", 20_000),
        ):
            own = {"token": f"{name}{step}", "timestamp": stamp + delay}
            tables["ego_pose"].append(
                own | {"translation": [5 * step + delay / 1e5, 0, 0], "rotation": still}
            )
            links = {
                "sample_token": f"s{step}",
                "ego_pose_token": own["token"],
                "calibrated_sensor_token": name,
            }
            tables["sample_data"].append(
                chained(name, step)
                | own
                | links
                | {"filename": file, "is_key_frame": True, "width": 1600, "height": 900}
            )
        for actor in range(_ACTORS):
            box = {"translation": [5 * step + actor, 3, 1], "size": [2, 4, 1.5], "rotation": still}
            tables["sample_annotation"].append(
                chained(f"a{actor}_", step)
                | box
                | {
                    "sample_token": f"s{step}",
                    "instance_token": f"i{actor}",
                    "attribute_tokens": [],
                }
            )
    lens = [[1266, 0, 816], [0, 1266, 491], [0, 0, 1]]
    tables |= {
        "category": [{"token": "car", "name": "vehicle.car"}],
        "instance": [{"token": f"i{actor}", "category_token": "car"} for actor in range(_ACTORS)],
        "sensor": [
            {"token": "lidar", "channel": "LIDAR_TOP", "modality": "lidar"},
            {"token": "camera", "channel": "CAM_FRONT", "modality": "camera"},
        ],
        "calibrated_sensor": [
            {
                "token": name,
                "sensor_token": name,
                "translation": [1, 0, 1.8],
                "rotation": turn,
                "camera_intrinsic": k,
            }
            for name, turn, k in (("lidar", still, []), ("camera", [0.5, -0.5, 0.5, -0.5], lens))
        ],
        "log": [{"token": "log"}],
        "map": [{"token": "map", "log_tokens": ["log"], "filename": "map.png"}],
        "scene": [
            {"token": "scene", "name": "scene", "log_token": "log", "first_sample_token": "s0"}
        ],
    }
    for name, rows in tables.items():
        (root / _VERSION / f"{name}.json").write_text(json.dumps(rows))
    return root


def _milliseconds(work: Callable[[int], object], rows: Iterable[int]) -> float:
    rows, times = list(rows), []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        for row in rows:
            work(row)
        times.append((time.perf_counter() - start) * 1e3 / len(rows))
    return min(times)


def run_reader(work: Path) -> None:
    """Each is timed after its tables are loaded."""
    from nuscenes import NuScenes
    from nuscenes.utils.data_classes import LidarPointCloud
    from pyquaternion import Quaternion

    root = _nuscenes(work / "nuscenes")
    kit, samples = (
        NuScenes(_VERSION, str(root), verbose=False),
        SceneReader(root).samples("LIDAR_TOP"),
    )

    def ours(row: int) -> object:
        return (
            samples[row].xyz("LIDAR_TOP"),
            samples[row].project("LIDAR_TOP", "CAM_FRONT"),
            samples[row].actors,
        )

    def theirs(row: int) -> object:
        lidar = kit.get("sample_data", f"lidar{row}")
        cloud = LidarPointCloud.from_file(str(root / lidar["filename"]))
        for table in ("calibrated_sensor", "ego_pose"):
            pose = kit.get(table, lidar[f"{table}_token"])
            cloud.rotate(Quaternion(pose["rotation"]).rotation_matrix)
            cloud.translate(np.array(pose["translation"]))
        return (
            cloud,
            kit.explorer.map_pointcloud_to_image(f"lidar{row}", f"camera{row}"),
            kit.get_boxes(f"lidar{row}"),
        )

    random = np.random.default_rng(0)
    for name, rows in (
        ("in order", range(_SAMPLES)),
        ("at random", random.permutation(_SAMPLES).tolist()),
    ):
        own, peer = _milliseconds(ours, rows), _milliseconds(theirs, rows)
        print(
            f"\ncloud in the world, projection and boxes, {name}: {own:.2f} ms, devkit {peer:.2f} ms"
        )
        report("times as fast", peer / own, least=3)
    own = _milliseconds(lambda row: samples[row].image("CAM_FRONT"), range(50))
    report(
        "an image, times cv2.imread's time",
        own / _milliseconds(lambda row: cv2.imread(f"{root}/{row}.jpg"), range(50)),
        most=1,
    )
    times = []
    for seconds in (20, 200):
        bag = scene_to_bag(
            workloads.sensor_heavy(work, seconds), work / "bag", sensors="top", force=True
        ).path
        os.sync()
        some = SceneReader(bag).samples("top")
        times.append(
            _milliseconds(
                lambda row, some=some: (some[row].xyz("top"), some[row].actors),
                random.permutation(len(some))[:100],
            )
        )
    report(
        f"at random in a bag ten times as long, times {times[0]:.1f} ms",
        times[1] / times[0],
        most=1.2,
    )
    remove(work / "bag")


def run_view(work: Path) -> None:
    """The peer neither draws overlays nor reads boxes."""
    bag, out = (
        scene_to_bag(workloads.sensor_heavy(work, 20), work / "view.mcap").path,
        work / "out.rrd",
    )
    commands = {
        "view --save": [PRODUCT, "view", bag, "--save", out],
        "rerun mcap convert": [
            "env",
            "CI=1",
            Path(PRODUCT).with_name("rerun"),
            "mcap",
            "convert",
            bag,
            "-o",
            out,
        ],
    }
    ours, peer = race("sensor-heavy, 20 s, to a Rerun recording", commands, out).values()
    report("times the peer's time", ours.seconds / peer.seconds, most=1)
    report("times the peer's memory", ours.memory_mb / peer.memory_mb, most=0.5)
    command = [
        PRODUCT,
        "view",
        workloads.sensor_heavy(work, 200),
        "--save",
        out,
        "--duration",
        "0.1",
    ]
    (first,) = race(
        "the first frames of sensor-heavy, 200 s", {"view --save": command}, out
    ).values()
    report("seconds", first.seconds, most=3)
    remove(bag)
