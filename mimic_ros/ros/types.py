"""The ROS message types that we speak, and what travels on a topic."""

from collections.abc import Sequence
from copy import copy
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from mimic_ros.profiles.autoware import definitions as autoware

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
_FAMILIES = (_DEFINITIONS, autoware.DEFINITIONS)  # Each is parsed only when it is needed.


class Topic(NamedTuple):
    """A latched topic keeps its last message for subscribers that come later."""

    name: str
    type: str
    latched: bool = False
    old: bool = False  # Autoware's traffic signals as they were before autoware_msgs 1.8.


class Message(NamedTuple):
    """One serialized message, in parts so that a file's bytes need not be copied into it."""

    topic: Topic
    parts: Sequence[Bytes]


@cache
def typestore(kind: str) -> "Typestore":
    """A store that holds `kind`."""
    return _store(next((index for index, each in enumerate(_FAMILIES) if kind in each), None))


@cache
def _store(family: int | None) -> "Typestore":
    from rosbags.typesys import get_types_from_msg

    from mimic_ros.ros.store import LazyStore

    store, extra = LazyStore(), dict[str, Any]()
    if family is not None:
        for name, fields in _FAMILIES[family].items():
            extra |= get_types_from_msg(fields.replace(", ", "\n"), name)
        store.register(extra)
    return store


@cache
def definition(topic: Topic) -> tuple[str, str]:
    """The full definition and the RIHS01 hash of a topic's type, as bags embed them."""
    store = typestore(topic.type)
    if topic.old:
        store = copy(store)
        store.fielddefs = store.fielddefs | {
            autoware.SIGNAL_GROUP: store.fielddefs[autoware.OLD_SIGNAL_GROUP]
        }
    return store.generate_msgdef(topic.type, ros_version=2)[0], store.hash_rihs01(topic.type)
