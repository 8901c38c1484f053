"""Reads a ROS 1 bag through rosbags' index of it, so that any message can be loaded later."""

import struct
from collections.abc import Callable
from functools import partial
from pathlib import Path

from rosbags.rosbag1 import Reader

from mimic_ros.bag.container import Catalogue, Messages, OpenFile, Packed
from mimic_ros.bag.received import Excerpt
from mimic_ros.geometry.time import Window
from mimic_ros.util.errors import DamagedError, MimicError

_CODECS = {b"BZh": "bz2", b"\x04\x22\x4d": "lz4"}


class Ros1Reader:
    """One .bag file."""

    def __init__(self, file: OpenFile, path: Path, catalogue: Catalogue) -> None:
        self._file, self._catalogue = file, catalogue
        try:
            with Reader(path) as reader:
                self._chunks = {
                    place: (chunk.datapos, chunk.datasize) for place, chunk in reader.chunks.items()
                }
                links = [
                    (each.topic, each.msgtype, reader.indexes[each.id])
                    for each in reader.connections
                ]
        except Exception as error:  # A damaged index fails in many ways, MemoryError among them.
            raise MimicError(
                f"{file.name}: cannot be opened ({error}); run `rosbag reindex` on it"
            ) from None
        self._entries = []
        for topic, kind, index in links:
            channel = catalogue.channel(topic, kind, "ros1")
            channel.count += len(index)
            catalogue.totals[channel] += len(index)
            self._entries += [
                (each.chunk_pos, each.offset, each.time, channel) for each in index if channel.need
            ]
        self._entries.sort(key=lambda entry: entry[:2])

    def survey(self) -> Window | None:
        """See `Container`."""
        times = [entry[2] for entry in self._entries]
        return Window(min(times), max(times) + 1) if times else None

    def messages(self, excerpt: Excerpt | None) -> Messages:
        """See `Container`."""
        lost = []
        for place, offset, time, channel in self._entries:
            if excerpt and not excerpt.admit(channel, time):
                continue
            load = partial(self._read, place, offset)
            try:
                data = load()
            except DamagedError as error:
                lost.append(f"the first, on {channel.topic}, {error}")
            else:
                yield channel, time, data, load
        if lost:
            self._catalogue.notes.append(
                f"{self._file.name}: damaged messages were skipped ({len(lost)}); {lost[0]}"
            )

    def _read(self, place: int, offset: int) -> memoryview:
        start, size = self._chunks[place]
        if codec := _CODECS.get(bytes(self._file.read(start, 3))):
            read: Callable[[int, int], memoryview] = partial(
                self._file.read_packed, Packed(codec, start, size)
            )
        else:
            read, offset = self._file.read, start + offset
        try:
            while True:  # An index may point at the connection record before its message.
                (header_size,) = struct.unpack("<I", read(offset, 4))
                header = read(offset + 4, min(header_size, 1 << 16) + 4)
                (data_size,) = struct.unpack_from("<I", header, header_size)
                offset += 8 + header_size + data_size
                if b"op=\x07" not in bytes(header) or b"topic=" not in bytes(header):
                    return read(offset - data_size, data_size)
        except struct.error:
            raise DamagedError("has an impossible size") from None
