"""Finds the vehicle's frame and its poses in someone else's bag."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from mimic_ros.geometry.arrays import Floats, Integers, distinct
from mimic_ros.geometry.poses import compose, rotate
from mimic_ros.geometry.track import Track
from mimic_ros.kinds.ego.collect import POSE_TYPES
from mimic_ros.kinds.ego.gnss import gnss_ego
from mimic_ros.ros import types
from mimic_ros.scene.labels import words
from mimic_ros.stream.clocks import note_disorder
from mimic_ros.stream.context import Context, Ego
from mimic_ros.stream.findings import Findings
from mimic_ros.stream.streams import Series
from mimic_ros.stream.tf_tree import is_world_name
from mimic_ros.util.errors import MimicError, counted, suggestion

_VEHICLE_NAMES = ("base_link", "base_footprint", "vehicle", "ego_vehicle", "body", "base")
_NOT_THE_VEHICLE = {
    "goal",
    "initialpose",
    "initialpose3d",
    "initial",
    "target",
    "waypoint",
    "setpoint",
    "object",
    "marker",
    "tag",
}
_TRUSTED = {"kinematic", "truth", "gt", "ego", "localization", "filtered", "fused"}


def find_ego(
    context: Context, sensor_frames: Sequence[str], vehicle: str | None, source: str
) -> Ego:
    """The rig's source; else TF, odometry, a pose topic or GNSS, in that order."""
    findings, imu = context.findings, context.rig.poses.imu
    if imu and not any(
        each.topic == imu and each.type == types.IMU for each in context.streams.series
    ):
        hint = suggestion(
            imu, (each.topic for each in context.streams.series if each.type == types.IMU)
        )
        raise MimicError(f"poses.imu: there is no Imu on {imu}; {hint}")
    topics = sorted(
        (each for each in context.streams.series if each.type in (*POSE_TYPES, types.FIX)),
        key=lambda each: (
            each.topic != context.rig.topics.get("odometry"),
            *_rank(each, context.streams.count(each)),
        ),
    )
    chosen = _sources(topics, source, findings)
    if imu and not source:  # An IMU's orientation serves only a fix.
        chosen, source = [each for each in chosen if each.type == types.FIX], f"a fix with {imu}"
    frames = sorted(
        (context.tree.frames() | {*sensor_frames, *(each.child for each in chosen)}) - {""}
    )
    if context.request.sending and context.tree.edges and vehicle not in frames:
        vehicle = None
    elif context.rig.frames.vehicle and context.tree.edges and vehicle not in frames:
        hint = suggestion(vehicle or "", frames)
        raise MimicError(f"frames.vehicle: the bag has no frame {vehicle}; {hint}")
    vehicle = vehicle or _vehicle_frame(context, frames, sensor_frames, chosen)
    world, worlds = context.rig.frames.world, {*frames, *(each.frame for each in chosen)}
    has_world = vehicle in context.tree.edges or any(each.type != types.FIX for each in chosen)
    if world and world not in worlds and has_world and source != "none":
        if not (context.request.sending or context.request.live or context.manifest):
            raise MimicError(
                f"frames.world: the bag has no frame {world}; {suggestion(world, sorted(worlds))}"
            )
        if not context.request.live:
            context = _without_world(context)
    ego = _from_tf(context, vehicle, chosen) if source in ("", "tf") else None
    # A vehicle that only a static transform places may yet move by its odometry.
    for series in chosen if ego is None or not ego.track.moves else ():
        if found := (gnss_ego if series.type == types.FIX else _from_topic)(
            context, series, vehicle
        ):
            ego = found if ego is None or found.track.moves else ego
            break
    if ego is None and source not in ("", "none"):
        where = f"{vehicle or 'the vehicle'} in {context.rig.frames.world or 'a world'}"
        raise MimicError(
            f"poses.source: {source} does not place {where}; check `frames` in the rig"
        )
    for series in topics:
        findings.skip(
            series.topic, "not the source of the ego poses; poses.source in the rig chooses"
        )
    if ego and ego.stream:
        note_disorder(ego.stream, findings)
    return ego or Ego(vehicle=vehicle)


def _without_world(context: Context) -> Context:
    """The context for a rig whose world is only a name to send under."""
    rig = replace(context.rig, frames=replace(context.rig.frames, world=None))
    return dataclasses.replace(context, request=context.request._replace(rig=rig))


def _sources(topics: Sequence[Series], stated: str, findings: Findings) -> list[Series]:
    if not stated:
        return [
            each
            for each in topics
            if _NOT_THE_VEHICLE.isdisjoint(words(each.topic)) and not findings.decided(each.topic)
        ]
    chosen = [each for each in topics if each.topic == "/" + stated.lstrip("/")]
    if not chosen and stated not in ("tf", "none"):
        hint = suggestion(stated, ["tf", "none", *(each.topic for each in topics)])
        raise MimicError(f"poses.source: there are no poses on {stated}; {hint}")
    return chosen


def _rank(series: Series, count: int) -> tuple[object, ...]:
    kinds = (series.type == types.FIX, count < 2, series.type != types.ODOMETRY)
    return (
        *kinds,
        _TRUSTED.isdisjoint(words(series.topic)),
        series.frame != "map",
        -count,
        series.topic,
    )


def _vehicle_frame(
    context: Context, frames: Sequence[str], sensor_frames: Sequence[str], topics: Sequence[Series]
) -> str:
    tree, children = context.tree, [each.child for each in topics if each.child]

    def reach(frame: str) -> int:
        return sum(tree.fixed(frame, each) is not None for each in sensor_frames)

    for name in _VEHICLE_NAMES:
        if named := [
            frame for frame in frames if frame == name or frame.endswith(("/" + name, "_base_link"))
        ]:
            return max(named, key=lambda frame: (reach(frame), frame == name))
    if children:
        return children[0]
    mounted = [
        frame for frame in sensor_frames if frame in tree.frames() and not is_world_name(frame)
    ]
    tops = [_rigid_top(context, frame) for frame in mounted]
    if tops or sensor_frames:
        return max(tops, key=tops.count, default="")
    moving = sorted(
        (
            edge
            for edge in tree.edges.values()
            if not edge.link.static and not is_world_name(edge.link.child)
        ),
        key=lambda edge: (-len(edge.track), edge.link.child),
    )
    if len(moving) > 1:
        context.findings.note(
            f"{moving[0].link.child} is taken for the vehicle; `frames: {{vehicle: FRAME}}` chooses"
        )
    return moving[0].link.child if moving else ""


def _rigid_top(context: Context, frame: str) -> str:
    edges = context.tree.edges
    while frame in edges and edges[frame].constant and not is_world_name(edges[frame].link.frame):
        frame = edges[frame].link.frame
    return frame


def _world_above(context: Context, frame: str) -> str:
    if context.rig.frames.world:
        return context.rig.frames.world
    # `earth` is centred on the planet, so its z is not up.
    chain = [each for each in context.tree.chain(frame) if each not in ("earth", "ecef")] or [frame]
    return next((each for each in chain if each.rpartition("/")[2] == "map"), chain[-1])


def _from_tf(context: Context, vehicle: str, topics: Sequence[Series]) -> Ego | None:
    tree, world = context.tree, _world_above(context, vehicle)
    if world == vehicle or tree.path(world, vehicle) is None:
        return None
    edge = tree.moving_edge(world, vehicle)
    if (
        (edge is None or edge.constant)
        and not is_world_name(world)
        and not context.rig.frames.world
    ):
        return None  # Only a mounting, such as base_footprint to base_link.
    instants = edge.track.instants if edge else np.array([context.zero])
    poses, known = tree.lookup(world, vehicle, instants)
    if lost := context.count(instants[~known]):
        context.findings.note(
            f"{counted(lost, 'pose')} left out, where TF from {world} to {vehicle} has a gap"
        )
    ego = Ego(world, vehicle, Track(instants, poses)[known], stream=edge.link if edge else None)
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
                ego.linear, ego.angular = _velocities(series, rows, ego.track.poses, np.zeros(3))
                context.findings.take(series.topic, "ego velocities", whole=False)
                break
    return ego


def _from_topic(context: Context, series: Series, vehicle: str) -> Ego | None:
    tree, rows, track = context.tree, series.pose_rows(), series.track()
    child = context.rig.poses.frame or series.child or vehicle
    world = _world_above(context, series.frame)
    poses, known = track.poses, np.ones(len(track), bool)
    if world != series.frame:
        above, known = tree.lookup(world, series.frame, track.instants)
        poses = compose(above, poses)
    vehicle = vehicle or child
    offset = None if child == vehicle else tree.fixed(child, vehicle)
    if (child != vehicle and offset is None) or not known.any():
        missing = f"{child} to {vehicle}" if known.any() else f"{series.frame} to {world}"
        context.findings.skip(
            series.topic,
            f"TF does not join {missing}; see `frames` in the rig"
            if len(track)
            else "holds no valid pose",
        )
        return None
    if lost := context.count(distinct(series.stamps)) - context.count(track.instants[known]):
        context.findings.note(
            f"{series.topic}: {counted(lost, 'pose')} left out, as invalid or not placed in {world}"
        )
    lever = np.zeros(3) if offset is None else offset[:3]
    velocities = _velocities(series, rows[known], poses[known], lever)
    poses = poses if offset is None else compose(poses, offset)
    context.findings.take(series.topic, "ego poses", whole=False)
    tree.used.add(series)
    return Ego(world, vehicle, Track(track.instants, poses)[known], *velocities, stream=series)


def _velocities(
    series: Series, rows: Integers, poses: Floats, lever: Floats
) -> tuple[Floats | None, Floats | None]:
    """World velocities of the point `lever` in the child frame; None if the twist was not filled."""
    twists = series.values[rows, 7:]
    if not twists.any() or not (np.abs(twists) < 1e6).all():
        return None, None
    return rotate(poses, twists[:, :3] + np.cross(twists[:, 3:], lever)), rotate(
        poses, twists[:, 3:]
    )
