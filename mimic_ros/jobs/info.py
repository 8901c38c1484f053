"""What a source holds, without converting it."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from mimic_ros.geometry.arrays import Integers
from mimic_ros.geometry.time import BETWEEN_CLOCKS, SECOND, usual_step
from mimic_ros.geometry.track import NO_TRACK, Track
from mimic_ros.jobs.cutting import cut
from mimic_ros.jobs.sources import Reading, open_source
from mimic_ros.options import InfoOptions
from mimic_ros.rig.model import LoadedRig
from mimic_ros.rig.resolver import Route, wire
from mimic_ros.ros import types
from mimic_ros.scene.checks.faults import unused_terms
from mimic_ros.scene.checks.quality import quality_faults
from mimic_ros.scene.model import Camera, GeodeticOrigin, Scene, Sensor, frames_of
from mimic_ros.scene.span import all_instants, clock_runs, light_trace
from mimic_ros.stream.findings import Findings, TopicFinding
from mimic_ros.stream.manifest import scene_constants
from mimic_ros.util.errors import Fault, without_numbers

_FRAMES_FOR_A_RATE = 10_000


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
    poses_from: str  # Of a bag: the source of the poses, and why where it had a rival.
    warnings: list[Fault]  # As `check` gives them.
    errors: list[Fault]  # Streams that lost too much to damage.
    incomplete: bool  # The source ends early, or lacks files.


def source_info(source: object, **values: Any) -> SourceInfo:
    """Describe a source. Of a bag, it tells what `bag_to_scene` would, without decoding any image."""
    options = InfoOptions(**values)
    opened = open_source(
        source, Reading(options, options, may_be_empty=True, brief=True, skims=True)
    )
    description = Description()
    description.add(next(cut(opened, options)))
    return description.info(opened.rig, opened.findings)


class Description:
    """Describes the pieces of one source as one, without keeping them."""

    def __init__(self) -> None:
        self._first: Scene | None = None
        self._runs: list[list[int]] = []  # Of instants on one clock: the first, the last, how many.
        self._last_pose = NO_TRACK
        self._poses, self._distance, self._lights = 0, 0.0, 0
        self._actors: dict[int | str, str] = {}
        self._warnings: dict[str, Fault] = {}
        self._frames: Counter[int] = Counter()
        self._instants: dict[int, Integers] = {}  # Of each sensor's first frames.

    def add(self, scene: Scene) -> None:
        """Add the next piece. All have the same sensors."""
        self._first = self._first or scene_constants(scene)
        for fault in quality_faults(scene):
            self._warnings.setdefault(without_numbers(fault.problem) + fault.place, fault)
        trajectory = scene.ego_vehicle.trajectory
        instants = scene.instants(trajectory.timestamps)
        positions = trajectory.object2world[:, :3, 3]
        if len(last := self._last_pose):  # Pieces overlap in their poses.
            new = instants > last.instants[0]
            instants, positions = instants[new], np.vstack([last.poses, positions[new]])
        if len(instants):
            self._last_pose = Track(instants[-1:].copy(), positions[-1:].copy())
        self._poses += len(instants)
        self._distance += float(np.linalg.norm(np.diff(positions, axis=0), axis=1).sum())
        lights = light_trace(scene, scene.track(trajectory) if scene.traffic_lights else NO_TRACK)
        self._lights += len(lights or ())
        self._actors |= {actor.id: actor.boxtype for actor in scene.actors}
        for run in clock_runs(all_instants(scene, lights)):
            self._add_run(int(run[0]), int(run[-1]), len(run))
        for index, sensor in enumerate(scene.sensors):
            self._frames[index] += len(frames_of(sensor))
            if len(known := self._instants.get(index, NO_TRACK.instants)) < _FRAMES_FOR_A_RATE:
                self._instants[index] = np.append(
                    known, scene.frame_instants(sensor)[:_FRAMES_FOR_A_RATE]
                )

    def _add_run(self, first: int, last: int, count: int) -> None:
        for run in self._runs:
            if first - BETWEEN_CLOCKS <= run[1] and run[0] <= last + BETWEEN_CLOCKS:
                run[:] = min(run[0], first), max(run[1], last), run[2] + count
                return
        self._runs.append([first, last, count])

    def info(self, rig: LoadedRig, findings: Findings) -> SourceInfo:
        """What all the pieces hold."""
        scene = self._first
        assert scene
        first, last, _ = max(self._runs, key=lambda run: run[2])
        routed = enumerate(zip(scene.sensors, wire(scene, rig).routes, strict=True))
        return SourceInfo(
            start_ns=first,
            duration=(last - first) / SECOND,
            poses=self._poses,
            distance=self._distance,
            geodetic_origin=scene.geodetic_origin,
            sensors=[self._sensor_info(index, sensor, route) for index, (sensor, route) in routed],
            actors=dict(Counter(self._actors.values()).most_common()),
            traffic_light_messages=self._lights,
            topics=findings.topics(),
            missing=[*_missing(scene, self._poses, findings), *findings.missing],
            notes=[*findings.notes(), *map(str, unused_terms(scene))],
            poses_from=findings.poses_from
            or (f"estimated by --poses {scene.pose_estimate}" if scene.pose_estimate else ""),
            warnings=list(self._warnings.values()),
            errors=findings.errors(),
            incomplete=findings.incomplete,
        )

    def _sensor_info(self, index: int, sensor: Sensor, route: Route) -> SensorInfo:
        step = usual_step(self._instants[index])
        size = sensor.intrinsics if isinstance(sensor, Camera) else None
        return SensorInfo(
            kind=sensor.kind,
            name=sensor.name,
            frames=self._frames[index],
            rate=SECOND / step if step else None,
            model=sensor.camera_model if isinstance(sensor, Camera) else None,
            size=(size.width, size.height) if size else None,
            topic=route.topic,
            frame=route.frame,
        )


def _missing(scene: Scene, poses: int, findings: Findings) -> list[str]:
    """What a scene lacks, each with the rig key or option that supplies it."""
    ways = ["`to-scene --poses FILE`"]
    ways += (
        ["`--poses gnss`"]
        if any(each.type == types.FIX and each.count for each in findings.channels)
        else []
    )
    ways += ["`--poses lidar`"] if scene.ego_vehicle.sensors.lidars else []
    lines = (
        []
        if poses
        else [f"ego poses; supply them with {', '.join(ways)}, or poses.source in the rig"]
    )
    for sensor in scene.sensors:
        key = f"{sensor.kind}s.{sensor.name}"
        if sensor.extrinsics is None and sensor.trajectory is None:
            lines.append(f"the extrinsics of {sensor.name}; supply {key}.mounting in the rig")
        if isinstance(sensor, Camera) and sensor.lens() is None:
            lines.append(f"the calibration of {sensor.name}; supply {key}.calibration in the rig")
    return lines
