"""Joins the pieces of a drive into one scene."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, get_args

import numpy as np
from msgspec.structs import replace

from mimic_ros.geometry.time import to_seconds
from mimic_ros.geometry.track import Track, time_order
from mimic_ros.ros import types
from mimic_ros.scene import model
from mimic_ros.scene.edits.sensors import with_frames
from mimic_ros.scene.extra_topics import ExtraTopics
from mimic_ros.scene.formats.extras_file import extra_topics_of
from mimic_ros.scene.payload import Computed
from mimic_ros.util.errors import MimicError


def join(pieces: Sequence[model.Scene]) -> tuple[model.Scene, list[list[int]]]:
    """The whole, and for each piece the indices that its sensors have there."""
    origin = min(piece.time_origin_ns for piece in pieces)
    places = {
        repr(piece.geodetic_origin): piece.geodetic_origin
        for piece in pieces
        if piece.geodetic_origin
    }
    if len(places) > 1:
        raise MimicError(
            "its pieces have different geodetic origins, so no one world; name one piece"
        )
    groups: list[list[tuple[int, int]]] = []
    for number, piece in enumerate(pieces):
        for index, sensor in enumerate(piece.sensors):
            free = (each for each in groups if each[-1][0] != number)
            group = next(
                (
                    each
                    for each in free
                    if _same_sensor(pieces[each[-1][0]].sensors[each[-1][1]], sensor)
                ),
                None,
            )
            if group is None:
                groups.append(group := [])
            group.append((number, index))
    order = get_args(model.SensorType)
    groups.sort(key=lambda group: order.index(pieces[group[0][0]].sensors[group[0][1]].kind))
    sensors, indices = list[Any](), [[0] * len(piece.sensors) for piece in pieces]
    for place, group in enumerate(groups):
        sensor = _sensor(
            [(pieces[number], pieces[number].sensors[index]) for number, index in group], origin
        )
        if (
            any((each.kind, each.name) == (sensor.kind, sensor.name) for each in sensors)
            and group[0][0]
        ):
            sensor = replace(sensor, name=f"{sensor.name}_{place + 1}")
        sensors.append(sensor)
        for number, index in group:
            indices[number][index] = place
    by_type = {kind: [each for each in sensors if each.kind == kind] for kind in order}
    ego = _trajectory([(piece, piece.ego_vehicle.trajectory) for piece in pieces], origin)
    traces = [
        (piece.traffic_lights, piece.track(piece.ego_vehicle.trajectory))
        for piece in pieces
        if piece.traffic_lights
    ]
    scene = replace(
        pieces[0],
        time_origin_ns=origin,
        geodetic_origin=next(iter(places.values()), None),
        traffic_lights=Computed(traces[0][0], partial(_lights, traces)) if traces else None,
        ego_vehicle=model.EgoVehicle(
            trajectory=ego,
            sensors=model.Sensors(
                cameras=by_type["camera"],
                lidars=by_type["lidar"] or None,
                radars=by_type["radar"] or None,
            ),
        ),
        extra_topics=_extra_topics(pieces),
        actors=_actors(pieces, origin),
    )
    return scene, indices


def _same_sensor(one: model.Sensor, other: model.Sensor) -> bool:
    if (one.kind, one.name) != (other.kind, other.name):
        return False
    if (
        isinstance(one, model.Camera)
        and isinstance(other, model.Camera)
        and one.lens() != other.lens()
    ):
        return False
    if one.extrinsics is None or other.extrinsics is None:
        return one.extrinsics is other.extrinsics
    return bool(np.allclose(one.extrinsics, other.extrinsics, rtol=0, atol=1e-6))


def _sensor(parts: Sequence[tuple[model.Scene, model.Sensor]], origin: int) -> model.Sensor:
    frames = [
        replace(frame, timestamp=timestamp)
        for piece, sensor in parts
        for frame, timestamp in zip(
            model.frames_of(sensor),
            to_seconds(piece.frame_instants(sensor) - origin).tolist(),
            strict=True,
        )
    ]
    trajectories = [(piece, sensor.trajectory) for piece, sensor in parts if sensor.trajectory]
    sensor = with_frames(parts[0][1], sorted(frames, key=lambda frame: frame.timestamp))
    return replace(sensor, trajectory=_trajectory(trajectories, origin) if trajectories else None)


def _trajectory(
    parts: Sequence[tuple[model.Scene, model.WorldTrajectory]], origin: int
) -> model.WorldTrajectory:
    """Pieces overlap in their poses, and each instant is kept once."""
    parts = [part for part in parts if len(part[1].timestamps)] or parts
    instants = np.concatenate([piece.instants(each.timestamps) for piece, each in parts])
    rows, columns = time_order(instants), dict[str, Any]()
    for name in ("object2world", "linear_velocity", "angular_velocity"):
        values = [getattr(each, name) for _, each in parts]
        columns[name] = (
            None if any(each is None for each in values) else np.concatenate(values)[rows]
        )
    return model.WorldTrajectory(timestamps=to_seconds(instants[rows] - origin), **columns)


def _actors(pieces: Sequence[model.Scene], origin: int) -> list[model.Actor]:
    by_id = defaultdict(list)
    for piece in pieces:
        for actor in piece.actors:
            by_id[actor.id].append((piece, actor))
    return [
        replace(
            parts[0][1],
            dynamic=any(actor.dynamic for _, actor in parts),
            trajectory=_trajectory([(piece, actor.trajectory) for piece, actor in parts], origin),
        )
        for parts in by_id.values()
    ]


def _extra_topics(pieces: Sequence[model.Scene]) -> ExtraTopics | None:
    """Each piece repeats what is latched, and the transforms at its edges. They are kept once."""
    parts = list(filter(None, map(extra_topics_of, pieces)))
    topics, newest = [], dict[tuple[str, str], int]()
    for each in (each for part in parts for each in part.topics):
        key = each.topic.name, each.topic.type
        if key in newest and (each.topic.latched or each.topic.type == types.TRANSFORMS):
            each = each[each.received > newest[key]]
        newest[key] = int(each.received.max(initial=newest.get(key, -1)))
        topics.append(each)
    return parts[-1].having(topics) if parts else None


def _lights(traces: Sequence[tuple[model.File, Track]]) -> Iterator[bytes]:
    from mimic_ros.scene.formats.osi import LightTrace

    for trace in traces:
        yield from LightTrace(*trace)
