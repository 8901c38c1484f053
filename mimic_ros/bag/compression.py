"""The codecs of bags. All release the GIL."""

import bz2
import io
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

from mimic_ros.ros.types import Bytes
from mimic_ros.util.errors import DamagedError
from mimic_ros.util.files import LARGEST_FRAME

_PIECE = 4 << 20


def compress(codec: str, data: bytes) -> bytes:
    """One frame of `codec`, at its fast level: sensor data gains little from more effort."""
    if codec == "zstd":
        import zstandard

        return zstandard.compress(data, level=1)
    import lz4.frame

    return bytes(lz4.frame.compress(data))


def is_zstd(data: Bytes) -> bool:
    """Whether bytes start as zstd does, which no serialized message, MCAP or database does."""
    return bytes(data[:4]) == b"\x28\xb5\x2f\xfd"


def has_checksum(frame: Bytes) -> bool:
    """Whether a zstd or lz4 frame ends in one. Both say so with the same bit."""
    return len(frame) > 4 and bool(frame[4] & 4)


def decompress(codec: str, data: Bytes) -> bytes:
    """As much as the data holds. Sizes that it states are not trusted."""
    return b"".join(limited_pieces(codec, data))


def limited_pieces(codec: str, data: Bytes, piece_size: int = _PIECE) -> Iterator[bytes]:
    """The content of one message or chunk. Only what is asked for is unpacked."""
    size = 0
    for piece in decompressed_pieces(codec, io.BytesIO(data), piece_size):
        if (size := size + len(piece)) > LARGEST_FRAME:
            raise DamagedError("unpacks to over 1 GiB, the limit for one message or chunk")
        yield piece


def decompressed_pieces(codec: str, stream: BinaryIO, piece_size: int = _PIECE) -> Iterator[bytes]:
    """The content of a compressed stream, up to its end or to where it was cut."""
    import zstandard

    if codec not in _DECODERS:
        raise DamagedError(f"is compressed with {codec[:20]!r}, which is not known")
    try:
        yield from _DECODERS[codec](stream, piece_size)
    except EOFError:
        return
    except (zstandard.ZstdError, RuntimeError, OSError) as error:
        raise DamagedError(f"cannot be unpacked ({error})") from None


def _zstd_pieces(stream: BinaryIO, size: int) -> Iterator[bytes]:
    import zstandard

    decompressor = zstandard.ZstdDecompressor()
    with decompressor.stream_reader(stream, read_size=size, read_across_frames=True) as reader:
        yield from iter(partial(reader.read, size), b"")


def _lz4_pieces(stream: BinaryIO, size: int) -> Iterator[bytes]:
    # lz4.frame.open would feed the decoder 8 kB at a time, which takes three times as long.
    from lz4.frame import create_decompression_context, decompress_chunk

    context, left = create_decompression_context(), memoryview(stream.read())
    while True:
        piece, used, _ = decompress_chunk(context, left, max_length=size)
        if not (piece or used):
            return
        left = left[used:]
        yield piece


def _bz2_pieces(stream: BinaryIO, size: int) -> Iterator[bytes]:
    with bz2.open(stream) as reader:
        yield from iter(partial(reader.read1, size), b"")


_DECODERS = {"zstd": _zstd_pieces, "lz4": _lz4_pieces, "bz2": _bz2_pieces}
