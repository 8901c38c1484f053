"""The summary at the end of a finished MCAP, which says where each time and channel lies."""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from isal import isal_zlib

from mimic_ros.bag.container import OpenFile
from mimic_ros.bag.mcap_records import MAGIC, RECORD, Op
from mimic_ros.geometry.time import Window
from mimic_ros.util.errors import DamagedError

_FOOTER = struct.Struct("<BQQQI8s")  # Its record, with the summary's start and checksum; the magic.
_STATISTICS = struct.Struct("<QHIIIIQQI")
_CHUNK_INDEX = struct.Struct("<QQQQI")
_BY_CHANNEL = struct.Struct("<HQ")


class _Chunk(NamedTuple):
    first: int
    last: int
    start: int
    end: int
    channels: tuple[int, ...]  # Empty where the writer left out the message indexes.


@dataclass
class McapIndex:
    """`declarations` are the schemas and channels, and `counts` the messages by channel number."""

    declarations: list[tuple[int, memoryview]] = field(default_factory=list)
    counts: dict[int, int] = field(default_factory=dict)
    chunks: list[_Chunk] = field(default_factory=list)

    def span(self) -> Window:
        """When the messages were received."""
        return Window(
            min(chunk.first for chunk in self.chunks), max(chunk.last for chunk in self.chunks) + 1
        )

    def extents(self, spans: Sequence[Window], channels: set[int]) -> list[tuple[int, int]]:
        """Where the chunks start and end that may hold those times or channels, in file order."""
        return sorted(
            (chunk.start, chunk.end)
            for chunk in self.chunks
            if (channels and not (chunk.channels and channels.isdisjoint(chunk.channels)))
            or any(chunk.first < span.end and chunk.last >= span.start for span in spans)
        )


def read_index(file: OpenFile) -> McapIndex | None:
    """None unless the summary is sound, counts every message and lists every chunk."""
    index, messages, chunks = McapIndex(), -1, -1
    try:
        for op, fields in _summary(file):
            if op == Op.CHUNK_INDEX:
                first, last, start, length, size = _CHUNK_INDEX.unpack_from(fields)
                channels = struct.unpack_from(
                    "<" + "H8x" * _entries(size), fields, _CHUNK_INDEX.size
                )
                index.chunks.append(_Chunk(first, last, start, start + length, channels))
            elif op == Op.STATISTICS:
                messages, *_, chunks, _, _, size = _STATISTICS.unpack_from(fields)
                index.counts = dict(_BY_CHANNEL.iter_unpack(fields[_STATISTICS.size :][:size]))
            elif op in (Op.SCHEMA, Op.CHANNEL):
                index.declarations.append((op, fields))
    except (DamagedError, struct.error):
        return None
    complete = messages == sum(index.counts.values()) and chunks == len(index.chunks) > 0
    return index if complete else None


def _entries(size: int) -> int:
    return min(size // _BY_CHANNEL.size, 1 << 16)


def _summary(file: OpenFile) -> Iterator[tuple[int, memoryview]]:
    end = file.size - _FOOTER.size
    op, _, start, _, checksum, magic = _FOOTER.unpack(file.read(max(end, 0), _FOOTER.size))
    if op != Op.FOOTER or magic != MAGIC or not 0 < start < end:
        return
    summary = file.read(start, file.size - start - len(MAGIC) - 4)  # As far as the checksum covers.
    if checksum and checksum != isal_zlib.crc32(summary):
        return
    position = 0
    while position < end - start:
        op, length = RECORD.unpack_from(summary, position)
        position += RECORD.size + length
        yield op, summary[position - length : position]
