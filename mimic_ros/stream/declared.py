"""Trajectories of a bag of ours, whose velocities travel on /mimic/details."""

import numpy as np

from mimic_ros.geometry.arrays import Floats, Integers
from mimic_ros.geometry.track import Track
from mimic_ros.rig.resolver import DETAILS
from mimic_ros.scene import model
from mimic_ros.stream.context import Context


def declared_trajectory(
    context: Context,
    constants: model.WorldTrajectory,
    owner: str,
    track: Track,
    *,
    timeless: bool = False,
) -> model.WorldTrajectory:
    """A track as a trajectory, with the velocities that `constants` shows it to have had."""
    linear, angular = (
        None
        if getattr(constants, name) is None
        else _velocities(context, name, owner, track.instants, timeless)
        for name in ("linear_velocity", "angular_velocity")
    )
    return model.trajectory_of(track, context.zero, linear, angular)


def _velocities(
    context: Context, name: str, owner: str, instants: Integers, timeless: bool
) -> Floats | None:
    stamps, numbers = (
        np.array(each) for each in context.streams.velocities.get((name, owner), ((), ()))
    )
    vectors = numbers.reshape(-1, 3)
    if not len(instants) or (timeless and len(stamps)):
        return vectors[: len(instants)]
    if not np.isin(instants, stamps).all():
        context.findings.needs_whole_bag = True
        context.findings.note(
            f"some velocities are not in {DETAILS}, so their trajectories have none"
        )
        return None
    order = np.argsort(stamps, kind="stable")
    return vectors[order[np.searchsorted(stamps[order], instants)]]
