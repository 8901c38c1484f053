"""Finds the records in a stretch of an MCAP, with one short Python step for each."""

import struct
from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

from mimic_ros.bag.channels import LARGEST_HELD, PEEK_SIZE
from mimic_ros.bag.mcap_records import MESSAGE, MESSAGE_FIELDS, MESSAGE_OP, RECORD, Op
from mimic_ros.bag.records import BATCH_BYTES, Records, gather
from mimic_ros.util.errors import DamagedError

Read: TypeAlias = Callable[[int, int], memoryview]

_LENGTH = struct.Struct("<xQ")
_SMALL = 2 * PEEK_SIZE  # A larger record is stepped over, and only its start is kept.
SKIM_PIECE = 128 << 10  # One block of zstd.
_MOST_SKIMMED = 500  # Records. Stepping over more would cost more than it spares.
_FIRST_READ, _LARGEST_READ = 16 << 10, 1 << 20


def skim(pieces: Iterator[bytes], size: int) -> tuple[bytearray, int]:
    """A chunk's records up to the start of a large last one, and the size of all of them.

    A writer ends a chunk with the image or cloud that fills it, so that is most of the chunk.
    """
    content, position, steps = bytearray(), 0, 0
    for piece in pieces:
        content += piece
        while position + MESSAGE.size + PEEK_SIZE <= len(content) and steps < _MOST_SKIMMED:
            op, length = RECORD.unpack_from(content, position)
            position, steps = position + RECORD.size + length, steps + 1
            if op == MESSAGE_OP and position == size > len(content) + SKIM_PIECE:
                return content, size
    return content, len(content)


class Scanner:
    """Gathers the starts of records. Their fields are then read all at once."""

    def __init__(self) -> None:
        # By channel number: whether even its large messages are needed whole. The reader fills it.
        self.needs_whole: dict[int, bool] = {}
        self._read_size = _FIRST_READ
        self._clear()

    def _clear(self) -> None:
        self._data = bytearray()
        self._offsets: list[int] = []  # Of each record, in the run that it was read with.
        self._runs: list[tuple[int, int, int]] = []  # First record, place in `_data`, address.
        self._whole: list[int] = []  # The large records that were kept whole.
        self._met_new_channel = False

    @property
    def full(self) -> bool:
        """Whether it is time to `take`."""
        return len(self._data) > BATCH_BYTES or self._met_new_channel

    def scan(self, read: Read, position: int, end: int, address: int) -> Iterator[None]:
        """Add the records from `position` to `end`, and pause whenever it is `full`."""
        while position < end:
            window = read(position, min(self._read_size, end - position))
            used = self._add_window(window, address + position, end - position, read, position)
            # Small messages are read in ever larger pieces; payloads are never read far into.
            self._read_size = (
                _FIRST_READ if used > len(window) else min(2 * self._read_size, _LARGEST_READ)
            )
            position += used
            if self.full:
                yield

    def _add_window(
        self, window: memoryview, address: int, room: int, read: Read, read_at: int
    ) -> int:
        """Add the records that start in `window`, and give where the next one starts."""
        offsets, unpack, size = self._offsets, _LENGTH.unpack_from, len(window)
        append, position, last = offsets.append, 0, size - RECORD.size
        while True:
            first, start = len(offsets), position
            while position <= last:
                (length,) = unpack(window, position)
                if not MESSAGE_FIELDS <= length <= _SMALL:
                    break
                append(position)
                position += RECORD.size + length
            if position > size:
                position = offsets.pop()
            kept = following = position
            if position <= last:
                op, length = RECORD.unpack_from(window, position)
                following = position + RECORD.size + length
                kept = following if length <= _SMALL else position + MESSAGE.size + PEEK_SIZE
                if following > room or not op or (op == MESSAGE_OP and length < MESSAGE_FIELDS):
                    following = -1
                if following < 0 or kept > size:
                    kept = position
                else:
                    append(position)
            if kept > start:
                self._runs.append((first, len(self._data) - start, address))
                self._data += window[start:kept]
            if following < 0 or not kept:
                raise DamagedError("holds a record of an impossible size")
            if kept == position:
                return position
            if kept < following and self._is_needed_whole(window, position):
                self._add_rest(read(read_at + kept, following - kept), following - kept)
            if following >= size:
                return int(following)
            position = following

    def _is_needed_whole(self, window: memoryview, position: int) -> bool:
        op, length, channel, *_ = MESSAGE.unpack_from(window, position)
        if op != MESSAGE_OP or length > LARGEST_HELD:
            return False
        self._met_new_channel |= channel not in self.needs_whole
        return self.needs_whole.get(channel, False)

    def _add_rest(self, rest: memoryview, size: int) -> None:
        if len(rest) == size:  # The last record of a skimmed chunk has no end.
            self._data += rest
            self._whole.append(len(self._offsets) - 1)

    def take(self) -> tuple[Records, list[tuple[int, int, int]]]:
        """The messages, under the file's own channel numbers; and the declarations among them.

        A declaration is its opcode, and the address and the size of its fields.
        """
        firsts, places, addresses = np.array(self._runs, np.int64).reshape(-1, 3).T
        offsets = np.array(self._offsets, np.int64)
        counts = np.diff(firsts, append=len(self._offsets))
        data, whole = np.frombuffer(self._data, np.uint8), self._whole
        self._clear()
        starts = offsets + np.repeat(places, counts)
        addresses = offsets + np.repeat(addresses, counts)
        ops, lengths = data[starts], gather(data, starts + 1, "<i8")
        is_whole = lengths <= _SMALL
        is_whole[whole] = True
        declared = (ops == Op.SCHEMA) | (ops == Op.CHANNEL)
        columns = (ops[declared], addresses[declared] + RECORD.size, lengths[declared])
        rows = ops == MESSAGE_OP
        starts, sizes = starts[rows], lengths[rows] - MESSAGE_FIELDS
        messages = Records(
            data,
            starts=starts + MESSAGE.size,
            held=np.where(is_whole[rows], sizes, PEEK_SIZE),
            sizes=sizes,
            channels=gather(data, starts + RECORD.size, "<u2").astype(np.int64),
            received=gather(data, starts + RECORD.size + 6, "<i8"),
            published=gather(data, starts + RECORD.size + 14, "<i8"),
            addresses=addresses[rows] + MESSAGE.size,
            stored_sizes=sizes,
        )
        return messages, list(zip(*(each.tolist() for each in columns), strict=True))
