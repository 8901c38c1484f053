"""Reads an MCAP front to back, stepping over payloads, and takes all that is whole.

The `mcap` package reads every payload to reach the next header, and drops a cut chunk whole.
"""

import struct
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby, repeat
from typing import NamedTuple

from isal import isal_zlib

from mimic_ros.bag.container import Catalogue, Messages, OpenFile
from mimic_ros.bag.mcap_records import MAGIC, MESSAGE, RECORD, Op
from mimic_ros.errors import DamagedError
from mimic_ros.parallel import ordered_map
from mimic_ros.stream.received import PEEK_SIZE, Channel, Need

Read = Callable[[int, int], memoryview]

_READ_AHEAD = 16 << 10
_CHUNK_START = struct.Struct("<QQQI")


class _Part(NamedTuple):
    """A record at `position`, or the records of the chunk there, which lie from `start` to `end`."""

    position: int
    start: int
    end: int
    whole: bool = True
    codec: str = ""
    checksum: int = 0

    @property
    def eager(self) -> bool:
        """Whether all of it must be read, which threads then do ahead."""
        return bool(self.codec or self.checksum)


class McapReader:
    """One file. It needs no index, so an unfinished recording reads like any other."""

    def __init__(self, file: OpenFile, catalogue: Catalogue) -> None:
        self._file, self._catalogue = file, catalogue
        self._schemas: dict[int, str] = {}
        self._channels: dict[int, Channel] = {}
        self._buffer, self._buffer_start = memoryview(b""), 0
        self._lost: list[str] = []
        self._stop, self._finished = 0, False

    def messages(self) -> Messages:
        """Every message that the assembler needs, in file order."""
        for eager, parts in groupby(self._parts(), lambda part: part.eager):
            for part, content in (
                ordered_map(self._fetch, parts) if eager else zip(parts, repeat(None))
            ):
                try:
                    if isinstance(content, DamagedError):
                        raise content
                    yield from self._contents(part, content)
                except (DamagedError, struct.error) as error:
                    if part.whole:
                        self._lost.append(f"the one at byte {part.position:,} {error}")
        self._report()

    def _parts(self) -> Iterator[_Part]:
        size, position, op = self._file.size, len(MAGIC), 0
        while len(start := self._view(position, RECORD.size)) == RECORD.size:
            op, length = RECORD.unpack(start)
            end = position + RECORD.size + length
            if op in (0, Op.DATA_END, Op.FOOTER) or (end > size and op != Op.CHUNK):
                break
            if op == Op.CHUNK:
                try:
                    yield self._chunk(position, end)
                except (DamagedError, struct.error) as error:
                    if end <= size:
                        self._lost.append(f"the one at byte {position:,} {error}")
            elif op != Op.MESSAGE_INDEX:
                yield _Part(position, position, end)
            position = min(end, size)
        self._stop, self._finished = position, op in (Op.DATA_END, Op.FOOTER)

    def _report(self) -> None:
        name, notes = self._file.name, self._catalogue.notes
        if self._lost:
            notes.append(
                f"{name}: damaged records were skipped ({len(self._lost)}); {self._lost[0]}"
            )
        if not self._finished:
            whole = self._file.read(max(self._file.size - len(MAGIC), 0), len(MAGIC)) == MAGIC
            place = f"at byte {self._stop:,} of {self._file.size:,}"
            notes.append(
                f"{name}: is {'damaged' if whole else 'cut short'} {place}; all before that was read"
            )

    def _view(self, position: int, size: int) -> memoryview:
        start = position - self._buffer_start
        if start < 0 or start + size > len(self._buffer):
            self._buffer, self._buffer_start = (
                self._file.read(position, max(size, _READ_AHEAD)),
                position,
            )
            start = 0
        return self._buffer[start : start + size]

    def _chunk(self, position: int, end: int) -> _Part:
        fields, size = self._view(position + RECORD.size, 256), self._file.size
        checksum = _CHUNK_START.unpack_from(fields)[3] if end <= size else 0
        codec, used = _text(fields, _CHUNK_START.size)
        start = position + RECORD.size + used + 8
        return _Part(position, start, max(min(end, size), start), end <= size, codec, checksum)

    def _fetch(self, part: _Part) -> tuple[_Part, memoryview | DamagedError]:
        file, extent = self._file, (part.start, part.end - part.start)
        try:
            content = (
                memoryview(file.unpacked(part.codec, *extent)) if part.codec else file.read(*extent)
            )
        except DamagedError as error:
            return part, error
        if part.checksum and isal_zlib.crc32(content) != part.checksum:
            return part, DamagedError("fails its checksum")
        return part, content

    def _contents(self, part: _Part, content: memoryview | None) -> Messages:
        file = self._file
        if content is None:
            return self._records(self._view, file.read, part.start, part.end)
        base, chunk = (
            0 if part.codec else part.start,
            (part.codec, part.start, part.end - part.start),
        )
        load = partial(file.read_packed, chunk) if part.codec else file.read
        return self._records(
            lambda at, size: content[at - base : at - base + size], load, base, base + len(content)
        )

    def _records(self, view: Read, load: Read, position: int, end: int) -> Messages:
        channels = self._channels
        while position < end:
            head = view(position, MESSAGE.size)
            op, length = RECORD.unpack_from(head)
            following = position + RECORD.size + length
            if following > end or (op == 5 and following < position + MESSAGE.size) or not op:
                raise DamagedError("holds a record of an impossible size")
            if op == 5:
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
