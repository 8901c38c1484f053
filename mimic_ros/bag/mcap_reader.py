"""Reads an MCAP front to back or by its index, stepping over payloads, and takes all that is whole.

The `mcap` package reads every payload to reach the next header, and drops a cut chunk whole.
"""

import struct
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby, repeat
from typing import NamedTuple

import numpy as np
from isal import isal_zlib

from mimic_ros.bag.channels import Catalogue, Channel
from mimic_ros.bag.compression import decompress, has_checksum, limited_pieces
from mimic_ros.bag.mcap_index import McapIndex, records_in
from mimic_ros.bag.mcap_records import MAGIC, RECORD, Op
from mimic_ros.bag.mcap_scan import SKIM_PIECE, Scanner, skim
from mimic_ros.bag.open_files import OpenFile, PackedFile, PlainFile
from mimic_ros.bag.records import BATCH_BYTES, Records, Selection, Survey
from mimic_ros.bag.store import BagStore, Region
from mimic_ros.geometry.time import FOREVER, Window
from mimic_ros.ros.types import Bytes, Schema
from mimic_ros.util.errors import DamagedError
from mimic_ros.util.threads import ordered_map

_CHUNK_START = struct.Struct("<QQQI")
_READ_AHEAD = 16 << 10
_MESSAGE_INDEX = int(Op.MESSAGE_INDEX)


class _Part(NamedTuple):
    """The records from `start` to `end`: those of the chunk at `position`, or loose ones."""

    position: int
    start: int
    end: int
    whole: bool = True
    codec: str = ""
    checksum: int = 0
    unpacked_size: int = 0  # As the chunk states it.

    @property
    def eager(self) -> bool:
        """Whether all of it must be read, which threads then do ahead."""
        return bool(self.codec or self.checksum)


class _Content(NamedTuple):
    """A chunk's records, of which the last may be cut, and the size of all of them."""

    start: memoryview
    size: int


class McapReader:
    """One file. Only a selection needs the index, so an unfinished recording reads like any other.

    `declared` is shared by the files of a bag, which mostly declare the same channels. If it
    `skims`, damage at the end of a compressed chunk shows only when its messages are loaded.
    """

    def __init__(
        self,
        store: BagStore,
        number: int,
        catalogue: Catalogue,
        declared: dict[bytes, dict[int, Channel]],
        *,
        skims: bool,
    ) -> None:
        self._store, self._number, self._catalogue = store, number, catalogue
        self._declared, self._skims = declared, skims
        self._schemas: dict[int, tuple[str, Schema]] = {}
        self._channels: dict[int, Channel] = {}
        self._indexed = self._is_packed = False
        self._lost: list[tuple[int, str]] = []  # The size of each damaged part, and its fault.

    def _read_index(self) -> McapIndex | None:
        if not isinstance(file := self._store.file(self._number), PlainFile):
            return None
        try:
            index = McapIndex(file)
            if index.declarations not in self._declared:
                for op, fields in records_in(index.declarations):
                    self._declare(op, fields)
                self._declared[index.declarations] = self._channels
        except (DamagedError, struct.error):
            return None
        self._channels = self._declared[index.declarations]
        return index if index.counts.keys() <= self._channels.keys() else None

    def survey(self) -> Survey | None:
        """See `Container`."""
        if (index := self._read_index()) is None:
            return None
        counts, self._indexed = Counter[Channel](), True
        for number, count in index.counts.items():
            counts[self._channels[number]] += count
        return Survey(index.span, counts)

    def first_spans(self, channels: Iterable[Channel]) -> Iterator[Window]:
        """See `Container`."""
        index = self._read_index()
        assert index
        for channel in channels:
            numbers = self._numbers_of({channel})
            holding = (each for each in index.chunks if each.entries and each.may_hold(numbers))
            yield next(holding, index).span

    def _numbers_of(self, channels: set[Channel]) -> set[int]:
        return {number for number, each in self._channels.items() if each in channels}

    def records(self, selection: Selection | None) -> Iterator[Records]:
        """See `Container`."""
        file, found, self._lost = self._store.file(self._number), Counter[int](), []
        index = self._read_index() if selection and self._indexed else None
        self._channels = dict(self._channels)
        parts = (
            self._selected(file, index, selection)
            if index and selection and index.chunks
            else self._walked(file)
        )
        scanner = Scanner()
        self._tell_needs(scanner)
        for _ in self._scanned(file, parts, scanner):
            yield self._taken(scanner, found)
        yield self._taken(scanner, found)
        if self._lost:
            self._count_losses(found)

    def _scanned(self, file: OpenFile, every: Iterable[_Part], scanner: Scanner) -> Iterator[None]:
        plain = self._store.address(Region(self._number))
        for eager, parts in groupby(every, lambda part: part.eager):
            for part, content in (
                ordered_map(self._fetch, parts) if eager else zip(parts, repeat(None))
            ):
                if not self._is_packed and (part.codec or isinstance(file, PackedFile)):
                    self._is_packed = True
                    self._tell_needs(scanner)
                try:
                    if isinstance(content, DamagedError):
                        raise content
                    if content is None:
                        yield from scanner.scan(file.read, part.start, part.end, plain)
                    else:
                        address = (
                            self._store.address(self._region(part))
                            if part.codec
                            else plain + part.start
                        )
                        yield from scanner.scan(
                            partial(_slice, content.start), 0, content.size, address
                        )
                except DamagedError as error:
                    self._lose(part, error)

    def _taken(self, scanner: Scanner, found: Counter[int]) -> Records:
        records, declarations = scanner.take()
        for op, address, size in declarations:
            try:
                self._declare(op, bytes(self._store.load(address, size)))
            except (DamagedError, struct.error):
                self._lost.append((size, "a topic's declaration cannot be read"))
        numbers = np.bincount(records.channels)
        for number in np.flatnonzero(numbers).tolist():
            found[number] += int(numbers[number])
            if number not in self._channels:
                self._channels[number] = self._catalogue.channel(
                    f"channel {number}", "undeclared", ""
                )
            numbers[number] = self._channels[number].number
        records.channels = numbers[records.channels]
        self._tell_needs(scanner)
        return records

    def _tell_needs(self, scanner: Scanner) -> None:
        scanner.needs_whole = {
            number: channel.is_held_whole(is_packed=self._is_packed)
            for number, channel in self._channels.items()
        }

    def _count_losses(self, found: Counter[int]) -> None:
        self._catalogue.damaged = True
        self._note(f"damaged records were skipped ({len(self._lost)}); {self._lost[0][1]}")
        if index := self._read_index():
            for number, count in index.counts.items():
                self._channels[number].lost += max(count - found[number], 0)
        else:
            self._catalogue.unreadable_bytes += sum(size for size, _ in self._lost)

    def _selected(self, file: OpenFile, index: McapIndex, selection: Selection) -> Iterator[_Part]:
        whole = {number for number in self._numbers_of(selection.whole) if index.counts.get(number)}
        for _, start, end, _ in index.chunks_for(selection.windows(self._channels.values()), whole):
            expected = RECORD.pack(Op.CHUNK, min(max(end - start - RECORD.size, 0), FOREVER))
            if end > file.length(end) or (head := file.read(start, 256))[: RECORD.size] != expected:
                self._lose(_Part(start, start, start), "is not the chunk that the index says")
            else:
                yield from self._chunk(file, head, start, end)

    def _walked(self, file: OpenFile) -> Iterator[_Part]:
        position = loose = len(MAGIC)
        buffer, buffer_start, op = memoryview(b""), 0, 0
        while True:
            if position + 256 > buffer_start + len(buffer):
                buffer, buffer_start = file.read(position, _READ_AHEAD), position
            if len(head := buffer[position - buffer_start :][:256]) < RECORD.size:
                break
            op, length = RECORD.unpack_from(head)
            end = position + RECORD.size + length
            if op == _MESSAGE_INDEX and loose == position and end <= buffer_start + len(buffer):
                # Hundreds of these may follow each chunk.
                position = loose = buffer_start + _after_indexes(buffer, position - buffer_start)
                continue
            if op in (0, Op.DATA_END, Op.FOOTER) or (op != Op.CHUNK and file.length(end) < end):
                break
            if op in (Op.CHUNK, Op.MESSAGE_INDEX) or position - loose > BATCH_BYTES:
                if loose < position:
                    yield _Part(loose, loose, position)
                loose = end if op in (Op.CHUNK, Op.MESSAGE_INDEX) else position
            if op == Op.CHUNK:
                yield from self._chunk(file, head, position, end)
            position = file.length(end)
        if loose < position:
            yield _Part(loose, loose, position)
        if op not in (Op.DATA_END, Op.FOOTER):
            self._stopped(file, position)

    def _stopped(self, file: OpenFile, position: int) -> None:
        size = file.length(FOREVER)
        damage = file.damage if isinstance(file, PackedFile) else None
        if damage or file.read(max(size - len(MAGIC), 0), len(MAGIC)) == MAGIC:
            lost = file.path.stat().st_size if damage else size - position
            self._lost.append(
                (lost, f"all after byte {position:,} of {size:,} {damage or 'cannot be read'}")
            )
        else:
            self._catalogue.incomplete = True
            self._note(f"is cut short at byte {position:,} of {size:,}; all before that was read")

    def _lose(self, part: _Part, cause: object) -> None:
        if part.whole:  # The one that the file's end cuts is told as that.
            self._lost.append(
                (part.end - part.position, f"the one at byte {part.position:,} {cause}")
            )

    def _note(self, line: str) -> None:
        self._catalogue.notes.append(f"{self._store.files[self._number]}: {line}")

    def _chunk(self, file: OpenFile, head: memoryview, position: int, end: int) -> Iterator[_Part]:
        stop = file.length(end)
        try:
            _, _, size, checksum = _CHUNK_START.unpack_from(head, RECORD.size)
            codec, used = _text(head, RECORD.size + _CHUNK_START.size)
        except (DamagedError, struct.error) as error:
            self._lose(_Part(position, position, stop, stop == end), error)
        else:
            start = position + used + 8
            part = _Part(position, start, max(stop, start), stop == end, codec)
            yield part._replace(checksum=checksum, unpacked_size=size) if part.whole else part

    def _region(self, part: _Part) -> Region:
        return Region(self._number, part.codec, part.start, part.end - part.start)

    def _fetch(self, part: _Part) -> tuple[_Part, _Content | DamagedError]:
        try:
            content = self._store.file(self._number).read(part.start, part.end - part.start)
            if part.codec and self._skims and not (part.checksum or has_checksum(content)):
                pieces = limited_pieces(part.codec, content, SKIM_PIECE)
                start, size = skim(pieces, part.unpacked_size)
                return part, _Content(memoryview(start), size)
            if part.codec:
                content = memoryview(decompress(part.codec, content))
        except DamagedError as error:
            return part, error
        if part.checksum and isal_zlib.crc32(content) != part.checksum:
            return part, DamagedError("fails its checksum")
        return part, _Content(content, len(content))

    def _declare(self, op: int, fields: bytes) -> None:
        number, schema = struct.unpack_from("<HH", fields)
        if op == Op.SCHEMA:
            (kind, encoding), used = _texts(fields, 2, 2)
            text = _text(fields, used, binary=True)[0]  # Protobuf's schemas are no text.
            self._schemas[number] = kind, Schema(text, "", encoding if text else "")
        elif number not in self._channels or schema in self._schemas:
            (topic, encoding), used = _texts(fields, 4, 2)
            notes = {}
            end = min(used + 4 + struct.unpack_from("<I", fields, used)[0], len(fields))
            used = used + 4
            while used < end:
                (key, value), used = _texts(fields, used, 2)
                notes[key] = value
            kind, definition = self._schemas.get(schema, ("unknown", Schema()))
            self._channels[number] = self._catalogue.channel(
                topic, kind, encoding, definition, notes
            )


def _after_indexes(buffer: memoryview, position: int) -> int:
    """Where the first record starts that is not a message index wholly inside the buffer."""
    unpack, size = RECORD.unpack_from, len(buffer)
    while position + RECORD.size <= size:
        op, length = unpack(buffer, position)
        if op != _MESSAGE_INDEX or position + RECORD.size + length > size:
            break
        position += RECORD.size + length
    return position


def _slice(content: memoryview, position: int, size: int) -> memoryview:
    return content[position : position + size]


def _text(fields: Bytes, position: int, *, binary: bool = False) -> tuple[str, int]:
    end = position + 4 + struct.unpack_from("<I", fields, position)[0]
    if end > len(fields):
        raise DamagedError("holds a name of an impossible size")
    return str(fields[position + 4 : end], "utf-8", "surrogateescape" if binary else "replace"), end


def _texts(fields: bytes, position: int, count: int) -> tuple[list[str], int]:
    texts = []
    for _ in range(count):
        text, position = _text(fields, position)
        texts.append(text)
    return texts, position
