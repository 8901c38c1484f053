"""The summary at the end of a finished MCAP, which says where each time and channel lies."""

import struct
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from isal import isal_zlib

from mimic_ros.bag.mcap_records import MAGIC, RECORD, Op
from mimic_ros.bag.open_files import PlainFile
from mimic_ros.geometry.time import FOREVER, Window
from mimic_ros.util.files import LARGEST_FRAME

# Its record, with the summary's starts and checksum; the magic.
_FOOTER = struct.Struct("<BQQQI8s")
_GROUP = struct.Struct("<BQBQQ")
_STATISTICS = struct.Struct("<QHIIIIQQI")
_CHUNK_INDEX = struct.Struct("<QQQQI")
_BY_CHANNEL = struct.Struct("<HQ")


class Chunk(NamedTuple):
    """Its receive times, its place in the file, and its entries of channels."""

    span: Window
    start: int
    end: int
    entries: bytes  # Empty where the writer left out the message indexes.

    def may_hold(self, channels: set[int]) -> bool:
        """Whether any of these channels may have a message in it."""
        listed = struct.unpack("<" + "H8x" * (len(self.entries) // _BY_CHANNEL.size), self.entries)
        return bool(channels) and not (listed and channels.isdisjoint(listed))


class McapIndex:
    """A sound summary. Raises `struct.error` for any other.

    A long bag has hundreds of files, so each group of records is parsed only when it is needed.
    """

    def __init__(self, file: PlainFile) -> None:
        groups = _groups(file)
        self.declarations = groups[Op.SCHEMA] + groups[Op.CHANNEL]
        self._chunk_records = groups[Op.CHUNK_INDEX]
        fields = groups[Op.STATISTICS][RECORD.size :]
        messages, *_, self._chunk_count, first, last, size = _STATISTICS.unpack_from(fields)
        self.counts: dict[int, int] = dict(
            _BY_CHANNEL.iter_unpack(fields[_STATISTICS.size :][:size])
        )
        self.span = Window(first, last + 1)
        if messages != sum(self.counts.values()) or not first <= last < FOREVER:
            raise struct.error("the statistics do not add up")

    @cached_property
    def chunks(self) -> list[Chunk]:
        """In file order. Empty unless every chunk is listed."""
        chunks = []
        with suppress(struct.error):
            for _, fields in records_in(self._chunk_records):
                first, last, start, length, size = _CHUNK_INDEX.unpack_from(fields)
                entries = fields[_CHUNK_INDEX.size :][:size]
                whole_entries = entries[: len(entries) - len(entries) % _BY_CHANNEL.size]
                chunks.append(Chunk(Window(first, last + 1), start, start + length, whole_entries))
        return (
            sorted(chunks, key=lambda chunk: chunk.start)
            if len(chunks) == self._chunk_count
            else []
        )

    def chunks_for(self, spans: Sequence[Window], channels: set[int]) -> list[Chunk]:
        """The chunks that may hold those times or channels."""
        return [
            each
            for each in self.chunks
            if any(map(each.span.overlaps, spans)) or each.may_hold(channels)
        ]


def records_in(data: bytes) -> Iterator[tuple[int, bytes]]:
    """The opcode and the fields of each record."""
    position = 0
    while position < len(data):
        op, length = RECORD.unpack_from(data, position)
        position += RECORD.size + length
        yield op, data[position - length : position]


def _groups(file: PlainFile) -> defaultdict[int, bytes]:
    """The summary's records, joined by opcode."""
    end = file.size - _FOOTER.size
    op, _, start, offsets, checksum, magic = _FOOTER.unpack(file.read(max(end, 0), _FOOTER.size))
    if op != Op.FOOTER or magic != MAGIC or not 0 < start < end or end - start > LARGEST_FRAME // 2:
        raise struct.error("there is no summary")
    summary = bytes(file.read(start, file.size - start - len(MAGIC) - 4))  # All under the checksum.
    if checksum and checksum != isal_zlib.crc32(summary):
        raise struct.error("the summary fails its checksum")
    groups = defaultdict[int, bytes](bytes)
    if start <= offsets < end:
        for _, _, op, first, length in _GROUP.iter_unpack(summary[offsets - start : end - start]):
            groups[op] = summary[max(first - start, 0) : max(first - start + length, 0)]
        return groups
    listed = defaultdict(list)
    for op, fields in records_in(summary[: end - start]):
        listed[op].append(RECORD.pack(op, len(fields)) + fields)
    groups.update({op: b"".join(records) for op, records in listed.items()})
    return groups
