"""Turns the messages of one encoding into frames, whose content stays in the bag until it is used."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from msgspec.structs import replace

from mimic_ros.geometry.arrays import Integers
from mimic_ros.geometry.time import to_nanoseconds, to_seconds
from mimic_ros.ros.layout import Layout
from mimic_ros.ros.types import Bytes
from mimic_ros.scene.frame_list import FrameList
from mimic_ros.scene.model import Frame
from mimic_ros.scene.payload import Payload
from mimic_ros.stream.collecting import Load, Peek
from mimic_ros.stream.context import Context, Request
from mimic_ros.stream.findings import Findings
from mimic_ros.stream.streams import MessageStream, Streams
from mimic_ros.util.optional import missing_extra


class UndecodedError(Exception):
    """A stream whose frames cannot be had. The message gives the cause and the remedy."""


def require_extra(name: str) -> None:
    """Leave a stream undecoded if the package's extra that it needs is not installed."""
    if remedy := missing_extra(name):
        raise UndecodedError(f"its decoder is an extra; {remedy}")


class Decoder(ABC):
    """One message type. It must be picklable, since payloads refer to it."""

    type: str
    message: str | None = None  # The rig's `message` that sends frames as this type again.
    slow = False  # Whether `content` is worth a thread.
    # Whether its messages hold more than their frames do, or are far smaller. They are then kept too.
    is_encoded = False
    intrinsics: Any = None  # What the encoding alone tells of the sensor.

    @abstractmethod
    def peek(self, layout: Layout, load: Load) -> Peek:
        """What the start of a message says. `load` gives all of it, at a cost."""

    def frames(
        self, stream: MessageStream, streams: Streams, request: Request, findings: Findings
    ) -> MessageStream | None:
        """The stream with one row for each frame, which may span many messages; None if it has none."""
        return stream

    def lead_in(self, data: Bytes) -> float:
        """For how many seconds the messages before this one may be needed to decode it."""
        return 0.0

    def rank(self, stream: MessageStream, row: int) -> int:
        """As `Payload.rank`."""
        return int(stream.messages.addresses.item(row))

    @abstractmethod
    def content(self, stream: MessageStream, row: int) -> Any:
        """One frame, as a `Payload` gives it."""


@dataclass(frozen=True, eq=False)
class FrameSource:
    """The frames of one stream."""

    decoder: Decoder
    stream: MessageStream

    def content(self, row: int) -> Any:
        """One frame."""
        return self.decoder.content(self.stream, row)

    def measured(self, row: int, frame: Any, content: Any) -> Any:
        """A frame with what only its content tells."""
        return frame


class BagFrame(Payload):
    """A frame inside a bag."""

    __slots__ = ("_row", "_source")

    def __init__(self, source: FrameSource, row: int) -> None:
        self._source, self._row = source, row

    def make(self) -> Any:
        return self._source.content(self._row)

    def __str__(self) -> str:
        stream = self._source.stream
        return f"{stream.messages.store.name}: {stream.topic} message {self._row}"

    @property
    def rank(self) -> int:
        return self._source.decoder.rank(self._source.stream, self._row)

    @property
    def slow(self) -> bool:
        return self._source.decoder.slow

    def measured(self, frame: Any, content: Any) -> Any:
        return self._source.measured(self._row, frame, content)


def frame_list(
    context: Context,
    source: FrameSource,
    usual: Frame,
    unusual: Mapping[int, Frame] | None = None,
    rows: Integers | None = None,
) -> FrameList[Any]:
    """A stream's frames, or some `rows` of them, by time. Each is like `usual` unless it is `unusual`."""
    stamps = source.stream.stamps
    offsets = np.broadcast_to(float(getattr(usual, "stamp_offset", 0)), len(stamps))
    middles = stamps - to_nanoseconds(offsets[:1])
    if unusual:
        offsets = offsets.copy()
        offsets[list(unusual)] = [getattr(each, "stamp_offset", 0) for each in unusual.values()]
        middles = stamps - to_nanoseconds(offsets)
    build = partial(_frame, source, usual, unusual or {})
    frames = FrameList(build, range(len(stamps)), to_seconds(middles - context.zero), offsets)
    return (frames if rows is None or len(rows) == len(stamps) else frames[rows]).by_time()


def _frame(
    source: FrameSource, usual: Frame, unusual: Mapping[int, Frame], row: int, timestamp: float
) -> Frame:
    return replace(unusual.get(row, usual), filepath=BagFrame(source, row), timestamp=timestamp)
