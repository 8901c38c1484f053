"""Odometry, poses, paths, fixes and IMU readings as messages."""

import numpy as np

from mimic_ros.geometry.arrays import Floats
from mimic_ros.ros import cdr, types
from mimic_ros.ros.templates import POSE, STAMP, VALUE, VECTOR, Element, Template, joined

GRAVITY = 9.80665
_GPS = 1


def odometry_template(world: str, vehicle: str) -> Template:
    """An `Odometry` to fill with a pose and then a row of `body_twists`."""
    fields = {
        "header": (STAMP, world),
        "child_frame_id": vehicle,
        "pose": {"pose": POSE},
        "twist": {"twist": (VECTOR, VECTOR)},
    }
    return Template(cdr.encode(types.ODOMETRY, fields))


def pose_template(world: str) -> Template:
    """A `PoseStamped` to fill."""
    return Template(cdr.encode(types.POSE, ((STAMP, world), POSE)))


def encode_path(frame: str, stamp: int, poses: Floats) -> bytes:
    """A `Path` for display. Every pose carries the path's own stamp."""
    empty = cdr.encode(types.PATH, {"header": (STAMP, frame)})
    step = Element(types.POSE, ((STAMP, frame), POSE))
    return Template(joined(empty, [step] * len(poses))).fill(stamp, poses.ravel())


def fix_template(vehicle: str) -> Template:
    """A `NavSatFix` to fill with latitude, longitude and altitude."""
    position = dict(zip(("latitude", "longitude", "altitude"), VECTOR, strict=True))
    return Template(
        cdr.encode(types.FIX, {"header": (STAMP, vehicle), "status": (0, _GPS), **position})
    )


def imu_template(frame: str, turn_rate_deviation: float = 0.0) -> Template:
    """An `Imu` to fill with a quaternion, an angular velocity and a linear acceleration."""
    fields = {
        "header": (STAMP, frame),
        "orientation": (VALUE,) * 4,
        "angular_velocity": VECTOR,
        "angular_velocity_covariance": np.eye(3) * turn_rate_deviation**2,
        "linear_acceleration": VECTOR,
    }
    return Template(cdr.encode(types.IMU, fields))
