"""Actors from tracked detections."""

import sys
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np

from mimic_ros.geometry.arrays import Flags, Floats, Integers
from mimic_ros.geometry.poses import compose
from mimic_ros.geometry.time import SECOND, to_nanoseconds
from mimic_ros.geometry.track import pose_rows, usable_track
from mimic_ros.kinds.actors.messages import Sighting
from mimic_ros.rig.model import DEFAULT_TOPICS, is_topic
from mimic_ros.ros.types import Bytes
from mimic_ros.scene.labels import box_type, words
from mimic_ros.scene.model import Actor
from mimic_ros.scene.tracked import tracked_actor
from mimic_ros.stream.context import Context, Draft, Ego
from mimic_ros.stream.streams import MessageStream
from mimic_ros.stream.tf_tree import is_world_name
from mimic_ros.util.errors import DamagedError, counted

_FASTEST, _FASTEST_WALK = 70.0, 10.0  # Metres a second.
_NEAR = 10.0  # Metres within which another class may be a second opinion of the same thing.


class ActorDecoder(NamedTuple):
    """A type of tracked boxes, and the key of the rig's `topics` that names a topic of it."""

    type: str
    decode: Callable[[Bytes], list[Sighting]]
    topic_key: str


@dataclass
class _Seen:
    rows: "array[int]" = field(default_factory=lambda: array("q"))
    numbers: "array[float]" = field(default_factory=lambda: array("d"))  # A pose and a size.
    labels: list[str] = field(default_factory=list)


def find_actors(
    context: Context, draft: Draft, decoders: Mapping[str, ActorDecoder], chosen: Collection[str]
) -> str | None:
    """Take the actors of the one topic that tracks them, among the `chosen` if there are any."""
    findings, source = context.findings, None
    streams = [
        each
        for each in context.streams.by_topic.values()
        if each.type in decoders and (each.topic in chosen or not findings.decided(each.topic))
    ]
    streams.sort(
        key=lambda each: (
            each.topic not in chosen,
            each.topic != DEFAULT_TOPICS["actors"],
            "track" not in each.topic,
            -context.streams.count(each),
            each.topic,
        )
    )
    for stream in streams:
        topic, decoder = stream.topic, decoders[stream.type]
        if {"light", "lights", "signals"} & set(words(topic)) and topic not in chosen:
            findings.skip(topic, "traffic lights, which are taken only as OSI")
        elif source or (chosen and topic not in chosen):
            findings.skip(
                topic,
                f"the actors come from {source or min(chosen)}; `topics: {{actors: TOPIC}}` chooses",
            )
        elif actors := tracked_actors(context, stream, decoder.decode, draft.ego):
            findings.take(source := topic, counted(len(actors), "actor"))
            draft.actors = actors
            if is_topic(topic):
                draft.topics[decoder.topic_key] = topic
    return source


def tracked_actors(
    context: Context, stream: MessageStream, decode: Callable[[Bytes], list[Sighting]], ego: Ego
) -> list[Actor]:
    """An actor for each id, with its median size and its most frequent label."""
    seen: dict[str, _Seen] = defaultdict(_Seen)
    for row in range(len(stream)):
        try:
            sightings = stream.decoded(row, decode)
        except DamagedError as error:
            context.findings.damaged(stream.topic, error)
            continue
        for sighting in sightings:
            each = seen[sighting.id]
            each.rows.append(row)
            each.numbers.extend(sighting.pose + sighting.size)
            each.labels.append(sys.intern(sighting.label))
    nameless = seen.pop("", _Seen())
    if not seen:
        context.findings.skip(stream.topic, "its detections have no ids, so they are not tracks")
        return []
    frames2world, known = _frames_in_world(context, stream, ego)
    actors = [
        actor
        for name, each in seen.items()
        for actor in _actors(context, stream, _names(name, seen), each, frames2world, known)
    ]
    total = sum(
        context.count(stream.stamps[np.array(each.rows, np.int64)])
        for each in (nameless, *seen.values())
    )
    kept = (to_nanoseconds(actor.trajectory.timestamps) + context.zero for actor in actors)
    if not actors:
        context.findings.unplaced_boxes = (
            not len(ego.track) and not context.manifest and bool(ego.vehicle)
        )
        context.findings.skip(
            stream.topic, f"nothing places its frame {stream.shapes[0].frame!r} in the world"
        )
    elif lost := total - sum(map(context.count, kept)):
        context.findings.partly(stream.topic)
        context.findings.note(
            f"{stream.topic}: {counted(lost, 'detection')} left out, with no id or no pose, or repeated"
        )
    return actors


def _frames_in_world(context: Context, stream: MessageStream, ego: Ego) -> tuple[Floats, Flags]:
    poses, known = np.zeros((len(stream), 7)), np.zeros(len(stream), bool)
    for number, (frame, *_) in enumerate(stream.shapes):
        rows: Integers = np.flatnonzero(stream.shape_numbers == number)
        stamps = stream.stamps[rows]
        world = ego.world or (frame if not len(ego.track) and is_world_name(frame) else "")
        poses[rows], known[rows] = context.tree.lookup(world, frame, stamps)
        if not known[rows].any():
            vehicle, vehicle_known = ego.track.at(stamps)
            relative, joined = context.tree.lookup(ego.vehicle, frame, stamps)
            poses[rows], known[rows] = compose(vehicle, relative), vehicle_known & joined
    return poses, known


def _actors(
    context: Context,
    stream: MessageStream,
    names: Iterator[str],
    seen: _Seen,
    frames2world: Floats,
    known: Flags,
) -> Iterator[Actor]:
    """Several, where a tracker has given the id to something else after a while."""
    rows, numbers = np.array(seen.rows), np.array(seen.numbers).reshape(-1, 10)
    kept = known[rows] & (np.abs(numbers) < 1e9).all(axis=1)
    rows, numbers = rows[kept], numbers[kept]
    numbers[~numbers[:, 3:7].any(axis=1), 6] = 1  # ROS 1 leaves an unset orientation all zero.
    stamps, poses = stream.stamps[rows], compose(frames2world[rows], numbers[:, :7])
    labels, order = np.array(seen.labels, object)[kept], pose_rows(stamps, poses)
    track = usable_track(stamps, poses)
    gaps = np.flatnonzero(track.dropouts) + 1
    kinds = [box_type(_usual(labels[each])) for each in np.split(order, gaps)] if len(gaps) else []
    distances = np.linalg.norm(track.poses[gaps, :3] - track.poses[gaps - 1, :3], axis=1)
    speeds = distances * SECOND / (track.instants[gaps] - track.instants[gaps - 1])
    ends = [
        gap
        for gap, distance, speed, (before, after) in zip(
            gaps.tolist(), distances, speeds, pairwise(kinds), strict=True
        )
        if speed > (_FASTEST_WALK if before == "pedestrian" else _FASTEST)
        or (before != after and distance > _NEAR)
    ]
    for start, end in pairwise([0, *ends, len(track)]) if len(track) else ():
        own = np.sort(order[start:end]) if ends else slice(None)
        yield tracked_actor(
            next(names), _usual(labels[own]), track[start:end], numbers[own, 7:], context.zero
        )


def _usual(labels: Iterable[str]) -> str:
    return Counter(labels).most_common(1)[0][0]


def _names(name: str, taken: Collection[str]) -> Iterator[str]:
    yield name
    yield from (other for number in count(2) if (other := f"{name}_{number}") not in taken)
