"""What the kinds of data work on while a bag is assembled."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from mimic_ros.geometry.arrays import Floats, Integers
from mimic_ros.geometry.time import Window
from mimic_ros.geometry.track import NO_TRACK, Track
from mimic_ros.rig.model import Rig, SensorRig
from mimic_ros.scene.extra_topics import ExtraTopics
from mimic_ros.scene.model import Actor, GeodeticOrigin, Sensor, SensorType
from mimic_ros.scene.payload import Payload
from mimic_ros.stream.findings import Findings
from mimic_ros.stream.manifest_v1 import SentRoute
from mimic_ros.stream.manifest_v2 import Manifest
from mimic_ros.stream.streams import MessageStream, Streams, Timed
from mimic_ros.stream.tf_tree import TfTree
from mimic_ros.util.errors import MimicError


class Request(NamedTuple):
    """How to read a bag."""

    rig: Rig
    poses: Track | None = None  # In place of the bag's own.
    images: str | None = None  # How to store pixels.
    sending: bool = False  # A name in the rig that the bag lacks is then one to send under.
    extra: Sequence[str] = ()  # Patterns of topics to keep, besides the rig's.
    # Extra topics are only described, so their messages need not be found again.
    brief: bool = False
    skims: bool = False  # The job skips a frame whose damage shows only when it is loaded.
    scratch: Path | None = None  # A folder with room for the extra topics, while the job runs.
    live: bool = False  # It is a journal, in which any sensor may be missing for a while.


class Declared(NamedTuple):
    """What the manifest says of a sensor."""

    sensor: Sensor  # With no frames or poses.
    route: SentRoute
    usual_flags: dict[str, Any]
    frameless: bool


@dataclass(eq=False)
class Binding:
    """A sensor with its stream. What the rig `stated` overrules what the manifest `declared`."""

    kind: SensorType
    name: str
    stated: SensorRig
    stream: MessageStream | None
    declared: Declared | None = None


@dataclass(frozen=True, eq=False)
class Context:
    """A stamp is `shift` after its instant, and an instant is `origin` after its timestamp."""

    request: Request
    streams: Streams
    findings: Findings
    tree: TfTree
    manifest: Manifest | None
    bindings: list[Binding]
    origin: int
    shift: int
    run_shifts: Sequence[int]  # Added to the stamps of each run of a clock that jumps back.
    complete: Window  # Outside these stamps, a part of a bag may lack messages.

    @property
    def rig(self) -> Rig:
        """The user's rig."""
        return self.request.rig

    @property
    def zero(self) -> int:
        """The stamp of timestamp 0."""
        return self.origin + self.shift

    def count(self, stamps: Integers) -> int:
        """How many of these stamps lie where nothing of the bag is missing."""
        return int(self.complete.holds(stamps).sum())

    def sent_topic(self, key: str) -> str | None:
        """The topic that the manifest gives for a key of the rig's `topics`."""
        return getattr(self.manifest.wiring.topics, key, None) if self.manifest else None

    def chosen_topic(self, key: str) -> str | None:
        """The topic that the rig states, if the bag has it and it is not just the manifest's own."""
        topic = self.rig.topics.get(key)
        return topic if topic != self.sent_topic(key) and self.streams.has(topic) else None

    def require_stated(self, key: str, source: str) -> None:
        """Refuse to take from another topic what the rig expects on one that the bag lacks."""
        topic = self.rig.topics.get(key, source)
        if topic != source and not self.request.sending:
            raise MimicError(
                f"topics.{key}: nothing on {topic} can be used; remove the key to take {source}"
            )

    def part_of(self, binding: Binding, number: int, stream: MessageStream) -> Binding:
        """The binding of one of several sensors on a topic. From the second on, each has its own entry."""
        if number == 1:
            return dataclasses.replace(binding, stream=stream)
        name, stated = f"{binding.name}_{number}", binding.stated
        entry = self.rig.sensors(binding.kind).get(name) or type(stated)()
        return Binding(binding.kind, name, entry, stream)

    def frame_of(self, binding: Binding, found: str) -> str:
        """The TF frame that places a sensor: the rig's, unless that is only a name to send under."""
        stated = binding.stated.frame
        renames = (self.request.sending or binding.declared) and stated not in self.tree.frames()
        return stated if stated and not renames else found


@dataclass(eq=False)
class Ego:
    """The vehicle's poses by stamp, and where they came from."""

    world: str = ""
    vehicle: str = ""
    track: Track = NO_TRACK
    linear: Floats | None = None
    angular: Floats | None = None
    stream: Timed | None = None
    geodetic_origin: GeodeticOrigin | None = None
    # Static transforms that join an upright world or vehicle to the bag's own frames.
    links: list[tuple[str, str, Floats]] = field(default_factory=list)


@dataclass(eq=False)
class Found:
    """A sensor, and the rig entry that sends it as it came."""

    sensor: Sensor
    entry: SensorRig
    binding: Binding
    topics: list[str]  # All that it is made of, its frames' first.


@dataclass(eq=False)
class Draft:
    """The scene as far as the kinds have read it, with what its rig.yaml needs."""

    ego: Ego = field(default_factory=Ego)
    given_poses: Track | None = None  # They replace the ego's once all else is placed.
    sensors: list[Found] = field(default_factory=list)
    actors: list[Actor] = field(default_factory=list)
    lights: Payload | None = None
    extras: ExtraTopics | None = None
    topics: dict[str, str] = field(default_factory=dict)
    sections: dict[str, Any] = field(default_factory=dict)
    held_links: set[tuple[str, str]] = field(default_factory=set)  # TF parents and children.
