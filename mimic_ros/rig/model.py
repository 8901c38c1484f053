"""The rig file: names for topics and frames, and whatever a source lacks."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias, TypeVar

from msgspec import Meta, Struct, field
from msgspec.structs import asdict, replace

from mimic_ros.geometry.time import ROS_SECONDS
from mimic_ros.scene.edits.rectify import View
from mimic_ros.scene.model import (
    GeodeticOrigin,
    LidarIntrinsics,
    Positive,
    RadarIntrinsics,
    SensorType,
    Size,
)
from mimic_ros.util.structs import UnfitError, expected, text

E = TypeVar("E", bound="SensorRig")
_TOPIC = re.compile(r"(/[A-Za-z_][A-Za-z0-9_]*)+")
_PLACEHOLDER = re.compile(r"\{(name|index)\}")
_LONGEST_TOPIC = 230  # ROS allows 247, and we may append `/compressed`.


def is_topic(name: str) -> bool:
    """Whether ROS 2 accepts an absolute topic name."""
    return len(name) <= _LONGEST_TOPIC and bool(_TOPIC.fullmatch(name))


def _read_topic(value: object) -> str:
    name = "/" + text(value).strip().strip("/")
    if not is_topic(_PLACEHOLDER.sub("x", name)):
        raise UnfitError(expected("a topic of letters, digits and _, such as /front/points", value))
    return name


def _read_frame(value: object) -> str:
    name = text(value).lstrip("/")
    if not name.strip() or not name.isprintable():
        raise UnfitError(expected("the name of a frame, such as base_link", value))
    return name


def read_patterns(value: object) -> list[str]:
    """One pattern of topics, or several."""
    patterns = [text(each) for each in (value if isinstance(value, list) else [value])]
    return [each if each.startswith(("/", "*")) else f"/{each}" for each in patterns]


def _read_position(value: object) -> list[float]:
    words = value.replace(",", " ").split() if isinstance(value, str) else value
    try:
        numbers = [float(word) for word in words] if isinstance(words, list) else []
    except (TypeError, ValueError):
        numbers = []
    if len(numbers) != 3 or not all(abs(number) < 1e6 for number in numbers):
        raise UnfitError(expected("three numbers, such as [1.2, 0, 0.5]", value))
    return numbers


def _read_angles(value: object) -> list[float]:
    angles = _read_position(value)
    if max(map(abs, angles)) > 6.3:
        raise UnfitError(expected("radians, since these look like degrees", value))
    return angles


Patterns: TypeAlias = Annotated[list[str], Meta(extra={"read": read_patterns})]
TopicName: TypeAlias = Annotated[str, Meta(extra={"read": _read_topic})]
FrameName: TypeAlias = Annotated[str, Meta(extra={"read": _read_frame})]
ImageForm: TypeAlias = Literal["compressed", "raw"]


class FrameNames(Struct, kw_only=True):
    """The frames that belong to no sensor."""

    world: FrameName = "map"
    vehicle: FrameName = "base_link"
    display: FrameName = "scene_origin"


class FrameChoice(Struct, kw_only=True):
    """The same, where the rig names them."""

    world: FrameName | None = None
    vehicle: FrameName | None = None
    display: FrameName | None = None

    def names(self) -> FrameNames:
        """With our names for the rest."""
        return FrameNames(**{key: name for key, name in asdict(self).items() if name})


class TopicNames(Struct, kw_only=True):
    """The topics that belong to no sensor. A profile's are sent only where the rig names them."""

    odometry: str = "/ego/odometry"
    fix: str = "/ego/fix"
    path: str = "/ego/path"
    actors: str = "/actors"
    actor_markers: str = "/actors/markers"
    traffic_lights: str = "/traffic_lights"
    traffic_light_markers: str = "/traffic_lights/markers"
    traffic_light_osi: str = "/traffic_lights/osi"
    optional: dict[str, str] = {}

    def by_key(self) -> dict[str, str]:
        """Each topic under its key in the rig."""
        return {key: getattr(self, key) for key in self.__struct_fields__[:-1]} | self.optional


DEFAULT_TOPICS = TopicNames().by_key()


def topic_names(stated: Mapping[str, str]) -> TopicNames:
    """The topics that a rig states, with our names for the rest."""
    usual: dict[str, Any] = {key: name for key, name in stated.items() if key in DEFAULT_TOPICS}
    return TopicNames(
        **usual, optional={key: name for key, name in stated.items() if key not in usual}
    )


class Mounting(Struct, kw_only=True):
    """Sensor to vehicle: metres, and radians about the fixed x, y and z axes."""

    xyz: Annotated[list[float], Meta(extra={"read": _read_position})]
    rpy: Annotated[list[float], Meta(extra={"read": _read_angles})]


class SensorRig(Struct, kw_only=True):
    """What the rig says of one sensor."""

    topic: TopicName | None = None
    packets: TopicName | None = None  # Of a bag: the lidar packets or the video to decode.
    frame: FrameName | None = None
    pose_topic: TopicName | None = None
    rigid: bool | None = None
    mounting: Mounting | None = None
    time_offset: Annotated[float, Meta(ge=-ROS_SECONDS, le=ROS_SECONDS)] = 0.0


class CameraRig(SensorRig, kw_only=True):
    """What the rig says of one camera."""

    camera_info: TopicName | None = None
    rectified_topic: TopicName | None = None
    images: ImageForm | None = None
    calibration: Path | None = None
    rectified: bool | None = None
    rectify: View | None = None
    stereo_left: str | None = None
    axes: Literal["optical", "body"] = "optical"


class LidarRig(SensorRig, kw_only=True):
    """What the rig says of one lidar."""

    message: str | None = None
    metadata: Path | None = None  # For its packets: Ouster's JSON, or Velodyne's calibration.
    model: str | None = None  # Of a Velodyne whose packets do not say.
    intensity_scale: Positive | None = None
    intrinsics: LidarIntrinsics | None = None
    min_cut_off_range: Size | None = None
    egomotion_compensated: bool | None = None


class RadarRig(SensorRig, kw_only=True):
    """What the rig says of one radar."""

    message: str | None = None
    intrinsics: RadarIntrinsics | None = None


class PoseChoice(Struct, kw_only=True):
    """Where a bag's ego poses come from. `source` is `tf`, `none`, or a topic."""

    source: str | None = None
    imu: TopicName | None = None
    yaw_offset: Annotated[float, Meta(ge=-6.3, le=6.3)] | None = None  # Radians, counter-clockwise.
    frame: FrameName | None = None  # What a topic or file gives the poses of, if it does not say.


class Defaults(Struct, kw_only=True):
    """What holds for every sensor of a kind, where its own entry is silent."""

    camera: CameraRig | None = None
    lidar: LidarRig | None = None
    radar: RadarRig | None = None

    def completed(self, entry: SensorRig, kind: SensorType, name: str, index: int) -> SensorRig:
        """An entry with these defaults, in which `{name}` and `{index}` are filled in."""
        words, defaults, values = {"name": name, "index": str(index)}, getattr(self, kind), {}
        for key, own in asdict(entry).items():
            value = getattr(defaults, key, None) if own is None else own
            # A frame id of the sensor's own may really hold braces. A topic cannot.
            if isinstance(value, str) and (own is None or key != "frame"):
                value = _PLACEHOLDER.sub(lambda found: words[found[1]], value)
            values[key] = value
        # A sensor on a topic of its own must not rectify onto another's.
        if isinstance(entry, CameraRig) and entry.topic and not entry.rectified_topic:
            values["rectified_topic"] = None
        return replace(entry, **values)


class Rig(Struct, kw_only=True):
    """A rig file. Sensors stand under their names in the scene."""

    frames: FrameChoice = field(default_factory=FrameChoice)
    topics: dict[str, TopicName] = {}  # Only those that are stated.
    namespace: str | None = None  # Of the vehicle, in a bag that holds several.
    poses: PoseChoice = field(default_factory=PoseChoice)
    geodetic_origin: GeodeticOrigin | None = None
    rear_axle: Annotated[list[float], Meta(extra={"read": _read_position})] = field(
        default_factory=lambda: [0.0] * 3
    )
    sections: dict[str, Any] = {}  # Those of profiles, each under its own key in the file.
    defaults: Defaults = field(default_factory=Defaults)
    include: Patterns = []
    extra: Patterns = []
    exclude: Patterns = []
    cameras: dict[str, CameraRig] = {}
    lidars: dict[str, LidarRig] = {}
    radars: dict[str, RadarRig] = {}

    def includes(self, topic: str) -> bool:
        """Whether a topic is to be taken, whatever it looks like."""
        return any(fnmatchcase(topic, pattern) for pattern in self.include)

    def names_extra(self, topic: str, more: Sequence[str] = ()) -> bool:
        """Whether the user names a topic as an extra one, here or in `more` patterns."""
        return any(fnmatchcase(topic, pattern) for pattern in (*self.extra, *more))

    def excludes(self, topic: str) -> bool:
        """Whether a topic is to be left, whatever else says."""
        return any(fnmatchcase(topic, pattern) for pattern in self.exclude)

    def entries(self) -> list[SensorRig]:
        """Cameras, then lidars, then radars."""
        return [*self.cameras.values(), *self.lidars.values(), *self.radars.values()]

    def sensors(self, kind: SensorType) -> dict[str, SensorRig]:
        """The entries for one kind of sensor."""
        return dict(getattr(self, f"{kind}s"))


ENTRY_TYPES: dict[SensorType, type[SensorRig]] = {
    "camera": CameraRig,
    "lidar": LidarRig,
    "radar": RadarRig,
}


class LoadedRig(Struct):
    """A rig with the file that errors should name."""

    rig: Rig
    path: Path


def overlaid(base: E, stated: SensorRig) -> E:
    """An entry with every value that another one states."""
    silent = type(stated)()
    return replace(
        base,
        **{key: value for key, value in asdict(stated).items() if value != getattr(silent, key)},
    )
