"""A scene that can be asked where anything is at an instant."""

from collections.abc import Sequence
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from mimic_ros.geometry.arrays import Flags, Floats
from mimic_ros.geometry.lens import Lens
from mimic_ros.geometry.poses import IDENTITY_POSE, matrices_from_poses, poses_from_matrices
from mimic_ros.geometry.time import SECOND
from mimic_ros.geometry.track import Track
from mimic_ros.reader.shutter import Exposure
from mimic_ros.scene.actor_table import ActorTable
from mimic_ros.scene.edits.deskew import SweepTimer, compensate
from mimic_ros.scene.formats.ply import read_ply
from mimic_ros.scene.model import (
    Actor,
    Camera,
    Lidar,
    LidarPointCloudData,
    Scene,
    Sensor,
    frames_of,
)
from mimic_ros.scene.mounts import mount_of
from mimic_ros.scene.span import light_trace
from mimic_ros.util.errors import MimicError, suggestion
from mimic_ros.util.threads import shared_cache

if TYPE_CHECKING:
    from mimic_ros.scene.formats.osi import LightTrace
    from mimic_ros.scene.light_states import LightStates

_STALE = 6 * SECOND // 10  # A frame further than this from an instant does not belong to it.
_STANDING = Track(np.zeros(1, np.int64), IDENTITY_POSE[None])


class Sweep(NamedTuple):
    """A cloud's points, deskewed, in its sensor's frame. `sensor2world` is None where that has no pose."""

    xyz: Floats
    sensor2world: Floats | None


class PosedScene:
    """Sensors go by their index. Without any poses, the vehicle stands in for the world."""

    def __init__(self, scene: Scene) -> None:
        self.scene, self.sensors = scene, scene.sensors
        self.ego = scene.track(scene.ego_vehicle.trajectory)
        self.localized = len(self.ego) > 0 or any(each.trajectory for each in self.sensors)
        self._vehicle = self.ego if self.localized else _STANDING
        self.mounts = [mount_of(scene, sensor, self._vehicle) for sensor in self.sensors]
        self.frame_instants = [scene.frame_instants(sensor) for sensor in self.sensors]
        self.sweep = shared_cache(self._sweep, 2 * len(self.sensors))
        self._timers = lru_cache(maxsize=None)(partial(_timer, scene))
        self._lenses = lru_cache(maxsize=None)(partial(_lens, self.sensors))
        self._frame_poses = lru_cache(maxsize=None)(self._poses_of_frames)

    def __reduce__(self) -> tuple[Any, ...]:
        return PosedScene, (self.scene,)

    @cached_property
    def actors(self) -> ActorTable:
        """All of them."""
        return ActorTable(self.scene)

    @cached_property
    def lights(self) -> "LightTrace | None":
        """The traffic lights, if it has any."""
        return light_trace(self.scene, self.ego)

    @cached_property
    def _states(self) -> "LightStates":
        from mimic_ros.scene.light_states import LightStates

        assert self.lights
        return LightStates(self.lights)

    def index(self, name: str, *kinds: str) -> int:
        """The sensor of a name, among those of some kinds or among all."""
        fitting = {
            index: each.name
            for index, each in enumerate(self.sensors)
            if not kinds or each.kind in kinds
        }
        found = [index for index, own in fitting.items() if own == name]
        if len(found) != 1:
            problem = (
                "several sensors have that name; rename one"
                if found
                else f"no such {' or '.join(kinds) or 'sensor'}; {suggestion(str(name), fitting.values())}"
            )
            raise MimicError(f"{name}: {problem}")
        return found[0]

    def pose(self, instant: int, sensor: int | None = None) -> Floats | None:
        """The vehicle's or a sensor's matrix to the world."""
        lookup = self._vehicle.at if sensor is None else self.mounts[sensor].to_world
        poses, known = lookup(np.array([instant]))
        return matrices_from_poses(poses[0]) if known[0] else None

    def _poses_of_frames(self, sensor: int) -> tuple[Floats, Flags]:
        # One lookup costs about as much as a thousand at once.
        return self.mounts[sensor].to_world(self.frame_instants[sensor])

    def frame_pose(self, sensor: int, index: int) -> Floats | None:
        """A sensor's matrix to the world at one of its frames."""
        poses, known = self._frame_poses(sensor)
        return matrices_from_poses(poses[index]) if known[index] else None

    def nearest(self, sensor: int, instant: int) -> int | None:
        """The index of a sensor's frame at about `instant`."""
        own = self.frame_instants[sensor]
        after = int(own.searchsorted(instant))
        near = [
            (abs(own.item(row) - instant), row) for row in (after - 1, after) if 0 <= row < len(own)
        ]
        return min(near)[1] if near and min(near)[0] <= _STALE else None

    def frame(self, sensor: int, index: int) -> Any:
        """One image or cloud."""
        return frames_of(self.sensors[sensor])[index]

    def exposure(self, sensor: int, index: int) -> Exposure | None:
        """None if the camera lacks its calibration, or a pose at that image."""
        image = self.frame(sensor, index)
        lens, pose = self._lenses(sensor, image.undistorded), self.frame_pose(sensor, index)
        if lens is None or pose is None:
            return None
        return Exposure(
            lens,
            self.mounts[sensor],
            self.frame_instants[sensor].item(index),
            pose,
            image.rolling_shutter,
        )

    def _sweep(self, sensor: int, index: int) -> Sweep:
        frame, pose = self.frame(sensor, index), self.frame_pose(sensor, index)
        points, middle = read_ply(frame.filepath), self.frame_instants[sensor].item(index)
        if (
            isinstance(frame, LidarPointCloudData)
            and pose is not None
            and len(points)
            and self.localized
        ):
            stamp = middle + round(frame.stamp_offset * SECOND)
            if frame.egomotion_compensated:
                at_stamp = pose if stamp == middle else self.pose(stamp, sensor)
                pose = pose if at_stamp is None else at_stamp
            elif (
                offsets := self._timers(sensor).offsets(points, stamp, frame.stamp_offset)
            ) is not None:
                points = compensate(
                    points, offsets, stamp, self.mounts[sensor], poses_from_matrices(pose)
                )
        columns = np.empty((3, len(points)))
        with np.errstate(all="ignore"):
            columns[0], columns[1], columns[2] = points["x"], points["y"], points["z"]
        # Some drivers write zeros for a beam that saw nothing.
        zero = np.flatnonzero(columns[0] == 0)
        columns[:, zero[~columns[1:, zero].any(axis=0)]] = np.nan
        return Sweep(columns.T, pose)

    def actors_at(self, instant: int, slack: int = 0) -> tuple[list[Actor], Floats]:
        """The actors that are there, with their matrices (N, 4, 4) to the world."""
        alive, poses = self.actors.present(instant, slack)
        return [self.scene.actors[index] for index in alive.tolist()], matrices_from_poses(poses)

    def detections(self, instant: int) -> list[tuple[Any, Floats | None]]:
        """Each OSI `SensorData` that holds, with the vehicle's pose at its own time."""
        if not self.lights:
            return []
        rows = self._states.at(instant) or self._states.at(instant + SECOND // 10)
        return [
            (self.lights.parsed(row), self.pose(self.lights.instants.item(row))) for row in rows
        ]


def _timer(scene: Scene, sensor: int) -> SweepTimer:
    lidar = scene.sensors[sensor]
    assert isinstance(lidar, Lidar)
    return SweepTimer(scene, lidar)


def _lens(sensors: Sequence[Sensor], sensor: int, undistorted: bool) -> Lens | None:
    camera = sensors[sensor]
    assert isinstance(camera, Camera)
    return camera.lens(undistorted=undistorted)
