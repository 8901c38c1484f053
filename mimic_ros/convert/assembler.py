"""Decides, once all messages are in, what scene they make."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec.structs import asdict, replace

from mimic_ros.convert import from_manifest, sensors
from mimic_ros.convert.found_rig import found_rig
from mimic_ros.convert.window_read import complete_stamps
from mimic_ros.geometry.poses import compose
from mimic_ros.geometry.time import SECOND, Window, format_instant, to_nanoseconds
from mimic_ros.geometry.track import NO_TRACK, REACH, Track
from mimic_ros.kinds.actors.read import ACTOR_TYPES, find_actors
from mimic_ros.kinds.ego.read import find_ego
from mimic_ros.kinds.lights.read import find_lights, find_signals
from mimic_ros.kinds.payloads import Payloads
from mimic_ros.profiles.autoware.definitions import SIGNALS
from mimic_ros.rig.model import ENTRY_TYPES, Rig, Signals
from mimic_ros.rig.overrides import override_sensor
from mimic_ros.scene import model
from mimic_ros.scene.edits.crop import EGO
from mimic_ros.scene.edits.rebase import with_ego, with_vehicle_origin
from mimic_ros.scene.edits.sensors import with_frames
from mimic_ros.stream import clocks
from mimic_ros.stream.context import Context, Ego, Found
from mimic_ros.stream.findings import EXCLUDED, Findings
from mimic_ros.stream.manifest_v1 import Manifest
from mimic_ros.stream.streams import Streams, Timed
from mimic_ros.stream.tf_tree import TfTree, is_constant
from mimic_ros.util.errors import MimicError


@dataclass(frozen=True, eq=False)
class Assembly:
    """A scene with lazy frames. `topics` and the rig's entries run parallel to its sensors."""

    scene: model.Scene
    rig: Rig
    topics: list[list[str]]
    clock_offsets: dict[int, int]  # As `Cropper` takes them.
    complete: Window  # The instants at which nothing of the bag is missing.


def assemble(
    streams: Streams, rig: Rig, findings: Findings, payloads: Payloads, poses: Track | None = None
) -> Assembly:
    """The scene in `streams`. `poses` stand in for the bag's own ego poses."""
    for channel in streams.channels:
        if rig.excludes(channel.topic):
            findings.skip(channel.topic, EXCLUDED)
    for link in streams.links:
        findings.take(link.topic, "transforms")
    if len(streams.manifests) > 1:
        findings.note("the bag holds several scenes of ours, so it is read as anyone else's")
    manifest = streams.manifests[0] if len(streams.manifests) == 1 else None
    found: list[Found] = []
    if manifest:
        tree = TfTree(streams.links, findings)
        context = Context(
            streams, tree, rig, findings, payloads, manifest.scene.time_origin_ns, manifest.shift_ns
        )
        found += from_manifest.own_sensors(context, manifest)
    chosen = sensors.choose(
        streams,
        rig,
        findings,
        {(each.sensor.kind, each.sensor.name) for each in found} | _named_in(manifest),
    )
    if not manifest:
        origin = _prepare_clocks(streams, chosen, findings)
        context = Context(streams, TfTree(streams.links, findings), rig, findings, payloads, origin)
    complete = complete_stamps(streams, findings.skipped())
    context = dataclasses.replace(context, complete=complete)
    ego = _ego(context, manifest, [each.frame for each in chosen])
    given = None if poses is None else _given_poses(context, poses, ego, chosen)
    if given is not None and not len(ego.track):
        ego, given = Ego("", ego.vehicle, given), None
    for each in chosen:
        found += sensors.build(context, each, ego)
        clocks.note_disorder(each.bulk, findings)
    found.sort(key=lambda each: list(ENTRY_TYPES).index(each.sensor.kind))
    offsets = _separate_clocks(found, ego, findings)
    actors, actor_topic = (
        (from_manifest.own_actors(context, manifest, ego), None) if manifest else ([], None)
    )
    if not actors:
        actors, actor_topic = find_actors(context, ego)
    scene = _scene(context, manifest, ego, found, actors)
    if manifest and any(manifest.rear_axle):
        scene = with_vehicle_origin(scene, -np.array(manifest.rear_axle))
    if scene.traffic_lights is None and (signals := find_signals(context)):
        scene.traffic_lights, topic, groups = signals
        rig = replace(
            rig,
            topics=replace(rig.topics, traffic_signals=topic),
            traffic_signals=Signals(groups=groups),
        )
    if given is not None:
        scene, lost = with_ego(scene, Track(given.instants - context.shift, given.poses))
        offsets.pop(EGO, None)
        if lost:
            findings.note(
                f"{lost} poses of actors and sensors are left out, where --poses or the bag has no ego pose"
            )
    scene.geodetic_origin = rig.geodetic_origin or scene.geodetic_origin
    for topic in streams.calibrations:
        findings.skip(topic, "no camera that was taken goes with it")
    return Assembly(
        scene,
        found_rig(rig, manifest, ego, found, scene, streams.bulks.get(actor_topic or "")),
        [each.topics for each in found],
        offsets,
        complete.moved(-context.shift),
    )


def _named_in(manifest: Manifest | None) -> set[tuple[str, str]]:
    return {(sensor.kind, sensor.name) for sensor in manifest.scene.sensors} if manifest else set()


def _prepare_clocks(streams: Streams, chosen: Sequence[sensors.Chosen], findings: Findings) -> int:
    """Correct the stamps in place, and return a whole second shortly before them."""
    detections = [each for each in streams.bulks.values() if each.type in (*ACTOR_TYPES, SIGNALS)]
    moving = [link for link in streams.links if not is_constant(link)]
    timed: list[Timed] = [*(each.bulk for each in chosen), *detections, *streams.series, *moving]
    resting = [link for link in streams.links if not link.static and is_constant(link)]
    for stream in timed:
        clocks.fill_zero_stamps(stream, findings)
    for link in resting:
        clocks.fill_zero_stamps(link, Findings())
    for each in chosen:
        each.bulk.stamps = each.bulk.stamps + to_nanoseconds(each.entry.time_offset)
    clocks.unroll_loops(timed, findings)
    everything = [*timed, *resting]
    main = max([each.bulk for each in chosen] or everything, key=len, default=None)
    firsts = [
        int(each.stamps.min())
        for each in everything
        if main and not clocks.clock_offset(each, main)
    ]
    return max(min(firsts, default=0), 0) // SECOND * SECOND


def _ego(context: Context, manifest: Manifest | None, sensor_frames: list[str]) -> Ego:
    if manifest is None:
        return find_ego(context, sensor_frames, context.rig.frames.vehicle)
    ego = from_manifest.own_ego(context, manifest)
    if len(ego.track) and not context.rig.poses.source:
        return ego
    # Played as sensors only, a scene may have been localised by the stack that it fed.
    other = find_ego(context, sensor_frames, ego.vehicle)
    return other if len(other.track) or context.rig.poses.source else ego


def _given_poses(
    context: Context, poses: Track, ego: Ego, chosen: Sequence[sensors.Chosen]
) -> Track:
    stamps = [each.bulk.stamps for each in chosen] or [
        each.stamps for each in context.streams.bulks.values()
    ]
    spans = [
        (int(each.min()), int(each.max())) for each in (*stamps, ego.track.instants) if len(each)
    ]
    first, last = poses.instants[[0, -1]].tolist()
    if spans and not any(start <= last + REACH and first - REACH <= end for start, end in spans):
        times = "{} to {} s, but the bag {} to {} s".format(
            *map(format_instant, (first, last, *spans[0]))
        )
        raise MimicError(f"--poses covers {times}; stamp the poses with the bag's header times")
    if (frame := context.rig.poses.frame) in (None, ego.vehicle):
        return poses
    if (offset := context.tree.fixed(frame or "", ego.vehicle)) is None:
        raise MimicError(
            f"poses.frame: TF does not fix {frame} to {ego.vehicle or 'the vehicle'}; correct it, or `frames.vehicle`"
        )
    return Track(poses.instants, compose(poses.poses, offset))


def _separate_clocks(found: Sequence[Found], ego: Ego, findings: Findings) -> dict[int, int]:
    """Name each stream on another clock, and keep it from the poses of a different time."""
    streams = {index: each.stream for index, each in enumerate(found) if each.stream}
    if not streams:
        return {}
    shared = ego.stream and any(
        not clocks.clock_offset(each, ego.stream) for each in streams.values()
    )
    main = ego.stream if ego.stream and shared else max(streams.values(), key=len)
    offsets = {index: clocks.clock_offset(each, main) for index, each in streams.items()}
    if ego.stream and not shared:
        offsets[EGO] = clocks.clock_offset(ego.stream, main)
        ahead = clocks.describe_offset(offsets[EGO])
        findings.note(f"the ego poses on {ego.stream.topic} are on another clock, {ahead}")
        if len(ego.track) == 1:  # It would stand still through the sensors' time too.
            ego.track, ego.linear, ego.angular = NO_TRACK, None, None
    for index, stream in streams.items():
        sensor, apart = found[index].sensor, offsets[index] - offsets.get(EGO, 0)
        key = f"`{sensor.kind}s: {{{sensor.name}: {{time_offset: {-(apart or offsets[index]) / SECOND:.3f}}}}}`"
        if apart or offsets[index]:
            findings.missing.append(
                f"{stream.topic} is on another clock, {clocks.describe_offset(apart or offsets[index])}; {key} moves it"
            )
        if apart and np.any(ego.track.at(stream.stamps)[1]):
            sensor.extrinsics = sensor.trajectory = None
            findings.note(
                f"{sensor.name} is left unplaced, since its stamps would give it the poses of another time"
            )
    return {index: offset for index, offset in offsets.items() if offset}


def _scene(
    context: Context,
    manifest: Manifest | None,
    ego: Ego,
    found: Sequence[Found],
    actors: list[model.Actor],
) -> model.Scene:
    constants = manifest.scene.ego_vehicle.sensors if manifest else model.Sensors(cameras=[])
    groups: dict[str, Any] = asdict(constants) | {
        name: [] for name, group in asdict(constants).items() if group
    }
    ids = (
        [sensor.id for sensor in manifest.scene.sensors if isinstance(sensor.id, int)]
        if manifest
        else []
    )
    for number, each in enumerate(found, max(ids, default=-1) + 1):
        stated = context.rig.sensors(each.sensor.kind).get(each.sensor.name)
        sensor = with_frames(
            each.sensor, sorted(model.frames_of(each.sensor), key=lambda frame: frame.timestamp)
        )
        sensor = override_sensor(sensor, stated) if stated else sensor
        key = f"{sensor.kind}s"
        groups[key] = [*(groups[key] or ()), replace(sensor, id=number) if each.stream else sensor]
    trajectory = model.trajectory_of(ego.track, context.zero, ego.linear, ego.angular)
    return model.Scene(
        time_origin_ns=context.origin,
        time_unit=manifest.scene.time_unit if manifest else None,
        geodetic_origin=ego.geodetic_origin,
        traffic_lights=find_lights(
            context, (manifest.wiring if manifest else context.rig).topics.traffic_light_osi
        ),
        ego_vehicle=model.EgoVehicle(trajectory=trajectory, sensors=model.Sensors(**groups)),
        actors=actors,
    )
