"""The topic and frame of everything in a scene: the rig's choice, or else ours."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress, count

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple, replace

from mimic_ros.errors import MimicError, suggestion
from mimic_ros.rig.model import (
    ENTRY_TYPES,
    CameraRig,
    Defaults,
    FrameNames,
    ImageForm,
    LoadedRig,
    Rig,
    SensorRig,
    TopicNames,
    is_topic,
)
from mimic_ros.scene.edits import keep_sensors
from mimic_ros.scene.model import Camera, Scene, Sensor
from mimic_ros.scene.names import sensor_tokens, tokens

TF = "/tf"
TF_STATIC = "/tf_static"
MANIFEST = "/mimic/scene"
DETAILS = "/mimic/details"
COMPRESSED = "/compressed"


class Route(Struct, kw_only=True, omit_defaults=True):
    """Where one sensor's data goes."""

    topic: str
    frame: str
    pose_topic: str
    camera_info: str | None = None
    raw: bool = False
    rigid: bool = False
    message: str = "cloud"
    intensity_scale: float | None = None


class Wiring(Struct, kw_only=True):
    """`routes` runs parallel to `Scene.sensors`."""

    frames: FrameNames
    topics: TopicNames
    routes: list[Route]

    def actor_frames(self, scene: Scene) -> list[str]:
        """`actor_<id>` for each actor."""
        taken = [*astuple(self.frames), *(route.frame for route in self.routes)]
        return tokens([f"actor_{actor.id}" for actor in scene.actors], "actor", taken)


def wire(scene: Scene, loaded: LoadedRig, images: ImageForm | None = None) -> Wiring:
    """Name everything. `images` overrules the rig's choice for each camera."""
    rig, sensors, names = loaded.rig, scene.sensors, sensor_tokens(scene)
    entries = rig_entries(scene, loaded)
    taken = [*astuple(rig.frames.names()), *(entry.frame for entry in entries if entry.frame)]
    wanted = [
        f"{name}_optical" if isinstance(sensor, Camera) else name
        for sensor, name, entry in zip(sensors, names, entries, strict=True)
        if not entry.frame
    ]
    spare_frames = iter(tokens(wanted, "sensor", taken))
    routes = []
    for sensor, name, entry in zip(sensors, names, entries, strict=True):
        space = f"/{sensor.kind}s/{name}"
        route = Route(
            topic=entry.topic or f"{space}/points",
            frame=entry.frame or next(spare_frames),
            pose_topic=entry.pose_topic or f"{space}/pose",
            rigid=bool(entry.rigid),
            message=getattr(entry, "message", None) or "cloud",
            intensity_scale=getattr(entry, "intensity_scale", None),
        )
        if isinstance(entry, CameraRig):
            _route_images(route, entry, f"{space}/image_raw", images)
        routes.append(route)
    wiring = Wiring(frames=rig.frames.names(), topics=rig.topics, routes=routes)
    _refuse_clashes(scene, wiring, loaded)
    return wiring


def rig_entries(scene: Scene, loaded: LoadedRig) -> list[SensorRig]:
    """The rig's entry for each sensor, found by its name or by the token made of that."""
    unused = {kind: loaded.rig.sensors(kind) for kind in ENTRY_TYPES}
    entries = [
        unused[sensor.kind].pop(key, None)
        for sensor, key in zip(scene.sensors, rig_keys(scene), strict=True)
    ]
    complete = [
        entry or unused[sensor.kind].pop(token, None) or ENTRY_TYPES[sensor.kind]()
        for sensor, token, entry in zip(scene.sensors, sensor_tokens(scene), entries, strict=True)
    ]
    for kind, left in unused.items():
        for name in left:
            hint = suggestion(name, [each.name for each in scene.sensors if each.kind == kind])
            raise MimicError(f"{loaded.path}: {kind}s.{name}: the scene has no such {kind}; {hint}")
    numbers = {kind: count() for kind in ENTRY_TYPES}
    return [
        loaded.rig.defaults.completed(entry, sensor.kind, token, next(numbers[sensor.kind]))
        for sensor, token, entry in zip(scene.sensors, sensor_tokens(scene), complete, strict=True)
    ]


def _route_images(route: Route, entry: CameraRig, default: str, images: ImageForm | None) -> None:
    route.raw = (images or entry.images) == "raw"
    base = (entry.topic or default).removesuffix(COMPRESSED)
    as_given = entry.images == "compressed" and entry.topic
    route.topic = base if route.raw else as_given or base + COMPRESSED
    route.camera_info = entry.camera_info or f"{base.rpartition('/')[0]}/camera_info"


def _refuse_clashes(scene: Scene, wiring: Wiring, loaded: LoadedRig) -> None:
    topics = [TF, TF_STATIC, MANIFEST, DETAILS, "/clock", *wiring.topics.names()]
    topics += [
        name for r in wiring.routes for name in (r.topic, r.pose_topic, r.camera_info) if name
    ]
    for topic, uses in Counter(topics).items():
        if not is_topic(topic.removesuffix(COMPRESSED)):
            raise MimicError(
                f"{loaded.path}: {topic} is not a valid topic; no part may start with a digit"
            )
        if uses > 1:
            remedy = "give each its own topic and camera_info"
            raise MimicError(f"{loaded.path}: two things would go to {topic}; {remedy}")
    world, vehicle, display = astuple(wiring.frames)
    if len({world, vehicle, display}) < 3:
        raise MimicError(f"{loaded.path}: frames: two have the same name; give each its own")
    owners: dict[str, Sensor] = {}
    for sensor, route in zip(scene.sensors, wiring.routes, strict=True):
        other = owners.setdefault(route.frame, sensor)
        mounting = np.eye(4) if route.frame == vehicle else other.extrinsics
        shared = other is not sensor or route.frame == vehicle
        if route.frame in (world, display) or (
            shared and not same_place(sensor, mounting, rigid=route.rigid)
        ):
            problem = (
                f"{sensor.name} shares the frame {route.frame} with something in another place"
            )
            raise MimicError(f"{loaded.path}: {problem}; give it a frame of its own")


def same_place(sensor: Sensor, mounting: object, *, rigid: bool) -> bool:
    """Whether a sensor may share a frame that has this mounting."""
    if sensor.trajectory is not None and not rigid:
        return False
    if sensor.extrinsics is None or not isinstance(mounting, np.ndarray):
        return sensor.extrinsics is mounting
    return bool(np.allclose(sensor.extrinsics, mounting, rtol=0, atol=1e-9))


def rig_for(scene: Scene, loaded: LoadedRig, chosen: Sequence[bool]) -> Rig:
    """The rig with exactly one entry for each chosen sensor, in order."""
    rig, kept = (
        replace(loaded.rig, defaults=Defaults(), cameras={}, lidars={}, radars={}),
        keep_sensors(scene, chosen),
    )
    entries = compress(rig_entries(scene, loaded), chosen)
    for sensor, key, entry in zip(kept.sensors, rig_keys(kept), entries, strict=True):
        getattr(rig, f"{sensor.kind}s")[key] = entry
    return rig


def rig_keys(scene: Scene) -> list[str]:
    """What each sensor stands under in a rig: its name, or its token where that will not do."""
    named = Counter((sensor.kind, sensor.name) for sensor in scene.sensors)
    return [
        sensor.name
        if named[sensor.kind, sensor.name] == 1 and 0 < len(sensor.name) < 100
        else token
        for sensor, token in zip(scene.sensors, sensor_tokens(scene), strict=True)
    ]
