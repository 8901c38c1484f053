"""The poses that TF or a topic would give the vehicle, before they are weighed."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from mimic_ros.geometry.arrays import Floats, Integers, distinct
from mimic_ros.geometry.poses import (
    compose,
    invert,
    matrix_from_euler,
    normalised,
    poses_from_matrices,
    rotate,
)
from mimic_ros.geometry.track import Track
from mimic_ros.kinds.ego.evidence import Motion, twist_errors
from mimic_ros.kinds.ego.frames import world_above
from mimic_ros.ros import types
from mimic_ros.stream.context import Context, Ego
from mimic_ros.stream.streams import Series
from mimic_ros.stream.tf_tree import is_world_name
from mimic_ros.util.errors import counted

_TWIST_FITS = 0.35  # Of the speed.


@dataclass(eq=False)
class Proposal:
    """Nothing is said of its topics, and no note is made, unless it is chosen."""

    ego: Ego
    motion: Motion
    uses: dict[str, str] = field(default_factory=dict)  # What each topic would give.
    notes: list[str] = field(default_factory=list)


def from_tf(
    context: Context, world: str, vehicle: str, topics: Sequence[Series]
) -> Proposal | None:
    """With the velocities of an odometry that has the same stamps."""
    tree = context.tree
    if world == vehicle or tree.path(world, vehicle) is None:
        return None
    edge = tree.moving_edge(world, vehicle)
    is_mounting = (edge is None or edge.constant) and not is_world_name(world)
    if is_mounting and not context.rig.frames.world:
        return None  # Such as base_footprint to base_link.
    instants = edge.track.instants if edge else np.array([context.zero])
    poses, known = tree.lookup(world, vehicle, instants)
    ego = Ego(world, vehicle, Track(instants, poses)[known], stream=edge.link if edge else None)
    proposal = Proposal(ego, Motion(f"TF from {world} to {vehicle}", ego.track))
    if lost := context.count(instants[~known]):
        proposal.notes.append(
            f"{counted(lost, 'pose')} left out, where TF from {world} to {vehicle} has a gap"
        )
    for series in topics:
        if (
            series.type == types.ODOMETRY
            and series.child == vehicle
            and len(rows := series.pose_rows())
        ):
            rows = rows[
                np.searchsorted(series.stamps[rows], ego.track.instants).clip(0, len(rows) - 1)
            ]
            matched = series.stamps[rows] == ego.track.instants
            if matched.any() and not context.count(ego.track.instants[~matched]):
                _add_twists(proposal, series, rows, np.zeros(3))
                proposal.uses[series.topic] = "ego velocities"
                break
    return proposal


def from_topic(context: Context, series: Series, vehicle: str) -> Proposal | None:
    """Of an odometry or a pose topic. If it cannot place the vehicle, the findings say why."""
    tree, rows, track = context.tree, series.pose_rows(), series.track()
    child = context.rig.poses.frame or series.child or vehicle
    vehicle = vehicle or child
    world = world_above(context, series.frame, vehicle)
    poses, known = turned(track.poses, context.rig.poses.yaw_offset), np.ones(len(track), bool)
    if world != series.frame:
        above, known = tree.lookup(world, series.frame, track.instants)
        poses = compose(above, poses)
    offset = None if child == vehicle else tree.fixed(child, vehicle)
    if (child != vehicle and offset is None) or not known.any():
        missing = f"{child} to {vehicle}" if known.any() else f"{series.frame} to {world}"
        problem = f"TF does not join {missing}; see `frames` in the rig"
        context.findings.skip(series.topic, problem if len(track) else "holds no valid pose")
        return None
    track = Track(track.instants, poses)[known]
    ego = Ego(
        world,
        vehicle,
        track if offset is None else Track(track.instants, compose(track.poses, offset)),
        stream=series,
    )
    proposal = Proposal(ego, Motion(series.topic, track), {series.topic: "ego poses"})
    if lost := context.count(distinct(series.stamps)) - context.count(track.instants):
        proposal.notes.append(
            f"{series.topic}: {counted(lost, 'pose')} left out, as invalid or not placed in {world}"
        )
    _add_twists(proposal, series, rows[known], np.zeros(3) if offset is None else offset[:3])
    tree.used.add(series)
    return proposal


def turned(poses: Floats, yaw: float | None) -> Floats:
    """The poses with their headings turned about the world's z axis."""
    if not yaw:
        return poses
    turn = poses_from_matrices(matrix_from_euler((0, 0, 0), (0, 0, yaw)))
    return np.hstack([poses[:, :3], compose(turn, poses)[:, 3:]])


def stated_twists(series: Series, rows: Integers) -> Floats | None:
    """Linear and angular velocities; None if the twist was not filled."""
    twists = series.values[rows, 7:]
    return twists if twists.any() and (np.abs(twists) < 1e6).all() else None


def _add_twists(proposal: Proposal, series: Series, rows: Integers, lever: Floats) -> None:
    """Give it the world velocities of the point `lever` in the child frame, if they fit its poses."""
    if (stated := stated_twists(series, rows)) is None:
        return
    motion, twists = proposal.motion, stated
    poses = motion.track.poses

    def from_world_axes(at: Integers | slice, columns: slice) -> Floats:
        return rotate(invert(normalised(series.values[rows[at], :7])), stated[at, columns])

    in_body, in_world = twist_errors(
        motion,
        [
            lambda at: rotate(poses[at], stated[at, :3]),
            lambda at: rotate(poses[at], from_world_axes(at, slice(3))),
        ],
    )
    if in_world < min(in_body / 2, in_body - 0.03, _TWIST_FITS):
        twists = np.hstack([from_world_axes(slice(None), each) for each in (slice(3), slice(3, 6))])
        proposal.notes.append(
            f"{series.topic}: its twist is in the world's axes, as its poses show"
        )
    # A twist along x that seems to be in the world's axes may as well show a wrong heading.
    is_forward = not stated[:, 1].any() or twists is stated
    proposal.motion = dataclasses.replace(motion, twists=(stated if is_forward else twists)[:, :3])
    if twists is stated and in_body > _TWIST_FITS:
        proposal.notes.append(
            f"{series.topic}: its twist does not fit the poses, so the scene has no velocities"
        )
        return
    proposal.ego.linear = rotate(poses, twists[:, :3] + np.cross(twists[:, 3:], lever))
    proposal.ego.angular = rotate(poses, twists[:, 3:])
