"""What an extra topic is, by its type and its name: noise, a sensor's data, a pose, or anything else."""

import re

from mimic_ros.options import ROLES
from mimic_ros.ros import types
from mimic_ros.scene.labels import words

_NOISE_TOPICS = re.compile(
    r"(.*/)?(rosout(_agg)?|parameter_events|clock|events/(write|read)_split)"
)
_NOISE_TYPES = re.compile(
    r"visualization_msgs/|rosgraph_msgs/|rcl_interfaces/|jsk_rviz_plugins/|.*debug_msgs/"
)
_SENSOR_TYPES = re.compile(
    r"(sensor|radar|gps|nmea|theora_image_transport|ffmpeg_image_transport)(_msgs)?/"
    r"|\w*(velodyne|ouster|pandar|hesai|rslidar|robosense|livox|nebula|sick|radar|lidar)\w*/"
    r"|\w*(gnss|ublox|novatel|septentrio|sbg|applanix|oxts|xsens|vectornav|microstrain|fixposition)\w*/"
    r"|foxglove_msgs/msg/Compressed(Video|Image)"
)
_VEHICLE_STATUS = re.compile(
    r"\w*(vehicle|dbw|pacmod)\w*/msg/\w*(Report|Rpt\w*|Status|State|Odometry)$"
    r"|nav_msgs/msg/Odometry|geometry_msgs/msg/TwistWithCovarianceStamped|tf2_msgs/"
)
_COMMAND_WORDS = {
    "cmd",
    "command",
    "commands",
    "control",
    "setpoint",
    "joy",
    "teleop",
    "goal",
    "target",
    "desired",
    "request",
}
_POSE_WORDS = {
    "localization",
    "truth",
    "gt",
    "filtered",
    "fused",
    "ekf",
    "ndt",
    "slam",
    "amcl",
    "kinematic",
    "ego",
}
_STACK_WORDS = {"perception", "planning", "map", "costmap"}


def is_noise(topic: str, kind: str) -> bool:
    """Whether it says nothing of the drive: logs, clocks, markers and debug output."""
    return bool(
        _NOISE_TOPICS.fullmatch(topic) or _NOISE_TYPES.match(kind) or "debug" in words(topic)
    )


def is_measured(topic: str, kind: str) -> bool:
    """Whether it holds what a sensor measured."""
    return (
        bool(_SENSOR_TYPES.match(kind))
        and kind != types.CAMERA_INFO
        and not _may_command(topic, kind)
    )


def is_safe_to_play(topic: str, kind: str) -> bool:
    """Whether it only reports. Anything else may be a drive command or a raw CAN frame."""
    is_metadata = kind == types.STRING and topic.endswith("/metadata")  # Packets need it.
    return bool(
        _SENSOR_TYPES.match(kind) or _VEHICLE_STATUS.match(kind) or is_metadata
    ) and not _may_command(topic, kind)


def _may_command(topic: str, kind: str) -> bool:
    said = {*words(topic), *words(kind.rpartition("/")[2])}
    # A radar's targets and a report of the control mode are measurements.
    said -= {"target"} if "radar" in f"{topic} {kind}".lower() else set()
    said -= {"control"} if kind.endswith("Report") else set()
    return bool(said & _COMMAND_WORDS)


def role_of(topic: str, kind: str, stated: str) -> str:
    """The least `--publish` that sends a topic."""
    if stated in ROLES:
        return stated
    said = set(words(topic))
    if said & _STACK_WORDS:
        return "all"
    if said & _POSE_WORDS and kind.startswith(
        ("nav_msgs/msg/Odometry", "geometry_msgs/msg/", types.FIX)
    ):
        return "all" if _may_command(topic, kind) else "localization"
    return "sensors" if is_safe_to_play(topic, kind) else "all"
