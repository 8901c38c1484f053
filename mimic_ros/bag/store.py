"""Loads any message of a bag by one number, through one bounded cache of chunks and open files."""

import os
import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from threading import Lock
from typing import TYPE_CHECKING, Any, BinaryIO, Generic, NamedTuple, TypeVar

import numpy as np

from mimic_ros.bag.compression import decompress
from mimic_ros.bag.open_files import OpenFile, PackedFile, open_file
from mimic_ros.geometry.arrays import Integers
from mimic_ros.ros.types import Bytes
from mimic_ros.util.errors import DamagedError
from mimic_ros.util.threads import thread_count

if TYPE_CHECKING:
    from mimic_ros.bag.database import Database

T = TypeVar("T")

OFFSET_BITS = 40  # An address is a region's number, then an offset in that region.
ROWS = "rows"  # The codec of a database, whose offsets are row ids.
_SPOOL = "spool"  # In place of a codec.
_OFFSET_MASK = (1 << OFFSET_BITS) - 1
_WORTH_A_READ = 2048  # Bytes to step over.
_CHUNK_BYTES = 8 << 20  # For each thread.
_OPEN_FILES = 32
_PACKED_FILE_COST = 16  # It holds memory or room in TMPDIR, so only two stay open.


class Region(NamedTuple):
    """A whole file, or a compressed chunk of one."""

    file: int
    codec: str = ""
    position: int = 0
    size: int = 0


class _Cache(Generic[T]):
    """Keeps what was used last, up to a total cost, and at least two entries."""

    def __init__(self, room: int, cost: Callable[[T], int]) -> None:
        self._room, self._cost, self._lock = room, cost, Lock()
        self._entries: OrderedDict[Hashable, T] = OrderedDict()

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._lock:
            if key in self._entries:
                self._entries.move_to_end(key)
                return self._entries[key]
        made = make()
        with self._lock:
            if key not in self._entries:
                self._room -= self._cost(made)
            made = self._entries.setdefault(key, made)
            while self._room < 0 and len(self._entries) > 2:
                self._room += self._cost(self._entries.popitem(last=False)[1])
        return made


class BagStore:
    """It can be copied and pickled. A copy opens the files again."""

    def __init__(self, name: str, files: Sequence[Path], regions: Sequence[Region] = ()) -> None:
        self.name, self.files = name, files
        self._absolute = [each.absolute() for each in files]
        self._regions = list(regions)
        self._numbers = {region: number for number, region in enumerate(regions)}
        self._chunks: _Cache[bytes] = _Cache(_CHUNK_BYTES * thread_count(), len)
        self._spool: BinaryIO | None = None
        self._open: _Cache[Any] = _Cache(_OPEN_FILES, _cost_of)

    def __reduce__(self) -> tuple[Any, ...]:
        return BagStore, (self.name, self._absolute, self._regions)

    def address(self, region: Region) -> int:
        """The address at which a region starts. Regions that are met later have higher ones."""
        if region not in self._numbers:
            self._numbers[region] = len(self._regions)
            self._regions.append(region)
        return self._numbers[region] << OFFSET_BITS

    def file(self, number: int) -> OpenFile:
        """One of the files."""
        opened: OpenFile = self._open.get(number, lambda: open_file(self._absolute[number]))
        return opened

    def database(self, number: int) -> "Database":
        """One of the files, which is sqlite3."""
        from mimic_ros.bag.database import Database

        opened: Database = self._open.get(
            (number, ROWS), lambda: Database(open_file(self._absolute[number]))
        )
        return opened

    def is_packed(self, address: int) -> bool:
        """Whether loading a message takes unpacking its neighbours too."""
        region = self._regions[address >> OFFSET_BITS]
        if region.codec:
            return region.codec not in (ROWS, _SPOOL)
        return isinstance(self.file(region.file), PackedFile)

    def spool(self, data: memoryview, folder: Path) -> int:
        """Keep unpacked bytes in a nameless file, and give their address. A copy of the store lacks them.

        Small messages lie between the images of every chunk, so loading them would unpack it all.
        """
        if self._spool is None:
            self._spool = TemporaryFile(dir=folder)  # noqa: SIM115
            weakref.finalize(self, self._spool.close)
        address = self.address(Region(0, _SPOOL)) + self._spool.tell()
        self._spool.write(data)
        self._spool.flush()
        return address

    def _unpacked(self, region: Region) -> bytes:
        """The content of a compressed chunk."""
        return self._chunks.get(
            region,
            lambda: decompress(
                region.codec, self.file(region.file).read(region.position, region.size)
            ),
        )

    def load(self, address: int, size: int) -> memoryview:
        """A message as it is stored."""
        region, offset = self._regions[address >> OFFSET_BITS], address & _OFFSET_MASK
        if not region.codec:
            return self.file(region.file).read(offset, size)
        if region.codec == ROWS:
            return self.database(region.file).message(offset)
        if region.codec == _SPOOL and self._spool:
            return memoryview(os.pread(self._spool.fileno(), size, offset))
        if len(message := memoryview(self._unpacked(region))[offset : offset + size]) < size:
            raise DamagedError("runs past the end of its chunk")
        return message

    def load_many(
        self, addresses: Integers, sizes: Integers
    ) -> tuple[list[Bytes], Integers, Integers]:
        """Buffers that hold these messages, where each starts once they are joined, and its real size.

        One that cannot be read has the size 0.
        """
        order = np.argsort(addresses, kind="stable")
        firsts, ends = addresses[order], addresses[order] + sizes[order]
        # Neighbours are read together, with whatever lies between them.
        is_row = self._regions[firsts.item(0) >> OFFSET_BITS].codec == ROWS
        gaps = np.diff(firsts >> OFFSET_BITS) if is_row else firsts[1:] - ends[:-1] > _WORTH_A_READ
        buffers, position = list[Bytes](), 0
        starts, held = np.empty(len(order), np.int64), sizes.copy()
        for run in np.split(np.arange(len(order)), np.flatnonzero(gaps) + 1):
            first, rows = firsts.item(run[0]), order[run]
            if (region := self._regions[first >> OFFSET_BITS]).codec == ROWS:
                messages = self.database(region.file).messages(
                    (firsts[run] & _OFFSET_MASK).tolist()
                )
                held[rows] = np.fromiter(map(len, messages), np.int64)
                starts[rows] = position + np.cumsum(held[rows]) - held[rows]
                buffers.append(b"".join(messages))
            else:
                buffers.append(b"")
                with suppress(DamagedError):
                    data = self.load(first, ends.item(run[-1]) - first)
                    # A view would keep its whole chunk in memory.
                    buffers[-1] = bytes(data) if self.is_packed(first) else data
                starts[rows] = position + firsts[run] - first
                held[rows] = np.where(ends[run] - first <= len(buffers[-1]), sizes[rows], 0)
            position += len(buffers[-1])
        return buffers, starts, held


def _cost_of(opened: Any) -> int:
    return _PACKED_FILE_COST if isinstance(getattr(opened, "file", opened), PackedFile) else 1
