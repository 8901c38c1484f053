"""What the collector has gathered: one stream for each thing that was said over time."""

from dataclasses import dataclass, field
from typing import Any

from mimic_ros.bag.received import Channel, Excerpt, Load
from mimic_ros.geometry.arrays import Floats, Integers
from mimic_ros.geometry.track import Track, pose_rows, usable_track
from mimic_ros.kinds.camera.messages import ImageShape
from mimic_ros.scene.formats.calibration import Calibration
from mimic_ros.stream.manifest_v1 import ActorRecord, Details, Manifest


@dataclass(eq=False)
class Timed:
    """Header stamps and receive times, in the order of the bag."""

    topic: str
    type: str
    stamps: Integers
    received: Integers

    def __len__(self) -> int:
        return len(self.stamps)


@dataclass(eq=False)
class Bulk(Timed):
    """Messages that have not been read beyond their start. Only images have more than a frame."""

    shapes: list[ImageShape]
    loads: list[Load]
    ranks: Integers
    written_stamps: Integers  # As in the messages, whatever becomes of `stamps`.


@dataclass(eq=False)
class Series(Timed):
    """Rows of numbers that place `child` in `frame`, or that a sensor in `frame` measured."""

    frame: str
    child: str
    values: Floats
    static: bool = False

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
    bulks: dict[str, Bulk] = field(default_factory=dict)
    series: list[Series] = field(default_factory=list)
    links: list[Series] = field(default_factory=list)
    calibrations: dict[str, list[Calibrated]] = field(default_factory=dict)
    manifests: list[Manifest] = field(default_factory=list)
    frame_details: dict[tuple[str, int, int], Details] = field(default_factory=dict)
    actors: dict[str, ActorRecord] = field(default_factory=dict)
    lives: dict[str, tuple[int, int]] = field(default_factory=dict)  # When each was told of.
    # By attribute and owner: stamps, and three numbers for each.
    velocities: dict[tuple[str, str], tuple[Any, Any]] = field(default_factory=dict)
    excerpt: Excerpt | None = None

    def count(self, stream: Timed) -> int:
        """How many messages a stream has in the whole bag."""
        if self.excerpt is None:
            return len(stream)
        return sum(each.count for each in self.channels if each.topic == stream.topic)

    def busiest(self, topic: str) -> Series | None:
        """The series of a topic. One that changes its frames has several."""
        return max((each for each in self.series if each.topic == topic), key=len, default=None)
