"""Changes or drops a scene's sensors."""

import dataclasses
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from msgspec.structs import replace

from mimic_ros.scene.frame_list import FrameList
from mimic_ros.scene.model import Frame, Scene, Sensor, Sensors, frames_of

S = TypeVar("S", bound=Sensor)


def with_frames(sensor: S, frames: Sequence[Frame]) -> S:
    """The sensor with other images or clouds."""
    return replace(
        sensor, **{sensor.frames_key: frames if isinstance(frames, FrameList) else list(frames)}
    )


def map_sensors(scene: Scene, edit: Callable[[Sensor], Sensor | None]) -> Scene:
    """The scene with each sensor edited, or left out where `edit` gives None."""

    def edited(group: Sequence[Sensor] | None) -> Any:
        return group and [new for new in map(edit, group) if new is not None]

    old = scene.ego_vehicle.sensors
    sensors = Sensors(
        cameras=edited(old.cameras), lidars=edited(old.lidars), radars=edited(old.radars)
    )
    return replace(scene, ego_vehicle=replace(scene.ego_vehicle, sensors=sensors))


def keep_sensors(scene: Scene, chosen: Sequence[bool]) -> Scene:
    """The scene with only those of `scene.sensors` that are chosen."""
    wanted = iter(chosen)
    return map_sensors(scene, lambda sensor: sensor if next(wanted) else None)


def map_frames(sensor: S, edit: Callable[[Any], Frame]) -> S:
    """The sensor with each frame edited, but for its times. `edit` must be picklable."""
    frames = frames_of(sensor)
    if isinstance(frames, FrameList):
        return with_frames(
            sensor, dataclasses.replace(frames, build=partial(_edited, frames.build, edit))
        )
    return with_frames(sensor, list(map(edit, frames)))


def _edited(
    build: Callable[[int, float], Frame], edit: Callable[[Any], Frame], row: int, timestamp: float
) -> Frame:
    return edit(build(row, timestamp))
