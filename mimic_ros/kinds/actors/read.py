"""Actors from tracked detections."""

from array import array
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np

from mimic_ros.geometry.arrays import Flags, Floats, Integers
from mimic_ros.geometry.poses import compose
from mimic_ros.geometry.time import to_nanoseconds
from mimic_ros.geometry.track import usable_track
from mimic_ros.kinds.actors.messages import decode_detections
from mimic_ros.kinds.payloads import read_message
from mimic_ros.profiles.autoware.definitions import TRACKED_OBJECTS
from mimic_ros.profiles.autoware.objects import decode_tracked_objects
from mimic_ros.ros import types
from mimic_ros.scene.labels import words
from mimic_ros.scene.model import Actor
from mimic_ros.scene.tracked import tracked_actor
from mimic_ros.stream.context import Context, Ego
from mimic_ros.stream.streams import Bulk
from mimic_ros.stream.tf_tree import is_world_name
from mimic_ros.util.errors import DamagedError, counted

_DECODERS = {types.DETECTIONS: decode_detections, TRACKED_OBJECTS: decode_tracked_objects}
ACTOR_TYPES = tuple(_DECODERS)


@dataclass
class _Seen:
    rows: "array[int]" = field(default_factory=lambda: array("q"))
    numbers: "array[float]" = field(default_factory=lambda: array("d"))  # A pose and a size.
    labels: Counter[str] = field(default_factory=Counter)


def find_actors(context: Context, ego: Ego) -> tuple[list[Actor], str | None]:
    """The actors of the one topic that tracks them, and that topic."""
    wanted, findings = context.rig.topics.actors, context.findings
    bulks = [
        each
        for each in context.streams.bulks.values()
        if each.type in _DECODERS and not findings.decided(each.topic)
    ]
    bulks.sort(
        key=lambda each: (
            each.topic not in (wanted, context.rig.topics.tracked_objects),
            "track" not in each.topic,
            -context.streams.count(each),
            each.topic,
        )
    )
    actors, source = [], None
    for bulk in bulks:
        if {"light", "lights", "signals"} & set(words(bulk.topic)) and bulk.topic != wanted:
            findings.skip(bulk.topic, "traffic lights, which are taken only as OSI")
        elif source:
            findings.skip(
                bulk.topic, f"the actors come from {source}; `topics: {{actors: TOPIC}}` chooses"
            )
        elif actors := tracked_actors(context, bulk, ego):
            findings.take(source := bulk.topic, counted(len(actors), "actor"))
    return actors, source


def tracked_actors(context: Context, bulk: Bulk, ego: Ego) -> list[Actor]:
    """An actor for each id, with its median size and its most frequent label."""
    seen: dict[str, _Seen] = defaultdict(_Seen)
    for row in range(len(bulk)):
        try:
            sightings = read_message(bulk, row, _DECODERS[bulk.type])
        except DamagedError as error:
            context.findings.damaged(bulk.topic, error)
            continue
        for sighting in sightings:
            each = seen[sighting.id]
            each.rows.append(row)
            each.numbers.extend(sighting.pose + sighting.size)
            each.labels[sighting.label] += 1
    nameless = seen.pop("", _Seen())
    if not seen:
        context.findings.skip(bulk.topic, "its detections have no ids, so they are not tracks")
        return []
    frames2world, known = _frames_in_world(context, bulk, ego)
    actors = [
        actor
        for name, each in seen.items()
        if (actor := _actor(context, bulk, name, each, frames2world, known))
    ]
    total = sum(
        context.count(bulk.stamps[np.array(each.rows, np.int64)])
        for each in (nameless, *seen.values())
    )
    kept = (to_nanoseconds(actor.trajectory.timestamps) + context.zero for actor in actors)
    if not actors:
        context.findings.skip(
            bulk.topic, f"nothing places its frame {bulk.shapes[0].frame!r} in the world"
        )
    elif lost := total - sum(map(context.count, kept)):
        context.findings.note(
            f"{bulk.topic}: {counted(lost, 'detection')} left out, with no id or no pose, or repeated"
        )
    return actors


def _frames_in_world(context: Context, bulk: Bulk, ego: Ego) -> tuple[Floats, Flags]:
    poses, known = np.zeros((len(bulk), 7)), np.zeros(len(bulk), bool)
    frames = np.array([shape.frame for shape in bulk.shapes], object)
    for frame in set(frames):
        rows: Integers = np.flatnonzero(frames == frame)
        stamps = bulk.stamps[rows]
        world = ego.world or (frame if not len(ego.track) and is_world_name(frame) else "")
        poses[rows], known[rows] = context.tree.lookup(world, frame, stamps)
        if not known[rows].any():
            vehicle, vehicle_known = ego.track.at(stamps)
            relative, joined = context.tree.lookup(ego.vehicle, frame, stamps)
            poses[rows], known[rows] = compose(vehicle, relative), vehicle_known & joined
    return poses, known


def _actor(
    context: Context, bulk: Bulk, name: str, seen: _Seen, frames2world: Floats, known: Flags
) -> Actor | None:
    rows, numbers = np.array(seen.rows), np.array(seen.numbers).reshape(-1, 10)
    kept = known[rows] & (np.abs(numbers) < 1e9).all(axis=1)
    rows, numbers = rows[kept], numbers[kept]
    numbers[~numbers[:, 3:7].any(axis=1), 6] = 1  # ROS 1 leaves an unset orientation all zero.
    stamps, poses = bulk.stamps[rows], compose(frames2world[rows], numbers[:, :7])
    track = usable_track(stamps, poses)
    label = seen.labels.most_common(1)[0][0]
    return tracked_actor(name, label, track, numbers[:, 7:], context.zero) if len(track) else None
