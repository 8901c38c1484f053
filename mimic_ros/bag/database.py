"""A rosbag2 database, opened so that nothing is written beside it."""

import json
import struct
from contextlib import closing, suppress
from pathlib import Path
from threading import Lock
from typing import Any

import apsw

from mimic_ros.bag.open_files import OpenFile
from mimic_ros.util.errors import DamagedError


class Database:
    """`connection` is for one thread, and `message` for any."""

    def __init__(self, file: OpenFile) -> None:
        self.file, self._lock = file, Lock()
        path = file.on_disk().path
        # An unclosed recording keeps its newest messages in a log, which `immutable` would ignore.
        # With no locks and exclusive use, the log's index is built in memory, not in a -shm file.
        log = Path(f"{path}-wal")
        has_log = log.is_file() and log.stat().st_size
        mode = "mode=ro&vfs=unix-none" if has_log else "immutable=1"
        flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
        self.connection = apsw.Connection(f"{path.as_uri()}?{mode}", flags)
        self.connection.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
        self.connection.execute("PRAGMA locking_mode = EXCLUSIVE").fetchall()
        self.connection.execute("PRAGMA writable_schema = ON")  # Lets a file that was cut open.

    def is_cut(self) -> bool:
        """Whether the file is shorter than its header says."""
        file = self.file.on_disk()
        page_size, pages = struct.unpack_from(">H10xI", file.read(16, 16))
        return bool(file.size < (1 << 16 if page_size == 1 else page_size) * pages)

    def messages(self, rows: list[int]) -> list[bytes]:
        """The bytes of several messages. One that cannot be read is empty."""
        query = "SELECT rowid, CAST(data AS BLOB) FROM messages WHERE rowid IN (SELECT value FROM json_each(?))"
        found: dict[Any, Any] = {}
        with self._lock, suppress(apsw.Error):
            found.update(self.connection.execute(query, (json.dumps(rows),)))
        return [found.get(row) or b"" for row in rows]

    def message(self, row: int, most: int = -1) -> memoryview:
        """The bytes of a message, or its first ones."""
        try:
            with (
                self._lock,
                closing(self.connection.blob_open("main", "messages", "data", row, False)) as blob,
            ):
                return memoryview(blob.read(most))
        except apsw.Error as error:
            raise DamagedError(f"cannot be read ({error})") from None
