"""Brings poses that are earth-centred, or north-east-down, into a level world with z up."""

import dataclasses
from collections.abc import Callable
from functools import partial

import numpy as np
from msgspec.structs import astuple

from mimic_ros.geometry.arrays import Floats
from mimic_ros.geometry.geodesy import earth_pose, local_frames, places_of
from mimic_ros.geometry.poses import IDENTITY_POSE, compose, invert, rotate
from mimic_ros.geometry.track import Track
from mimic_ros.kinds.ego.evidence import uprightness
from mimic_ros.kinds.ego.proposals import Proposal
from mimic_ros.scene.labels import words
from mimic_ros.scene.model import origin_at
from mimic_ros.stream.context import Context

_NED_TO_ENU = np.array([0, 0, 0, np.sqrt(0.5), np.sqrt(0.5), 0, 0])
# A body with y right and z down, and one with them left and up.
_DOWN_TO_UP = np.array([0.0, 0, 0, 1, 0, 0, 0])
_EARTH_RADII = (6.35e6, 6.39e6)


def make_upright(context: Context, proposal: Proposal) -> None:
    """Unless the rig states that world. Call this before the proposal is weighed."""
    if len(proposal.ego.track) and not context.rig.frames.world:
        _from_earth_centred(context, proposal)
        _from_z_down(context, proposal)


def _from_earth_centred(context: Context, proposal: Proposal) -> None:
    ego = proposal.ego
    first = ego.track.poses[0]
    if not _EARTH_RADII[0] < (radius := np.linalg.norm(first[:3])) < _EARTH_RADII[1]:
        return
    stands_on_earth = abs(rotate(first, np.array([0.0, 0, 1])) @ first[:3]) > 0.9 * radius
    if abs(first[2]) < 1e4 and not stands_on_earth:
        return  # A UTM northing can be as large.
    origin = context.rig.geodetic_origin or origin_at(places_of(first[None, :3])[0])
    earth2world = invert(earth_pose(astuple(origin)))

    def levelled(poses: Floats) -> Floats:
        whole = compose(earth2world, poses)
        # Many receivers give the orientation against the local level, and only the position in the earth's frame.
        if abs(uprightness(Track(ego.track.instants, poses))) > abs(
            uprightness(Track(ego.track.instants, whole))
        ):
            local = local_frames(places_of(poses[:, :3]), astuple(origin))
            return compose(local, poses * (0, 0, 0, 1, 1, 1, 1))
        return whole

    _move(proposal, levelled)
    proposal.notes.append(
        f"{ego.world} is earth-centred, so the world is east-north-up about geodetic_origin"
    )
    ego.world, ego.geodetic_origin = "", origin


def _from_z_down(context: Context, proposal: Proposal) -> None:
    ego, tree = proposal.ego, context.tree
    frames = (each.stream.usual_shape.frame for each in context.bindings if each.stream)
    heights = [pose[2] for frame in frames if (pose := tree.fixed(ego.vehicle, frame)) is not None]
    # Sensors ride above a vehicle's origin, which tells where its own z axis points.
    body_is_up = bool(heights) and np.median(heights) > 0.5
    is_upright = uprightness(ego.track) > 0
    if "ned" in words(ego.world) and not (body_is_up and is_upright):
        _move(proposal, partial(compose, _NED_TO_ENU))
        proposal.notes.append(
            f"{ego.world} is north-east-down, so the world is turned to east-north-up"
        )
        ego.links.append((world := _unused(context, "world_enu"), ego.world, _NED_TO_ENU))
        ego.world, is_upright = world, not is_upright
    elif not {"ned", "frd"} & set(words(ego.vehicle)):
        return
    if not is_upright and not body_is_up:
        _move(proposal, lambda poses: compose(poses, _DOWN_TO_UP), _DOWN_TO_UP)
        ego.links.append((ego.vehicle, vehicle := _unused(context, "base_link"), _DOWN_TO_UP))
        ego.vehicle = vehicle


def _unused(context: Context, name: str) -> str:
    taken = context.tree.frames() | {each.child for each in context.streams.series}
    while name in taken:
        name += "_up"
    return name


def _move(
    proposal: Proposal, change: Callable[[Floats], Floats], body: Floats = IDENTITY_POSE
) -> None:
    """`body` is how the change turns the vehicle's own axes."""
    ego, motion = proposal.ego, proposal.motion
    old, ego.track = ego.track, Track(ego.track.instants, change(ego.track.poses))
    turns = compose(compose(ego.track.poses, invert(body)), invert(old.poses))
    ego.linear, ego.angular = (
        None if each is None else rotate(turns, each) for each in (ego.linear, ego.angular)
    )
    twists = None if motion.twists is None else rotate(invert(body), motion.twists)
    proposal.motion = dataclasses.replace(
        motion, track=Track(old.instants, change(motion.track.poses)), twists=twists
    )
