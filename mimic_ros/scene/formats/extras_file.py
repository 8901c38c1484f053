"""extra_topics.mcap: a plain ROS 2 MCAP. Its log time is the receive time, and its publish time the instant."""

import stat
from contextlib import closing
from pathlib import Path

import numpy as np

from mimic_ros.bag.channels import Channel, Need
from mimic_ros.bag.mcap_records import MAGIC
from mimic_ros.bag.open_files import PlainFile
from mimic_ros.bag.places import Places
from mimic_ros.bag.reader import BagReader
from mimic_ros.bag.writer import BagFormat, BagWriter
from mimic_ros.geometry.time import ROS_SECONDS, SECOND
from mimic_ros.scene.extra_blocks import OnDamage, message_blocks
from mimic_ros.scene.extra_topics import ExtraTopic, ExtraTopics, RecordedFrames
from mimic_ros.scene.model import Scene
from mimic_ros.scene.payload import Payload
from mimic_ros.util.errors import MimicError, reading

_ROLE, _WORLD, _VEHICLE = "mimic_ros_publish", "mimic_ros_world", "mimic_ros_vehicle"
_REMEDY = "restore it from a copy, or remove `extra_topics` from scene.json"


def extra_topics_of(scene: Scene) -> ExtraTopics | None:
    """A scene's extra topics. Of a file, only the times and the places of the messages are read."""
    if (source := scene.extra_topics) is None:
        return None
    extras: ExtraTopics = source.content() if isinstance(source, Payload) else _read(source)
    return extras


def _read(path: Path) -> ExtraTopics:
    with reading(path):
        if not stat.S_ISREG(path.stat().st_mode) or PlainFile(path).read(0, len(MAGIC)) != MAGIC:
            raise MimicError(f"{path}: is not an MCAP file; {_REMEDY}")
    reader, places = BagReader(path, [path], lambda _: Need.PLACE), dict[Channel, Places]()
    for channel, records in reader.batches():
        if channel not in places:
            places[channel] = Places(reader.store, channel)
        places[channel].add(records, lambda each: each.published)
    if reader.catalogue.notes:
        raise MimicError(f"{reader.catalogue.notes[0].partition(';')[0]}; {_REMEDY}")
    topics, notes = [], dict[str, str]()
    for channel, found in places.items():
        messages, instants = found.close()
        if not channel.encoding or instants.min() < 0 or instants.max() >= ROS_SECONDS * SECOND:
            raise MimicError(
                f"{path}: {channel.topic[:200]} is not declared, or has a time beyond 2038; {_REMEDY}"
            )
        np.maximum.accumulate(instants, out=instants)
        topics.append(
            ExtraTopic(
                channel.as_topic(),
                instants,
                messages.received,
                messages,
                channel.notes.get(_ROLE, ""),
            )
        )
        notes |= channel.notes
    return ExtraTopics(path, topics, RecordedFrames(notes.get(_WORLD, ""), notes.get(_VEHICLE, "")))


def write_extra_topics(extras: ExtraTopics, path: Path, on_damage: OnDamage | None = None) -> None:
    """Write a new file. `on_damage` is as for `message_blocks`."""
    frames = ((_WORLD, extras.frames.world), (_VEHICLE, extras.frames.vehicle))
    topics = [each.topic._replace(notes=((_ROLE, each.role), *frames)) for each in extras.topics]
    with closing(BagWriter(path, BagFormat(single_file=True))) as writer:
        instants = [each.instants for each in extras.topics]
        for records in message_blocks(extras.topics, instants, on_damage=on_damage):
            for times in (records.received, records.published):
                np.maximum(times, 0, out=times)  # MCAP has no time before 1970.
            writer.write_packed(writer.pack(topics, records), 0, len(records))
        writer.finish()
