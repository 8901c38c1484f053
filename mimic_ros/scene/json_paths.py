"""Walks a scene together with the place of each part, as faults name it."""

from collections.abc import Iterator, Sequence

from mimic_ros.scene.model import Frame, Scene, Sensor, WorldTrajectory, frames_of


def sensors_with_paths(scene: Scene) -> Iterator[tuple[str, Sensor]]:
    """Every sensor."""
    sensors = scene.ego_vehicle.sensors
    groups: list[Sequence[Sensor] | None] = [sensors.cameras, sensors.lidars, sensors.radars]
    for group in groups:
        for index, sensor in enumerate(group or ()):
            yield f"ego_vehicle.sensors.{sensor.kind}s[{index}]", sensor


def frames_with_paths(scene: Scene) -> Iterator[tuple[str, Sensor, Frame]]:
    """Every image and cloud."""
    for place, sensor in sensors_with_paths(scene):
        for index, frame in enumerate(frames_of(sensor)):
            yield f"{place}.{sensor.frames_key}[{index}]", sensor, frame


def trajectories_with_paths(scene: Scene) -> Iterator[tuple[str, WorldTrajectory]]:
    """The trajectories of the ego vehicle, the sensors and the actors."""
    yield "ego_vehicle.trajectory", scene.ego_vehicle.trajectory
    for place, sensor in sensors_with_paths(scene):
        if sensor.trajectory is not None:
            yield f"{place}.trajectory", sensor.trajectory
    for index, actor in enumerate(scene.actors):
        yield f"actors[{index}].trajectory", actor.trajectory
