"""A bag as a rosbag2 folder or as one MCAP file."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

from mimic_ros.bag.compression import Compression
from mimic_ros.bag.mcap_records import MAGIC
from mimic_ros.bag.mcap_writer import McapWriter
from mimic_ros.bag.metadata import METADATA_FILE, METADATA_KEY, Contents, dump_yaml
from mimic_ros.bag.sqlite_writer import SqliteWriter
from mimic_ros.ros.types import Message, Topic
from mimic_ros.util.errors import UsageError, require_choice

Storage: TypeAlias = Literal["mcap", "sqlite3"]

_BAG_ENTRY = re.compile(r"metadata\.yaml|\.DS_Store|.*\.(mcap|db3)(\.zstd|-wal|-shm)?", re.DOTALL)


@dataclass(frozen=True)
class BagFormat:
    """`--storage` and `--compression`, and whether the bag is one file."""

    storage: Storage = "mcap"
    compression: Compression = "none"
    single_file: bool = False

    def __post_init__(self) -> None:
        require_choice("--storage", self.storage, Storage)
        require_choice("--compression", self.compression, Compression)
        if self.storage == "sqlite3" and self.single_file:
            raise UsageError("a name that ends in .mcap asks for MCAP; for sqlite3, name a folder")
        if self.storage == "sqlite3" and self.compression == "lz4":
            raise UsageError("rosbag2 cannot read sqlite3 with lz4; use zstd, or --storage mcap")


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

    def write(self, time: int, message: Message) -> None:
        """Add a message that was sent or received at `time`."""
        contents = self.contents
        if (channel := self._channels.get(message.topic)) is None:
            if not self._channels:
                contents.first = time
            contents.topics.append(message.topic)
            contents.counts.append(0)
            channel = self._channels[message.topic] = len(contents.topics)
            self._storage.add_topic(channel, message.topic)
        contents.counts[channel - 1] += 1
        if time > contents.last:
            contents.last = time
        elif time < contents.first:
            contents.first = time
        self._storage.write(channel, time, message.parts)

    def flush(self) -> None:
        """Hand all messages so far to the system. Only MCAP can be read before it is finished."""
        if isinstance(self._storage, McapWriter):
            self._storage.flush()

    def finish(self) -> int:
        """Make the bag whole, and return its size in bytes."""
        form = self._form
        by_message = form.storage == "sqlite3" and form.compression != "none"
        metadata = self.contents.metadata(
            form.storage, self._file.name, form.compression * by_message
        )
        self._storage.finish(self.contents, dump_yaml(metadata))
        if not form.single_file:
            (self._path / METADATA_FILE).write_text(dump_yaml({METADATA_KEY: metadata}), "utf-8")
        return self._file.stat().st_size

    def close(self) -> None:
        """Release the bag, finished or not."""
        self._storage.close()


def why_not_a_bag(path: Path) -> str | None:
    """Why `path` may not be replaced as a bag, or None if it may."""
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(32)
        # An MCAP of another profile may be someone's OSI trace.
        return (
            None if start.startswith(MAGIC) and b"\4\0\0\0ros2" in start else "is not a ROS 2 bag"
        )
    metadata = path / METADATA_FILE
    if not metadata.is_file() or METADATA_KEY.encode() not in metadata.read_bytes():
        return "is not a bag"
    others = sorted(
        each.name for each in path.iterdir() if each.is_dir() or not _BAG_ENTRY.fullmatch(each.name)
    )
    return f"holds {others[0]}, which is no part of a bag" if others else None
