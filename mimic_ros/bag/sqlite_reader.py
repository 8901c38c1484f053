"""Reads rosbag2's sqlite3 storage, of any schema version, leaving large payloads unread."""

from contextlib import closing
from functools import partial
from pathlib import Path
from threading import Lock

import apsw

from mimic_ros.bag.container import Catalogue, Messages
from mimic_ros.errors import DamagedError, MimicError
from mimic_ros.stream.received import PEEK_SIZE, Need

_SMALL = 32 << 10


class SqliteReader:
    """One .db3 file. Nothing is written beside it."""

    def __init__(self, name: str, path: Path, catalogue: Catalogue) -> None:
        self._name, self._catalogue, self._lock = name, catalogue, Lock()
        # An unclosed recording keeps its newest messages in a log, which `immutable` would ignore.
        log = Path(f"{path}-wal")
        mode = "mode=ro" if log.is_file() and log.stat().st_size else "immutable=1"
        try:
            flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
            self._database = apsw.Connection(f"{path.absolute().as_uri()}?{mode}", flags)
            self._database.execute("PRAGMA writable_schema = ON")  # Lets a file that was cut open.
            tables = self._database.execute(
                "SELECT 1 FROM sqlite_master WHERE type = 'table' AND name IN ('topics', 'messages')"
            )
            if len(list(tables)) != 2:
                raise MimicError(f"{name}: is a database, but not a bag; check the path")
            topics = list(
                self._database.execute("SELECT id, name, type, serialization_format FROM topics")
            )
        except (apsw.Error, UnicodeError) as error:
            raise MimicError(
                f"{name}: is not a readable bag ({error}); restore it from a copy"
            ) from None
        self._channels = {number: catalogue.channel(*map(str, texts)) for number, *texts in topics}

    def messages(self) -> Messages:
        """Every message that the assembler needs, in the order of writing."""
        query = f"SELECT id, topic_id, timestamp, CASE WHEN length(data) <= {_SMALL} THEN data END FROM messages"
        row = 0
        try:
            for row, topic, time, small in self._database.execute(query):
                channel = self._channels.get(topic) or self._catalogue.channel(
                    f"topic {topic}", "undeclared", ""
                )
                channel.count += 1
                if channel.need and isinstance(time, int):
                    most = -1 if channel.need is Need.WHOLE else PEEK_SIZE
                    data = memoryview(small) if isinstance(small, bytes) else self._read(row, most)
                    yield channel, time, data, partial(self._read, row)
        except (apsw.Error, DamagedError, UnicodeError) as error:
            self._catalogue.notes.append(
                f"{self._name}: is damaged after message {row} ({error}); all before that was read"
            )

    def _read(self, row: int, most: int = -1) -> memoryview:
        try:
            with (
                self._lock,
                closing(self._database.blob_open("main", "messages", "data", row, False)) as blob,
            ):
                return memoryview(blob.read(most))
        except apsw.Error as error:
            raise DamagedError(f"cannot be read ({error})") from None
