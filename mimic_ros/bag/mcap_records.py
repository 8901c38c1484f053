"""The records of the MCAP format that we write and read."""

import struct
from collections.abc import Mapping
from enum import IntEnum

MAGIC = b"\x89MCAP0\r\n"
RECORD = struct.Struct("<BQ")  # Opcode and length.
MESSAGE = struct.Struct("<BQHIQQ")  # The same, then channel, sequence, log time and publish time.
MESSAGE_FIELDS = MESSAGE.size - RECORD.size


class Op(IntEnum):
    """Opcodes."""

    HEADER = 0x01
    FOOTER = 0x02
    SCHEMA = 0x03
    CHANNEL = 0x04
    MESSAGE = 0x05
    CHUNK = 0x06
    MESSAGE_INDEX = 0x07
    CHUNK_INDEX = 0x08
    STATISTICS = 0x0B
    METADATA = 0x0C
    METADATA_INDEX = 0x0D
    SUMMARY_OFFSET = 0x0E
    DATA_END = 0x0F


MESSAGE_OP = int(Op.MESSAGE)  # For the loops over every message, where an enum is slow.


def record(op: Op, *fields: bytes) -> bytes:
    """A whole record."""
    body = b"".join(fields)
    return RECORD.pack(op, len(body)) + body


def sized(data: bytes | str) -> bytes:
    """A string, map or array: its length in bytes, then the bytes."""
    raw = data.encode("utf-8", "surrogateescape") if isinstance(data, str) else data
    return struct.pack("<I", len(raw)) + raw


def text_map(entries: Mapping[str, str]) -> bytes:
    """A map from strings to strings."""
    return sized(b"".join(sized(key) + sized(value) for key, value in entries.items()))


def channel_map(entries: Mapping[int, int]) -> bytes:
    """A map from channels to numbers."""
    return sized(b"".join(struct.pack("<HQ", *entry) for entry in entries.items()))
