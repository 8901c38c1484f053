"""Gives a sensor its extrinsics or its own trajectory, from TF."""

from typing import Any, TypeVar

from msgspec.structs import replace

from mimic_ros.geometry.arrays import Floats, distinct
from mimic_ros.geometry.poses import compose, matrices_from_poses, poses_from_matrices
from mimic_ros.geometry.track import NO_TRACK, Track
from mimic_ros.ros import types
from mimic_ros.scene.model import Sensor, trajectory_of
from mimic_ros.stream.context import Binding, Context, Declared, Draft
from mimic_ros.stream.declared import declared_trajectory
from mimic_ros.stream.tf_tree import is_world_name

S = TypeVar("S", bound=Sensor)


def placed(
    context: Context, draft: Draft, sensor: S, binding: Binding, frame: str, sensor2frame: Floats
) -> S:
    """The sensor with extrinsics or, if it moves against the vehicle, with a trajectory."""
    assert binding.stream
    tree, ego = context.tree, draft.ego
    if (pose := tree.fixed(ego.vehicle, frame)) is not None and not is_world_name(frame):
        draft.held_links.add((ego.vehicle, frame))
        return replace(sensor, extrinsics=matrices_from_poses(pose) @ sensor2frame)
    instants = distinct(binding.stream.stamps)
    relative, known = tree.lookup(ego.vehicle, frame, instants)
    if binding.stated.rigid and known.any():
        return replace(sensor, extrinsics=matrices_from_poses(relative[known][0]) @ sensor2frame)
    vehicle, vehicle_known = ego.track.at(instants)
    poses, known = compose(vehicle, relative), known & vehicle_known
    if not known.any():
        poses, known = tree.lookup(ego.world, frame, instants)
    if not known.any() or binding.stated.mounting:
        return sensor
    context.findings.note(
        f"{binding.name} moves against the vehicle, so it has a trajectory and no extrinsics"
    )
    track = Track(instants, compose(poses, poses_from_matrices(sensor2frame)))[known]
    return replace(sensor, trajectory=trajectory_of(track, context.zero))


def placed_as_declared(context: Context, draft: Draft, binding: Binding, declared: Declared) -> Any:
    """A sensor of ours with its extrinsics as TF has them, and its trajectory if it had one."""
    assert context.manifest
    frames, route, tree = context.manifest.wiring.frames, declared.route, context.tree
    frame = context.frame_of(binding, route.frame)
    sensor = replace(declared.sensor, name=binding.name)
    edge = tree.edges.get(frame)
    if (
        edge
        and (edge.link.static or frame != route.frame)
        and (pose := tree.fixed(frames.vehicle, frame)) is not None
    ):
        sensor.extrinsics = matrices_from_poses(pose)
    if edge:
        draft.held_links.add((edge.link.frame, frame))
    stated = context.streams.busiest(binding.stated.pose_topic or "")
    if sensor.trajectory is None and stated is None:
        return sensor
    track, series = NO_TRACK, stated or context.streams.busiest(route.pose_topic)
    if series and series.type == types.POSE:
        context.findings.take(series.topic, f"poses of {sensor.name}")
        tree.used.add(series)
        track = series.track()
    elif edge and not edge.link.static:
        poses, known = tree.lookup(frames.world, frame, edge.track.instants)
        track = Track(edge.track.instants, poses)[known]
    constants = sensor.trajectory if series is None or series.topic == route.pose_topic else None
    sensor.trajectory = declared_trajectory(
        context, constants or trajectory_of(NO_TRACK, 0), route.pose_topic, track
    )
    if binding.stated.time_offset:
        sensor.trajectory.timestamps = sensor.trajectory.timestamps + binding.stated.time_offset
    return sensor
