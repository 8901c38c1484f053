"""What a source holds, without converting it."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from mimic_ros.geometry.time import SECOND, usual_step
from mimic_ros.jobs.sources import open_scene
from mimic_ros.rig.model import LoadedRig, load_rig
from mimic_ros.rig.wiring import wire
from mimic_ros.scene.checks import unknowns, unused_terms
from mimic_ros.scene.model import Camera, GeodeticOrigin, Scene
from mimic_ros.scene.span import all_instants, light_trace
from mimic_ros.scene.storage import PathLike


@dataclass(frozen=True)
class SensorInfo:
    """One sensor. `rate` is frames a second, from the usual step."""

    kind: str
    name: str
    frames: int
    rate: float | None
    model: str | None
    size: tuple[int, int] | None
    topic: str
    frame: str


@dataclass(frozen=True)
class SourceInfo:
    """`distance` is metres driven, and `actors` counts by box type."""

    start_ns: int
    duration: float
    poses: int
    distance: float
    geodetic_origin: GeodeticOrigin | None
    sensors: list[SensorInfo]
    actors: dict[str, int]
    traffic_light_messages: int
    notes: list[str]


def source_info(
    source: object, *, config: PathLike | None = None, root: PathLike | None = None
) -> SourceInfo:
    """Describe a source. No image or cloud is opened."""
    return _scene_info(open_scene(source, root).scene, load_rig(config))


def _scene_info(scene: Scene, rig: LoadedRig) -> SourceInfo:
    ego = scene.track(scene.ego_vehicle.trajectory)
    lights = light_trace(scene, ego)
    first, last = all_instants(scene, lights)[[0, -1]].tolist()
    sensors = []
    for sensor, route in zip(scene.sensors, wire(scene, rig).routes, strict=True):
        instants = scene.frame_instants(sensor)
        step, size = usual_step(instants), sensor.intrinsics if isinstance(sensor, Camera) else None
        sensors.append(
            SensorInfo(
                kind=sensor.kind,
                name=sensor.name,
                frames=len(instants),
                rate=SECOND / step if step else None,
                model=sensor.camera_model if isinstance(sensor, Camera) else None,
                size=(size.width, size.height) if size else None,
                topic=route.topic,
                frame=route.frame,
            )
        )
    return SourceInfo(
        start_ns=first,
        duration=(last - first) / SECOND,
        poses=len(ego),
        distance=float(np.linalg.norm(np.diff(ego.poses[:, :3], axis=0), axis=1).sum()),
        geodetic_origin=scene.geodetic_origin,
        sensors=sensors,
        actors=dict(Counter(actor.boxtype for actor in scene.actors).most_common()),
        traffic_light_messages=len(lights or ()),
        notes=[str(fault) for fault in (*unknowns(scene), *unused_terms(scene))],
    )
