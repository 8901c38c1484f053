"""A frame's content: a file, or something that is made only when it is needed."""

import os
import stat
from collections.abc import Callable, Sequence
from pathlib import Path, PosixPath
from typing import Any

from mimic_ros.util.errors import DamagedError, MimicError, unreadable

LARGEST_FRAME = 1 << 30  # Bytes, for one image, cloud or message.
_MOST_BUFFERS = 1024  # For one `writev`.


class Derived(PosixPath):
    """A `filepath` whose content is made on demand. As a path, it says where that comes from.

    `make` gives an image's encoded bytes or pixels, a cloud's points, or a trace's messages.
    The points of an organised cloud have rows and columns.
    """

    make: Callable[[], Any]
    rank = 0  # Making contents in rising rank reads their source from front to back.
    slow = False  # Whether `make` is worth a thread.
    # Corrects a frame's attributes from its points, for sources that have not read them yet.
    measure: Callable[[Any, Any], Any] | None = None

    def content(self) -> Any:
        """What `make` gives. If that is damaged, the error names this path."""
        try:
            return self.make()
        except DamagedError as error:
            raise DamagedError(error.cause, self) from None


def derived(origin: str | Path, make: Callable[[], Any], **attributes: object) -> Derived:
    """Lazy content. It inherits the attributes of an `origin` that is itself derived."""
    path = Derived(origin)
    vars(path).update(vars(origin) if isinstance(origin, Derived) else {}, make=make, **attributes)
    return path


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
