"""Reads the files of frames."""

import os
import stat
from pathlib import Path

from mimic_ros.util.errors import MimicError, unreadable

LARGEST_FRAME = 1 << 30  # Bytes, for one image, cloud or message.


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
