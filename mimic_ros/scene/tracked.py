"""An actor from the boxes that a tracker or a data set gives for it."""

import numpy as np

from mimic_ros.geometry.arrays import Floats
from mimic_ros.geometry.time import SECOND
from mimic_ros.geometry.track import Track
from mimic_ros.scene.labels import box_type
from mimic_ros.scene.model import Actor, ActorDimensions, trajectory_of

_STILL = 1.0  # Metres that the box of a parked car may wander.
_SLOWEST = 0.5  # Metres a second, for one that is seen too briefly to get that far.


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
        dynamic=len(track) == 1 or _moves(track),
        trajectory=trajectory_of(track, origin),
    )


def _moves(track: Track) -> bool:
    positions, seconds = track.poses[:, :3], np.ptp(track.instants) / SECOND
    net = np.linalg.norm(positions[-1] - positions[0])
    path = np.linalg.norm(np.diff(positions, axis=0), axis=1)
    # A box that only jitters does not keep its direction.
    walks = len(track) > 2 and net > max(
        0.3, _SLOWEST * seconds, 0.8 * path.sum(), 1.5 * path.max()
    )
    return bool(walks or np.linalg.norm(np.ptp(positions, axis=0)) > _STILL)
