"""The topic and frame of everything in a scene: the rig's choice, or else ours."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress, count

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple, replace

from mimic_ros.geometry.arrays import Floats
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
    topic_names,
)
from mimic_ros.ros.transforms import TF, TF_STATIC
from mimic_ros.scene.edits.sensors import keep_sensors
from mimic_ros.scene.model import Camera, Scene, Sensor
from mimic_ros.scene.names import sensor_tokens, tokens
from mimic_ros.util.errors import MimicError, suggestion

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
    stereo_left: str | None = None


class Wiring(Struct, kw_only=True):
    """`routes` runs parallel to `Scene.sensors`."""

    frames: FrameNames
    topics: TopicNames
    routes: list[Route]

    def actor_frames(self, scene: Scene) -> list[str]:
        """`actor_<id>` for each actor."""
        taken = [*astuple(self.frames), *(route.frame for route in self.routes)]
        return tokens([f"actor_{actor.id}" for actor in scene.actors], "actor", taken)


def wire(scene: Scene, loaded: LoadedRig, images: str | None = None) -> Wiring:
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
    wiring = Wiring(frames=rig.frames.names(), topics=topic_names(rig.topics), routes=routes)
    for right in set(range(len(routes))) - stereo_pairs(scene, entries).keys():
        if name := routes[right].stereo_left or "":
            hint = suggestion(
                name,
                [
                    each.name
                    for each in scene.ego_vehicle.sensors.cameras
                    if each is not sensors[right]
                ],
            )
            raise MimicError(
                f"{loaded.path}: cameras.{sensors[right].name}.stereo_left: there is no other camera {name!r}; {hint}"
            )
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


def stereo_pairs(scene: Scene, entries: Sequence[object]) -> dict[int, int]:
    """The index of the left camera for each right one, by rig entries or routes."""
    cameras = scene.ego_vehicle.sensors.cameras
    indices = {
        name: index
        for names in (sensor_tokens(scene), [each.name for each in cameras])
        for index, name in enumerate(names[: len(cameras)])
    }
    lefts = {
        right: indices.get(getattr(entry, "stereo_left", None) or "/")
        for right, entry in enumerate(entries)
    }
    return {right: left for right, left in lefts.items() if left is not None and left != right}


def _route_images(route: Route, entry: CameraRig, default: str, images: str | None) -> None:
    route.stereo_left = entry.stereo_left
    route.raw = (images or entry.images) == "raw"
    base = (entry.topic or default).removesuffix(COMPRESSED)
    as_given = entry.images == "compressed" and entry.topic
    route.topic = base if route.raw else as_given or base + COMPRESSED
    route.camera_info = entry.camera_info or info_topic_beside(base)


def image_form(topic: str, *, raw: bool) -> ImageForm | None:
    """The `images` of a rig entry that keeps such images on this very topic."""
    if raw:
        return "raw"
    return None if topic.endswith(COMPRESSED) else "compressed"


def info_topic_beside(image_topic: str) -> str:
    """Where image_transport looks for a camera's CameraInfo."""
    return f"{image_topic.removesuffix(COMPRESSED).rpartition('/')[0]}/camera_info"


def _refuse_clashes(scene: Scene, wiring: Wiring, loaded: LoadedRig) -> None:
    topics = [
        TF.name,
        TF_STATIC.name,
        MANIFEST,
        DETAILS,
        "/clock",
        *wiring.topics.by_key().values(),
    ]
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
    owners = FrameOwners(wiring.frames)
    for sensor, route in zip(scene.sensors, wiring.routes, strict=True):
        if not owners.claim(route.frame, sensor, rigid=route.rigid):
            problem = (
                f"{sensor.name} shares the frame {route.frame} with something in another place"
            )
            raise MimicError(f"{loaded.path}: {problem}; give it a frame of its own")


class FrameOwners:
    """Sensors may share a frame, also with the vehicle, only if they are in one place."""

    def __init__(self, names: FrameNames) -> None:
        self._names, self._first = names, dict[str, Sensor]()

    def claim(self, frame: str, sensor: Sensor, *, rigid: bool) -> bool:
        """Whether a sensor may have a frame."""
        if frame in (self._names.world, self._names.display):
            return False
        first = self._first.setdefault(frame, sensor)
        if first is sensor and frame != self._names.vehicle:
            return True
        if sensor.trajectory is not None and not rigid:
            return False
        mounting = np.eye(4) if frame == self._names.vehicle else first.extrinsics
        if sensor.extrinsics is None or mounting is None:
            return sensor.extrinsics is mounting
        return bool(np.allclose(sensor.extrinsics, mounting, rtol=0, atol=1e-9))


def rig_for(scene: Scene, loaded: LoadedRig, chosen: Sequence[bool]) -> Rig:
    """The rig with exactly one entry for each chosen sensor, in order."""
    rig = replace(loaded.rig, defaults=Defaults(), cameras={}, lidars={}, radars={})
    kept = keep_sensors(scene, chosen)
    entries = compress(rig_entries(scene, loaded), chosen)
    for sensor, key, entry in zip(kept.sensors, rig_keys(kept), entries, strict=True):
        getattr(rig, f"{sensor.kind}s")[key] = entry
    if not all(chosen):  # A right camera may have lost its left one.
        pairs = stereo_pairs(kept, rig.entries())
        for index, (key, camera) in enumerate(rig.cameras.items()):
            rig.cameras[key] = camera if index in pairs else replace(camera, stereo_left=None)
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


def stated_extrinsics(scene: Scene, wiring: Wiring, frame: str) -> Floats:
    """Those of the frame or the sensor that `poses.frame` names."""
    placed = [
        (sensor.name, route.frame, sensor.extrinsics)
        for sensor, route in zip(scene.sensors, wiring.routes, strict=True)
        if sensor.extrinsics is not None
    ]
    known = {name: extrinsics for name, _, extrinsics in placed}
    known |= {own_frame: extrinsics for _, own_frame, extrinsics in placed}
    known[wiring.frames.vehicle] = np.eye(4)
    if frame not in known:
        raise MimicError(
            f"poses.frame: no sensor with extrinsics has the frame {frame}; {suggestion(frame, known)}"
        )
    return known[frame]
