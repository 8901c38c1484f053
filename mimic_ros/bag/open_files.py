"""The files of a bag, read at any place by any thread."""

import os
import tempfile
import weakref
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from threading import Lock

from mimic_ros.bag.compression import decompressed_pieces, is_zstd
from mimic_ros.util.errors import DamagedError, MimicError, reading, unreadable
from mimic_ros.util.files import LARGEST_FRAME

_MOST_GROWTH = 1000  # A packed file may unpack to this many times its size, or to 1 GiB.
_KEPT_BEHIND = 32 << 20
_MOST_REWINDS = 16


class PlainFile:
    """A file as it lies on the disk. It is closed when nothing refers to it any more."""

    def __init__(self, path: Path, name: object = None) -> None:
        self.path, self._name = path, name or path
        with reading(self._name):
            self._descriptor = os.open(path, os.O_RDONLY)
            weakref.finalize(self, os.close, self._descriptor)
            self.size = os.fstat(self._descriptor).st_size

    def read(self, position: int, size: int) -> memoryview:
        """Up to `size` bytes."""
        _require_limit(size)
        try:
            return memoryview(os.pread(self._descriptor, size, position))
        except OSError as error:
            raise unreadable(self._name, error) from None

    def length(self, most: int) -> int:
        """The file's size, or `most` if that is less."""
        return min(self.size, most)

    def on_disk(self) -> "PlainFile":
        """The content as a real file."""
        return self


class PackedFile:
    """The content of a file that was packed whole with zstd.

    It is unpacked as it is read, with the last part kept. Only a reader that needs a real file, or
    that keeps going back, gets a copy in TMPDIR.
    """

    def __init__(self, path: Path) -> None:
        self.path, self._lock, self._rewinds = path, Lock(), 0
        self.damage: str | None = None
        self._copy: PlainFile | None = None
        self._rewind()

    def _rewind(self) -> None:
        self._pieces, self._kept = self._unpacked(), deque[bytes]()
        self._start = self._end = 0

    def _unpacked(self) -> Iterator[bytes]:
        with reading(self.path), self.path.open("rb") as stream:
            room = max(_MOST_GROWTH * self.path.stat().st_size, 1 << 30)
            try:
                for piece in decompressed_pieces("zstd", stream):
                    if (room := room - len(piece)) < 0:
                        raise MimicError(
                            f"{self.path}: unpacks to over {_MOST_GROWTH} times its size; unpack it with zstd"
                        )
                    yield piece
            except DamagedError as error:
                self.damage = str(error)

    def _advance(self, start: int, end: int) -> None:
        while self._end < end and (piece := next(self._pieces, None)):
            self._kept.append(piece)
            self._end += len(piece)
            while self._start + len(self._kept[0]) <= min(start, self._end - _KEPT_BEHIND):
                self._start += len(self._kept.popleft())

    def read(self, position: int, size: int) -> memoryview:
        """Up to `size` bytes."""
        _require_limit(size)
        with self._lock:
            if position < self._start and not self._copy:
                self._rewinds += 1
                self._rewind()
                if self._rewinds == _MOST_REWINDS:
                    with suppress(MimicError):  # With no room, it is only slower.
                        self._copy = self._copied()
            if self._copy:
                return self._copy.read(position, size)
            self._advance(position, position + size)
            parts, start = [], self._start
            for piece in self._kept:
                if start < position + size and start + len(piece) > position:
                    parts.append(
                        memoryview(piece)[max(position - start, 0) : position + size - start]
                    )
                start += len(piece)
            return parts[0] if len(parts) == 1 else memoryview(b"".join(parts))

    def length(self, most: int) -> int:
        """The content's size, or `most` if that is less."""
        with self._lock:
            if self._copy:
                return self._copy.length(most)
            self._advance(most, most)
            return min(self._end, most)

    def on_disk(self) -> PlainFile:
        """The content as a real file, which goes when nothing refers to it any more."""
        with self._lock:
            self._copy = self._copy or self._copied()
            self._rewind()
            return self._copy

    def _copied(self) -> PlainFile:
        try:
            with ExitStack() as on_error:
                copy = on_error.enter_context(tempfile.NamedTemporaryFile(prefix="mimic-ros-"))
                copy.writelines(self._unpacked())
                copy.flush()
                file = PlainFile(Path(copy.name), self.path)
                weakref.finalize(file, on_error.pop_all().close)
        except OSError as error:
            raise MimicError(
                f"{self.path}: cannot be unpacked: {error.strerror}; set TMPDIR to a place with room"
            ) from None
        return file


OpenFile = PlainFile | PackedFile


def open_file(path: Path) -> OpenFile:
    """A file's content, packed or not."""
    file = PlainFile(path)
    return PackedFile(path) if is_zstd(file.read(0, 4)) else file


def _require_limit(size: int) -> None:
    if size > LARGEST_FRAME:
        raise DamagedError("is over 1 GiB, the limit for one message or chunk")
