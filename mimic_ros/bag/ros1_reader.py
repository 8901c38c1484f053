"""Reads a ROS 1 bag through rosbags' index of it, so that any message can be loaded later."""

import struct
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
from rosbags.rosbag1 import Reader

from mimic_ros.bag.channels import LARGEST_HELD, PEEK_SIZE, Catalogue, Channel
from mimic_ros.bag.records import Records, RecordsBuilder, Selection, Survey
from mimic_ros.bag.store import BagStore, Region
from mimic_ros.geometry.arrays import Integers
from mimic_ros.geometry.time import SECOND, Window
from mimic_ros.ros.types import Schema
from mimic_ros.util.errors import DamagedError, MimicError
from mimic_ros.util.threads import ordered_map

_CODECS = {b"BZh": "bz2", b"\x04\x22\x4d": "lz4"}
_LENGTH = struct.Struct("<I")
_Found: TypeAlias = tuple[bytes, int, int, int, int]  # As `RecordsBuilder.add` takes it.


class _Lost(NamedTuple):
    channel: Channel
    cause: str


class Ros1Reader:
    """One .bag file."""

    def __init__(self, store: BagStore, number: int, catalogue: Catalogue) -> None:
        self._store, self._number, self._catalogue = store, number, catalogue
        self._name = store.files[number]
        path, parts = store.file(number).on_disk().path, [np.empty((0, 4), np.int64)]
        try:
            with Reader(path) as reader:
                self._chunks = {
                    place: (chunk.datapos, chunk.datasize) for place, chunk in reader.chunks.items()
                }
                for link in reader.connections:
                    channel = catalogue.channel(
                        link.topic,
                        link.msgtype,
                        "ros1",
                        Schema(link.msgdef.data, "", "ros1msg"),
                        {"latching": str(getattr(link.ext, "latching", 0))},
                    )
                    rows = [
                        (each.chunk_pos, each.offset, each.time, channel.number)
                        for each in reader.indexes[link.id]
                    ]
                    parts.append(np.array(rows, np.int64).reshape(-1, 4))
        except Exception as error:  # A damaged index fails in many ways, MemoryError among them.
            raise MimicError(
                f"{self._name}: cannot be opened ({error}); run `rosbag reindex` on it"
            ) from None
        index = np.concatenate(parts)
        self._index = index[np.lexsort((index[:, 1], index[:, 0]))]

    def survey(self) -> Survey | None:
        """See `Container`."""
        times, channels = self._index[:, 2], self._catalogue.channels
        counts = {
            channels[number]: count for number, count in Counter(self._index[:, 3].tolist()).items()
        }
        return Survey(Window(int(times.min()), int(times.max()) + 1), counts) if counts else None

    def first_spans(self, channels: Iterable[Channel]) -> Iterator[Window]:
        """See `Container`."""
        for channel in channels:
            first = int(self._index[self._index[:, 3] == channel.number, 2].min())
            yield Window(first, first + SECOND)

    def records(self, selection: Selection | None) -> Iterator[Records]:
        """See `Container`."""
        index, channels, builder, lost = self._index, self._catalogue.channels, RecordsBuilder(), []
        if selection:
            wanted = np.zeros(len(index), bool)
            for channel in channels:
                rows = np.flatnonzero(index[:, 3] == channel.number)
                wanted[rows] = selection.admits(channel, index[rows, 2])
            index = index[wanted]
        groups = np.split(index, np.flatnonzero(np.diff(index[:, 0])) + 1) if len(index) else []
        chunks = [(self._address_of(rows.item(0)), rows) for rows in groups]
        is_packed = bool(chunks) and self._store.is_packed(chunks[0][0])
        read = partial(self._read_chunk, is_packed=is_packed)
        for found in (ordered_map if is_packed else map)(read, chunks):
            for message in found:
                if isinstance(message, _Lost):
                    message.channel.lost += 1
                    lost.append(f"the first, on {message.channel.topic}, {message.cause}")
                elif builder.add(*message):
                    yield builder.take()
        if lost:
            self._catalogue.damaged = True
            self._catalogue.notes.append(
                f"{self._name}: damaged messages were skipped ({len(lost)}); {lost[0]}"
            )
        yield builder.take()

    def _address_of(self, chunk: int) -> int:
        """Where the content of the chunk at a position of the file starts."""
        store, (start, size) = self._store, self._chunks.get(chunk, (0, 0))
        if codec := _CODECS.get(bytes(store.file(self._number).read(start, 3))):
            return store.address(Region(self._number, codec, start, size))
        return store.address(Region(self._number)) + start

    def _read_chunk(self, chunk: tuple[int, Integers], *, is_packed: bool) -> list[_Found | _Lost]:
        """The messages of some rows of the index, given the address of their chunk."""
        found: list[_Found | _Lost] = []
        for _, offset, time, number in chunk[1].tolist():
            channel, address, size, start = self._catalogue.channels[number], 0, 0, b""
            try:
                if channel.need:
                    address, size = self._locate(chunk[0] + offset)
                    is_whole = size <= LARGEST_HELD and channel.is_held_whole(is_packed=is_packed)
                    start = bytes(
                        self._store.load(address, size if is_whole else min(size, PEEK_SIZE))
                    )
                found.append((start, size, number, time, address))
            except DamagedError as error:
                found.append(_Lost(channel, error.cause))
        return found

    def _locate(self, address: int) -> tuple[int, int]:
        """The address and the size of the message whose record the index puts at `address`."""
        store = self._store
        try:
            while True:  # An index may point at the connection record before its message.
                (header_size,) = _LENGTH.unpack(store.load(address, 4))
                header = bytes(store.load(address + 4, min(header_size, 1 << 16) + 4))
                (data_size,) = _LENGTH.unpack_from(header, header_size)
                address += 8 + header_size + data_size
                if b"op=\x07" not in header or b"topic=" not in header:
                    return address - data_size, data_size
        except struct.error:
            raise DamagedError("has an impossible size") from None
