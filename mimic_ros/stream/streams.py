"""What the collector has gathered: one stream for each thing that was said over time."""

import dataclasses
import struct
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from mimic_ros.bag.channels import Channel
from mimic_ros.bag.messages import Messages
from mimic_ros.bag.places import Places
from mimic_ros.geometry.arrays import Floats, Integers
from mimic_ros.geometry.track import Track, pose_rows, usable_track
from mimic_ros.ros.types import Bytes
from mimic_ros.scene.formats.calibration import Calibration
from mimic_ros.stream.manifest_v1 import ActorRecord
from mimic_ros.stream.manifest_v2 import Details, Manifest
from mimic_ros.util.errors import DamagedError, MimicError

T = TypeVar("T")
_MOST_FRAMES = 64


@dataclass(eq=False)
class Timed:
    """Header stamps and receive times, in the order of the bag."""

    topic: str
    type: str
    stamps: Integers
    received: Integers

    def __len__(self) -> int:
        return len(self.stamps)


class Shape(NamedTuple):
    """What the start of a message says. `encoding` is also a compressed image's `format`."""

    frame: str = ""
    encoding: str = ""
    width: int = 0  # Of an image; 0 for a compressed one that is neither PNG nor JPEG.
    height: int = 0
    fields: tuple[str, ...] = ()  # Of a cloud.


@dataclass(eq=False)
class MessageStream(Timed):
    """Messages that have not been read beyond their start."""

    messages: Messages
    shapes: list[Shape]  # Each distinct one.
    shape_numbers: NDArray[Any]  # For each message.
    written_stamps: Integers  # As in the messages, whatever becomes of `stamps`.
    marks: Integers | None = None  # Numbers for each row, whose meaning its decoder knows.
    decoder: Any = None  # Where it takes one that has learnt about this stream.

    @cached_property
    def usual_shape(self) -> Shape:
        """The most frequent shape."""
        return self.shapes[int(np.bincount(self.shape_numbers).argmax())]

    def __getitem__(self, rows: Integers) -> "MessageStream":
        return dataclasses.replace(
            self,
            stamps=self.stamps[rows],
            received=self.received[rows],
            messages=self.messages[rows],
            shape_numbers=self.shape_numbers[rows],
            written_stamps=self.written_stamps[rows],
            marks=None if self.marks is None else self.marks[rows],
        )

    def by_frame(self) -> list["MessageStream"]:
        """One stream for each frame id, in their order. A message without one goes with the usual."""
        frames = [each.frame or self.usual_shape.frame for each in self.shapes]
        if len(names := sorted(set(frames))) < 2:
            return [self]
        owners = np.searchsorted(names, frames)[self.shape_numbers]
        if len(names) > _MOST_FRAMES:
            raise MimicError(
                f"{self.topic}: names over {_MOST_FRAMES} frames; list it under `exclude` in the rig"
            )
        return [
            self[rows]
            for number in range(len(names))
            if len(rows := np.flatnonzero(owners == number))
        ]

    def decoded(self, row: int, decode: Callable[[Bytes], T]) -> T:
        """One whole message."""
        try:
            return decode(self.messages.load(row))
        except struct.error:
            raise DamagedError(f"is not a whole {self.type}") from None


@dataclass(eq=False)
class Series(Timed):
    """Rows of numbers that place `child` in `frame`, or that a sensor in `frame` measured."""

    frame: str
    child: str
    values: Floats
    static: bool = False

    @cached_property
    def constant(self) -> bool:
        """Whether it is static, or is a static transform that is repeated on /tf."""
        return self.static or bool((self.values == self.values[0]).all())

    def pose_rows(self) -> Integers:
        """The rows that `track` keeps."""
        return pose_rows(self.stamps, self.values[:, :7])

    def track(self) -> Track:
        """The real poses, by time."""
        return usable_track(self.stamps, self.values[:, :7])


@dataclass(frozen=True)
class Calibrated:
    """A CameraInfo that differed from the one before it."""

    stamp: int
    received: int
    frame: str
    calibration: Calibration


@dataclass
class Streams:
    """Everything in a bag that can become part of a scene."""

    channels: list[Channel]
    name: str = ""
    places: dict[Channel, Places] = field(default_factory=dict)  # Of all that may be kept as it is.
    by_topic: dict[str, MessageStream] = field(default_factory=dict)
    series: list[Series] = field(default_factory=list)
    links: list[Series] = field(default_factory=list)
    calibrations: dict[str, list[Calibrated]] = field(default_factory=dict)
    manifests: list[Manifest] = field(default_factory=list)
    # By topic, then stamp and repeat.
    frame_details: dict[str, dict[tuple[int, int], Details]] = field(default_factory=dict)
    actors: dict[str, ActorRecord] = field(default_factory=dict)
    # The first and last stamps of each actor's records.
    lives: dict[str, tuple[int, int]] = field(default_factory=dict)
    # By attribute and owner: stamps, and three numbers for each.
    velocities: dict[tuple[str, str], tuple[Any, Any]] = field(default_factory=dict)
    is_part: bool = False  # Of a longer bag.

    def count(self, stream: Timed) -> int:
        """How many messages a stream has in the whole bag."""
        if not self.is_part:
            return len(stream)
        return sum(each.count for each in self.channels if each.topic == stream.topic)

    def busiest(self, topic: str) -> Series | None:
        """The series of a topic. One that changes its frames has several."""
        return max((each for each in self.series if each.topic == topic), key=len, default=None)

    def has(self, topic: str | None) -> bool:
        """Whether the bag has messages on a topic."""
        return any(each.topic == topic and each.count for each in self.channels)
