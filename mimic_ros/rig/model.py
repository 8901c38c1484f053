"""The rig file: names for topics and frames, and whatever a source lacks."""

import re
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

from msgspec import Meta, Struct, field

from mimic_ros.errors import Fault, FaultsError
from mimic_ros.scene.model import Kind
from mimic_ros.scene.storage import PathLike
from mimic_ros.structs import UnfitError, expected, read_struct, text
from mimic_ros.yaml_text import read_yaml

_TOPIC = re.compile(r"(/[A-Za-z_][A-Za-z0-9_]*)+")
_LONGEST_TOPIC = 230  # ROS allows 247, and we may append `/compressed`.


def is_topic(name: str) -> bool:
    """Whether ROS 2 accepts an absolute topic name."""
    return len(name) <= _LONGEST_TOPIC and bool(_TOPIC.fullmatch(name))


def _read_topic(value: object) -> str:
    name = "/" + text(value).strip().strip("/")
    if not is_topic(name):
        raise UnfitError(expected("a topic of letters, digits and _, such as /front/points", value))
    return name


def _read_frame(value: object) -> str:
    name = text(value).strip().lstrip("/")
    if not name or not name.isprintable():
        raise UnfitError(expected("the name of a frame, such as base_link", value))
    return name


TopicName: TypeAlias = Annotated[str, Meta(extra={"read": _read_topic})]
FrameName: TypeAlias = Annotated[str, Meta(extra={"read": _read_frame})]
ImageForm: TypeAlias = Literal["compressed", "raw"]


class FrameNames(Struct, kw_only=True):
    """The frames that belong to no sensor."""

    world: FrameName = "map"
    vehicle: FrameName = "base_link"
    display: FrameName = "scene_origin"


class TopicNames(Struct, kw_only=True):
    """The topics that belong to no sensor."""

    odometry: TopicName = "/ego/odometry"
    path: TopicName = "/ego/path"
    actors: TopicName = "/actors"
    actor_markers: TopicName = "/actors/markers"
    traffic_lights: TopicName = "/traffic_lights"
    traffic_light_markers: TopicName = "/traffic_lights/markers"
    traffic_light_osi: TopicName = "/traffic_lights/osi"


class SensorRig(Struct, kw_only=True):
    """What the rig says of one sensor."""

    topic: TopicName | None = None
    frame: FrameName | None = None
    pose_topic: TopicName | None = None
    rigid: bool = False


class CameraRig(SensorRig, kw_only=True):
    """What the rig says of one camera."""

    camera_info: TopicName | None = None
    images: ImageForm | None = None


class Rig(Struct, kw_only=True):
    """A rig file. Sensors stand under their names in the scene."""

    frames: FrameNames = field(default_factory=FrameNames)
    topics: TopicNames = field(default_factory=TopicNames)
    cameras: dict[str, CameraRig] = {}
    lidars: dict[str, SensorRig] = {}
    radars: dict[str, SensorRig] = {}

    def sensors(self, kind: Kind) -> dict[str, SensorRig]:
        """The entries for one kind of sensor."""
        return dict(getattr(self, f"{kind}s"))


class LoadedRig(Struct):
    """A rig with the file that errors should name."""

    rig: Rig
    path: Path


def load_rig(config: PathLike | None) -> LoadedRig:
    """Read a rig file; with none, the defaults."""
    if config is None:
        return LoadedRig(Rig(), Path("rig"))
    path = Path(config)
    faults: list[Fault] = []
    rig = read_struct(Rig, read_yaml(path), faults)
    if faults:
        raise FaultsError(path, faults)
    return LoadedRig(rig, path)
