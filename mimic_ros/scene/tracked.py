"""An actor from the boxes that a tracker or a data set gives for it."""

import numpy as np

from mimic_ros.geometry.arrays import Floats
from mimic_ros.geometry.track import Track
from mimic_ros.scene.labels import box_type
from mimic_ros.scene.model import Actor, ActorDimensions, trajectory_of

_STILL = 1.0  # Metres that the box of a parked car may wander.


def tracked_actor(
    identity: int | str, label: str, track: Track, sizes: Floats, origin: int
) -> Actor:
    """`sizes` holds a length, width and height for each box; the median counts."""
    length, width, height = np.median(np.abs(sizes), axis=0).tolist()
    return Actor(
        id=identity,
        dimensions=ActorDimensions(length=length, width=width, height=height),
        boxtype=box_type(label),
        original_boxtype=label or None,
        # Seen once, it is not known to stay, so it must not exist throughout.
        dynamic=len(track) == 1
        or bool(np.linalg.norm(np.ptp(track.poses[:, :3], axis=0)) > _STILL),
        trajectory=trajectory_of(track, origin),
    )
