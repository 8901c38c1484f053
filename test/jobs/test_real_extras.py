"""Every topic that is kept from a real bag comes back, as rosbags reads both."""

import dataclasses
from collections import defaultdict

import numpy as np
import pytest
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from helpers.judges import TfBuffer
from mimic_ros import bag_to_scene, check_scene, scene_to_bag

BAGS = [
    "bags/ros1_cartographer_lasers",
    "bags/ros1_ctu_image_codecs/compressedDepth.bag",
    "bags/ros1_embark_truck",
    "bags/ros1_fiducials_camera",
    "bags/ros1_gnss_only",
    "bags/ros1_novatel_ins",
    "bags/ros1_robot_localization",
    "bags/ros1_sick_lidar_radar",
    "bags/ros1_turtlesim_tf_lz4",
    "bags/ros2_amber_soccer_split_tail",
    "bags/ros2_autoware_ego",
    "bags/ros2_autoware_many_topics",
    "bags/ros2_jazzy_kitti",
    "bags/ros2_nebula_vlp32_packets",
    "packets/hesai_40p/bag",
    "packets/ouster_dual/bag",
    "packets/ouster_legacy/bag",
    "packets/ouster_low_rate/512x10_raw.bag",
    "packets/ouster_single/bag",
    "packets/velodyne_vlp16/bag",
]


def values(message):
    """As plain data, without what only ROS 1 has: a header's `seq`."""
    if dataclasses.is_dataclass(message):
        fields = [each.name for each in dataclasses.fields(message) if each.name.islower()]
        ignored = ("__msgtype__", "seq" if message.__msgtype__ == "std_msgs/msg/Header" else "")
        return [values(getattr(message, name)) for name in fields if name not in ignored]
    if isinstance(message, np.ndarray):
        return message.tobytes()
    return [values(each) for each in message] if isinstance(message, list) else repr(message)


def read(path, topics):
    files = [path] if path.is_file() or (path / "metadata.yaml").exists() else [*path.glob("*.bag")]
    if not files:
        files = [*path.glob("*.mcap"), *path.glob("*.db3")]
    found, tf = defaultdict(list), []
    with AnyReader(files, default_typestore=get_typestore(Stores.ROS2_HUMBLE)) as reader:
        for link, _, raw in reader.messages():
            if link.topic in ("/tf", "/tf_static"):
                tf.append((link.topic, reader.deserialize(raw, link.msgtype)))
            elif (topic := "/" + link.topic.lstrip("/")) in topics:
                same_bytes = reader.is2 and topics[topic]
                found[topic, link.msgtype].append(
                    bytes(raw) if same_bytes else values(reader.deserialize(raw, link.msgtype))
                )
    return found, tf, reader.is2


@pytest.mark.parametrize("name", BAGS)
def test_what_is_kept_comes_back(data, tmp_path, name):
    bag, out = data / name, tmp_path / "scene"
    info = bag_to_scene(bag, out).info
    assert check_scene(out).errors == []
    assert not [each.topic for each in info.topics if each.outcome == "unused"]
    kept = {
        each.topic: "ros2" in name or name.endswith("/bag")
        for each in info.topics
        if each.outcome == "kept"
    }
    original, *_ = read(bag, kept)
    again, tf, _ = read(scene_to_bag(out, tmp_path / "bag", config=out / "rig.yaml").path, kept)
    assert {topic for topic, _ in original} == set(kept) - {"/tf", "/tf_static"}
    assert again.keys() == original.keys()
    for key, messages in original.items():
        assert again[key] == messages, key
    buffer = TfBuffer()
    for heard in tf:
        buffer.hear(*heard)  # It refuses a second parent.
