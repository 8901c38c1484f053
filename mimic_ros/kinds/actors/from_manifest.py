"""The actors of a bag of ours."""

from msgspec.structs import replace

from mimic_ros.geometry.track import NO_TRACK
from mimic_ros.kinds.actors.messages import decode_detections
from mimic_ros.kinds.actors.read import tracked_actors
from mimic_ros.rig.resolver import DETAILS
from mimic_ros.ros import types
from mimic_ros.scene import model
from mimic_ros.stream.context import Context, Ego
from mimic_ros.stream.declared import declared_trajectory
from mimic_ros.stream.manifest import checked
from mimic_ros.stream.manifest_v1 import ActorRecord
from mimic_ros.stream.manifest_v2 import Manifest
from mimic_ros.util.errors import DamagedError, counted


def declared_actors(context: Context, manifest: Manifest, ego: Ego) -> list[model.Actor]:
    """Actors from their records and transforms; from the snapshots where either is gone."""
    records = sorted(context.streams.actors.values(), key=lambda record: record.index)
    actors = {record.id_text: actor for record in records if (actor := _actor(context, record))}
    posed = {record.id_text for record in records if record.posed}
    poseless = {
        text
        for text, actor in actors.items()
        if text in posed and not len(actor.trajectory.timestamps)
    }
    stream = context.streams.by_topic.get(manifest.wiring.topics.actors)
    if (
        stream
        and stream.type == types.DETECTIONS
        and manifest.has_actors
        and (poseless or not actors)
    ):
        for seen in tracked_actors(context, stream, decode_detections, ego):
            known = actors.get(text := str(seen.id))
            if known is None or text in poseless:
                actors[text] = (
                    _with_poses(known, seen.trajectory)
                    if known
                    else replace(seen, original_boxtype=None)
                )
                context.findings.take(stream.topic, "actors that lack transforms or details")
    strangers = [
        frame
        for frame in context.tree.edges
        if frame.startswith("actor_") and frame not in context.streams.actors
    ]
    if strangers and stream is None:
        context.findings.needs_whole_bag = True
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
    trajectory = declared_trajectory(
        context, actor.trajectory, record.frame, track, timeless=timeless
    )
    if timeless:
        trajectory.timestamps[:] = record.timestamp
        return replace(actor, trajectory=trajectory)
    return _with_poses(actor, trajectory)


def _with_poses(actor: model.Actor, trajectory: model.WorldTrajectory) -> model.Actor:
    # Cut down to one pose, a parked car must not come to exist throughout.
    return replace(
        actor, trajectory=trajectory, dynamic=actor.dynamic or len(trajectory.timestamps) == 1
    )
