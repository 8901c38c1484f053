"""Lidar packets and video, made as the sensors' manuals and the encoders lay them out."""

import json
import struct
from fractions import Fraction

import av
import numpy as np

from mimic_ros.convert import registry  # noqa: F401 (it defines the drivers' types)
from mimic_ros.ros import types
from mimic_ros.ros.cdr import encode

from .foreign import ns

OUSTER, VELODYNE = "ouster_sensor_msgs/msg/PacketMsg", "velodyne_msgs/msg/VelodyneScan"
FFMPEG, FOXGLOVE = (
    "ffmpeg_image_transport_msgs/msg/FFMPEGPacket",
    "foxglove_msgs/msg/CompressedVideo",
)
ELEVATIONS = [10.0, 0.0, -5.0, -10.0]
# For each profile: the bytes of a pixel whose range is 8 m and whose reflectivity is 77.
PIXELS = {
    "LEGACY": struct.pack("<IBxHH2x", 8000 | 1 << 28, 77, 500, 160),
    "RNG19_RFL8_SIG16_NIR16": struct.pack("<IBxHH2x", 8000 | 1 << 19, 77, 500, 160),
    "RNG19_RFL8_SIG16_NIR16_DUAL": struct.pack("<IIHHH2x", 8000 | 77 << 24, 16000, 500, 9, 160),
    "RNG15_RFL8_NIR8": struct.pack("<HBB", 1000 | 1 << 15, 77, 10),
}


def ouster_metadata(profile, elevations=ELEVATIONS, mode="512x10"):
    return json.dumps(
        {
            "beam_altitude_angles": list(elevations),
            "beam_azimuth_angles": [0] * len(elevations),
            "lidar_mode": mode,
            "lidar_origin_to_beam_origin_mm": 0,
            "lidar_to_sensor_transform": [-1, 0, 0, 0, 0, -1, 0, 0, 0, 0, 1, 36, 0, 0, 0, 1],
            "data_format": {"udp_profile_lidar": profile, "columns_per_packet": 16},
        }
    )


def ouster_packet(profile, sweep, first, start):
    """16 columns from `first` on, of a sweep that begins at `start` on the sensor's clock."""
    times = [(column, start + column * 10**8 // 512) for column in range(first, first + 16)]
    pixels = PIXELS[profile] * len(ELEVATIONS)
    if profile == "LEGACY":
        return b"".join(
            struct.pack("<QHHI", time, column, sweep, 0) + pixels + b"\xff" * 4
            for column, time in times
        )
    columns = b"".join(struct.pack("<QHH", time, column, 1) + pixels for column, time in times)
    return struct.pack("<HH28x", 1, sweep) + columns + bytes(32)


def add_ouster(bag, profile="LEGACY", sweeps=3, clock=lambda at: ns(at), lost=(), metadata=True):
    if metadata:
        bag.raw(
            "/ouster/metadata",
            types.STRING,
            ns(0),
            encode(types.STRING, [ouster_metadata(profile)]),
        )
    for number in set(range(32 * sweeps)) - set(lost):
        sweep, packet = divmod(number, 32)
        data = ouster_packet(profile, (65535 + sweep) % 65536, 16 * packet, clock(sweep / 10))
        bag.raw(
            "/ouster/lidar_packets",
            OUSTER,
            ns((number + 1) / 320),
            encode(OUSTER, [np.frombuffer(data, np.uint8)]),
        )


def velodyne_scan(at, lost=()):
    """A VLP-16 inside a sphere of 10 m, stamped with its last packet."""
    packets = []
    for number in sorted(set(range(75)) - set(lost)):
        blocks = (
            struct.pack("<HH", 0xEEFF, (12 * number + block) * 40)
            + struct.pack("<HB", 5000, 9) * 32
            for block in range(12)
        )
        time = ns(at) - (74 - number) * 1_327_104
        data = b"".join(blocks) + struct.pack("<IBB", time // 1000 % 3_600_000_000, 0x37, 0x22)
        packets.append((divmod(time, 10**9), np.frombuffer(data, np.uint8)))
    return encode(VELODYNE, ((divmod(ns(at), 10**9), "velodyne"), packets))


def numbered(number, width=128):
    """A picture with a number as eight black or white bars, and a red stripe."""
    pixels = np.zeros((64, width, 3), np.uint8)
    pixels[:48] = np.repeat([255 * (number >> bit & 1) for bit in range(8)], width // 8)[:, None]
    pixels[48:] = (0, 0, 200)
    return pixels


def number_in(pixels):
    assert np.abs(pixels[56, 20].astype(int) - (0, 0, 200)).max() < 25
    bars = pixels[24, pixels.shape[1] // 16 :: pixels.shape[1] // 8, 1]
    assert (np.abs(bars - 127.5) > 90).all()
    return sum(1 << bit for bit, bar in enumerate(bars) if bar > 127)


ENCODERS = {
    "h264": ("libx264", {"x264-params": "keyint=10:min-keyint=10:scenecut=0:bframes=2:b-adapt=0"}),
    "h265": (
        "libx265",
        {"x265-params": "keyint=10:min-keyint=10:scenecut=0:bframes=2:b-adapt=0:log-level=none"},
    ),
    "av1": ("libsvtav1", {"g": "10", "preset": "10"}),
}


def encoded(codec, numbers, width=128):
    """The number and the bytes of each packet, in the order in which they are sent."""
    name, options = ENCODERS[codec]
    encoder = av.CodecContext.create(name, "w")
    encoder.width, encoder.height, encoder.pix_fmt = width, 64, "yuv420p"
    encoder.time_base, encoder.framerate, encoder.options = Fraction(1, 10), Fraction(10), options
    packets = []
    for number in numbers:
        picture = av.VideoFrame.from_ndarray(numbered(number, width), "bgr24").reformat(
            format="yuv420p"
        )
        picture.pts = number
        packets += encoder.encode(picture)
    return [(each.pts, bytes(each)) for each in (*packets, *encoder.encode(None))]


def add_video(bag, codec, packets, kind=FFMPEG, topic="/cam/image_raw/ffmpeg"):
    for place, (number, data) in enumerate(packets):
        header, body = (divmod(ns(number / 10), 10**9), "cam"), np.frombuffer(data, np.uint8)
        fields = {
            FFMPEG: {"header": header, "encoding": ENCODERS[codec][0], "pts": number, "data": body},
            FOXGLOVE: (*header, body, codec),
            types.COMPRESSED_IMAGE: (header, codec, body),
        }
        bag.raw(topic, kind, ns((packets[0][0] + place) / 10 + 0.3), encode(kind, fields[kind]))
