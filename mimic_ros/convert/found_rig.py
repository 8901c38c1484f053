"""The rig that sends an assembled scene back on the topics and frames that it came from."""

from collections.abc import Sequence

from msgspec.structs import asdict, replace

from mimic_ros.profiles.autoware.definitions import TRACKED_OBJECTS
from mimic_ros.rig.model import CameraRig, Defaults, FrameChoice, Rig, Signals, TopicNames, is_topic
from mimic_ros.rig.resolver import COMPRESSED, FrameOwners, info_topic_beside, rig_keys
from mimic_ros.ros import types
from mimic_ros.scene.model import Scene
from mimic_ros.stream.context import Ego, Found
from mimic_ros.stream.manifest_v1 import Manifest
from mimic_ros.stream.streams import Timed

_TOPIC_KEYS = {
    types.ODOMETRY: "odometry",
    types.FIX: "fix",
    types.DETECTIONS: "actors",
    TRACKED_OBJECTS: "tracked_objects",
}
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
        rig.rear_axle = manifest.rear_axle
        rig.traffic_signals = Signals(**asdict(manifest.traffic_signals))
        rig.frames = FrameChoice(**asdict(manifest.wiring.frames))
        rig.topics = TopicNames(**asdict(manifest.wiring.topics))
    else:
        world, vehicle = (
            name if name.isprintable() and name else None for name in (ego.world, ego.vehicle)
        )
        rig.frames = replace(
            given.frames, world=world if world != vehicle else None, vehicle=vehicle
        )
    for stream in (ego.stream, actors):
        if stream and stream.type in _TOPIC_KEYS and is_topic(stream.topic):
            setattr(rig.topics, _TOPIC_KEYS[stream.type], stream.topic)
    owners = FrameOwners(rig.frames.names())
    used = set(rig.topics.names())
    for each, sensor, key in zip(found, scene.sensors, rig_keys(scene), strict=True):
        entry, entries = replace(each.entry), getattr(rig, f"{sensor.kind}s")
        if stated := given.sensors(sensor.kind).get(sensor.name):
            entry = replace(
                entry,
                **{name: value for name, value in asdict(stated).items() if name in _SUPPLIED},
            )
        # One frame cannot be in two places, nor two cameras share a CameraInfo topic.
        frame = entry.frame or ""
        if not (owners.claim(frame, sensor, rigid=bool(entry.rigid)) and frame.isprintable()):
            entry.frame = None
        if isinstance(entry, CameraRig) and entry.topic:
            if (entry.camera_info or info_topic_beside(entry.topic)) in used:
                entry.camera_info = f"{entry.topic.removesuffix(COMPRESSED)}/camera_info"
            used.add(entry.camera_info or info_topic_beside(entry.topic))
        entries[key] = entry
    return rig
