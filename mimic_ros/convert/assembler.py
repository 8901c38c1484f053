"""Decides, once all messages are in, what scene they make. Our own bags go the same way as any."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec.structs import asdict, replace

from mimic_ros.convert.binding import bind_sensors
from mimic_ros.convert.found_rig import found_rig
from mimic_ros.convert.registry import KINDS, collector_for, sensor_kind_of
from mimic_ros.convert.separate_clocks import separate_clocks
from mimic_ros.convert.vehicles import keep_one_vehicle
from mimic_ros.geometry.time import SECOND, Window, to_nanoseconds
from mimic_ros.geometry.track import Track
from mimic_ros.kinds.extras.roles import is_noise
from mimic_ros.rig.model import ENTRY_TYPES, Rig
from mimic_ros.rig.overrides import override_sensor
from mimic_ros.ros import types
from mimic_ros.ros.transforms import TF, TF_STATIC
from mimic_ros.scene import model
from mimic_ros.scene.edits.crop import EGO
from mimic_ros.scene.edits.rebase import with_ego, with_vehicle_origin
from mimic_ros.scene.edits.sensors import map_sensors
from mimic_ros.stream import clocks
from mimic_ros.stream.clock_runs import mend_stray_clocks, unroll_runs
from mimic_ros.stream.context import Context, Draft, Found, Request
from mimic_ros.stream.findings import EXCLUDED, NOISE, Findings
from mimic_ros.stream.manifest_v2 import Manifest
from mimic_ros.stream.streams import Streams, Timed
from mimic_ros.stream.tf_tree import TfTree


@dataclass(frozen=True, eq=False)
class Assembly:
    """A scene with lazy frames. `topics` and the rig's entries run parallel to its sensors."""

    scene: model.Scene
    rig: Rig
    topics: list[list[str]]
    clock_offsets: dict[int, int]  # As `Cropper` takes them.
    shift: int  # How much later than its instant each stamp is.


def prepare(
    streams: Streams, request: Request, findings: Findings, complete: Callable[[], Window] = Window
) -> Context:
    """Bind the sensors and settle the clocks. `complete` is asked once stamps are corrected."""
    for channel in streams.channels:
        if request.rig.excludes(channel.topic):
            findings.skip(channel.topic, EXCLUDED)
        elif not collector_for(channel.topic, channel.type) and is_noise(
            channel.topic, channel.type
        ):
            findings.skip(channel.topic, NOISE)
    manifest = _manifest(streams, request.rig, findings)
    keep_one_vehicle(streams, request.rig, findings)
    bindings = bind_sensors(streams, request, manifest, findings)
    sensors = [each.stream for each in bindings if each.stream]
    if manifest is None:
        _fill_zero_stamps(streams, sensors, findings)
    for binding in bindings:
        if binding.stream and binding.stated.time_offset:
            binding.stream.stamps = binding.stream.stamps + to_nanoseconds(
                binding.stated.time_offset
            )
    if manifest:
        origin, shift, runs = manifest.scene.time_origin_ns, manifest.shift_ns, [0]
    else:
        runs = unroll_runs(_moving(streams, sensors), findings)
        if len(runs) == 1:  # The recorder's clock may have stepped too, and then shows nothing.
            mend_stray_clocks(_moving(streams, sensors), findings)
        origin, shift = _origin(streams, sensors), 0
    tree = TfTree(streams.links, findings)
    return Context(
        request, streams, findings, tree, manifest, bindings, origin, shift, runs, complete()
    )


def _manifest(streams: Streams, rig: Rig, findings: Findings) -> Manifest | None:
    if len(streams.manifests) > 1:
        findings.note("the bag holds several scenes of ours, so it is read as anyone else's")
    if len(streams.manifests) != 1:
        return None
    sent = streams.manifests[0].wiring.frames
    frames = {name for link in streams.links for name in (link.frame, link.child)}
    if any(
        stated != own and stated in frames
        for stated, own in ((rig.frames.world, sent.world), (rig.frames.vehicle, sent.vehicle))
    ):
        findings.note(
            "the rig chooses other frames than the bag's manifest, so it is read as anyone else's"
        )
        return None
    return streams.manifests[0]


def _moving(streams: Streams, sensors: Sequence[Timed]) -> list[Timed]:
    """The streams whose stamps count."""
    others = [
        each
        for each in streams.by_topic.values()
        if not sensor_kind_of(each.type) and each.type != types.BYTE_ARRAY
    ]
    return [
        *sensors,
        *others,
        *streams.series,
        *(link for link in streams.links if not link.constant),
    ]


def _resting(streams: Streams) -> list[Timed]:
    """The static transforms that are repeated on /tf."""
    return [link for link in streams.links if link.constant and not link.static]


def _fill_zero_stamps(streams: Streams, sensors: Sequence[Timed], findings: Findings) -> None:
    for stream in _moving(streams, sensors):
        clocks.fill_zero_stamps(stream, findings)
    for link in _resting(streams):
        clocks.fill_zero_stamps(link, Findings())


def _origin(streams: Streams, sensors: Sequence[Timed]) -> int:
    """A whole second shortly before the first stamp of the main clock."""
    everything = [*_moving(streams, sensors), *_resting(streams)]
    main = max(sensors or everything, key=len, default=None)
    firsts = [
        int(each.stamps.min())
        for each in everything
        if main and not clocks.clock_offset(each, main)
    ]
    if not firsts:
        firsts = [each.first_received for each in streams.places.values()]
    return max(min(firsts, default=0), 0) // SECOND * SECOND


def read_kinds(context: Context) -> Draft:
    """What each kind of data makes of the streams."""
    draft, findings = Draft(), context.findings
    for link in context.streams.links:
        findings.take(link.topic, "transforms")
        if link.topic not in (TF.name, TF_STATIC.name):  # The scene's own are sent on those.
            findings.partly(link.topic)
    for kind in KINDS:
        kind.read(context, draft)
    draft.sensors.sort(key=lambda each: list(ENTRY_TYPES).index(each.sensor.kind))
    return draft


def assemble(context: Context, draft: Draft) -> Assembly:
    """The scene of a draft, with all that the rig states. The streams are spent afterwards."""
    manifest, findings = context.manifest, context.findings
    offsets = separate_clocks(draft.sensors, draft.ego, findings)
    # An hour of transforms is no longer needed, and a trajectory's matrices take as much again.
    draft.ego.stream = None
    for spent in (
        context.streams.links,
        context.streams.series,
        context.tree.edges,
        context.tree.used,
    ):
        spent.clear()
    scene = _scene(context, draft)
    if manifest and any(manifest.rear_axle):
        scene = with_vehicle_origin(scene, -np.array(manifest.rear_axle))
    found = iter(draft.sensors)
    scene = map_sensors(scene, lambda sensor: _overridden(sensor, next(found)))
    if given := draft.given_poses:
        scene, lost = with_ego(scene, Track(given.instants - context.shift, given.poses))
        offsets.pop(EGO, None)
        if lost:
            findings.note(
                f"{lost} poses of actors and sensors are left out, where --poses or the bag has no ego pose"
            )
    scene.geodetic_origin = context.rig.geodetic_origin or scene.geodetic_origin
    topics = [each.topics for each in draft.sensors]
    return Assembly(scene, found_rig(context, draft, scene), topics, offsets, context.shift)


def _overridden(sensor: model.Sensor, found: Found) -> model.Sensor:
    return override_sensor(sensor, found.binding.stated, turned=not found.binding.declared)


def _scene(context: Context, draft: Draft) -> model.Scene:
    manifest, ego = context.manifest, draft.ego
    declared = manifest.scene.ego_vehicle.sensors if manifest else model.Sensors(cameras=[])
    # A scene may have had an empty list of lidars, or none.
    groups: dict[str, Any] = {
        name: None if group is None else [] for name, group in asdict(declared).items()
    }
    ids = (
        [each.id for each in manifest.scene.sensors if isinstance(each.id, int)] if manifest else []
    )
    for number, found in enumerate(draft.sensors, max(ids, default=-1) + 1):
        sensor, key = found.sensor, f"{found.sensor.kind}s"
        groups[key] = [
            *(groups[key] or ()),
            sensor if found.binding.declared else replace(sensor, id=number),
        ]
    trajectory = model.trajectory_of(ego.track, context.zero, ego.linear, ego.angular)
    return model.Scene(
        time_origin_ns=context.origin,
        time_unit=manifest.scene.time_unit if manifest else None,
        pose_estimate=manifest.scene.pose_estimate if manifest else None,
        geodetic_origin=ego.geodetic_origin,
        traffic_lights=draft.lights,
        extra_topics=draft.extras,
        ego_vehicle=model.EgoVehicle(trajectory=trajectory, sensors=model.Sensors(**groups)),
        actors=draft.actors,
    )
