"""What there is to draw at one instant, in one frame of reference."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from mimic_ros.geometry.arrays import Floats
from mimic_ros.geometry.poses import IDENTITY_POSE, matrices_from_poses
from mimic_ros.geometry.time import SECOND, to_nanoseconds
from mimic_ros.geometry.track import Track
from mimic_ros.scene.actor_table import ActorTable
from mimic_ros.scene.formats.ply import read_ply
from mimic_ros.scene.model import Actor, Frame, Scene, frames_of
from mimic_ros.scene.mounts import mount_of
from mimic_ros.scene.span import light_trace

if TYPE_CHECKING:
    from mimic_ros.scene.bulbs import Disc

_STALE = 6 * SECOND // 10  # A frame further than this from the instant is not shown.
_CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))


@dataclass(frozen=True, eq=False)
class Shot:
    """A sensor's frame. `sensor2world` is None where it has no pose."""

    frame: Frame
    instant: int
    sensor2world: Floats | None


class Stage:
    """A scene made ready to be asked about instants. With no ego poses, the vehicle is the world."""

    def __init__(self, scene: Scene) -> None:
        self.scene, self.sensors = scene, scene.sensors
        self.ego = scene.track(scene.ego_vehicle.trajectory)
        self.lights = light_trace(scene, self.ego)
        self.localized = len(self.ego) > 0 or any(each.trajectory for each in self.sensors)
        self._vehicle = (
            self.ego if self.localized else Track(np.zeros(1, np.int64), IDENTITY_POSE[None])
        )
        self._mounts = [mount_of(scene, sensor, self._vehicle) for sensor in self.sensors]
        self.frame_instants = [scene.frame_instants(sensor) for sensor in self.sensors]
        self._actors = ActorTable(scene)
        self.points = lru_cache(maxsize=32)(self._points)
        if self.lights:
            from mimic_ros.scene.light_states import LightStates

            self._states = LightStates(self.lights)

    def vehicle(self, instant: int) -> Floats | None:
        """Vehicle to world."""
        poses, known = self._vehicle.at(np.array([instant]))
        return matrices_from_poses(poses[0]) if known[0] else None

    def nearest(self, sensor: int, instant: int) -> int | None:
        """The index of a sensor's frame at about `instant`."""
        distances = np.abs(self.frame_instants[sensor] - instant)
        return int(distances.argmin()) if len(distances) and distances.min() <= _STALE else None

    def shot(self, sensor: int, index: int) -> Shot:
        """One frame, with the pose that its pixels or points are in."""
        frame = frames_of(self.sensors[sensor])[index]
        instant = int(self.frame_instants[sensor][index])
        offset = (
            getattr(frame, "stamp_offset", 0)
            if getattr(frame, "egomotion_compensated", False)
            else 0
        )
        poses, known = self._mounts[sensor].to_world(instant + to_nanoseconds([offset]))
        return Shot(frame, instant, matrices_from_poses(poses[0]) if known[0] else None)

    def cloud(self, kind: str, instant: int) -> Floats:
        """The points (N, 3) of all lidars or all radars, in the world."""
        parts = [
            self.points(sensor, index)
            for sensor, each in enumerate(self.sensors)
            if each.kind == kind and (index := self.nearest(sensor, instant)) is not None
        ]
        return np.concatenate([np.empty((0, 3)), *parts])

    def _points(self, sensor: int, index: int) -> Floats:
        shot = self.shot(sensor, index)
        if shot.sensor2world is None:
            return np.empty((0, 3))
        points = read_ply(shot.frame.filepath)
        local = np.column_stack([points[axis].astype(np.float64) for axis in "xyz"])
        local = local[(np.abs(local) < 1e6).all(axis=1)]
        least = getattr(self.sensors[sensor], "min_cut_off_range", None) or 1e-3
        return transformed(shot.sensor2world, local[np.einsum("ij,ij->i", local, local) > least**2])

    def boxes(self, instant: int, slack: int = 0) -> list[tuple[Actor, Floats]]:
        """Each actor with its corners (8, 3) in the world; also those `slack` from their life."""
        result, table = [], self._actors
        alive = np.flatnonzero((table.firsts - slack <= instant) & (table.lasts + slack >= instant))
        for index in alive.tolist() if self.localized else ():
            actor, (poses, known) = table.actors[index], table.tracks[index].at(np.array([instant]))
            size = actor.dimensions
            if known[0]:
                result.append(
                    (
                        actor,
                        transformed(
                            matrices_from_poses(poses[0]),
                            _CORNERS * (size.length, size.width, size.height),
                        ),
                    )
                )
        return result

    def bulbs(self, instant: int) -> list["Disc"]:
        """The bulbs that are known, placed in the world."""
        if not self.lights:
            return []
        from mimic_ros.scene.bulbs import discs

        rows = self._states.at(instant) or self._states.at(instant + SECOND // 10)
        return [
            disc._replace(matrix=vehicle @ disc.matrix)
            for row in rows
            if (vehicle := self.vehicle(int(self.lights.instants[row]))) is not None
            for disc in discs(self.lights.parsed(row), instant)
        ]


def transformed(matrix: Floats, points: Floats) -> Floats:
    """Points (..., 3) through a rigid transform."""
    return np.asarray(points @ matrix[:3, :3].T + matrix[:3, 3])
