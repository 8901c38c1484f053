"""What a source holds, without converting it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mimic_ros.geometry.arrays import distinct
from mimic_ros.geometry.time import SECOND, usual_step
from mimic_ros.jobs.sources import Opened, open_source
from mimic_ros.options import InfoOptions
from mimic_ros.rig.model import LoadedRig, Rig, load_rig
from mimic_ros.rig.resolver import Route, wire
from mimic_ros.scene.checks.faults import unused_terms
from mimic_ros.scene.model import Camera, GeodeticOrigin, Scene
from mimic_ros.scene.span import all_instants, light_trace, main_run
from mimic_ros.stream.findings import TopicFinding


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
    """`distance` is metres driven, and `actors` counts by box type. Only a bag has `topics`."""

    start_ns: int
    duration: float
    poses: int
    distance: float
    geodetic_origin: GeodeticOrigin | None
    sensors: list[SensorInfo]
    actors: dict[str, int]
    traffic_light_messages: int
    topics: list[TopicFinding]
    missing: list[str]
    notes: list[str]
    incomplete: bool  # The source ends early, or lacks files.


def source_info(source: object, **values: Any) -> SourceInfo:
    """Describe a source. Of a bag, it tells all that `bag_to_scene` would."""
    options = InfoOptions(**values)
    opened = open_source(
        source,
        load_rig(options.config),
        root=options.root,
        scene_name=options.scene_name,
        may_be_empty=True,
    )
    return describe(opened, [opened.scene], opened.rig.rig)


def describe(opened: Opened, pieces: Sequence[Scene], rig: Rig) -> SourceInfo:
    """Describe scenes that were cut from one source, as one."""
    scene = pieces[0]
    tracks = [each.track(each.ego_vehicle.trajectory) for each in pieces]
    instants, rows = np.unique(
        np.concatenate([track.instants for track in tracks]), return_index=True
    )
    positions = np.concatenate([track.poses[:, :3] for track in tracks])[rows]
    lights = [light_trace(each, track) for each, track in zip(pieces, tracks, strict=True)]
    every = main_run(distinct(*map(all_instants, pieces, lights)))
    routes = wire(scene, LoadedRig(rig, opened.rig.path)).routes
    actors = {actor.id: actor.boxtype for each in pieces for actor in each.actors}
    return SourceInfo(
        start_ns=int(every[0]),
        duration=int(every[-1] - every[0]) / SECOND,
        poses=len(instants),
        distance=float(np.linalg.norm(np.diff(positions, axis=0), axis=1).sum()),
        geodetic_origin=scene.geodetic_origin,
        sensors=[_sensor_info(pieces, index, route) for index, route in enumerate(routes)],
        actors=dict(Counter(actors.values()).most_common()),
        traffic_light_messages=sum(len(each or ()) for each in lights),
        topics=opened.bag.topics() if opened.bag else [],
        missing=[
            *_missing(scene, len(instants)),
            *(opened.bag.findings.missing if opened.bag else ()),
        ],
        notes=[*opened.notes(), *map(str, unused_terms(scene))],
        incomplete=opened.findings.incomplete,
    )


def _sensor_info(pieces: Sequence[Scene], index: int, route: Route) -> SensorInfo:
    sensor = pieces[0].sensors[index]
    instants = np.concatenate([each.frame_instants(each.sensors[index]) for each in pieces])
    step, size = usual_step(instants), sensor.intrinsics if isinstance(sensor, Camera) else None
    return SensorInfo(
        kind=sensor.kind,
        name=sensor.name,
        frames=len(instants),
        rate=SECOND / step if step else None,
        model=sensor.camera_model if isinstance(sensor, Camera) else None,
        size=(size.width, size.height) if size else None,
        topic=route.topic,
        frame=route.frame,
    )


def _missing(scene: Scene, poses: int) -> list[str]:
    """What a scene lacks, each with the rig key or option that supplies it."""
    lines = [] if poses else ["ego poses; supply --poses FILE, or poses.source in the rig"]
    for sensor in scene.sensors:
        key = f"{sensor.kind}s.{sensor.name}"
        if sensor.extrinsics is None and sensor.trajectory is None:
            lines.append(f"the mounting of {sensor.name}; supply {key}.mounting in the rig")
        if isinstance(sensor, Camera) and sensor.lens() is None:
            lines.append(f"the calibration of {sensor.name}; supply {key}.calibration in the rig")
    return lines
