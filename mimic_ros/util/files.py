"""Reads and writes the files of frames."""

import os
import stat
from collections.abc import Sequence
from pathlib import Path

from mimic_ros.util.errors import MimicError, unreadable

LARGEST_FRAME = 1 << 30  # Bytes, for one image, cloud or message.
_MOST_BUFFERS = 1024  # For one `writev`.


def write_file(path: str | Path, parts: Sequence[bytes | memoryview]) -> None:
    """Write a new file."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666)
    try:
        write_all(descriptor, parts)
    finally:
        os.close(descriptor)


def write_all(descriptor: int, parts: Sequence[bytes | memoryview]) -> None:
    """Write buffers without joining them first."""
    left = parts if len(parts) <= _MOST_BUFFERS else [b"".join(parts)]
    size = sum(map(len, left))
    while size > (written := os.writev(descriptor, left)):
        size -= written
        left = [memoryview(b"".join(left))[written:]]


def read_file(path: Path) -> bytes:
    """The bytes of a regular file."""
    try:
        # Without O_NONBLOCK, opening a named pipe would wait for ever.
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                raise MimicError(f"{path}: is not a regular file; correct its path")
            if status.st_size > LARGEST_FRAME:
                raise MimicError(f"{path}: is over 1 GiB, the limit for one frame; split it")
            return os.read(descriptor, status.st_size)
        finally:
            os.close(descriptor)
    except OSError as error:
        raise unreadable(path, error) from None
