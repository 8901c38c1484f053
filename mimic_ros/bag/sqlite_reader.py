"""Reads rosbag2's sqlite3 storage, of any schema version, leaving large payloads unread."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import apsw

from mimic_ros.bag.channels import HASH_KEY, PEEK_SIZE, QOS_KEY, Catalogue, Channel
from mimic_ros.bag.records import Records, RecordsBuilder, Selection, Survey
from mimic_ros.bag.store import OFFSET_BITS, ROWS, BagStore, Region
from mimic_ros.geometry.time import SECOND, Window
from mimic_ros.ros.types import Schema
from mimic_ros.util.errors import DamagedError, MimicError

_SMALL = 32 << 10


class SqliteReader:
    """One .db3 file."""

    def __init__(self, store: BagStore, number: int, catalogue: Catalogue) -> None:
        self._store, self._number, self._catalogue = store, number, catalogue
        self._name = store.files[number]
        self._firsts: dict[Channel, int] = {}
        try:
            tables = self._query(
                "SELECT 1 FROM sqlite_master WHERE type = 'table' AND name IN ('topics', 'messages')"
            )
            if len(list(tables)) != 2:
                raise MimicError(f"{self._name}: is a database, but not a bag; check the path")
            topics, definitions = self._rows("topics"), self._rows("message_definitions")
        except (apsw.Error, UnicodeError) as error:
            raise MimicError(
                f"{self._name}: is not a readable bag ({error}); restore it from a copy"
            ) from None
        schemas = {
            row["topic_type"]: Schema(row["encoded_message_definition"], "", row["encoding"])
            for row in definitions
            if row["encoded_message_definition"]
        }
        self._channels = {
            int(row["id"]): catalogue.channel(
                row["name"],
                row["type"],
                row["serialization_format"],
                schemas.get(row["type"], Schema()),
                {QOS_KEY: row[QOS_KEY], HASH_KEY: row["type_description_hash"]},
            )
            for row in topics
            if re.fullmatch(r"-?\d{1,18}", row["id"], re.ASCII)
        }

    def _rows(self, table: str) -> list[dict[str, str]]:
        """A table as text. Older versions lack some tables and columns, which are then empty."""
        names = [row[1] for row in self._query(f"PRAGMA table_info({table})")]
        rows = self._query(f"SELECT * FROM {table}") if names else ()
        return [
            defaultdict(
                str,
                {
                    name: str(value)
                    for name, value in zip(names, row, strict=True)
                    if value is not None
                },
            )
            for row in rows
        ]

    def _query(self, statement: str, *values: Any) -> Iterator[Any]:
        return self._store.database(self._number).connection.execute(statement, values)

    def survey(self) -> Survey | None:
        """See `Container`."""
        counts = Counter[Channel]()
        try:
            rows = list(
                self._query(
                    "SELECT topic_id, count(*), min(timestamp), max(timestamp) FROM messages GROUP BY 1"
                )
            )
            for topic, count, first, _ in rows:
                counts[self._channels[topic]] += count
                self._firsts[self._channels[topic]] = int(first)
            return Survey(
                Window(min(self._firsts.values()), max(int(row[3]) for row in rows) + 1), counts
            )
        except (apsw.Error, KeyError, TypeError, ValueError, OverflowError):
            return None

    def first_spans(self, channels: Iterable[Channel]) -> Iterator[Window]:
        """See `Container`."""
        return (Window(self._firsts[each], self._firsts[each] + SECOND) for each in channels)

    def records(self, selection: Selection | None) -> Iterator[Records]:
        """See `Container`."""
        needed = ",".join(str(key) for key, each in self._channels.items() if each.need)
        small = f"CASE WHEN length(data) <= {_SMALL} AND topic_id IN ({needed}) THEN data END"
        query = f"SELECT rowid, topic_id, timestamp, length(data), {small} FROM messages"
        values = list[Any]()
        if selection:
            whole = [key for key, each in self._channels.items() if each in selection.whole]
            windows = selection.windows(self._channels.values())
            tests = [
                *("timestamp BETWEEN ? AND ?" for _ in windows),
                *("topic_id = ?" for _ in whole),
                "0",
            ]
            query += f" WHERE {' OR '.join(tests)} ORDER BY rowid"
            values = [*(edge for window in windows for edge in window), *whole]
        database, builder = self._store.database(self._number), RecordsBuilder()
        base, row = self._store.address(Region(self._number, ROWS)), 0
        try:
            for row, topic, time, size, start in self._query(query, *values):
                channel = self._channels.get(topic) or self._catalogue.channel(
                    f"topic {topic}", "undeclared", ""
                )
                if not (isinstance(time, int) and 0 <= row < 1 << OFFSET_BITS):
                    channel.lost += 1
                    continue
                if not isinstance(start, bytes):
                    start = database.message(row, PEEK_SIZE) if channel.need and size else b""
                if builder.add(start, size or 0, channel.number, time, base + row):
                    yield builder.take()
        except (apsw.Error, DamagedError, UnicodeError) as error:
            self._stopped(row, error)
        yield builder.take()

    def _stopped(self, row: int, error: Exception) -> None:
        database, catalogue = self._store.database(self._number), self._catalogue
        if is_cut := database.is_cut():
            catalogue.incomplete = True
        else:
            last = 0
            with suppress(apsw.Error):
                ((last,),) = self._query("SELECT max(rowid) FROM messages")
            catalogue.damaged = True
            share = 1 - row / last if last and last > row else 1
            catalogue.unreadable_bytes += round(share * database.file.on_disk().size)
        state = "cut short" if is_cut else "damaged"
        catalogue.notes.append(
            f"{self._name}: is {state} after message {row} ({error}); all before that was read"
        )
