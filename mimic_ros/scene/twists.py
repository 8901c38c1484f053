"""Velocities in a moving frame."""

import numpy as np

from mimic_ros.geometry.arrays import Floats
from mimic_ros.geometry.poses import invert, rotate
from mimic_ros.geometry.track import Track
from mimic_ros.scene.model import WorldTrajectory

_BLOCK = 16384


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


def body_accelerations(track: Track, twists: Floats) -> Floats:
    """Linear and angular acceleration (N, 6) in the moving frame. A steady turn has its lateral part."""
    world2body = invert(track.poses)
    parts = (rotate(track.poses, part) for part in (twists[:, :3], twists[:, 3:]))
    return np.hstack([rotate(world2body, track.rate_of(part)) for part in parts])
