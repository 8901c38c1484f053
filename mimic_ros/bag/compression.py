"""The codecs of bags. All release the GIL."""

import bz2
import io
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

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
    import lz4.frame
    import zstandard

    openers: dict[str, Callable[[BinaryIO], Any]] = {
        "zstd": lambda file: zstandard.ZstdDecompressor().stream_reader(
            file, read_size=piece_size, read_across_frames=True
        ),
        "lz4": lz4.frame.open,
        "bz2": bz2.open,
    }
    if codec not in openers:
        raise DamagedError(f"is compressed with {codec[:20]!r}, which is not known")
    try:
        with openers[codec](stream) as reader:
            read = reader.read if codec == "zstd" else reader.read1
            while piece := read(piece_size):
                yield piece
    except EOFError:
        return
    except (zstandard.ZstdError, RuntimeError, OSError) as error:
        raise DamagedError(f"cannot be unpacked ({error})") from None
