"""A bag as a rosbag2 folder or as one MCAP file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mimic_ros.bag.files import EXTRAS_FILE, JOURNAL_FILE, SQLITE_MAGIC, listed_files
from mimic_ros.bag.mcap_records import MAGIC
from mimic_ros.bag.mcap_writer import McapWriter
from mimic_ros.bag.metadata import DISTRO, METADATA_FILE, METADATA_KEY, Contents, dump_yaml
from mimic_ros.bag.packing import Packed, pack
from mimic_ros.bag.records import Records
from mimic_ros.bag.sqlite_writer import SqliteWriter
from mimic_ros.ros.types import Message, Topic
from mimic_ros.util.errors import MimicError, UsageError
from mimic_ros.util.output import FILE_SUFFIXES, stranger_in

_MOST_TOPICS = 65_535  # As MCAP numbers them.
_MCAP_HEADER = re.compile(re.escape(MAGIC) + rb".{9}\x04\0\0\0ros2.{4}mimic_ros ", re.DOTALL)


@dataclass(frozen=True)
class BagFormat:
    """`--storage` and `--compression`, and whether the bag is one file."""

    storage: str = "mcap"
    compression: str = "none"
    single_file: bool = False


def bag_format(path: Path, storage: str | None, compression: str) -> BagFormat:
    """The format that a bag's name and the options ask for."""
    suffix = path.suffix.lower()
    named = {".mcap": "mcap", ".db3": "sqlite3"}.get(suffix)
    if not named and suffix in FILE_SUFFIXES:
        raise UsageError(
            f"{path}: to-bag writes no {suffix} files; name a folder, an .mcap or a .db3"
        )
    if named and storage not in (None, named):
        raise UsageError(
            f"a name that ends in {suffix} asks for {named}; for {storage}, name a folder"
        )
    form = BagFormat(named or storage or "mcap", compression, single_file=bool(named))
    if form.storage == "sqlite3" and compression == "lz4":
        raise UsageError("rosbag2 cannot read sqlite3 with lz4; use zstd, or --storage mcap")
    if named == "sqlite3" and compression != "none":
        raise UsageError("rosbag2 needs metadata.yaml to read a compressed .db3; name a folder")
    return form


class BagWriter:
    """Writes messages in the order given. A topic is declared with its first message."""

    def __init__(self, path: Path, form: BagFormat) -> None:
        self.contents = Contents()
        self._form, self._path, self._file = form, path, path
        self._channels: dict[Topic, int] = {}
        if not form.single_file:
            path.mkdir()
            # Readers put this name into URIs and YAML, so it is kept plain.
            stem = re.sub(r"[^A-Za-z0-9_.-]", "_", path.name)[:200]
            self._file = path / f"{stem}_0.{'mcap' if form.storage == 'mcap' else 'db3'}"
        self._storage = (McapWriter if form.storage == "mcap" else SqliteWriter)(
            self._file, form.compression
        )

    def write(self, time: int, message: Message, published: int | None = None) -> None:
        """Add a message that was sent or received at `time`. Only MCAP has a second time."""
        channel = self._channels.get(message.topic) or self._declare(message.topic, time)
        contents = self.contents
        contents.counts[channel - 1] += 1
        if time > contents.last:
            contents.last = time
        elif time < contents.first:
            contents.first = time
        self._storage.write(channel, time, message.parts, time if published is None else published)

    def write_received(self, topic: Topic, messages: Sequence[tuple[int, bytes]]) -> None:
        """Add messages of one topic, each with its time. It is quicker than `write` for each."""
        channel = self._channels.get(topic) or self._declare(topic, messages[0][0])
        contents = self.contents
        times, write = [time for time, _ in messages], self._storage.write
        contents.counts[channel - 1] += len(times)
        contents.first, contents.last = min(contents.first, *times), max(contents.last, *times)
        for time, data in messages:
            write(channel, time, (data,), time)

    def _declare(self, topic: Topic, time: int) -> int:
        contents = self.contents
        if not self._channels:
            contents.first = time
        if len(contents.topics) == _MOST_TOPICS:
            raise MimicError(
                f"{self._path.name}: would have over {_MOST_TOPICS:,} topics; `exclude` some in the rig"
            )
        contents.topics.append(topic)
        contents.counts.append(0)
        self._channels[topic] = len(contents.topics)
        self._storage.add_topic(len(contents.topics), topic)
        return len(contents.topics)

    def pack(self, topics: Sequence[Topic], records: Records) -> Packed:
        """Count many whole messages, whose channels are indices into `topics`, for `write_packed`."""
        contents, counts = self.contents, np.bincount(records.channels)
        numbers, first = np.zeros(len(counts), np.int64), int(records.received.min())
        for index in np.flatnonzero(counts).tolist():
            numbers[index] = channel = self._channels.get(topics[index]) or self._declare(
                topics[index], first
            )
            contents.counts[channel - 1] += counts.item(index)
        contents.first = min(contents.first, first)
        contents.last = max(contents.last, int(records.received.max()))
        return pack(records, numbers[records.channels])

    def write_packed(self, packed: Packed, start: int, end: int) -> None:
        """Add some of those messages. Each must be added once."""
        self._storage.write_packed(packed, start, end)

    def sync(self) -> None:
        """Put all messages so far on the disk. Only MCAP can be read before it is finished."""
        if isinstance(self._storage, McapWriter):
            self._storage.sync()

    def finish(self) -> int:
        """Make the bag whole, and return its size in bytes."""
        form = self._form
        by_message = form.storage == "sqlite3" and form.compression != "none"
        metadata = self.contents.metadata(
            form.storage, self._file.name, form.compression if by_message else ""
        )
        self._storage.finish(self.contents, dump_yaml(metadata))
        if not form.single_file:
            (self._path / METADATA_FILE).write_text(dump_yaml({METADATA_KEY: metadata}), "utf-8")
        return self._file.stat().st_size

    def close(self) -> None:
        """Release the bag, finished or not."""
        self._storage.close()


def why_not_a_bag(path: Path) -> str | None:
    """Why `path` is not just what one run of `to-bag` wrote, or None if it is."""
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(1 << 18)  # A database names its writer on its second page.
        is_ours = _MCAP_HEADER.match(start) or (
            start.startswith(SQLITE_MAGIC) and start[: 2 << 16].endswith(DISTRO.encode())
        )
        if path.name in (JOURNAL_FILE, EXTRAS_FILE):
            return "is part of a recording or a scene"
        return None if is_ours else "is not a ROS 2 bag that mimic_ros wrote"
    if not (path / METADATA_FILE).is_file():
        return "is not a bag"
    if f"ros_distro: {DISTRO}".encode() not in (path / METADATA_FILE).read_bytes():
        return "is not a bag that mimic_ros wrote"
    listed = listed_files(path)
    # SQLite leaves these beside a database that a reader has opened.
    leftovers = {f"{name}{suffix}" for name in listed for suffix in ("-wal", "-shm")}
    return stranger_in(path, {METADATA_FILE, *listed, *leftovers})
