"""The rig that sends an assembled scene back on the topics and frames that it came from."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import asdict, replace

from mimic_ros.messages import types
from mimic_ros.messages.manifest import Manifest
from mimic_ros.rig.model import CameraRig, Defaults, FrameChoice, Rig, is_topic
from mimic_ros.rig.wiring import rig_keys, same_place
from mimic_ros.scene.model import Scene, Sensor
from mimic_ros.stream.assembler.context import Ego, Found
from mimic_ros.stream.assembler.streams import Timed

_SUPPLIED = (
    "mounting",
    "calibration",
    "axes",
    "rectify",
    "intrinsics",
    "min_cut_off_range",
    "egomotion_compensated",
)


def found_rig(
    given: Rig,
    manifest: Manifest | None,
    ego: Ego,
    found: Sequence[Found],
    scene: Scene,
    actors: Timed | None,
) -> Rig:
    """`given` with all that was found. It has one entry for each sensor, in order."""
    rig = replace(
        given,
        defaults=Defaults(),
        rear_axle=[0.0, 0.0, 0.0],
        cameras={},
        lidars={},
        radars={},
        topics=replace(given.topics),
    )
    if manifest:
        rig.rear_axle, rig.traffic_signals = manifest.rear_axle, manifest.traffic_signals
        rig.frames, rig.topics = (
            FrameChoice(**asdict(manifest.wiring.frames)),
            replace(manifest.wiring.topics),
        )
    else:
        world, vehicle = (
            name if name.isprintable() and name else None for name in (ego.world, ego.vehicle)
        )
        rig.frames = replace(
            given.frames, world=world if world != vehicle else None, vehicle=vehicle
        )
    if ego.stream and is_topic(ego.stream.topic):
        rig.topics.odometry = (
            ego.stream.topic if ego.stream.type == types.ODOMETRY else rig.topics.odometry
        )
        rig.topics.fix = ego.stream.topic if ego.stream.type == types.FIX else rig.topics.fix
    if actors and is_topic(actors.topic):
        setattr(
            rig.topics,
            "actors" if actors.type == types.DETECTIONS else "tracked_objects",
            actors.topic,
        )
    names = rig.frames.names()
    places: dict[str, Sensor | None] = {names.world: None, names.display: None}
    used = set(rig.topics.names())
    for each, sensor, key in zip(found, scene.sensors, rig_keys(scene), strict=True):
        entry, entries = replace(each.entry), getattr(rig, f"{sensor.kind}s")
        if stated := given.sensors(sensor.kind).get(sensor.name):
            entry = replace(
                entry,
                **{name: value for name, value in asdict(stated).items() if name in _SUPPLIED},
            )
        # One frame cannot be in two places, nor two cameras share a CameraInfo topic.
        other = places.setdefault(entry.frame or "", sensor)
        mounting = np.eye(4) if entry.frame == names.vehicle else getattr(other, "extrinsics", None)
        shared = other is not sensor or entry.frame == names.vehicle
        if (
            not (entry.frame or "").isprintable()
            or other is None
            or (shared and not same_place(sensor, mounting, rigid=bool(entry.rigid)))
        ):
            entry.frame = None
        if isinstance(entry, CameraRig) and entry.topic:
            base = entry.topic.removesuffix("/compressed")
            if (entry.camera_info or f"{base.rpartition('/')[0]}/camera_info") in used:
                entry.camera_info = f"{base}/camera_info"
            used.add(entry.camera_info or f"{base.rpartition('/')[0]}/camera_info")
        entries[key] = entry
    return rig
