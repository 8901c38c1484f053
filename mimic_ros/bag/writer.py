"""A bag as a rosbag2 folder or as one MCAP file."""

import re
from dataclasses import dataclass
from pathlib import Path

from mimic_ros.bag.files import JOURNAL_FILE, SQLITE_MAGIC, listed_files
from mimic_ros.bag.mcap_records import MAGIC
from mimic_ros.bag.mcap_writer import McapWriter
from mimic_ros.bag.metadata import DISTRO, METADATA_FILE, METADATA_KEY, Contents, dump_yaml
from mimic_ros.bag.sqlite_writer import SqliteWriter
from mimic_ros.ros.types import Message, Topic
from mimic_ros.util.errors import UsageError
from mimic_ros.util.output import FILE_SUFFIXES, stranger_in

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
    """Why `path` is not just what one run of `to-bag` wrote, or None if it is."""
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(1 << 18)  # A database names its writer on its second page.
        is_ours = _MCAP_HEADER.match(start) or (
            start.startswith(SQLITE_MAGIC) and start[: 2 << 16].endswith(DISTRO.encode())
        )
        if path.name == JOURNAL_FILE:
            return "is the journal of a recording"
        return None if is_ours else "is not a ROS 2 bag that mimic_ros wrote"
    if not (path / METADATA_FILE).is_file():
        return "is not a bag"
    if f"ros_distro: {DISTRO}".encode() not in (path / METADATA_FILE).read_bytes():
        return "is not a bag that mimic_ros wrote"
    listed = listed_files(path)
    # SQLite leaves these beside a database that a reader has opened.
    leftovers = {f"{name}{suffix}" for name in listed for suffix in ("-wal", "-shm")}
    return stranger_in(path, {METADATA_FILE, *listed, *leftovers})
