"""Turns anything with MIMIC's attribute names into a checked, sorted `Scene`."""

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

import numpy as np
from msgspec.structs import asdict

from mimic_ros.geometry.time import to_nanoseconds
from mimic_ros.scene.checks.units import unit_faults
from mimic_ros.scene.json_paths import sensors_with_paths, trajectories_with_paths
from mimic_ros.scene.model import FORMAT_VERSION, Frame, Lidar, Scene, WorldTrajectory, frames_of
from mimic_ros.util.errors import Fault, FaultsError
from mimic_ros.util.structs import read_struct

_timestamp = attrgetter("timestamp")


def as_scene(data: object) -> Scene:
    """A normalised copy of a scene, a mapping, or any object with MIMIC's attribute names."""
    faults: list[Fault] = []
    scene = read_scene(data, faults)
    if faults:
        raise FaultsError("scene", faults)
    return sort_frames(scene)


def read_scene(data: object, faults: list[Fault]) -> Scene:
    """The scene with its poses sorted and its frames as listed. Faulty values are None."""
    found: list[Fault] = []
    scene = read_struct(Scene, data, found)
    if scene.format_version not in (*range(1, FORMAT_VERSION + 1), None):
        problem = f"is {scene.format_version}, and this release reads 1 to {FORMAT_VERSION}"
        faults.append(Fault("format_version", f"{problem}; upgrade mimic_ros"))
        return read_struct(Scene, {}, [])
    faults += found
    faults += _contradictions(scene)
    faults += (units := list(unit_faults(scene)))
    for place, trajectory in trajectories_with_paths(scene):
        if uneven := list(_length_faults(place, trajectory)):
            faults += uneven
        elif (
            not units and trajectory.timestamps is not None and trajectory.object2world is not None
        ):
            faults += _sort_poses(place, trajectory)
    return scene


def sort_frames(scene: Scene) -> Scene:
    """Sort each sensor's frames in place, and drop exact repeats."""
    for sensor in scene.sensors:
        kept: list[Frame] = []
        for _, group in groupby(sorted(frames_of(sensor), key=_timestamp), _timestamp):
            together = list(group)
            # Frames cannot be hashed, but their text can.
            kept += (
                together if len(together) == 1 else {repr(each): each for each in together}.values()
            )
        setattr(sensor, sensor.frames_key, kept)
    return scene


def _contradictions(scene: Scene) -> Iterator[Fault]:
    for place, sensor in sensors_with_paths(scene):
        if (
            isinstance(sensor, Lidar)
            and sensor.intrinsics
            and sensor.intrinsics.vertical_resolution
        ):
            given = asdict(sensor.intrinsics.vertical_resolution)
            if sum(value is not None for value in given.values()) != 1:
                problem = f"needs exactly one of {' and '.join(given)}; give one, or write null"
                yield Fault(f"{place}.intrinsics.vertical_resolution", problem)
    first_with_id: dict[int | str, int] = {}
    for index, actor in enumerate(scene.actors):
        if actor.id is not None and (first := first_with_id.setdefault(actor.id, index)) != index:
            problem = f"is {actor.id!r}, as for actors[{first}]; join them or change one id"
            yield Fault(f"actors[{index}].id", problem)


def _length_faults(place: str, trajectory: WorldTrajectory) -> Iterator[Fault]:
    if trajectory.timestamps is None:
        return
    count = len(trajectory.timestamps)
    for name, column in asdict(trajectory).items():
        if column is not None and len(column) != count:
            problem = f"has {len(column)} entries for {count} timestamps; give one for each"
            yield Fault(f"{place}.{name}", problem)


def _sort_poses(place: str, trajectory: WorldTrajectory) -> Iterator[Fault]:
    if (np.diff(trajectory.timestamps) > 2e-9).all():
        return
    instants = to_nanoseconds(trajectory.timestamps)
    order = np.argsort(instants, kind="stable")
    repeats = np.flatnonzero(np.diff(instants[order]) == 0) + 1
    first, second = order[repeats - 1], order[repeats]
    for name, column in asdict(trajectory).items():
        if column is None:
            continue
        if name != "timestamps" and len(clashes := np.argwhere(column[first] != column[second])):
            one, other = first[clashes[0, 0]], second[clashes[0, 0]]
            instant = float(trajectory.timestamps[one])
            problem = f"entries {one} and {other} differ, yet both are at {instant!r} s; remove one"
            yield Fault(f"{place}.{name}", problem)
        setattr(trajectory, name, column[np.delete(order, repeats)])
