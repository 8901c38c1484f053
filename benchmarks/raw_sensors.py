"""Lidar packets, video and lidar odometry, each beside what users run today."""

import json
import subprocess
import sys
from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer

from benchmarks.measure import PRODUCT, Command, race, remove, report, script
from mimic_ros import load_scene, scene_to_bag
from mimic_ros.datasets.demo.generate import write_demo
from mimic_ros.geometry.poses import matrices_from_poses
from mimic_ros.geometry.time import SECOND
from mimic_ros.kinds.camera.decoders.video import FFMPEG_PACKET
from mimic_ros.kinds.cloud.decoders.ouster import PACKET_TYPES
from mimic_ros.kinds.cloud.decoders.velodyne import SCAN
from mimic_ros.ros import cdr, types

_START = 1_750_000_000 * SECOND
Entry = tuple[str, str, int, cdr.Fields]
_random = np.random.default_rng(0)


def _write(path: Path, entries: Iterable[Entry]) -> Path:
    with Writer(path, version=8, storage_plugin=StoragePlugin.MCAP) as writer:
        links = {}
        for topic, kind, time, fields in entries:
            if topic not in links:
                links[topic] = writer.add_connection(topic, kind, typestore=types.typestore(kind))
            writer.write(links[topic], time, cdr.encode(kind, fields))
    return path


def _velodyne() -> Iterator[Entry]:
    """A VLP-32C."""
    block = [("flag", "<u2"), ("azimuth", "<u2"), ("returns", "<u2,u1", 32)]
    packets = np.zeros(150, [("blocks", block, 12), ("time", "<u4"), ("model", "<u2")])
    packets["blocks"]["flag"], packets["model"] = 0xEEFF, 0x2837
    packets["blocks"]["azimuth"] = np.arange(1800).reshape(150, 12) * 20
    packets["blocks"]["returns"]["f0"] = _random.integers(500, 20_000, (150, 12, 32))
    for stamp in range(_START, _START + 60 * SECOND, SECOND // 10):
        times = stamp + np.arange(150) * 663_552
        packets["time"] = times // 1000 % 3_600_000_000
        stamped = zip(
            (divmod(each, SECOND) for each in times.tolist()),
            packets.view(np.uint8).reshape(150, -1),
            strict=True,
        )
        yield "/velodyne_packets", SCAN, stamp, (cdr.header("velodyne", stamp), list(stamped))


def _ouster() -> Iterator[Entry]:
    """128 beams and 1,024 columns, with single returns."""
    layout = {
        "pixels_per_column": 128,
        "columns_per_packet": 16,
        "columns_per_frame": 1024,
        "column_window": [0, 1023],
    }
    metadata = {
        "prod_line": "OS-1-128",
        "prod_sn": "1",
        "build_rev": "v2.3.0",
        "initialization_id": 0,
        "lidar_mode": "1024x10",
        "beam_altitude_angles": np.linspace(22, -22, 128).tolist(),
        "beam_azimuth_angles": [4.2, 1.4, -1.4, -4.2] * 32,
        "lidar_origin_to_beam_origin_mm": 15.8,
        "lidar_to_sensor_transform": [-1, 0, 0, 0, 0, -1, 0, 0, 0, 0, 1, 36, 0, 0, 0, 1],
        "data_format": layout
        | {
            "pixel_shift_by_row": [24, 16, 8, 0] * 32,
            "udp_profile_lidar": "RNG19_RFL8_SIG16_NIR16",
            "udp_profile_imu": "LEGACY",
        },
    }
    yield "/ouster/metadata", types.STRING, _START, [json.dumps(metadata)]
    column = [("time", "<u8"), ("number", "<u2"), ("status", "<u2"), ("pixels", "<u4", (128, 3))]
    packets = np.zeros(64, [("header", "<u2", 16), ("columns", column, 16), ("footer", "V32")])
    columns, numbers = packets["columns"], np.arange(1024).reshape(64, 16)
    columns["number"], columns["status"], columns["pixels"] = (
        numbers,
        1,
        _random.integers(0, 60_000, (64, 16, 128, 3)),
    )
    for sweep in range(600):
        packets["header"][:, :2], columns["time"] = (
            (1, sweep),
            _START + (sweep * 1024 + numbers) * 97_656,
        )
        for data, time in zip(
            packets.view(np.uint8).reshape(64, -1), columns["time"][:, -1].tolist(), strict=True
        ):
            yield "/ouster/lidar_packets", PACKET_TYPES[0], time + 100_000, [data]


def _against(title: str, ours: Command, peer: Command, out: Path) -> None:
    product, other = race(title, {"product": ours, "peer": peer}, out).values()
    report("times as fast", other.seconds / product.seconds, least=2)


def run_packets(work: Path) -> None:
    """ouster-sdk pins an old rosbags, so its script gets an environment of its own."""
    out, python = work / "out", work / "ouster_sdk/bin/python"
    bag = _write(work / "velodyne", _velodyne())
    _against(
        "to-scene: 60 s of Velodyne packets",
        [PRODUCT, "to-scene", bag, out],
        script("velodyne", bag, out),
        out,
    )
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
        subprocess.run(
            [python, "-m", "pip", "install", "--quiet", "ouster-sdk", "plyfile"], check=True
        )
    bag = _write(work / "ouster", _ouster())
    peer = [python, *script("ouster_sweeps", next(bag.glob("*.mcap")), out)[1:]]
    _against("to-scene: 60 s of a 128-beam Ouster", [PRODUCT, "to-scene", bag, out], peer, out)
    remove(bag)


def _video() -> Iterator[Entry]:
    """A view that pans over a texture, with a key frame each second."""
    encoder = av.CodecContext.create("libx264", "w")
    encoder.width, encoder.height, encoder.pix_fmt, encoder.time_base = (
        1920,
        1080,
        "yuv420p",
        Fraction(1, 30),
    )
    encoder.bit_rate, encoder.options = (
        8_000_000,
        {"preset": "veryfast", "g": "30", "tune": "zerolatency"},
    )
    texture = cv2.resize(
        _random.integers(0, 256, (135, 400, 3), np.uint8),
        (3200, 1080),
        interpolation=cv2.INTER_CUBIC,
    )
    for number in range(300):
        picture = av.VideoFrame.from_ndarray(texture[:, 4 * number :][:, :1920].copy(), "bgr24")
        picture.pts, stamp = number, _START + number * SECOND // 30
        (packet,) = encoder.encode(picture.reformat(format="yuv420p"))
        for name in "abcd":
            fields = {
                "header": cdr.header(name, stamp),
                "encoding": "libx264",
                "data": np.frombuffer(bytes(packet), np.uint8),
            }
            yield f"/{name}/image_raw/ffmpeg", FFMPEG_PACKET, stamp, fields


def run_video(work: Path) -> None:
    """To JPEG at quality 95."""
    out, bag = work / "out", _write(work / "video", _video())
    _against(
        "to-scene: 10 s of four H.264 cameras of 1080p",
        [PRODUCT, "to-scene", bag, out],
        script("video", bag, out),
        out,
    )


def run_odometry(work: Path) -> None:
    """The demo street, from a bag without poses. The peer's command writes no scene."""
    out, street = work / "out", work / "street"
    write_demo(street, seconds=12.0)
    bag = scene_to_bag(street, work / "street_bag", sensors="top", publish="sensors").path
    ours = [PRODUCT, "to-scene", bag, out, "--poses", "lidar"]
    peer = [
        "env",
        f"kiss_icp_out_dir={out}",
        Path(PRODUCT).with_name("kiss_icp_pipeline"),
        "--topic",
        "/lidars/top/points",
        bag,
    ]
    _against("--poses lidar: 120 sweeps", ours, peer, out)
    subprocess.run(peer, check=True, capture_output=True)
    theirs = np.load(next(out.rglob("*_poses.npy")))[-1]
    remove(out)
    subprocess.run(ours, check=True, capture_output=True)
    truth, found = load_scene(street), load_scene(out)
    mount, track = (
        truth.ego_vehicle.sensors.lidars[0].extrinsics,
        found.track(found.ego_vehicle.trajectory),
    )
    first, last = matrices_from_poses(
        truth.track(truth.ego_vehicle.trajectory).at(track.instants[[0, -1]])[0]
    )
    end = np.linalg.solve(first, last)[:3, 3]
    errors = [
        np.linalg.norm(each - end)
        for each in (track.poses[-1, :3], (mount @ theirs @ np.linalg.inv(mount))[:3, 3])
    ]
    report(
        f"metres off after {np.linalg.norm(end):.0f} m",
        errors[0],
        most=0.2 + 0.02 * np.linalg.norm(end),
    )
    report("times as close as the peer", errors[1] / errors[0], least=3)
    remove(out)
