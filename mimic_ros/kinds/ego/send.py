"""The events that say where the vehicle and its sensors are."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import astuple

from mimic_ros.geometry.arrays import Integers, distinct
from mimic_ros.geometry.geodesy import to_geodetic
from mimic_ros.geometry.poses import invert, rotate
from mimic_ros.geometry.track import Track
from mimic_ros.ros import motion, types
from mimic_ros.ros.templates import Template
from mimic_ros.ros.transforms import TF, link, transforms_template
from mimic_ros.ros.types import Message, Topic
from mimic_ros.scene.model import WorldTrajectory
from mimic_ros.scene.twists import body_accelerations, body_twists
from mimic_ros.stream.events import EventSource, TimeMap
from mimic_ros.stream.manifest import DETAILS, json_message
from mimic_ros.stream.manifest_v2 import Details
from mimic_ros.stream.plan import Plan
from mimic_ros.stream.sensor_feed import SensorFeed

_MOST_PATH_POSES = 5000


def transform_sources(
    plan: Plan, feeds: Sequence[SensorFeed], others: Sequence[Integers]
) -> Iterator[EventSource]:
    """TF at its own instants, at each instant of a frame's sweep, and at `others`."""
    frames = plan.wiring.frames
    needed = [plan.window.inside(plan.ego.instants), *others]
    for feed in feeds:
        instants = feed.pose_instants()
        needed.append(instants)
        if feed.mount.moves:
            poses, known = feed.mount.to_parent(instants)
            parent = frames.world if feed.mount.in_world else frames.vehicle
            template = transforms_template([link(parent, feed.route.frame)])
            yield track_source(TF, template, Track(instants, poses)[known])
    if plan.localized:
        template = transforms_template([link(frames.world, frames.vehicle)])
        yield track_source(TF, template, plan.ego.sampled(distinct(*needed)))


def track_source(topic: Topic, template: Template, track: Track) -> EventSource:
    """A message for each row of a track."""
    instants, poses = track.instants, track.poses

    def render(index: int, clock: TimeMap) -> Sequence[Message]:
        return (Message(topic, (template.fill(clock(instants.item(index)), poses[index]),)),)

    return EventSource([topic], instants, render, is_state=True)


def motion_sources(plan: Plan, feeds: Sequence[SensorFeed]) -> Iterator[EventSource]:
    """Odometry, fixes, and the own trajectory of each sensor that has one."""
    if not plan.localized:
        return
    frames, rows = plan.wiring.frames, plan.window.rows(plan.ego.instants)
    twists = body_twists(plan.scene.ego_vehicle.trajectory, plan.ego)
    states = Track(plan.ego.instants[rows], np.hstack([plan.ego.poses[rows], twists[rows]]))
    topic = Topic(plan.wiring.topics.odometry, types.ODOMETRY)
    yield track_source(topic, motion.odometry_template(frames.world, frames.vehicle), states)
    if origin := plan.scene.geodetic_origin:
        places = Track(states.instants, to_geodetic(states.poses[:, :3], astuple(origin)))
        yield track_source(
            Topic(plan.wiring.topics.fix, types.FIX), motion.fix_template(frames.vehicle), places
        )
    for feed in feeds:
        if (trajectory := feed.sensor.trajectory) is not None:
            track = plan.scene.track(trajectory)
            rows = plan.window.rows(track.instants)
            topic = Topic(feed.route.pose_topic, types.POSE)
            if trajectory.linear_velocity is not None or trajectory.angular_velocity is not None:
                yield _velocity_source(topic.name, track.instants[rows], trajectory.rows(rows))
            yield track_source(topic, motion.pose_template(frames.world), track[rows])


def _velocity_source(key: str, instants: Integers, trajectory: WorldTrajectory) -> EventSource:
    def render(index: int, clock: TimeMap) -> Sequence[Message]:
        linear, angular = (
            {} if column is None else {key: column[index].tolist()}
            for column in (trajectory.linear_velocity, trajectory.angular_velocity)
        )
        stamp = clock(instants.item(index))
        return [
            json_message(Details(stamp=stamp, linear_velocity=linear, angular_velocity=angular))
        ]

    return EventSource([DETAILS], instants, render)


def path_sources(plan: Plan, reminders: Integers) -> Iterator[EventSource]:
    """The route inside the window, sent once for display."""
    begin, poses = int(reminders[0]), plan.ego.poses[plan.window.rows(plan.ego.instants)]
    if not plan.localized or not len(poses):
        return
    shown = poses[
        np.linspace(0, len(poses) - 1, min(len(poses), _MOST_PATH_POSES)).round().astype(int)
    ]
    shown[:, :3] -= plan.display_origin
    topic = Topic(plan.wiring.topics.path, types.PATH, latched=True)

    def render(_: int, clock: TimeMap) -> Sequence[Message]:
        return [
            Message(topic, [motion.encode_path(plan.wiring.frames.display, clock(begin), shown)])
        ]

    yield EventSource([topic], np.array([begin]), render, is_state=True)


def imu_source(plan: Plan, topic: str, turn_rate_deviation: float = 0.0) -> EventSource:
    """What an ideal IMU at the vehicle's origin would measure at each of its poses, with gravity."""
    ego, rows = plan.ego, plan.window.rows(plan.ego.instants)
    twists = body_twists(plan.scene.ego_vehicle.trajectory, ego)
    force = body_accelerations(ego, twists)[:, :3] + rotate(
        invert(ego.poses), np.array([0, 0, motion.GRAVITY])
    )
    readings = Track(ego.instants, np.hstack([ego.poses[:, 3:], twists[:, 3:], force]))[rows]
    return track_source(
        Topic(topic, types.IMU),
        motion.imu_template(plan.wiring.frames.vehicle, turn_rate_deviation),
        readings,
    )


def imu_note(plan: Plan, topic: str) -> str:
    """What a user must know of that IMU."""
    return (
        f"{topic} is derived from the trajectory, not measured"
        if len(plan.ego)
        else f"{topic} is not sent, since there are no ego poses to derive it from"
    )
