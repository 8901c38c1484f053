"""The ROS message types that we speak, and what travels on a topic."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from rosbags.typesys.store import Typestore

Bytes: TypeAlias = bytes | memoryview

CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
IMAGE = "sensor_msgs/msg/Image"
CLOUD = "sensor_msgs/msg/PointCloud2"
TRANSFORMS = "tf2_msgs/msg/TFMessage"
POSE = "geometry_msgs/msg/PoseStamped"
ODOMETRY = "nav_msgs/msg/Odometry"
PATH = "nav_msgs/msg/Path"
DETECTIONS = "vision_msgs/msg/Detection3DArray"
MARKERS = "visualization_msgs/msg/MarkerArray"
BYTE_ARRAY = "std_msgs/msg/UInt8MultiArray"
FIX = "sensor_msgs/msg/NavSatFix"
IMU = "sensor_msgs/msg/Imu"
POSE_WITH_COVARIANCE = "geometry_msgs/msg/PoseWithCovarianceStamped"
RADAR_SCAN = "radar_msgs/msg/RadarScan"
STRING = "std_msgs/msg/String"

# Standard types that rosbags does not bring. Fields are separated by commas.
_DEFINITIONS = {
    RADAR_SCAN: "std_msgs/Header header, RadarReturn[] returns",
    "radar_msgs/msg/RadarReturn": (
        "float32 range, float32 azimuth, float32 elevation, float32 doppler_velocity, "
        "float32 amplitude"
    ),
    DETECTIONS: "std_msgs/Header header, Detection3D[] detections",
    "vision_msgs/msg/Detection3D": (
        "std_msgs/Header header, ObjectHypothesisWithPose[] results, BoundingBox3D bbox, string id"
    ),
    "vision_msgs/msg/ObjectHypothesisWithPose": (
        "ObjectHypothesis hypothesis, geometry_msgs/PoseWithCovariance pose"
    ),
    "vision_msgs/msg/ObjectHypothesis": "string class_id, float64 score",
    "vision_msgs/msg/BoundingBox3D": "geometry_msgs/Pose center, geometry_msgs/Vector3 size",
}
_FAMILIES = [_DEFINITIONS]  # Each is parsed only when it is needed.


class Schema(NamedTuple):
    """A type's full definition and its RIHS01 hash, as bags embed them."""

    text: str = ""  # Empty for a type that has no definition.
    digest: str = ""
    encoding: str = "ros2msg"


class Topic(NamedTuple):
    """A latched topic keeps its last message for subscribers that come later."""

    name: str
    type: str
    latched: bool = False
    schema: Schema | None = None  # Where it is not the one that we know for the type.
    qos: str = ""  # As rosbag2 stores what the publishers offered, where that is known.
    serialization: str = "cdr"
    notes: tuple[tuple[str, str], ...] = ()  # More keys for an MCAP channel's metadata.


class Message(NamedTuple):
    """One serialized message, in parts so that a file's bytes need not be copied into it."""

    topic: Topic
    parts: Sequence[Bytes]


def define_types(definitions: dict[str, str]) -> None:
    """Make more types known. Their fields are separated by commas."""
    _FAMILIES.append(definitions)


@cache
def typestore(kind: str) -> "Typestore":
    """A store that holds `kind`."""
    return _store(next((index for index, each in enumerate(_FAMILIES) if kind in each), None))


@cache
def _store(family: int | None) -> "Typestore":
    return new_store({} if family is None else _FAMILIES[family])


def is_known(kind: str) -> bool:
    """Whether we have a definition of a type."""
    return kind in typestore(kind).fielddefs


def new_store(definitions: Mapping[str, str]) -> "Typestore":
    """These types and Humble's, which are the same on the wire in every later release."""
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    store, parsed = get_typestore(Stores.ROS2_HUMBLE), dict[str, Any]()
    for name, fields in definitions.items():
        parsed |= get_types_from_msg(fields.replace(", ", "\n"), name)
    if parsed:
        store.register(parsed)
    return store


def schema_in(store: "Typestore", kind: str) -> Schema:
    """The schema of a type that a store holds."""
    return Schema(store.generate_msgdef(kind, ros_version=2)[0], store.hash_rihs01(kind))


@cache
def definition(topic: Topic) -> Schema:
    """The schema of a topic's type."""
    if topic.schema and topic.schema.text:
        return topic.schema
    return (
        schema_in(typestore(topic.type), topic.type)
        if is_known(topic.type)
        else Schema(encoding="")
    )
