"""Reads rosbag2's sqlite3 storage, of any schema version, leaving large payloads unread."""

from contextlib import closing
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Any

import apsw

from mimic_ros.bag.container import Catalogue, Messages
from mimic_ros.bag.received import PEEK_SIZE, Excerpt, Need
from mimic_ros.geometry.time import Window
from mimic_ros.util.errors import DamagedError, MimicError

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

    def survey(self) -> Window | None:
        """See `Container`."""
        query = "SELECT topic_id, count(*), min(timestamp), max(timestamp) FROM messages GROUP BY 1"
        try:
            rows = list(self._database.execute(query))
            for topic, count, _, _ in rows:
                self._catalogue.totals[self._channels[topic]] += count
            return Window(min(int(row[2]) for row in rows), max(int(row[3]) for row in rows) + 1)
        except (apsw.Error, KeyError, TypeError, ValueError, OverflowError):
            return None

    def messages(self, excerpt: Excerpt | None) -> Messages:
        """See `Container`."""
        query = f"SELECT rowid, topic_id, timestamp, CASE WHEN length(data) <= {_SMALL} THEN data END FROM messages"
        values: list[Any] = []
        if excerpt:
            whole = [number for number, each in self._channels.items() if each in excerpt.whole]
            query += " WHERE timestamp < ? OR timestamp BETWEEN ? AND ?"
            query += f" OR topic_id IN ({','.join('?' * len(whole))}) ORDER BY rowid"
            values = [excerpt.head.end, *excerpt.middle, *whole]
        row = 0
        try:
            for row, topic, time, small in self._database.execute(query, values):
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
