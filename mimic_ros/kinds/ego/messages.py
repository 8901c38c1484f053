"""Odometry, poses, paths and fixes as messages."""

import numpy as np

from mimic_ros.geometry.arrays import Floats
from mimic_ros.geometry.poses import invert, rotate
from mimic_ros.geometry.track import Track
from mimic_ros.ros import cdr, types
from mimic_ros.ros.templates import POSE, STAMP, VECTOR, Element, Template, joined
from mimic_ros.scene.model import WorldTrajectory

_BLOCK = 16384
_GPS = 1

# How many float64 `read_motion` gives for each type.


def odometry_template(world: str, vehicle: str) -> Template:
    """An `Odometry` to fill with a pose and then a row of `body_twists`."""
    fields = {
        "header": (STAMP, world),
        "child_frame_id": vehicle,
        "pose": {"pose": POSE},
        "twist": {"twist": (VECTOR, VECTOR)},
    }
    return Template(cdr.encode(types.ODOMETRY, fields))


def body_twists(trajectory: WorldTrajectory, track: Track) -> Floats:
    """Linear and angular velocity (N, 6) in the moving frame, derived where the scene has none."""
    linear, angular = trajectory.linear_velocity, trajectory.angular_velocity
    if linear is None or angular is None:
        derived = track.velocities()
        linear = derived[0] if linear is None else linear
        angular = derived[1] if angular is None else angular
    twists = np.empty((len(track), 6))
    for start in range(0, len(track), _BLOCK):
        rows = slice(start, start + _BLOCK)
        world2body = invert(track.poses[rows])
        twists[rows] = np.hstack(
            [rotate(world2body, linear[rows]), rotate(world2body, angular[rows])]
        )
    return twists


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
