"""Where a sensor is: fixed to the vehicle, moving against it, or known only in the world."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mimic_ros.geometry.arrays import Flags, Floats, Integers
from mimic_ros.geometry.poses import agree, compose, invert, poses_from_matrices
from mimic_ros.geometry.track import NO_TRACK, Track
from mimic_ros.scene.model import Scene, Sensor


@dataclass(frozen=True, eq=False)
class Mount:
    """A sensor's place. Where `motion` does not reach, the `fixed` mounting holds."""

    ego: Track
    fixed: Floats | None  # Sensor to vehicle.
    motion: Track = NO_TRACK  # Sensor to its parent; empty for a rigid sensor.
    in_world: bool = False  # Whether the parent is the world, not the vehicle.

    @cached_property
    def moves(self) -> bool:
        """Whether its transform changes over time."""
        return len(self.motion) > 0

    @property
    def has_transform(self) -> bool:
        """Whether anything places it."""
        return self.moves or self.fixed is not None

    def to_parent(self, instants: Integers) -> tuple[Floats, Flags]:
        """Sensor-to-parent poses, and which of them are known."""
        poses, known = self.motion.at(instants)
        if self.fixed is None or known.all():
            return poses, known
        if self.in_world:
            vehicle, vehicle_known = self.ego.at(instants[~known])
            poses[~known] = compose(vehicle, self.fixed)
            known[~known] = vehicle_known
            return poses, known
        poses[~known] = self.fixed
        return poses, np.ones_like(known)

    def to_world(self, instants: Integers) -> tuple[Floats, Flags]:
        """Sensor-to-world poses, and which of them are known."""
        poses, known = self.to_parent(instants)
        if self.in_world:
            return poses, known
        vehicle, vehicle_known = self.ego.at(instants)
        return compose(vehicle, poses), known & vehicle_known


def mount_of(scene: Scene, sensor: Sensor, ego: Track, *, rigid: bool = False) -> Mount:
    """Decide a sensor's one parent, and whether it moves, for the whole scene."""
    fixed = None if sensor.extrinsics is None else poses_from_matrices(sensor.extrinsics)
    own = NO_TRACK if sensor.trajectory is None else scene.track(sensor.trajectory)
    if not len(own) or (rigid and fixed is not None):
        return Mount(ego, fixed)
    vehicle, known = ego.at(own.instants)
    if fixed is None or not known.all():
        return Mount(ego, fixed, own, in_world=True)
    relative = compose(invert(vehicle), own.poses)
    if agree(relative, fixed).all():
        return Mount(ego, fixed)
    return Mount(ego, fixed, Track(own.instants, relative))
