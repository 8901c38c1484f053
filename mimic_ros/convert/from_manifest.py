"""The way home: what a bag of ours holds, named and completed by its manifest and details."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
from msgspec.structs import replace

from mimic_ros.geometry.arrays import Floats, Integers, distinct
from mimic_ros.geometry.poses import agree, matrices_from_poses, rotate
from mimic_ros.geometry.time import to_nanoseconds
from mimic_ros.geometry.track import NO_TRACK, Track
from mimic_ros.kinds.actors.read import tracked_actors
from mimic_ros.kinds.discovery import CLOUD_TYPES, IMAGE_TYPES
from mimic_ros.kinds.payloads import with_height
from mimic_ros.rig.model import ENTRY_TYPES, CameraRig, LidarRig, RadarRig, SensorRig
from mimic_ros.rig.resolver import COMPRESSED, DETAILS, MANIFEST, image_form
from mimic_ros.ros import types
from mimic_ros.scene import model
from mimic_ros.scene.edits.sensors import with_frames
from mimic_ros.stream.context import Context, Ego, Found
from mimic_ros.stream.findings import DERIVED
from mimic_ros.stream.manifest import checked
from mimic_ros.stream.manifest_v1 import ActorRecord, Manifest, SentRoute
from mimic_ros.stream.streams import Bulk
from mimic_ros.util.errors import DamagedError, counted

_FRAME_TYPES: dict[str, Any] = {
    "camera": model.ImageData,
    "lidar": model.LidarPointCloudData,
    "radar": model.RadarPointCloudData,
}


def own_ego(context: Context, manifest: Manifest) -> Ego:
    """Odometry, and TF wherever cutting or filtering has left frames without that."""
    frames, constants = manifest.wiring.frames, manifest.scene.ego_vehicle.trajectory
    ego = Ego(frames.world, frames.vehicle, geodetic_origin=manifest.scene.geodetic_origin)
    velocities = np.empty((2, 0, 3))
    series = context.streams.busiest(manifest.wiring.topics.odometry)
    if series and series.type == types.ODOMETRY:
        context.findings.take(series.topic, "ego poses")
        ego.track = series.track()
        twists = np.nan_to_num(series.values[series.pose_rows(), 7:]).clip(-1e300, 1e300)
        velocities = np.array(
            [rotate(ego.track.poses, part) for part in (twists[:, :3], twists[:, 3:])]
        )
    edge, own = context.tree.edges.get(frames.vehicle), ego.track
    if edge and edge.link.frame == frames.world and not edge.link.static:
        poses, known = own.at(edge.track.instants)
        extra = edge.track[~known | (len(own) == 1 and ~agree(poses, edge.track.poses))]
        if len(extra):
            instants = distinct(own.instants, extra.instants)
            ego.track = Track(instants, np.empty((len(instants), 7)))
            kept = np.isin(instants, own.instants)
            ego.track.poses[kept] = own.poses
            ego.track.poses[~kept] = extra.poses[~np.isin(extra.instants, own.instants)]
            sent, velocities = velocities, np.array(ego.track.velocities())
            velocities[:, kept] = sent
    if len(own) or not len(ego.track):
        ego.linear = None if constants.linear_velocity is None else velocities[0]
        ego.angular = None if constants.angular_velocity is None else velocities[1]
    return ego


def own_sensors(context: Context, manifest: Manifest) -> Iterator[Found]:
    """Each sensor of which anything is left."""
    findings = context.findings
    for topic in (MANIFEST, DETAILS):
        findings.take(topic, "names, calibrations and flags")
    columns = (
        manifest.scene.sensors,
        manifest.wiring.routes,
        manifest.usual_flags,
        manifest.frameless,
    )
    for constants, route, flags, frameless in zip(*columns, strict=True):
        base = route.topic.removesuffix(COMPRESSED)
        forms = [route.topic, *((base, base + COMPRESSED) if constants.kind == "camera" else ())]
        wanted = IMAGE_TYPES if constants.kind == "camera" else CLOUD_TYPES
        bulk = next(
            (
                found
                for topic in forms
                if (found := context.streams.bulks.get(topic)) and found.type in wanted
            ),
            None,
        )
        sensor = _placed(context, manifest, constants, route)
        if bulk:
            findings.take(bulk.topic, f"{sensor.kind} {sensor.name}")
            sensor = with_frames(sensor, list(_frames(context, bulk, sensor.kind, route, flags)))
        for topic in (*forms, route.camera_info or ""):
            findings.skip(topic, DERIVED)
        if bulk or frameless or (sensor.trajectory and len(sensor.trajectory.timestamps)):
            yield Found(sensor, _entry(sensor, route), topics=[*forms, route.pose_topic])
        else:
            findings.note(
                f"the manifest names the {sensor.kind} {sensor.name}, but the bag has none of its messages"
            )
    for topic in manifest.repeated:
        findings.skip(topic, DERIVED)


def _entry(sensor: model.Sensor, route: SentRoute) -> SensorRig:
    entry = ENTRY_TYPES[sensor.kind](
        topic=route.topic, frame=route.frame, rigid=route.rigid or None
    )
    entry.pose_topic = route.pose_topic if sensor.trajectory else None
    if isinstance(entry, CameraRig):
        entry.camera_info = route.camera_info
        entry.images = image_form(route.topic, raw=route.raw)
    elif isinstance(entry, RadarRig) and route.message == "radar_scan":
        entry.message = "radar_scan"
    elif isinstance(entry, LidarRig) and route.message == "autoware":
        entry.message = "autoware"
    return entry


def _placed(
    context: Context, manifest: Manifest, constants: model.Sensor, route: SentRoute
) -> model.Sensor:
    frames, sensor = manifest.wiring.frames, replace(constants)
    edge = context.tree.edges.get(route.frame)
    if (
        edge
        and edge.link.static
        and (pose := context.tree.fixed(frames.vehicle, route.frame)) is not None
    ):
        sensor.extrinsics = matrices_from_poses(pose)
    if constants.trajectory is not None:
        track, series = NO_TRACK, context.streams.busiest(route.pose_topic)
        if series and series.type == types.POSE:
            context.findings.take(series.topic, f"poses of {sensor.name}")
            track = series.track()
        elif edge and not edge.link.static:
            poses, known = context.tree.lookup(frames.world, route.frame, edge.track.instants)
            track = Track(edge.track.instants, poses)[known]
        sensor.trajectory = _trajectory(context, constants.trajectory, route.pose_topic, track)
    return sensor


def _trajectory(
    context: Context,
    constants: model.WorldTrajectory,
    owner: str,
    track: Track,
    *,
    timeless: bool = False,
) -> model.WorldTrajectory:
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
        context.findings.note(
            f"some velocities are not in {DETAILS}, so their trajectories have none"
        )
        return None
    order = np.argsort(stamps, kind="stable")
    return vectors[order[np.searchsorted(stamps[order], instants)]]


def _frames(
    context: Context, bulk: Bulk, kind: str, route: SentRoute, usual: dict[str, Any]
) -> Iterator[model.Frame]:
    payloads, repeats = context.payloads, Counter[int]()
    blank = {"filepath": "-", "timestamp": 0}
    template = checked(_FRAME_TYPES[kind], usual | blank)
    usual_times = context.timestamps(
        bulk.stamps - to_nanoseconds(getattr(template, "stamp_offset", 0))
    )
    for row, stamp in enumerate(bulk.stamps.tolist()):
        frame, timestamp = template, usual_times[row]
        details = context.streams.frame_details.get((route.topic, stamp, repeats[stamp]))
        repeats[stamp] += 1
        if details and details.flags:
            try:
                frame = checked(_FRAME_TYPES[kind], usual | details.flags | blank)
            except DamagedError as error:
                context.findings.damaged(DETAILS, error)
            (timestamp,) = context.timestamps(
                stamp - to_nanoseconds([getattr(frame, "stamp_offset", 0)])
            )
        if kind == "camera":
            path = payloads.image(bulk, row)
        else:
            own_rgb = bool(details and details.own_rgb)
            path = payloads.cloud(
                bulk,
                row,
                context.shift,
                own_rgb=own_rgb,
                measure=with_height if kind == "lidar" else None,
            )
        yield replace(frame, filepath=path, timestamp=timestamp)


def own_actors(context: Context, manifest: Manifest, ego: Ego) -> list[model.Actor]:
    """Actors from their records and transforms; from the snapshots where either is gone."""
    records = sorted(context.streams.actors.values(), key=lambda record: record.index)
    actors = {record.id_text: actor for record in records if (actor := _actor(context, record))}
    posed = {record.id_text for record in records if record.posed}
    poseless = {
        text
        for text, actor in actors.items()
        if text in posed and not len(actor.trajectory.timestamps)
    }
    bulk = context.streams.bulks.get(manifest.wiring.topics.actors)
    if bulk and bulk.type == types.DETECTIONS and manifest.has_actors and (poseless or not actors):
        for seen in tracked_actors(context, bulk, ego):
            known = actors.get(text := str(seen.id))
            if known is None or text in poseless:
                actors[text] = (
                    _with_poses(known, seen.trajectory)
                    if known
                    else replace(seen, original_boxtype=None)
                )
                context.findings.take(bulk.topic, "actors that lack transforms or details")
    strangers = [
        frame
        for frame in context.tree.edges
        if frame.startswith("actor_") and frame not in context.streams.actors
    ]
    if strangers and bulk is None:
        context.findings.note(
            f"{counted(len(strangers), 'actor')} left out: TF has their poses, but nothing has their sizes"
        )
    return [
        actor
        for text, actor in actors.items()
        if len(actor.trajectory.timestamps) or text not in posed
    ]


def _actor(context: Context, record: ActorRecord) -> model.Actor | None:
    try:
        actor = checked(model.Actor, record.actor)
    except DamagedError as error:
        context.findings.damaged(DETAILS, error)
        return None
    edge, timeless = context.tree.edges.get(record.frame), record.timestamp is not None
    track = NO_TRACK if edge is None else edge.track[-1:] if timeless else edge.track
    trajectory = _trajectory(context, actor.trajectory, record.frame, track, timeless=timeless)
    if timeless:
        trajectory.timestamps[:] = record.timestamp
        return replace(actor, trajectory=trajectory)
    return _with_poses(actor, trajectory)


def _with_poses(actor: model.Actor, trajectory: model.WorldTrajectory) -> model.Actor:
    # Cut down to one pose, a parked car must not come to exist throughout.
    return replace(
        actor, trajectory=trajectory, dynamic=actor.dynamic or len(trajectory.timestamps) == 1
    )
