"""The list of the kinds of data, with what the profiles add to them."""

from functools import partial

from mimic_ros.bag.channels import Need
from mimic_ros.kinds.actors.kind import Actors
from mimic_ros.kinds.camera.kind import Cameras
from mimic_ros.kinds.cloud.kind import LidarsAndRadars
from mimic_ros.kinds.ego.kind import EgoPoses
from mimic_ros.kinds.extras.kind import Extras
from mimic_ros.kinds.interface import Kind, MakeCollector
from mimic_ros.kinds.lights.kind import TrafficLights
from mimic_ros.kinds.sensor_kind import SensorKind
from mimic_ros.options import PathLike
from mimic_ros.profiles.listed import PROFILES
from mimic_ros.rig.loading import Vocabulary, read_rig
from mimic_ros.rig.model import LoadedRig
from mimic_ros.rig.resolver import DETAILS, MANIFEST
from mimic_ros.ros import types
from mimic_ros.stream.manifest_collector import ManifestCollector

_CLOUDS = LidarsAndRadars(
    {key: feed for each in PROFILES for key, feed in each.cloud_feeds.items()}
)
SENSOR_KINDS: list[SensorKind] = [Cameras(), _CLOUDS]
KINDS: list[Kind] = [
    EgoPoses(),
    *SENSOR_KINDS,
    Actors([decoder for each in PROFILES for decoder in each.actor_decoders]),
    TrafficLights(),
    *PROFILES,
    Extras(),
]
VOCABULARY = Vocabulary(
    topics=[key for kind in KINDS for key in kind.topic_keys],
    sections={key: section for each in PROFILES for key, section in each.sections.items()},
    messages={
        kind: [name for owner, name in _CLOUDS.feeds if owner == kind]
        for kind in ("lidar", "radar")
    },
)
_CLAIMS = {kind: make for each in KINDS for kind, make in each.claims().items()}


def collector_for(topic: str, kind: str) -> MakeCollector | None:
    """How to gather a topic of some type; None if no kind of data reads it."""
    if kind == types.STRING and topic in (MANIFEST, DETAILS):
        return ManifestCollector
    return _CLAIMS.get(kind)


def need_of(topic: str, kind: str) -> Need:
    """How much of each message that collector looks at."""
    make = collector_for(topic, kind)
    return getattr(make.func if isinstance(make, partial) else make, "need", Need.NOTHING)


def sensor_kind_of(kind: str) -> SensorKind | None:
    """The kind that decodes a message type into frames."""
    return next((each for each in SENSOR_KINDS if kind in each.decoders), None)


def load_rig(config: PathLike | None) -> LoadedRig:
    """Read a rig file, or the shipped one of that name; with none, the defaults."""
    return read_rig(config, VOCABULARY)
