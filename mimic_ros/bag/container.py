"""What the readers of all containers share."""

import os
import weakref
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import BinaryIO, NamedTuple, Protocol, TypeAlias

from mimic_ros.bag.compression import decompress
from mimic_ros.bag.received import NEEDS, Channel, Excerpt, Need, Received
from mimic_ros.geometry.time import Window
from mimic_ros.ros import types
from mimic_ros.scene.files import LARGEST_FRAME
from mimic_ros.util.errors import DamagedError, unreadable
from mimic_ros.util.threads import thread_count

Messages: TypeAlias = Iterator[Received]


@dataclass
class Catalogue:
    """The channels of a bag, over all its files, and what went wrong while reading them."""

    channels: dict[tuple[str, str, str], Channel] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    incomplete: bool = False
    totals: Counter[Channel] = field(default_factory=Counter)  # As the files' indexes count them.

    def channel(self, topic: str, kind: str, encoding: str) -> Channel:
        """The one channel for a topic and type, under their ROS 2 names."""
        package, _, name = kind.replace("/msg/", "/").partition("/")
        kind = (
            types.TRANSFORMS if name == "tfMessage" else f"{package}/msg/{name}" if name else kind
        )
        key = ("/" + topic.lstrip("/"), kind, encoding)
        if key not in self.channels:
            need = NEEDS.get(kind, Need.NOTHING) if encoding in ("cdr", "ros1") else Need.NOTHING
            # ROS 1 messages are converted, which takes all of one.
            self.channels[key] = Channel(
                *key, need=Need.WHOLE if need and encoding == "ros1" else need
            )
        return self.channels[key]


class Container(Protocol):
    """One file of a bag."""

    def survey(self) -> Window | None:
        """Add to the catalogue's totals, and give the span of receive times. None with no index."""

    def messages(self, excerpt: Excerpt | None) -> Messages:
        """What the assembler needs, in file order. After `survey`, it may keep to an excerpt."""


class Packed(NamedTuple):
    """A compressed chunk of a file."""

    codec: str
    position: int
    size: int


class OpenFile:
    """A file that any thread may read at any place, for as long as frames refer to it."""

    def __init__(self, name: str, file: BinaryIO) -> None:
        self.name, self._descriptor = name, file.fileno()
        self.size = os.fstat(self._descriptor).st_size
        self.unpacked: Callable[[Packed], bytes] = lru_cache(maxsize=thread_count() + 2)(
            self._unpack
        )
        weakref.finalize(self, file.close)

    def read(self, position: int, size: int) -> memoryview:
        """Up to `size` bytes."""
        if size > LARGEST_FRAME:
            raise DamagedError("is over 1 GiB, the limit for one message or chunk")
        try:
            return memoryview(os.pread(self._descriptor, size, position))
        except OSError as error:
            raise unreadable(self.name, error) from None

    def _unpack(self, chunk: Packed) -> bytes:
        return decompress(chunk.codec, self.read(chunk.position, chunk.size))

    def read_packed(self, chunk: Packed, position: int, size: int) -> memoryview:
        """Bytes from inside a compressed chunk."""
        return memoryview(self.unpacked(chunk))[position : position + size]
