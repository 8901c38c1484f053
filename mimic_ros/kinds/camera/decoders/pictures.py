"""Decodes any picture of a video stream, from the key frame before it."""

import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from threading import Lock
from typing import Any, cast

from mimic_ros.bag.messages import Messages
from mimic_ros.geometry.arrays import Pixels
from mimic_ros.kinds.camera.decoders.bitstream import read_packet
from mimic_ros.ros.types import Bytes
from mimic_ros.scene.formats.images import MOST_PIXELS
from mimic_ros.util.errors import DamagedError

_OPEN_GROUPS = 3
_PICTURES_AHEAD = 12  # Decoded before they were asked for, as when threads overtake each other.


@dataclass(frozen=True, eq=False)
class Video:
    """The packets of one stream, in the order in which they are decoded."""

    codec: str
    packets: Messages
    body: Callable[[Bytes], Bytes]  # A message's bitstream.
    parameters: dict[int, bytes]  # For each key frame.

    def load(self, row: int) -> Bytes:
        """One packet; empty if its message is damaged."""
        try:
            return self.body(self.packets.load(row))
        except (DamagedError, struct.error):
            return b""

    def pictures(self, key: int, end: int) -> Iterator[Any]:
        """The whole pictures of these packets, in the order of display. Each has its packet's row as `pts`."""
        import av

        decoder: Any = av.CodecContext.create(self.codec, "r")
        is_av1 = self.codec == "libdav1d"
        decoder.options = {"err_detect": "explode", "max_pixels": str(MOST_PIXELS)}
        if is_av1:  # PyAV warns of an option that a decoder does not have.
            decoder.options |= {"max_frame_delay": "1"}
        decoder.thread_count = 1  # Threads work on whole groups of pictures, which scales better.
        for row in range(key, end):
            parameters = self.parameters[key] if row == key and not is_av1 else b""
            if data := parameters + bytes(self.load(row)):
                packet = av.Packet(data)
                packet.pts = row
                try:
                    yield from (each for each in decoder.decode(packet) if not each.is_corrupt)
                except av.FFmpegError:
                    if read_packet(self.codec, data).has_picture:
                        break  # What follows may refer to it.
        with suppress(av.FFmpegError):
            yield from (each for each in decoder.decode(None) if not each.is_corrupt)


class _Group:
    def __init__(self, pictures: Iterator[Any]) -> None:
        self.pictures, self.lock = pictures, Lock()
        self.ahead: dict[int, Any] = {}
        self.passed: set[int] = set()

    def take(self, row: int) -> Any:
        """None if it has gone by, or never comes."""
        with self.lock:
            while row not in self.passed and (picture := next(self.pictures, None)) is not None:
                self.passed.add(picture.pts)
                self.ahead[picture.pts] = picture
                if len(self.ahead) > _PICTURES_AHEAD:
                    del self.ahead[next(iter(self.ahead))]
            return self.ahead.pop(row, None)


class PictureReader:
    """Keeps its place in a few groups of pictures, so that reading in order decodes each packet once."""

    def __init__(self, video: Video) -> None:
        self._video, self._lock, self._groups = video, Lock(), dict[int, _Group]()

    def __reduce__(self) -> tuple[Any, ...]:
        return PictureReader, (self._video,)

    def pixels(self, row: int, key: int, end: int, *, is_last: bool) -> Pixels:
        """BGR. `key` and `end` bound the packets of its group, of which it may be the last picture."""
        for again in (False, True):
            with self._lock:
                if again or key not in self._groups:
                    self._groups.pop(key, None)
                    self._groups[key] = _Group(self._video.pictures(key, end))
                    for old in list(self._groups)[:-_OPEN_GROUPS]:
                        del self._groups[old]
                group = self._groups[key]
            picture = group.take(row)
            if picture is not None or row not in group.passed:
                break
        if is_last and not group.ahead:
            with self._lock:
                self._groups.pop(key, None)
        if picture is None:
            raise DamagedError("cannot be decoded whole")
        return cast("Pixels", picture.to_ndarray(format="bgr24"))
