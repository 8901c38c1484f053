"""The JSON on /mimic/scene and /mimic/details: whatever fits no standard message."""

from collections import Counter
from functools import cache
from typing import Any, TypeVar

import msgspec
import numpy as np
from msgspec.structs import asdict, replace

from mimic_ros.rig import resolver
from mimic_ros.rig.resolver import Wiring
from mimic_ros.ros import cdr, types
from mimic_ros.ros.types import Message, Topic
from mimic_ros.scene.edits.sensors import map_sensors, with_frames
from mimic_ros.scene.formats.scene_json import without_unset
from mimic_ros.scene.model import FORMAT_VERSION, Actor, Frame, Scene, Sensor, frames_of
from mimic_ros.stream.manifest_v1 import (
    ActorRecord,
    SentFrames,
    SentRoute,
    SentTopics,
    SentWiring,
)
from mimic_ros.stream.manifest_v2 import NEW_KEYS, Details, Manifest
from mimic_ros.util.errors import DamagedError, Fault, MimicError
from mimic_ros.util.structs import read_struct

MANIFEST = Topic(resolver.MANIFEST, types.STRING, latched=True)
DETAILS = Topic(resolver.DETAILS, types.STRING)

_IN_THE_MESSAGE = ("filepath", "timestamp", "height")
T = TypeVar("T")
_NO_ROWS = np.empty(0, np.int64)  # Unlike an empty slice, it keeps no array alive.
_encoder = msgspec.json.Encoder(enc_hook=lambda array: array.tolist())


def flags_of(frame: Frame) -> dict[str, Any]:
    """The attributes of a frame that its message does not carry."""
    return {name: value for name, value in asdict(frame).items() if name not in _IN_THE_MESSAGE}


def usual_flags(sensor: Sensor) -> dict[str, Any]:
    """The most common flags of a sensor's frames, so that few frames need details."""
    frames = frames_of(sensor)
    sample = frames[:: max(len(frames) // 100, 1)]
    counts = Counter(_encoder.encode(flags_of(frame)) for frame in sample)
    return dict(msgspec.json.decode(counts.most_common(1)[0][0])) if counts else {}


def scene_constants(scene: Scene) -> Scene:
    """The scene without frames, poses, actors, traffic lights or extra topics."""

    def constants(sensor: Sensor) -> Sensor:
        trajectory = sensor.trajectory and sensor.trajectory.rows(_NO_ROWS)
        return replace(with_frames(sensor, []), trajectory=trajectory)

    scene = map_sensors(scene, constants)
    ego = replace(scene.ego_vehicle, trajectory=scene.ego_vehicle.trajectory.rows(_NO_ROWS))
    return replace(scene, ego_vehicle=ego, actors=[], traffic_lights=None, extra_topics=None)


def actor_record(index: int, frame: str, id_text: str, actor: Actor) -> ActorRecord:
    """What a round trip needs besides the actor's transforms."""
    return ActorRecord(
        index=index,
        frame=frame,
        id_text=id_text,
        posed=len(actor.trajectory.timestamps) > 0,
        actor=replace(actor, trajectory=actor.trajectory.rows(_NO_ROWS)),
        timestamp=float(actor.trajectory.timestamps[0]) if actor.permanent else None,
    )


def json_message(content: Manifest | Details) -> Message:
    """A `String` on the topic that `content` belongs to."""
    text = _encoder.encode(
        _in_oldest_version(content) if isinstance(content, Manifest) else content
    )
    topic = MANIFEST if isinstance(content, Manifest) else DETAILS
    return Message(topic, [_preamble(), cdr.LENGTH.pack(len(text) + 1), text, b"\0"])


def _in_oldest_version(manifest: Manifest) -> dict[str, Any]:
    content = {
        key: value for key, value in asdict(manifest).items() if value or key not in NEW_KEYS
    }
    scene = content["scene"] = asdict(manifest.scene) | {
        "format_version": manifest.scene.needed_version
    }
    del scene["extra_topics"]
    if not scene["pose_estimate"]:
        del scene["pose_estimate"]
    cameras = [without_unset(asdict(each)) for each in manifest.scene.ego_vehicle.sensors.cameras]
    vehicle = manifest.scene.ego_vehicle
    scene["ego_vehicle"] = asdict(vehicle) | {
        "sensors": asdict(vehicle.sensors) | {"cameras": cameras}
    }
    content["format_version"] = 2 if content.keys() & NEW_KEYS else scene["format_version"]
    return content


@cache
def _preamble() -> bytes:
    return cdr.encode(types.STRING, {})[: cdr.PREAMBLE]


def decode_details(data: types.Bytes) -> Details:
    """The content of a message on /mimic/details."""
    try:
        return msgspec.json.decode(cdr.read_text(data, cdr.PREAMBLE)[0], type=Details)
    except (msgspec.DecodeError, RecursionError) as error:
        raise DamagedError(f"is not the JSON that we write ({error})") from None


def decode_manifest(text: str) -> Manifest:
    """The content of a message on /mimic/scene."""
    try:
        content = msgspec.json.decode(text, type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError) as error:
        raise DamagedError(f"is not the JSON that we write ({error})") from None
    if isinstance(version := content.get("format_version"), int) and version > FORMAT_VERSION:
        raise MimicError(f"was written in format version {version}; upgrade mimic_ros")
    manifest = checked(Manifest, content)
    lists: tuple[list[Any], ...] = (
        manifest.scene.sensors,
        manifest.wiring.routes,
        manifest.usual_flags,
        manifest.frameless,
    )
    if (
        len(set(map(len, lists))) > 1
        or abs(manifest.shift_ns) > 2**61
        or len(manifest.rear_axle) != 3
    ):
        raise DamagedError(
            "has lists of unequal length, a shift beyond 2038, or a rear_axle that is not x, y, z"
        )
    return manifest


def checked(kind: type[T], content: object) -> T:
    """Part of a manifest or of details, as the struct that it should be."""
    faults: list[Fault] = []
    result = read_struct(kind, content, faults)
    if faults:
        raise DamagedError(f"is not the JSON that we write ({faults[0]})")
    return result


def sent_wiring(wiring: Wiring) -> SentWiring:
    """The topics and frames, as the manifest states them."""
    return SentWiring(
        frames=SentFrames(**asdict(wiring.frames)),
        topics=msgspec.convert(wiring.topics.by_key(), SentTopics),
        routes=msgspec.convert(wiring.routes, list[SentRoute], from_attributes=True),
    )
