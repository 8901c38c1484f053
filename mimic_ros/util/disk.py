"""Writing past the page cache, and waiting for the disk.

Finding fresh pages for the cache costs far more CPU than the disk does, and leaves the data unsafe.
"""

import ctypes
import errno
import fcntl
import mmap
import os
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

Parts = Sequence[bytes | memoryview]

_DIRECT = getattr(os, "O_DIRECT", 0)
_SECTOR = 4096  # A direct write starts and ends at a multiple of this.
_BUFFER_SIZE = 4 << 20
_BUFFERS = 3
_MOST_PARTS = 64  # More are joined first, which is quicker than copying each from Python.
_LEAST_DIRECT = 256 << 10  # A smaller file is quicker through the cache.
_MOST_FSYNCS = 32  # Each waits for the disk, so more files are synced with their file system.
_own = threading.local()


class AppendFile:
    """A new file. What is appended goes to the disk in large blocks, on another thread."""

    def __init__(self, path: Path) -> None:
        self.size = self._synced = 0
        self._descriptor = _create(path, direct=True)
        self._disk = ThreadPoolExecutor(1)
        self._writing: deque[Future[memoryview]] = deque()
        self._buffer, self._used = _aligned_buffer(), 0

    def append(self, parts: Parts) -> None:
        """Add bytes. An error of the disk may be raised only by a later call."""
        for part in parts if len(parts) <= _MOST_PARTS else [b"".join(parts)]:
            left = memoryview(part)
            while len(left) >= (room := _BUFFER_SIZE - self._used):
                self._copy(left[:room])
                self._send()
                left = left[room:]
            self._copy(left)

    def _copy(self, data: memoryview) -> None:
        self._buffer[self._used : self._used + len(data)] = data
        self._used += len(data)
        self.size += len(data)

    def _send(self) -> None:
        start = self.size - self._used
        self._writing.append(self._disk.submit(_write_at, self._descriptor, self._buffer, start))
        all_in_use = len(self._writing) == _BUFFERS
        self._buffer = self._writing.popleft().result() if all_in_use else _aligned_buffer()
        self._used = 0

    def sync(self) -> None:
        """Wait until all that was appended is on the disk."""
        if self._synced == self.size:
            return
        for write in self._writing:
            write.result()
        _write_last(self._descriptor, self._buffer, self._used, self.size - self._used)
        os.fsync(self._descriptor)
        # The last sector is written again when it has more.
        rest = self._used % _SECTOR
        self._buffer[:rest] = self._buffer[self._used - rest : self._used]
        self._used, self._synced = rest, self.size

    def close(self) -> None:
        """Release the file. What was appended since `sync` may be missing from it."""
        self._disk.shutdown(cancel_futures=True)
        if self._descriptor >= 0:
            os.close(self._descriptor)
        self._descriptor = -1


def write_file(path: str | Path, parts: Parts) -> None:
    """Write a new file. It is safe on the disk after `sync`."""
    size = sum(map(len, parts))
    descriptor = _create(path, direct=size >= _LEAST_DIRECT)
    try:
        if size < _LEAST_DIRECT:
            _write_at(descriptor, memoryview(b"".join(parts)), 0)
            return
        if len(getattr(_own, "buffer", b"")) < size + _SECTOR:
            _own.buffer = _aligned_buffer(max(size + size // 4, _BUFFER_SIZE))
        used = 0
        for part in parts:
            _own.buffer[used : (used := used + len(part))] = part
        _write_last(descriptor, _own.buffer, size, 0)
    finally:
        os.close(descriptor)


def _aligned_buffer(size: int = _BUFFER_SIZE) -> memoryview:
    pages = mmap.mmap(-1, size, mmap.MAP_PRIVATE)
    with suppress(AttributeError, OSError):
        pages.madvise(mmap.MADV_HUGEPAGE)  # The kernel pins each page for every write.
    return memoryview(pages)


def _create(path: str | Path, *, direct: bool) -> int:
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666)
    if direct:
        with suppress(OSError):  # Some file systems refuse it, and then get ordinary writes.
            fcntl.fcntl(descriptor, fcntl.F_SETFL, _DIRECT)
    return descriptor


def _write_at(descriptor: int, data: memoryview, position: int) -> memoryview:
    """Returns `data`, which is then free."""
    done = 0
    while done < len(data):
        try:
            done += os.pwrite(descriptor, data[done:], position + done)
        except OSError as error:
            # Others refuse only the write, as when their sectors are larger.
            if error.errno != errno.EINVAL or not fcntl.fcntl(descriptor, fcntl.F_GETFL) & _DIRECT:
                raise
            fcntl.fcntl(descriptor, fcntl.F_SETFL, 0)
    return data


def _write_last(descriptor: int, buffer: memoryview, size: int, position: int) -> None:
    """End a file with the start of `buffer`. Zeros fill the last sector until it is cut."""
    padding = -size % _SECTOR
    buffer[size : size + padding] = bytes(padding)
    _write_at(descriptor, buffer[: size + padding], position)
    os.ftruncate(descriptor, position + size)


def make_folders(path: Path) -> None:
    """Make a folder and its parents, so that they outlast a power cut."""
    new = [each for each in (path, *path.absolute().parents) if not each.exists()]
    path.mkdir(parents=True, exist_ok=True)
    for each in new:
        sync_entry(each.absolute().parent)


def sync(path: Path) -> None:
    """Wait until a file, or a folder and all in it, is on the disk."""
    syncfs = getattr(ctypes.CDLL(None, use_errno=True), "syncfs", None)
    inside = list(islice(path.rglob("*"), _MOST_FSYNCS if syncfs else None))
    if syncfs and len(inside) == _MOST_FSYNCS:
        with opened(path) as descriptor:
            if syncfs(descriptor):
                raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        inside = []
    for each in (*inside, path):
        sync_entry(each)


def sync_entry(path: Path) -> None:
    """Wait until a file, or a folder's list of names, is on the disk."""
    try:
        with opened(path) as descriptor:
            os.fsync(descriptor)
    except OSError as error:
        # Some network file systems cannot sync a folder, and a drop box cannot be opened.
        if not (error.errno in (errno.EINVAL, errno.EACCES) and path.is_dir()):
            raise


@contextmanager
def opened(path: Path) -> Iterator[int]:
    """A descriptor of a file or folder, to sync or lock it by."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
