"""The two codecs of rosbag2 and MCAP. Both release the GIL."""

from typing import Literal, TypeAlias

Compression: TypeAlias = Literal["none", "zstd", "lz4"]


def compress(codec: Compression, data: bytes) -> bytes:
    """One frame of `codec`, at its fast level: sensor data gains little from more effort."""
    if codec == "zstd":
        import zstandard

        return zstandard.compress(data, level=1)
    import lz4.frame

    return bytes(lz4.frame.compress(data))
