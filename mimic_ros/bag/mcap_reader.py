"""Reads an MCAP front to back or by its index, stepping over payloads, and takes all that is whole.

The `mcap` package reads every payload to reach the next header, and drops a cut chunk whole.
"""

import struct
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import groupby, repeat
from typing import NamedTuple

from isal import isal_zlib

from mimic_ros.bag.container import Catalogue, Messages, OpenFile, Packed
from mimic_ros.bag.mcap_index import McapIndex, read_index
from mimic_ros.bag.mcap_records import MAGIC, MESSAGE, MESSAGE_OP, RECORD, Op
from mimic_ros.bag.received import PEEK_SIZE, Channel, Excerpt, Need
from mimic_ros.geometry.time import Window
from mimic_ros.util.errors import DamagedError
from mimic_ros.util.threads import ordered_map

Read = Callable[[int, int], memoryview]

_READ_AHEAD = 16 << 10
_CHUNK_START = struct.Struct("<QQQI")


class _Part(NamedTuple):
    """A record at `position`, or the records of the chunk there, which lie from `start` to `end`."""

    position: int
    start: int
    end: int
    whole: bool = True
    packed: Packed | None = None
    checksum: int = 0

    @property
    def eager(self) -> bool:
        """Whether all of it must be read, which threads then do ahead."""
        return bool(self.packed or self.checksum)


class McapReader:
    """One file. Only an excerpt needs the index, so an unfinished recording reads like any other."""

    def __init__(self, file: OpenFile, catalogue: Catalogue) -> None:
        self._file, self._catalogue = file, catalogue
        self._schemas: dict[int, str] = {}
        self._channels: dict[int, Channel] = {}
        self._buffer, self._buffer_start = memoryview(b""), 0
        self._lost: list[str] = []
        self._index: McapIndex | None = None

    def survey(self) -> Window | None:
        """See `Container`."""
        if (index := read_index(self._file)) is None:
            return None
        try:
            for op, fields in sorted(index.declarations, key=lambda each: each[0]):
                self._declare(op, fields)
            for number, count in index.counts.items():
                self._catalogue.totals[self._channels[number]] += count
        except (DamagedError, struct.error, KeyError):
            return None
        self._index = index
        return index.span()

    def messages(self, excerpt: Excerpt | None) -> Messages:
        """See `Container`."""
        every = self._indexed(self._index, excerpt) if self._index and excerpt else self._walked()
        for eager, parts in groupby(every, lambda part: part.eager):
            for part, content in self._fetched(parts, eager=eager):
                try:
                    if isinstance(content, DamagedError):
                        raise content
                    yield from self._contents(part, content)
                except (DamagedError, struct.error) as error:
                    self._lose(part.position, error, whole=part.whole)
        if self._lost:
            self._note(f"damaged records were skipped ({len(self._lost)}); {self._lost[0]}")

    def _indexed(self, index: McapIndex, excerpt: Excerpt) -> Iterator[_Part]:
        whole = {number for number, each in self._channels.items() if each in excerpt.whole}
        for start, end in index.extents((excerpt.head, excerpt.middle), whole):
            if end > self._file.size or not self._holds_chunk(start, end):
                self._lose(start, "is not the chunk that the index says")
            else:
                yield from self._chunk(start, end)

    def _holds_chunk(self, start: int, end: int) -> bool:
        length = max(end - start - RECORD.size, 0)
        return self._view(start, RECORD.size) == RECORD.pack(Op.CHUNK, length)

    def _walked(self) -> Iterator[_Part]:
        size, position, op = self._file.size, len(MAGIC), 0
        while len(start := self._view(position, RECORD.size)) == RECORD.size:
            op, length = RECORD.unpack(start)
            end = position + RECORD.size + length
            if op in (0, Op.DATA_END, Op.FOOTER) or (end > size and op != Op.CHUNK):
                break
            if op == Op.CHUNK:
                yield from self._chunk(position, end)
            elif op != Op.MESSAGE_INDEX:
                yield _Part(position, position, end)
            position = min(end, size)
        if op not in (Op.DATA_END, Op.FOOTER):
            ended = self._file.read(max(size - len(MAGIC), 0), len(MAGIC)) == MAGIC
            state = "damaged" if ended else "cut short"
            self._catalogue.incomplete = True
            self._note(f"is {state} at byte {position:,} of {size:,}; all before that was read")

    def _lose(self, position: int, cause: object, *, whole: bool = True) -> None:
        if whole:  # The one that the file's end cuts is told as that.
            self._lost.append(f"the one at byte {position:,} {cause}")

    def _note(self, line: str) -> None:
        self._catalogue.notes.append(f"{self._file.name}: {line}")

    def _view(self, position: int, size: int) -> memoryview:
        start = position - self._buffer_start
        if start < 0 or start + size > len(self._buffer):
            self._buffer = self._file.read(position, max(size, _READ_AHEAD))
            self._buffer_start = position
            start = 0
        return self._buffer[start : start + size]

    def _chunk(self, position: int, end: int) -> Iterator[_Part]:
        fields, size = self._view(position + RECORD.size, 256), self._file.size
        try:
            checksum = _CHUNK_START.unpack_from(fields)[3]
            codec, used = _text(fields, _CHUNK_START.size)
        except (DamagedError, struct.error) as error:
            self._lose(position, error, whole=end <= size)
        else:
            start = position + RECORD.size + used + 8
            stop, whole = max(min(end, size), start), end <= size
            packed = Packed(codec, start, stop - start) if codec else None
            yield _Part(position, start, stop, whole, packed, checksum * whole)

    def _fetched(
        self, parts: Iterable[_Part], *, eager: bool
    ) -> Iterator[tuple[_Part, memoryview | DamagedError | None]]:
        return ordered_map(self._fetch, parts) if eager else zip(parts, repeat(None))

    def _fetch(self, part: _Part) -> tuple[_Part, memoryview | DamagedError]:
        try:
            if part.packed:
                content = memoryview(self._file.unpacked(part.packed))
            else:
                content = self._file.read(part.start, part.end - part.start)
        except DamagedError as error:
            return part, error
        if part.checksum and isal_zlib.crc32(content) != part.checksum:
            return part, DamagedError("fails its checksum")
        return part, content

    def _contents(self, part: _Part, content: memoryview | None) -> Messages:
        file = self._file
        if content is None:
            return self._records(self._view, file.read, part.start, part.end)
        base = 0 if part.packed else part.start
        load = partial(file.read_packed, part.packed) if part.packed else file.read
        return self._records(
            lambda at, size: content[at - base : at - base + size], load, base, base + len(content)
        )

    def _records(self, view: Read, load: Read, position: int, end: int) -> Messages:
        channels = self._channels
        while position < end:
            head = view(position, MESSAGE.size)
            op, length = RECORD.unpack_from(head)
            following = position + RECORD.size + length
            if (
                following > end
                or (op == MESSAGE_OP and following < position + MESSAGE.size)
                or not op
            ):
                raise DamagedError("holds a record of an impossible size")
            if op == MESSAGE_OP:
                _, _, number, _, time, _ = MESSAGE.unpack(head)
                if (channel := channels.get(number)) is None:
                    channel = channels[number] = self._catalogue.channel(
                        f"channel {number}", "undeclared", ""
                    )
                channel.count += 1
                if channel.need:
                    start = position + MESSAGE.size
                    size = following - start
                    data = view(start, size if channel.need is Need.WHOLE else min(size, PEEK_SIZE))
                    yield channel, time, data, partial(load, start, size)
            elif op in (Op.SCHEMA, Op.CHANNEL):
                self._declare(op, view(position + RECORD.size, min(length, 1 << 16)))
            position = following

    def _declare(self, op: int, fields: memoryview) -> None:
        number, schema = struct.unpack_from("<HH", fields)
        if op == Op.SCHEMA:
            self._schemas[number] = _text(fields, 2)[0]
        else:
            topic, used = _text(fields, 4)
            kind, encoding = self._schemas.get(schema, "unknown"), _text(fields, used)[0]
            self._channels[number] = self._catalogue.channel(topic, kind, encoding)


def _text(fields: memoryview, position: int) -> tuple[str, int]:
    end = position + 4 + struct.unpack_from("<I", fields, position)[0]
    if end > len(fields):
        raise DamagedError("holds a name of an impossible size")
    return str(fields[position + 4 : end], "utf-8", "replace"), end
