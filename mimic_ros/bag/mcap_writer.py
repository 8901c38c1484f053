"""An append-only MCAP writer."""

import struct
import zlib
from collections import defaultdict, deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from mimic_ros import __version__
from mimic_ros.bag.channels import HASH_KEY, QOS_KEY
from mimic_ros.bag.compression import compress
from mimic_ros.bag.mcap_records import (
    MAGIC,
    MESSAGE,
    MESSAGE_FIELDS,
    MESSAGE_OP,
    RECORD,
    Op,
    channel_map,
    record,
    sized,
    text_map,
)
from mimic_ros.bag.metadata import Contents, offered_qos
from mimic_ros.bag.packing import Packed
from mimic_ros.ros.types import Bytes, Schema, Topic, definition
from mimic_ros.util.disk import AppendFile
from mimic_ros.util.threads import thread_count

_CHUNK_SIZE = 768 << 10  # As rosbag2.


@dataclass
class _Chunk:
    parts: list[Bytes] = field(default_factory=list)
    size: int = 0
    index: defaultdict[int, list[int]] = field(default_factory=lambda: defaultdict(list))

    # Rows, and how far they moved.
    runs: list[tuple[Packed, int, int, int]] = field(default_factory=list)

    def indexes(self) -> tuple[dict[int, bytes], int, int]:
        """For each channel the times and offsets of its messages; and the first and the last time."""
        times = [time for entries in self.index.values() for time in entries[::2]]
        indexes = {
            channel: struct.pack(f"<{len(each)}Q", *each) for channel, each in self.index.items()
        }
        if self.runs:
            columns = [
                (each.channels[a:b], each.received[a:b], each.offsets[a:b] + moved)
                for each, a, b, moved in self.runs
            ]
            channels, received, offsets = map(np.concatenate, zip(*columns, strict=True))
            order = np.argsort(channels.astype(np.uint16), kind="stable")
            counts = np.bincount(channels)
            pairs = np.column_stack([received, offsets])[order].astype("<u8").tobytes()
            ends = (16 * counts.cumsum()).tolist()
            for channel in np.flatnonzero(counts).tolist():
                indexes[channel] = (
                    indexes.get(channel, b"")
                    + pairs[ends[channel] - 16 * counts.item(channel) : ends[channel]]
                )
            times += [int(received.min()), int(received.max())]
        return indexes, min(times), max(times)


class McapWriter:
    """Writes an indexed MCAP with the `ros2` profile."""

    def __init__(self, path: Path, compression: str = "none") -> None:
        self._file = AppendFile(path)
        self._compression = compression
        self._pool = ThreadPoolExecutor(thread_count())
        self._compressing: deque[tuple[_Chunk, Future[bytes]]] = deque()
        self._chunk = _Chunk()
        self._declarations: list[bytes] = []  # They go out with the next write.
        self._schema_ids: dict[tuple[str, Schema], int] = {}
        self._summary: dict[Op, list[bytes]] = defaultdict(list)
        self._file.append(
            [MAGIC, record(Op.HEADER, sized("ros2"), sized(f"mimic_ros {__version__}"))]
        )

    def add_topic(self, channel: int, topic: Topic) -> None:
        """Declare a channel before its first message."""
        key = topic.type, (schema := definition(topic))
        if key not in self._schema_ids:
            number = self._schema_ids[key] = len(self._schema_ids) + 1
            self._declare(
                Op.SCHEMA,
                struct.pack("<H", number),
                sized(topic.type),
                sized(schema.encoding),
                sized(schema.text),
            )
        notes = {QOS_KEY: offered_qos(topic), HASH_KEY: schema.digest, **dict(topic.notes)}
        numbers = struct.pack("<HH", channel, self._schema_ids[key])
        self._declare(
            Op.CHANNEL, numbers, sized(topic.name), sized(topic.serialization), text_map(notes)
        )

    def _declare(self, op: Op, *fields: bytes) -> None:
        self._summary[op].append(record(op, *fields))
        self._declarations.append(self._summary[op][-1])

    def write(self, channel: int, time: int, parts: Sequence[Bytes], published: int) -> None:
        """Add one message. The parts must not change until the next sync."""
        chunk, size = self._chunk, sum(map(len, parts))
        chunk.index[channel] += (time, chunk.size)
        chunk.parts.append(
            MESSAGE.pack(MESSAGE_OP, size + MESSAGE_FIELDS, channel, 0, time, published)
        )
        chunk.parts += parts
        chunk.size += size + MESSAGE.size
        if chunk.size >= _CHUNK_SIZE:
            self._end_chunk(backlog=thread_count())

    def write_packed(self, packed: Packed, start: int, end: int) -> None:
        """Add some of the messages."""
        chunk, first, last = self._chunk, packed.offsets.item(start), packed.offsets.item(end)
        chunk.runs.append((packed, start, end, chunk.size - first))
        chunk.parts.append(packed.data[first:last])
        chunk.size += last - first
        if chunk.size >= _CHUNK_SIZE:
            self._end_chunk(backlog=thread_count())

    def sync(self) -> None:
        """Put all messages so far on the disk, as whole chunks."""
        self._end_chunk(backlog=0)
        self._file.sync()

    def _end_chunk(self, backlog: int) -> None:
        chunk, self._chunk = self._chunk, _Chunk()
        if chunk.size and self._compression == "none":
            self._write_chunk(chunk, "", chunk.parts, chunk.size)
        elif chunk.size:
            self._compressing.append((chunk, self._pool.submit(self._compressed, chunk)))
        while len(self._compressing) > backlog:
            chunk, future = self._compressing.popleft()
            self._write_chunk(chunk, self._compression, [future.result()], len(future.result()))

    def _compressed(self, chunk: _Chunk) -> bytes:
        data, chunk.parts = b"".join(chunk.parts), []
        return compress(self._compression, data)

    def _write_chunk(self, chunk: _Chunk, codec: str, body: list[Bytes], stored: int) -> None:
        by_channel, *times = chunk.indexes()
        span = struct.pack("<QQ", *times)
        fields = span + struct.pack("<QI", chunk.size, 0) + sized(codec) + struct.pack("<Q", stored)
        self._append_declarations()
        length = RECORD.size + len(fields) + stored
        indexes, offsets = bytearray(), {}
        for channel, pairs in by_channel.items():
            offsets[channel] = self._file.size + length + len(indexes)
            indexes += record(Op.MESSAGE_INDEX, struct.pack("<H", channel), sized(pairs))
        self._summary[Op.CHUNK_INDEX].append(
            record(
                Op.CHUNK_INDEX,
                span,
                struct.pack("<QQ", self._file.size, length),
                channel_map(offsets),
                struct.pack("<Q", len(indexes)),
                sized(codec),
                struct.pack("<QQ", stored, chunk.size),
            )
        )
        self._file.append(
            [RECORD.pack(Op.CHUNK, length - RECORD.size) + fields, *body, bytes(indexes)]
        )

    def _append_declarations(self) -> None:
        if self._declarations:
            self._file.append([b"".join(self._declarations)])
            self._declarations.clear()

    def finish(self, contents: Contents, metadata: str) -> None:
        """Write the indexes that make the file whole."""
        self._end_chunk(backlog=0)
        self._append_declarations()
        notes = record(Op.METADATA, sized("rosbag2"), text_map({"serialized_metadata": metadata}))
        place = struct.pack("<QQ", self._file.size, len(notes))
        self._file.append([notes, record(Op.DATA_END, bytes(4))])
        groups = self._summary
        totals = (
            len(groups[Op.SCHEMA]),
            len(groups[Op.CHANNEL]),
            0,
            1,
            len(groups[Op.CHUNK_INDEX]),
        )
        statistics = struct.pack(
            "<QHIIIIQQ", sum(contents.counts), *totals, contents.first, contents.last
        )
        groups[Op.STATISTICS] = [
            record(Op.STATISTICS, statistics, channel_map(dict(enumerate(contents.counts, 1))))
        ]
        groups[Op.METADATA_INDEX] = [record(Op.METADATA_INDEX, place, sized("rosbag2"))]
        summary, offsets = b"", b""
        for op, records in sorted(groups.items()):
            if group := b"".join(records):
                offsets += record(
                    Op.SUMMARY_OFFSET,
                    struct.pack("<BQQ", op, self._file.size + len(summary), len(group)),
                )
                summary += group
        footer = RECORD.pack(Op.FOOTER, 20) + struct.pack(
            "<QQ", self._file.size, self._file.size + len(summary)
        )
        checked = summary + offsets + footer
        self._file.append([checked, struct.pack("<I", zlib.crc32(checked)), MAGIC])
        self._file.sync()

    def close(self) -> None:
        """Release the file, finished or not."""
        self._pool.shutdown(cancel_futures=True)
        self._file.close()
