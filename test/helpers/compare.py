"""What "the same scene" means."""

from collections import defaultdict
from pathlib import Path

import cv2
import msgspec
import numpy as np
from mcap.reader import make_reader
from osi3.osi_sensordata_pb2 import SensorData
from osi3trace.osi_trace import OSITrace

from mimic_ros import load_scene

from .drafts import ply_points


def assert_same_scene(got, expected, *, same_files=True):
    """Files byte for byte (or pixel for pixel), points exactly, times to 1 ns, poses to 1e-6."""
    _same(load_scene(got), load_scene(expected), "scene", same_files)


def _same(got, expected, place, same_files):
    assert type(got) is type(expected), place
    if isinstance(got, msgspec.Struct):
        for name in got.__struct_fields__:
            _same(getattr(got, name), getattr(expected, name), f"{place}.{name}", same_files)
    elif isinstance(got, list):
        assert len(got) == len(expected), place
        for index, pair in enumerate(zip(got, expected, strict=True)):
            _same(*pair, f"{place}[{index}]", same_files)
    elif isinstance(got, Path):
        _same_file(got, expected, same_files)
    elif place.endswith(("timestamp", "timestamps")):
        np.testing.assert_allclose(got, expected, rtol=0, atol=0.51e-9, err_msg=place)
    elif isinstance(got, np.ndarray):
        assert got.shape == expected.shape, place
        np.testing.assert_allclose(got, expected, rtol=0, atol=1e-6, err_msg=place)
    else:
        assert repr(got) == repr(expected), place


def _same_file(got, expected, same_files):
    if got.suffix == ".ply":
        one, other = ply_points(got), ply_points(expected)
        assert one.dtype == other.dtype, got
        assert one.tobytes() == other.tobytes(), got
    elif got.suffix == ".osi":
        assert osi_messages(got) == osi_messages(expected)
    elif got.name == "extra_topics.mcap":
        # Links are regrouped into messages when they are sent, so tests look those up instead.
        one, other = (
            {
                key: data
                for key, data in extra_messages(each).items()
                if not key[0].startswith("/tf")
            }
            for each in (got, expected)
        )
        assert one.keys() == other.keys()
        for key, messages in other.items():
            # DDS pads a message to a multiple of four bytes.
            assert all(
                a[: len(b)] == b and len(a) - len(b) < 4
                for a, b in zip(one[key], messages, strict=True)
            ), key
    elif same_files:
        assert got.read_bytes() == expected.read_bytes(), got
    else:
        np.testing.assert_array_equal(
            *(cv2.imread(str(each), cv2.IMREAD_UNCHANGED) for each in (got, expected))
        )


def osi_messages(path) -> list[SensorData]:
    trace = OSITrace(path, "SensorData")
    messages = list(trace)
    trace.close()
    return messages


def extra_messages(path):
    """Each topic's type and bytes, as the `mcap` package reads them."""
    topics = defaultdict(list)
    with path.open("rb") as file:
        for schema, channel, message in make_reader(file).iter_messages():
            topics[channel.topic, schema.name].append(message.data)
    return topics
