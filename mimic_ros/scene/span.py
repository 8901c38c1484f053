"""When a scene has anything to tell."""

from typing import TYPE_CHECKING

import numpy as np

from mimic_ros.geometry.arrays import Integers, distinct
from mimic_ros.geometry.time import BETWEEN_CLOCKS
from mimic_ros.geometry.track import Track
from mimic_ros.scene.formats.extras_file import extra_topics_of
from mimic_ros.scene.model import Scene

if TYPE_CHECKING:
    from mimic_ros.scene.formats.osi import LightTrace


def light_trace(scene: Scene, ego: Track) -> "LightTrace | None":
    """The scene's traffic lights, if it has any. OSI is imported only then."""
    if scene.traffic_lights is None:
        return None
    from mimic_ros.scene.formats.osi import LightTrace

    return LightTrace(scene.traffic_lights, ego)


def all_instants(scene: Scene, lights: "LightTrace | None") -> Integers:
    """Every instant of the scene, sorted and distinct; at least one.

    Extra topics and actors that exist throughout say nothing about time, unless nothing else does.
    """
    owners = [scene.ego_vehicle, *scene.sensors, *(a for a in scene.actors if not a.permanent)]
    seconds = [owner.trajectory.timestamps for owner in owners if owner.trajectory is not None]
    instants = distinct(
        scene.instants(np.concatenate(seconds)),
        *(scene.frame_instants(sensor) for sensor in scene.sensors),
        *([lights.instants] if lights else []),
    )
    if len(instants):
        return instants
    if (extras := extra_topics_of(scene)) and extras.topics:
        return extras.ends()
    return scene.instants(
        [min((a.trajectory.timestamps[0] for a in scene.actors if a.permanent), default=0)]
    )


def clock_runs(instants: Integers) -> list[Integers]:
    """Sorted instants, split where they are on clocks that are days apart."""
    return np.split(instants, np.flatnonzero(np.diff(instants) > BETWEEN_CLOCKS) + 1)


def shown_span(scene: Scene) -> tuple[int, int]:
    """The first and the last instant on the clock that has the most frames, or else the most of anything."""
    frames = distinct(np.empty(0, np.int64), *map(scene.frame_instants, scene.sensors))
    lights = (
        light_trace(scene, scene.track(scene.ego_vehicle.trajectory))
        if scene.traffic_lights
        else None
    )
    runs = clock_runs(all_instants(scene, lights))
    run = max(
        runs, key=lambda each: (np.ptp(np.searchsorted(frames, each[[0, -1]] + (0, 1))), len(each))
    )
    return run.item(0), run.item(-1)
