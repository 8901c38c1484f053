"""The types of autoware_msgs that we speak, as of its release 1.12."""

from functools import cache

from mimic_ros.ros.types import Schema, define_types, new_store, schema_in

_PERCEPTION = "autoware_perception_msgs/msg/"
DETECTED_OBJECTS = _PERCEPTION + "DetectedObjects"
TRACKED_OBJECTS = _PERCEPTION + "TrackedObjects"
SIGNALS = _PERCEPTION + "TrafficLightGroupArray"
SIGNAL_GROUP = _PERCEPTION + "TrafficLightGroup"
VELOCITY_REPORT = "autoware_vehicle_msgs/msg/VelocityReport"
# The two signal types as they were before 1.8, under names that never leave this package.
OLD_SIGNALS, OLD_SIGNAL_GROUP = "mimic_ros/msg/OldSignals", "mimic_ros/msg/OldSignalGroup"

# Each constant's value is its place here.
CLASSES = (
    "UNKNOWN",
    "CAR",
    "TRUCK",
    "BUS",
    "TRAILER",
    "MOTORCYCLE",
    "BICYCLE",
    "PEDESTRIAN",
    "ANIMAL",
    "HAZARD",
    "OVER_DRIVABLE",
    "UNDER_DRIVABLE",
)
ORIENTATIONS = ("UNAVAILABLE", "SIGN_UNKNOWN", "AVAILABLE")
OBJECT_SHAPES = ("BOUNDING_BOX", "CYLINDER", "POLYGON")
COLOURS = ("UNKNOWN", "RED", "AMBER", "GREEN", "WHITE")
_ARROWS = ("LEFT", "RIGHT", "UP", "UP_LEFT", "UP_RIGHT", "DOWN", "DOWN_LEFT", "DOWN_RIGHT")
SHAPES = ("UNKNOWN", "CIRCLE", *(f"{way}_ARROW" for way in _ARROWS), "CROSS")
STATUSES = ("UNKNOWN", "SOLID_OFF", "SOLID_ON", "FLASHING")
_SOURCES = (
    "V2N",
    "V2I",
    "V2V",
    "LOCAL_PERCEPTION",
    "MANUAL_OVERRIDE",
    "SIMULATION",
    "INTERNAL_ESTIMATION",
)


def _constants(*enumerations: tuple[str, ...]) -> str:
    values = {name: value for names in enumerations for value, name in enumerate(names)}
    return "".join(f"uint8 {name}={value}, " for name, value in values.items())


_POSE = "geometry_msgs/PoseWithCovariance pose_with_covariance"
_TWIST = "geometry_msgs/TwistWithCovariance twist_with_covariance"
_OBJECT = (
    "float32 existence_probability, ObjectClassification[] classification, "
    "{}ObjectKinematics kinematics, Shape shape"
)
_GROUP = "int64 traffic_light_group_id, autoware_perception_msgs/TrafficLightElement[] elements"
_PERCEPTION_TYPES = {
    "ObjectClassification": _constants(CLASSES) + "uint8 label, float32 probability",
    "Shape": _constants(OBJECT_SHAPES)
    + "uint8 type, geometry_msgs/Polygon footprint, geometry_msgs/Vector3 dimensions",
    "DetectedObjectKinematics": (
        f"{_constants(ORIENTATIONS)}{_POSE}, bool has_position_covariance, "
        f"uint8 orientation_availability, {_TWIST}, bool has_twist, bool has_twist_covariance"
    ),
    "TrackedObjectKinematics": (
        f"{_constants(ORIENTATIONS)}{_POSE}, {_TWIST}, "
        "geometry_msgs/AccelWithCovariance acceleration_with_covariance, "
        "uint8 orientation_availability, bool is_stationary"
    ),
    "DetectedObject": _OBJECT.format("Detected"),
    "TrackedObject": "unique_identifier_msgs/UUID object_id, " + _OBJECT.format("Tracked"),
    "DetectedObjects": "std_msgs/Header header, DetectedObject[] objects",
    "TrackedObjects": "std_msgs/Header header, TrackedObject[] objects",
    "TrafficLightElement": _constants(COLOURS, SHAPES, STATUSES)
    + "uint8 color, uint8 shape, uint8 status, float32 confidence",
    "PredictedTrafficLightState": (
        "".join(f"string INFORMATION_SOURCE_{name}={name}, " for name in _SOURCES)
        + "builtin_interfaces/Time predicted_stamp, TrafficLightElement[] simultaneous_elements, "
        "float32 reliability, string information_source"
    ),
    "TrafficLightGroup": f"{_GROUP}, PredictedTrafficLightState[] predictions",
    "TrafficLightGroupArray": "builtin_interfaces/Time stamp, TrafficLightGroup[] traffic_light_groups",
}
DEFINITIONS = {_PERCEPTION + name: fields for name, fields in _PERCEPTION_TYPES.items()} | {
    VELOCITY_REPORT: (
        "std_msgs/Header header, float32 longitudinal_velocity, "
        "float32 lateral_velocity, float32 heading_rate"
    ),
    OLD_SIGNAL_GROUP: _GROUP,
    OLD_SIGNALS: "builtin_interfaces/Time stamp, OldSignalGroup[] traffic_light_groups",
}


define_types(DEFINITIONS)


@cache
def old_signals_schema() -> Schema:
    """`TrafficLightGroupArray` as it was before 1.8."""
    return schema_in(new_store(DEFINITIONS | {SIGNAL_GROUP: _GROUP}), SIGNALS)
