"""The sensors of someone else's bag: chosen, named, and placed on the vehicle."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from msgspec.structs import replace

from mimic_ros.geometry.arrays import Floats, Points, distinct
from mimic_ros.geometry.poses import compose, matrices_from_poses, poses_from_matrices
from mimic_ros.geometry.time import SECOND
from mimic_ros.geometry.track import Track
from mimic_ros.kinds import discovery
from mimic_ros.kinds.camera.read import camera_parts
from mimic_ros.kinds.payloads import measured, mid_scan, read_points
from mimic_ros.rig.model import ENTRY_TYPES, CameraRig, RadarRig, Rig, SensorRig, is_topic
from mimic_ros.rig.overrides import in_sensor_axes
from mimic_ros.rig.resolver import image_form
from mimic_ros.ros import types
from mimic_ros.scene import model
from mimic_ros.scene.lidar_intrinsics import measure_lidar
from mimic_ros.scene.names import tokens
from mimic_ros.stream.context import Context, Ego, Found
from mimic_ros.stream.findings import Findings
from mimic_ros.stream.streams import Bulk, Streams
from mimic_ros.stream.tf_tree import is_world_name
from mimic_ros.util.errors import DamagedError, MimicError, suggestion

_TRIES = 20  # How many clouds are tried for one that is whole and has points.


@dataclass(eq=False)
class Chosen:
    """A topic that is a sensor."""

    bulk: Bulk
    kind: model.Kind
    name: str
    entry: SensorRig
    frame: str


def choose(
    streams: Streams, rig: Rig, findings: Findings, taken_names: set[tuple[str, str]]
) -> list[Chosen]:
    """The sensors among the topics that nothing has claimed, under the rig's names or ours."""
    bulks = [each for each in streams.bulks.values() if not findings.decided(each.topic)]
    kinds = (*discovery.IMAGE_TYPES, *discovery.CLOUD_TYPES)
    candidates = [
        found
        for each in bulks
        if each.type in kinds and (found := _candidate(each, streams.count(each), findings))
    ]
    choice = discovery.choose_sensors(candidates, rig)
    for topic, reason in choice.skipped.items():
        findings.skip(topic, reason)
    frames, chosen = {each.topic: each.frame for each in candidates}, []
    for kind in ENTRY_TYPES:
        entries = {
            name: entry
            for name, entry in rig.sensors(kind).items()
            if (kind, name) not in taken_names
        }
        named = {
            topic: name
            for name, entry in entries.items()
            for topic in discovery.rig_topics(entry.topic, candidates)
        }
        topics = sorted(topic for topic, found in choice.sensors.items() if found == kind)
        nameless = [topic for topic in topics if topic not in named]
        reserved = [*named.values(), *(name for other, name in taken_names if other == kind)]
        named |= zip(
            nameless,
            tokens([discovery.sensor_name(topic, kind) for topic in nameless], kind, reserved),
            strict=True,
        )
        for topic in topics:
            entry = entries.pop(named[topic], None) or ENTRY_TYPES[kind]()
            chosen.append(
                Chosen(
                    streams.bulks[topic], kind, named[topic], entry, entry.frame or frames[topic]
                )
            )
        for name, entry in entries.items():
            if entry.topic and not rig.excludes(entry.topic):
                findings.note(f"{kind}s.{name}: the bag has no {kind} on {entry.topic}")
            elif not entry.topic and name.rpartition("_")[0] not in named.values():
                hint = suggestion(name, named.values())
                raise MimicError(
                    f"{kind}s.{name}: the bag has no such {kind}; give its `topic`, or {hint}"
                )
    return chosen


def _first_cloud(bulk: Bulk) -> tuple[int, Points]:
    """The first cloud that is whole, with points if any has some."""
    found, problem = None, None
    for row in distinct(
        np.arange(min(len(bulk), 3)), np.linspace(0, len(bulk) - 1, _TRIES).astype(np.int64)
    ).tolist():
        try:
            found = row, read_points(bulk, row)
        except DamagedError as error:
            problem = problem or error
        if found and found[1].size:
            break
    if found is None:
        raise problem or DamagedError("is empty")
    return found


def _candidate(bulk: Bulk, count: int, findings: Findings) -> discovery.Candidate | None:
    shape = Counter(bulk.shapes).most_common(1)[0][0]
    known = partial(discovery.Candidate, bulk.topic, bulk.type, count, shape.frame)
    if bulk.type in discovery.IMAGE_TYPES:
        return known(shape.encoding, decodable=any(each.width for each in set(bulk.shapes)))
    try:
        points = _first_cloud(bulk)[1]
    except DamagedError as error:
        findings.skip(bulk.topic, f"its first message {error}")
        return None
    return known(
        fields=points.dtype.names or (), first_stamp=bulk.stamps.item(0), points=points.size
    )


def build(context: Context, chosen: Chosen, ego: Ego) -> Iterator[Found]:
    """The sensor on a chosen topic, with the rig entry that gives the topic back."""
    bulk, entry = chosen.bulk, chosen.entry
    context.findings.take(bulk.topic, f"{chosen.kind} {chosen.name}")
    entry = replace(entry, topic=bulk.topic if is_topic(bulk.topic) else None)
    if not isinstance(entry, CameraRig):
        sensor = _lidar(context, bulk) if chosen.kind == "lidar" else _radar(context, bulk)
        if isinstance(entry, RadarRig) and bulk.type == types.RADAR_SCAN:
            entry.message = "radar_scan"
        _place(context, sensor, chosen, chosen.frame, np.eye(4), ego)
        yield Found(
            replace(sensor, name=chosen.name),
            replace(entry, frame=chosen.frame or None),
            bulk,
            [bulk.topic],
        )
        return
    for number, part in enumerate(camera_parts(context, bulk, entry), 1):
        frame = entry.frame or part.frame
        _place(
            context,
            part.camera,
            chosen,
            frame,
            in_sensor_axes(np.eye(4), entry) @ part.camera2frame,
            ego,
        )
        info = (
            part.info_topic if part.info_topic and is_topic(part.info_topic) else entry.camera_info
        )
        form = image_form(bulk.topic, raw=bulk.type == types.IMAGE)
        own = (
            replace(entry, frame=frame or None, camera_info=info, images=form)
            if number == 1
            else CameraRig()
        )
        name = chosen.name if number == 1 else f"{chosen.name}_{number}"
        yield Found(replace(part.camera, name=name), own, bulk, [bulk.topic, part.info_topic or ""])


def _lidar(context: Context, bulk: Bulk) -> model.Lidar:
    # Until a cloud is read, the first one's timing stands in for its own.
    first, points = _first_cloud(bulk)
    middle = mid_scan(points, bulk.written_stamps.item(first))
    frames = []
    for row, timestamp in enumerate(context.timestamps(bulk.stamps + middle)):
        stamp = bulk.stamps.item(row) - context.shift
        shift = bulk.written_stamps.item(row) - stamp if bulk.written_stamps.item(row) else 0
        path = context.payloads.cloud(
            bulk, row, shift, measure=partial(measured, context.origin, stamp)
        )
        frames.append(
            model.LidarPointCloudData(
                filepath=path, timestamp=timestamp, stamp_offset=-middle / SECOND
            )
        )
    intrinsics = measure_lidar(points.ravel(), bulk.written_stamps.item(first))
    return model.Lidar(id=0, name="", intrinsics=intrinsics, lidar_pcds_data=frames)


def _radar(context: Context, bulk: Bulk) -> model.Radar:
    frames = [
        model.RadarPointCloudData(
            filepath=context.payloads.cloud(bulk, row, context.shift), timestamp=timestamp
        )
        for row, timestamp in enumerate(context.timestamps(bulk.stamps))
    ]
    return model.Radar(id=0, name="", radar_pcds_data=frames)


def _place(
    context: Context,
    sensor: model.Sensor,
    chosen: Chosen,
    frame: str,
    sensor2frame: Floats,
    ego: Ego,
) -> None:
    """Give a sensor its mounting or, if it moves against the vehicle, its own trajectory."""
    tree, instants = context.tree, distinct(chosen.bulk.stamps)
    if (pose := tree.fixed(ego.vehicle, frame)) is not None and not is_world_name(frame):
        sensor.extrinsics = matrices_from_poses(pose) @ sensor2frame
        return
    relative, known = tree.lookup(ego.vehicle, frame, instants)
    if chosen.entry.rigid and known.any():
        sensor.extrinsics = matrices_from_poses(relative[known][0]) @ sensor2frame
        return
    vehicle, vehicle_known = ego.track.at(instants)
    poses, known = compose(vehicle, relative), known & vehicle_known
    if not known.any():
        poses, known = tree.lookup(ego.world, frame, instants)
    if known.any() and not chosen.entry.mounting:
        track = Track(instants, compose(poses, poses_from_matrices(sensor2frame)))[known]
        sensor.trajectory = model.trajectory_of(track, context.zero)
        context.findings.note(
            f"{chosen.name} moves against the vehicle, so it has a trajectory and no mounting"
        )
