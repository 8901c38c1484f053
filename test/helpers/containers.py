"""Containers that other libraries write around a `Foreign`'s messages."""

from mcap.writer import Writer as McapWriter
from rosbags import rosbag1
from rosbags.typesys import Stores, get_typestore

from mimic_ros.ros import types


def as_ros1(drive):
    return [
        (topic, kind, time, bytes(types.typestore(kind).cdr_to_ros1(data, kind)))
        for topic, kind, time, data in sorted(drive.messages, key=lambda m: m[2])
    ]


def ros1_bag(path, drive, codec=None):
    store, writer, links = get_typestore(Stores.ROS1_NOETIC), rosbag1.Writer(path), {}
    if codec:
        writer.set_compression(writer.CompressionFormat[codec])
    with writer:
        for topic, kind, time, data in as_ros1(drive):
            if topic not in links:
                known = (
                    {"typestore": store} if kind in store.types else {"msgdef": "", "md5sum": "0"}
                )
                links[topic] = writer.add_connection(topic, kind, **known)
            writer.write(links[topic], time, data)
    return path


def official_mcap(path, messages, encoding="cdr", **options):
    with path.open("wb") as file:
        writer, channels = McapWriter(file, **{"chunk_size": 100_000} | options), {}
        writer.start("ros1" if encoding == "ros1" else "ros2")
        for topic, kind, time, data in sorted(messages, key=lambda message: message[2]):
            if topic not in channels:
                channels[topic] = writer.register_channel(
                    topic, encoding, writer.register_schema(kind.replace("/msg/", "/"), "", b"")
                )
            writer.add_message(channels[topic], time, bytes(data), time)
        writer.finish()
    return path
