"""rosbag2's sqlite3 storage, schema version 4.

rosbags' own writer opens its path as a URI, so `?`, `#` or `%` in it would name another file.
"""

import errno
import os
import sqlite3
from collections.abc import Sequence
from pathlib import Path

from mimic_ros.bag.compression import compress
from mimic_ros.bag.metadata import DISTRO, VERSION, Contents, offered_qos
from mimic_ros.bag.packing import Packed
from mimic_ros.ros.types import Bytes, Topic, definition

_TABLES = {
    "schema": "schema_version INTEGER PRIMARY KEY, ros_distro TEXT NOT NULL",
    "metadata": "metadata_version INTEGER, metadata TEXT",
    "topics": (
        "name TEXT, type TEXT, serialization_format TEXT, offered_qos_profiles TEXT, "
        "type_description_hash TEXT"
    ),
    "message_definitions": (
        "topic_type TEXT, encoding TEXT, encoded_message_definition TEXT, "
        "type_description_hash TEXT"
    ),
    "messages": "topic_id INTEGER, timestamp INTEGER, data BLOB",
}


class SqliteWriter:
    """Writes a .db3 file. With compression, each message is compressed by itself."""

    def __init__(self, path: Path, compression: str = "none") -> None:
        self._compression = compression
        self._types: set[str] = set()
        path.touch(exist_ok=False)
        self._database = sqlite3.connect(path.absolute(), isolation_level=None)
        # An unfinished file is thrown away, so it needs no journal.
        for setting in ("page_size = 65536", "journal_mode = OFF", "synchronous = OFF"):
            self._run(f"PRAGMA {setting}")
        self._run("BEGIN")
        for table, columns in _TABLES.items():
            required = ", ".join(f"{column} NOT NULL" for column in columns.split(", "))
            keyed = columns if table == "schema" else f"id INTEGER PRIMARY KEY, {required}"
            self._run(f"CREATE TABLE {table}({keyed})")
        self._run("CREATE INDEX timestamp_idx ON messages (timestamp ASC)")
        self._run("INSERT INTO schema VALUES (4, ?)", DISTRO)

    def _run(self, statement: str, *values: object) -> None:
        try:
            self._database.execute(statement, values)
        except sqlite3.Error as error:
            code = errno.ENOSPC if "full" in str(error) else errno.EIO
            raise OSError(code, f"{os.strerror(code)} ({error})") from None

    def add_topic(self, channel: int, topic: Topic) -> None:
        """Declare a topic before its first message."""
        text, digest, encoding = definition(topic)
        if text and topic.type not in self._types:
            self._types.add(topic.type)
            self._run(
                "INSERT INTO message_definitions VALUES (NULL, ?, ?, ?, ?)",
                topic.type,
                encoding,
                text.encode("utf-8", "replace").decode(),
                digest,
            )
        qos = offered_qos(topic)
        self._run(
            "INSERT INTO topics VALUES (?, ?, ?, 'cdr', ?, ?)",
            channel,
            topic.name,
            topic.type,
            qos,
            digest,
        )

    def write(self, channel: int, time: int, parts: Sequence[Bytes], _: int = 0) -> None:
        """Add one message."""
        data = b"".join(parts)
        if self._compression != "none":
            data = compress(self._compression, data)
        self._run("INSERT INTO messages VALUES (NULL, ?, ?, ?)", channel, time, data)

    def write_packed(self, packed: Packed, start: int, end: int) -> None:
        """Add some of the messages."""
        for row in range(start, end):
            self.write(packed.channels.item(row), packed.received.item(row), [packed.message(row)])

    def finish(self, _: Contents, metadata: str) -> None:
        """Make the file whole."""
        self._run("INSERT INTO metadata VALUES (NULL, ?, ?)", VERSION, metadata)
        self._run("COMMIT")

    def close(self) -> None:
        """Release the file, finished or not."""
        self._database.close()
