"""A fleet vehicle's long bag: very many small messages, as zstd MCAP in many files."""

import os
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from mcap.writer import CompressionType, Writer

from benchmarks.interfaces import in_ros
from benchmarks.measure import PRODUCT, race, remove, report
from mimic_ros.geometry.lens import Lens
from mimic_ros.geometry.time import SECOND
from mimic_ros.kinds.camera.camera_info import encode_camera_info
from mimic_ros.kinds.camera.messages import encode_raw
from mimic_ros.kinds.cloud.point_cloud2 import encode_cloud
from mimic_ros.ros import cdr, types
from mimic_ros.ros.transforms import link, transforms_template
from mimic_ros.ros.types import Topic, definition

_START = 1_750_000_000 * SECOND
_FILE_SECONDS = 18  # An hour has 200 files.
Entry = tuple[int, str, str, bytes]


def _steady() -> list[tuple[str, str, int, bytes]]:
    """Each topic whose messages differ only in their stamps: its type, its rate, and one message."""
    jpeg = cv2.imencode(".jpg", np.zeros((8, 8, 3), np.uint8))[1].ravel()
    points = np.ones(4, [(name, "<f4") for name in ("x", "y", "z", "intensity")])
    lens, topics = Lens("pinhole", 8, 8, 4, 4, 8, 8), []
    for name in (f"camera_{number}" for number in range(12)):
        image = cdr.encode(types.COMPRESSED_IMAGE, (cdr.header(name), "jpeg", jpeg))
        topics += [
            (f"/{name}/image_raw/compressed", types.COMPRESSED_IMAGE, 30, image),
            (f"/{name}/camera_info", types.CAMERA_INFO, 30, encode_camera_info(name, lens, 8, 8)),
        ]
    for kind, count, rate in (("lidar", 4, 10), ("radar", 5, 20)):
        for name in (f"{kind}_{number}" for number in range(count)):
            topics.append(
                (
                    f"/{name}/points",
                    types.CLOUD,
                    rate,
                    b"".join(encode_cloud(name, 0, points, 1, True)),
                )
            )
    topics.append(("/imu", types.IMU, 200, cdr.encode(types.IMU, {"header": cdr.header("imu")})))
    other = "geometry_msgs/msg/Vector3Stamped"
    return topics + [
        (f"/status/topic_{number}", other, 1, cdr.encode(other, {})) for number in range(300)
    ]


def _seconds(first: int, count: int) -> Iterator[Entry]:
    steady, template = _steady(), transforms_template([link("map", "base_link")])
    if not first:
        frames = sorted({cdr.read_header(data)[1] for *_, data in steady} - {""})
        links = [
            link("base_link", frame, np.array([1.0, 0, 1, -0.5, 0.5, -0.5, 0.5]))
            for frame in frames
        ]
        yield _START, "/tf_static", types.TRANSFORMS, transforms_template(links).fill(_START, ())
    for second in range(first, first + count):
        start = _START + second * SECOND
        entries = [
            (stamp, topic, kind, cdr.restamped(data, stamp))
            for topic, kind, rate, data in steady
            for stamp in range(start, start + SECOND - rate, SECOND // rate)
        ]
        for stamp in range(start, start + SECOND, SECOND // 200):
            pose = ((stamp - _START) / 1e8, 0, 0, 0, 0, 0, 1)
            entries.append((stamp, "/tf", types.TRANSFORMS, template.fill(stamp, pose)))
        yield from sorted(entries, key=lambda entry: entry[0])


def _write(path: Path, entries: Iterator[Entry]) -> None:
    with path.open("wb") as file:
        writer, channels = Writer(file, 768 << 10, CompressionType.ZSTD, enable_crcs=False), {}
        schemas: dict[str, int] = {}
        writer.start("ros2")
        for time, topic, kind, data in entries:
            if kind not in schemas:
                schemas[kind] = writer.register_schema(
                    kind, "ros2msg", definition(Topic("", kind)).text.encode()
                )
            if topic not in channels:
                channels[topic] = writer.register_channel(topic, "cdr", schemas[kind])
            writer.add_message(channels[topic], time, data, time)
        writer.finish()


def _write_file(folder: Path, number: int) -> None:
    _write(folder / f"fleet_{number}.mcap", _seconds(number * _FILE_SECONDS, _FILE_SECONDS))


def fleet_bag(folder: Path, files: int) -> Path:
    """12 cameras at 30 Hz, 4 lidars, 5 radars, TF and an IMU at 200 Hz, and 300 other topics."""
    if not folder.exists():
        folder.mkdir()
        with ProcessPoolExecutor() as pool:
            list(pool.map(partial(_write_file, folder), range(files)))
    return folder


def raw_frames(folder: Path) -> Path:
    """1,000 raw 1080p frames in 200 zstd files."""
    folder.mkdir()
    pixels = np.zeros((1080, 1920, 3), np.uint8)
    for number in range(200):
        stamps = [_START + (5 * number + each) * SECOND // 10 for each in range(5)]
        entries = (
            (each, "/cam/image_raw", types.IMAGE, b"".join(encode_raw("cam", each, pixels)))
            for each in stamps
        )
        _write(folder / f"raw_{number}.mcap", entries)
    return folder


def run(work: Path) -> None:
    """An hour, and ten seconds of it beside ten seconds of a bag a tenth as long."""
    hour, tenth, out = fleet_bag(work / "hour", 200), fleet_bag(work / "tenth", 20), work / "out"
    (info,) = race(
        "info: an hour of a fleet vehicle", {"info": [PRODUCT, "info", hour]}, out
    ).values()
    report("MB", info.memory_mb, most=400)
    window = ["--start", "170", "--duration", "10"]
    for name, command, output in (
        ("to-bag", lambda bag: [PRODUCT, "to-bag", bag, out, *window], out),
        ("to-scene", lambda bag: [PRODUCT, "to-scene", bag, out, *window], out),
        (
            "preview",
            lambda bag: [PRODUCT, "preview", bag, work / "out.png", *window],
            work / "out.png",
        ),
        ("play", lambda bag: in_ros("-m", "mimic_ros", "play", bag, "--rate", "0", *window), out),
    ):
        long, short = race(
            f"{name}: 10 s", {"of an hour": command(hour), "of 6 minutes": command(tenth)}, output
        ).values()
        report("times as long", long.seconds / short.seconds, most=1.5)
        report("MB", long.memory_mb, most=200)
    raw = raw_frames(work / "raw")
    (result,) = race(
        "to-scene: 1,000 raw 1080p frames",
        {"to-scene": [PRODUCT, "to-scene", raw, out]},
        out,
        rounds=1,
    ).values()
    report("MB", result.memory_mb, most=200)
    remove(raw)


def run_split(work: Path) -> None:
    """`--split 20` of an hour, and of `HOURS` hours. Each hour makes 1.8 million files."""
    out, hours = work / "out", int(os.environ.get("HOURS", "1"))
    bags = {"1 h": fleet_bag(work / "hour", 200)}
    bags |= {f"{hours} h": fleet_bag(work / f"hours_{hours}", 200 * hours)} if hours > 1 else {}
    commands = {
        name: [PRODUCT, "to-scene", bag, out, "--split", "20"] for name, bag in bags.items()
    }
    one, *more = race("to-scene --split 20", commands, out, rounds=1).values()
    report("MB", one.memory_mb, most=500)
    for each in more:
        report("times the memory of an hour", each.memory_mb / one.memory_mb, most=2)
