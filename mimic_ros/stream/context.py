"""What every step of assembling works on."""

from dataclasses import dataclass, field

from mimic_ros.geometry.arrays import Floats, Integers
from mimic_ros.geometry.time import ALWAYS, Window, to_seconds
from mimic_ros.geometry.track import NO_TRACK, Track
from mimic_ros.kinds.payloads import Payloads
from mimic_ros.rig.model import Rig, SensorRig
from mimic_ros.scene.model import GeodeticOrigin, Sensor
from mimic_ros.stream.findings import Findings
from mimic_ros.stream.streams import Streams, Timed
from mimic_ros.stream.tf_tree import TfTree


@dataclass(frozen=True, eq=False)
class Context:
    """A stamp is `shift` after its instant, and an instant is `origin` after its timestamp."""

    streams: Streams
    tree: TfTree
    rig: Rig
    findings: Findings
    payloads: Payloads
    origin: int
    shift: int = 0
    complete: Window = ALWAYS  # Beyond these stamps, an excerpt has loose ends.

    @property
    def zero(self) -> int:
        """The stamp of timestamp 0."""
        return self.origin + self.shift

    def count(self, stamps: Integers) -> int:
        """How many stamps there are, not counting loose ends."""
        return int(((stamps >= self.complete.start) & (stamps < self.complete.end)).sum())

    def timestamps(self, stamps: Integers) -> list[float]:
        """Stamps as the scene's seconds."""
        seconds: list[float] = to_seconds(stamps - self.zero).tolist()
        return seconds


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


@dataclass(eq=False)
class Found:
    """A sensor, the rig entry that leads to it, and the stream that it came from."""

    sensor: Sensor
    entry: SensorRig
    stream: Timed | None = None
    topics: list[str] = field(default_factory=list)
