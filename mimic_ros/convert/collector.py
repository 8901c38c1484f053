"""Takes messages in any order, and keeps a few bytes of each."""

import struct
from array import array
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from mimic_ros.bag.received import NEEDS, Channel, Load, Need
from mimic_ros.geometry.arrays import Integers
from mimic_ros.geometry.time import ROS_SECONDS, SECOND
from mimic_ros.kinds.camera.camera_info import decode_camera_info
from mimic_ros.kinds.camera.messages import ImageShape, peek_image
from mimic_ros.kinds.ego import messages
from mimic_ros.profiles.autoware.definitions import SIGNALS
from mimic_ros.rig.resolver import DETAILS, MANIFEST, is_static_topic
from mimic_ros.ros import cdr, types
from mimic_ros.ros.transforms import TransformReader
from mimic_ros.ros.types import Bytes
from mimic_ros.stream.findings import Findings
from mimic_ros.stream.manifest import decode_details, decode_manifest
from mimic_ros.stream.streams import Bulk, Calibrated, Series, Streams
from mimic_ros.util.errors import DamagedError

Handler = Callable[[int, Bytes, Load], None]

_LAST_TIME = (ROS_SECONDS - 1) * SECOND - 1
_FIRST_TIME = -86_400 * SECOND  # A simulation may stamp a little before its 0.
_NO_TIME = "has a stamp that is no time"


@dataclass
class _Rows:
    stamps: "array[int]" = field(default_factory=lambda: array("q"))
    received: "array[int]" = field(default_factory=lambda: array("q"))
    numbers: bytearray = field(default_factory=bytearray)
    ranks: "array[int]" = field(default_factory=lambda: array("q"))
    shapes: list[ImageShape] = field(default_factory=list)
    loads: list[Load] = field(default_factory=list)

    def times(self) -> tuple[Integers, Integers]:
        return np.frombuffer(self.stamps, np.int64), np.frombuffer(self.received, np.int64)


class _Transforms:
    def __init__(self) -> None:
        self._reader, self._rows = TransformReader(), _Rows()
        self._links, self._stamps = bytearray(), bytearray()

    def add(self, received: int, data: Bytes, _: Load) -> None:
        links, stamps, poses = self._reader.read(data)
        self._links += links
        self._stamps += stamps
        self._rows.numbers += poses
        self._rows.received.append(received)
        self._rows.ranks.append(len(links) // 4)

    def series(self, topic: str, findings: Findings) -> Iterator[Series]:
        links, parts = np.frombuffer(self._links, "<i4"), np.frombuffer(self._stamps, "<i4,<u4")
        stamps = parts["f0"].astype(np.int64) * SECOND + parts["f1"]
        received = np.repeat(self._rows.times()[1], np.frombuffer(self._rows.ranks, np.int64))
        poses = np.frombuffer(self._rows.numbers, "<f8").reshape(-1, 7)
        timed = (stamps >= _FIRST_TIME) & (stamps <= _LAST_TIME) | is_static_topic(topic)
        for _ in np.flatnonzero(~timed):
            findings.damaged(topic, _NO_TIME)
        order = np.argsort(links, kind="stable")
        order = order[timed[order]]
        groups = np.split(
            order, np.searchsorted(links[order], np.arange(1, len(self._reader.links)))
        )
        for (parent, child), rows in zip(self._reader.links, groups, strict=False):
            yield Series(
                topic,
                types.TRANSFORMS,
                stamps[rows],
                received[rows],
                parent,
                child,
                poses[rows],
                is_static_topic(topic),
            )


class Collector:
    """`add` every message of a bag, then `close`."""

    def __init__(self, findings: Findings, excludes: Callable[[str], bool]) -> None:
        self._findings, self._excludes = findings, excludes
        self._streams = Streams([])
        self._handlers: dict[Channel, Handler] = {}
        self._bulks: dict[Channel, _Rows] = {}
        self._series: dict[tuple[Channel, str, str], _Rows] = {}
        self._transforms: dict[Channel, _Transforms] = {}
        self._last_info: dict[Channel, bytes] = {}
        self._manifests: set[str] = set()
        self._shapes: dict[ImageShape, ImageShape] = {}
        self._rank = 0

    def add(self, channel: Channel, received: int, data: Bytes, load: Load) -> None:
        """Note one message. A damaged one is counted in the findings."""
        if (handler := self._handlers.get(channel)) is None:
            handler = self._handlers[channel] = self._handler(channel)
        try:
            handler(received if 0 <= received <= _LAST_TIME else 0, data, load)
        except struct.error:
            self._findings.damaged(channel.topic, f"is not a whole {channel.type}")
        except DamagedError as error:
            self._findings.damaged(channel.topic, error)

    def wants(self, channel: Channel) -> bool:
        """Whether a channel's messages are of any use."""
        if channel.need:
            self._handlers[channel] = self._handler(channel)
        return bool(channel.need)

    def _handler(self, channel: Channel) -> Handler:
        if not self._excludes(channel.topic):
            if NEEDS[channel.type] is Need.START:
                return partial(self._add_bulk, channel, self._bulks.setdefault(channel, _Rows()))
            if channel.type in messages.WIDTHS:
                return partial(self._add_motion, channel)
            if channel.type == types.TRANSFORMS:
                return self._transforms.setdefault(channel, _Transforms()).add
            if channel.type == types.CAMERA_INFO:
                return partial(self._add_calibration, channel)
            if channel.topic in (MANIFEST, DETAILS):
                return self._add_manifest if channel.topic == MANIFEST else self._add_details
        channel.need = Need.NOTHING
        return lambda *_: None

    def _add_bulk(
        self, channel: Channel, rows: _Rows, received: int, data: Bytes, load: Load
    ) -> None:
        if channel.type in (types.IMAGE, types.COMPRESSED_IMAGE):
            stamp, shape = peek_image(channel.type, data, load)
        elif channel.type == SIGNALS:
            seconds, nanoseconds = cdr.TIME.unpack_from(data, cdr.PREAMBLE)
            stamp, shape = seconds * SECOND + nanoseconds, ImageShape("", "", 0, 0)
        else:
            stamp, frame, _ = (
                (received, "", 0) if channel.type == types.BYTE_ARRAY else cdr.read_header(data)
            )
            shape = ImageShape(frame, "", 0, 0)
        if not _FIRST_TIME <= stamp <= _LAST_TIME:
            raise DamagedError(_NO_TIME)
        self._rank += 1
        rows.stamps.append(stamp)
        rows.received.append(received)
        rows.ranks.append(self._rank)
        rows.shapes.append(self._shapes.setdefault(shape, shape))
        rows.loads.append(load)

    def _add_motion(self, channel: Channel, received: int, data: Bytes, _: Load) -> None:
        stamp, frame, child, numbers = messages.read_motion(channel.type, data)
        if not _FIRST_TIME <= stamp <= _LAST_TIME:
            raise DamagedError(_NO_TIME)
        if (rows := self._series.get((channel, frame, child))) is None:
            rows = self._series[channel, frame, child] = _Rows()
        rows.stamps.append(stamp)
        rows.received.append(received)
        rows.numbers += numbers

    def _add_calibration(self, channel: Channel, received: int, data: Bytes, _: Load) -> None:
        if (body := bytes(data[cdr.PREAMBLE + cdr.TIME.size :])) != self._last_info.get(channel):
            (stamp, frame, _end), calibration = cdr.read_header(data), decode_camera_info(data)
            self._last_info[channel] = body
            changes = self._streams.calibrations.setdefault(channel.topic, [])
            if not changes or changes[-1].calibration != calibration:
                changes.append(Calibrated(stamp, received, frame, calibration))

    def _add_manifest(self, received: int, data: Bytes, _: Load) -> None:
        if (text := cdr.read_text(data, cdr.PREAMBLE)[0]) not in self._manifests:
            self._streams.manifests.append(decode_manifest(text))
            self._manifests.add(text)

    def _add_details(self, received: int, data: Bytes, _: Load) -> None:
        details, streams = decode_details(data), self._streams
        if details.topic:
            streams.frame_details[details.topic, details.stamp, details.repeat] = details
        for record in details.actors:
            streams.actors[record.frame] = record
            stamps = (*streams.lives.get(record.frame, ()), details.stamp)
            streams.lives[record.frame] = min(stamps), max(stamps)
        for name in ("linear_velocity", "angular_velocity"):
            for owner, vector in getattr(details, name).items():
                if len(vector) != 3 or abs(details.stamp) > _LAST_TIME:
                    raise DamagedError("holds a velocity that is not three numbers at a stamp")
                if (name, owner) not in streams.velocities:
                    streams.velocities[name, owner] = array("q"), array("d")
                instants, numbers = streams.velocities[name, owner]
                instants.append(details.stamp)
                numbers.extend(vector)

    def close(self, channels: list[Channel]) -> Streams:
        """All that was added. `channels` also lists the topics that were of no use."""
        streams = self._streams
        streams.channels = channels
        for channel, rows in sorted(self._bulks.items(), key=lambda item: len(item[1].loads)):
            if rows.loads:
                (stamps, received), ranks = rows.times(), np.frombuffer(rows.ranks, np.int64)
                streams.bulks[channel.topic] = Bulk(
                    channel.topic,
                    channel.type,
                    stamps,
                    received,
                    rows.shapes,
                    rows.loads,
                    ranks,
                    stamps,
                )
        for (channel, frame, child), rows in self._series.items():
            values = np.frombuffer(rows.numbers, "<f8").reshape(len(rows.stamps), -1)
            streams.series.append(
                Series(channel.topic, channel.type, *rows.times(), frame, child, values)
            )
        while self._transforms:
            channel, transforms = self._transforms.popitem()
            streams.links += filter(len, transforms.series(channel.topic, self._findings))
        self._handlers.clear()
        return streams
