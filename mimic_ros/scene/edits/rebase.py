"""Edits that change or spell out where things are."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
from msgspec.structs import replace

from mimic_ros.geometry.arrays import Floats, Integers, distinct
from mimic_ros.geometry.poses import compose, invert, matrix_from_euler, rotate
from mimic_ros.geometry.time import format_instant
from mimic_ros.geometry.track import REACH, Track
from mimic_ros.scene.edits.sensors import map_sensors
from mimic_ros.scene.extra_topics import ExtraTopics
from mimic_ros.scene.formats.extras_file import extra_topics_of
from mimic_ros.scene.model import (
    Camera,
    DistortionParameters,
    Scene,
    Sensor,
    WorldTrajectory,
    trajectory_of,
)
from mimic_ros.scene.mounts import mount_of
from mimic_ros.scene.payload import Computed
from mimic_ros.scene.span import light_trace
from mimic_ros.util.errors import MimicError


def with_ego(scene: Scene, new: Track) -> tuple[Scene, int]:
    """The scene on another ego trajectory, and how many other poses could not follow.

    Actors and sensors keep their place relative to the vehicle, since that is what was sensed.
    """
    old, lost = scene.track(scene.ego_vehicle.trajectory), 0
    shared = old.sampled(new.instants).instants

    def follow(trajectory: WorldTrajectory, *, timeless: bool = False) -> WorldTrajectory:
        nonlocal lost
        track = scene.track(trajectory)
        instants = shared[:1] if timeless and len(shared) else track.instants
        (before, was_known), (after, is_known) = old.at(instants), new.at(instants)
        known, change = was_known & is_known, compose(after, invert(before))
        lost += int((~known).sum())
        linear, angular = (
            None if column is None else rotate(change, column)[known]
            for column in (trajectory.linear_velocity, trajectory.angular_velocity)
        )
        moved = Track(track.instants, compose(change, track.poses))[known]
        return trajectory_of(moved, scene.time_origin_ns, linear, angular)

    scene = replace(scene, pose_estimate=None)
    result = replace(scene, ego_vehicle=replace(scene.ego_vehicle))
    if len(old):
        result = map_sensors(
            scene,
            lambda each: replace(each, trajectory=each.trajectory and follow(each.trajectory)),
        )
        followed = [
            (actor, follow(actor.trajectory, timeless=actor.permanent)) for actor in scene.actors
        ]
        result.actors = [
            replace(
                actor,
                trajectory=moved,
                dynamic=actor.dynamic or (len(moved.timestamps) == 1 and not actor.permanent),
            )
            for actor, moved in followed
        ]
        result.geodetic_origin = None
    if extras := extra_topics_of(scene):  # Their world is no longer the scene's.
        result.extra_topics = ExtraTopics(
            extras.name, extras.topics, extras.frames._replace(world="")
        )
    result.ego_vehicle.trajectory = trajectory_of(new, scene.time_origin_ns)
    return result, lost


def require_overlap(poses: Track, others: Iterable[Integers]) -> None:
    """Refuse ego poses whose time has nothing in common with any of the other instants."""
    spans = [(int(each.min()), int(each.max())) for each in others if len(each)]
    first, last = poses.instants[[0, -1]].tolist()
    if spans and not any(start <= last + REACH and first - REACH <= end for start, end in spans):
        times = "{} to {} s, but the drive {} to {} s".format(
            *map(format_instant, (first, last, *spans[0]))
        )
        raise MimicError(f"--poses covers {times}; stamp the poses with the bag's header times")


def with_vehicle_origin(scene: Scene, offset: Floats) -> Scene:
    """The same drive with the vehicle frame's origin at `offset` in the present one."""
    new2old, old2new = matrix_from_euler(offset), matrix_from_euler(-offset)
    trajectory, ego = scene.ego_vehicle.trajectory, scene.track(scene.ego_vehicle.trajectory)
    result = map_sensors(
        scene,
        lambda each: replace(
            each, extrinsics=None if each.extrinsics is None else old2new @ each.extrinsics
        ),
    )
    result.ego_vehicle.trajectory = moved = replace(
        trajectory, object2world=trajectory.object2world @ new2old
    )
    if trajectory.linear_velocity is not None:
        turning = (
            ego.velocities()[1]
            if trajectory.angular_velocity is None
            else trajectory.angular_velocity
        )
        moved.linear_velocity = trajectory.linear_velocity + np.cross(
            turning, rotate(ego.poses, offset)
        )
    if scene.traffic_lights:
        result.traffic_lights = Computed(
            scene.traffic_lights, partial(_remounted, scene, ego, offset)
        )
    return result


def _remounted(scene: Scene, ego: Track, offset: Floats) -> Iterator[bytes]:
    trace = light_trace(scene, ego)
    for message in map(trace.parsed, range(len(trace))) if trace else ():
        at = message.mounting_position.position
        at.x, at.y, at.z = (np.array([at.x, at.y, at.z]) - offset).tolist()
        yield message.SerializeToString()


def spelt_out(scene: Scene) -> Scene:
    """The scene with all that MIMIC requires and that can be derived written out."""
    ego = scene.track(scene.ego_vehicle.trajectory)

    def complete(sensor: Sensor) -> Sensor:
        sensor = replace(sensor)
        if sensor.trajectory is None:
            instants = distinct(scene.frame_instants(sensor))
            poses, known = mount_of(scene, sensor, ego).to_world(instants)
            if np.any(known):
                sensor.trajectory = trajectory_of(
                    Track(instants, poses)[known], scene.time_origin_ns
                )
        if isinstance(sensor, Camera) and sensor.camera_model and not sensor.distortion_parameters:
            sensor.distortion_parameters = DistortionParameters()
        return sensor

    return map_sensors(scene, complete)
