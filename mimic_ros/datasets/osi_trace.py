"""An ASAM OSI trace as a scene: the host vehicle, the objects around it, and the traffic lights."""

from array import array
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from mimic_ros.geometry.arrays import Floats
from mimic_ros.geometry.poses import FARTHEST, poses_from_matrices
from mimic_ros.geometry.time import ROS_SECONDS, SECOND
from mimic_ros.geometry.track import Track, usable_track
from mimic_ros.scene.bulbs import word
from mimic_ros.scene.formats.osi import host_of, host_pose, instant_of, placement
from mimic_ros.scene.formats.osi_files import has_lights, read_trace
from mimic_ros.scene.labels import box_type
from mimic_ros.scene.model import Actor, EgoVehicle, Scene, Sensors, trajectory_of
from mimic_ros.scene.tracked import tracked_actor
from mimic_ros.util.errors import MimicError


@dataclass
class _Seen:
    """One object: its instants, and a matrix with a size for each."""

    label: str
    instants: "array[int]" = field(default_factory=lambda: array("q"))
    numbers: "array[float]" = field(default_factory=lambda: array("d"))

    def add(self, instant: int, matrix: Floats, size: Any) -> None:
        self.instants.append(instant)
        self.numbers.extend((*matrix.ravel().tolist(), size.length, size.width, size.height))

    def track_and_sizes(self) -> tuple[Track, Floats]:
        numbers = np.array(self.numbers).reshape(-1, 19)
        usable = (np.abs(numbers) < FARTHEST).all(axis=1)
        poses = poses_from_matrices(numbers[usable, :16].reshape(-1, 4, 4))
        return usable_track(np.array(self.instants, np.int64)[usable], poses), numbers[usable, 16:]


def read_osi(path: Path) -> Scene:
    """From its `SensorView` or `GroundTruth`. OSI's global frame is the world."""
    ego, moving, standing = _Seen(""), dict[int, _Seen](), dict[int, _Seen]()
    for message, _ in read_trace(path, lambda each: _view(each) is not None):
        if (view := _view(message)) is None:
            continue
        truth = getattr(view, "global_ground_truth", view)
        instant = instant_of(
            next(
                (each.timestamp for each in (truth, view) if each.HasField("timestamp")),
                message.timestamp,
            )
        )
        if not 0 <= instant < ROS_SECONDS * SECOND:
            raise MimicError(
                f"{path}: has a timestamp that ROS cannot hold; stamp each message with seconds from 0 to 2^31"
            )
        host = host_of(view, truth)
        if host is not None and (matrix := host_pose(host)) is not None:
            ego.add(instant, matrix, host.base.dimension)
        for each in truth.moving_object:
            if host is None or each.id.value != host.id.value:
                seen = moving.get(each.id.value) or moving.setdefault(
                    each.id.value, _Seen(_label(each))
                )
                seen.add(instant, placement(each.base), each.base.dimension)
        for each in truth.stationary_object:
            if each.id.value not in standing:
                seen = standing[each.id.value] = _Seen(word(each.classification, "type"))
                seen.add(instant, placement(each.base), each.base.dimension)
    actors = [
        *_actors(moving, ()),
        *(replace(each, dynamic=False) for each in _actors(standing, moving)),
    ]
    scene = Scene(
        time_unit="seconds",
        traffic_lights=path
        if any(has_lights(message) for message, _ in read_trace(path))
        else None,
        ego_vehicle=EgoVehicle(
            trajectory=trajectory_of(ego.track_and_sizes()[0], 0), sensors=Sensors(cameras=[])
        ),
        actors=actors,
    )
    if not (ego.instants or actors or scene.traffic_lights):
        raise MimicError(
            f"{path}: holds no host vehicle, object or traffic light; give a trace with ground truth"
        )
    return scene


def _view(message: Any) -> Any | None:
    """The `SensorView` or `GroundTruth` in a message, if it tells of any object."""
    view = next(iter(message.sensor_view), None) if hasattr(message, "sensor_view") else message
    truth = getattr(view, "global_ground_truth", view)
    return view if truth is not None and (truth.moving_object or truth.stationary_object) else None


def _label(moving: Any) -> str:
    kind, vehicle = word(moving, "type"), word(moving.vehicle_classification, "type")
    if kind != "vehicle" or vehicle in ("unknown", "other"):
        return kind
    return vehicle if box_type(vehicle) != "unknown" else f"vehicle.{vehicle}"


def _actors(objects: Mapping[int, _Seen], taken: Collection[int]) -> Iterator[Actor]:
    for number, seen in objects.items():
        track, sizes = seen.track_and_sizes()
        if len(track):
            is_plain = number not in taken and number < 2**63
            yield tracked_actor(
                number if is_plain else f"object_{number}", seen.label, track, sizes, 0
            )
