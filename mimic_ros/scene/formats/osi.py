"""A scene's traffic lights, as ASAM OSI `SensorData` whatever trace they came from."""

import weakref
from collections.abc import Iterator
from tempfile import SpooledTemporaryFile
from threading import Lock
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError
from osi3.osi_sensordata_pb2 import SensorData

from mimic_ros.geometry.arrays import Floats
from mimic_ros.geometry.poses import euler_from_matrix, matrices_from_poses, matrix_from_euler
from mimic_ros.geometry.time import ROS_SECONDS, SECOND
from mimic_ros.geometry.track import Track
from mimic_ros.scene.formats.osi_files import read_trace
from mimic_ros.scene.model import File
from mimic_ros.util.errors import MimicError

_KEPT_IN_MEMORY = 8 << 20


class LightTrace:
    """Serialized `SensorData` messages in time order. A long trace waits on disk."""

    def __init__(self, path: File, ego: Track) -> None:
        self._source = path, ego
        self._spool = SpooledTemporaryFile(_KEPT_IN_MEMORY)  # noqa: SIM115
        self._lock = Lock()
        weakref.finalize(self, self._spool.close)
        rows, self.flashes, self.bulb_ids = [], False, set[int]()
        for number, (message, stored) in enumerate(read_trace(path)):
            detected = message if isinstance(message, SensorData) else _as_detections(message, ego)
            instant = instant_of(detected.timestamp)
            if not detected.HasField("timestamp") or not 0 <= instant < ROS_SECONDS * SECOND:
                problem = f"message {number} has no timestamp that ROS can hold"
                raise MimicError(f"{path}: {problem}; stamp each with seconds from 0 to 2^31")
            data = stored if detected is message else detected.SerializeToString()
            rows.append((instant, self._spool.tell(), len(data), detected.sensor_id.value % 2**63))
            self._spool.write(data)
            self.bulb_ids.update(light.header.tracking_id.value for light in detected.traffic_light)
            self.flashes = self.flashes or any(map(is_flashing, detected.traffic_light))
        table = np.array(rows, np.int64).reshape(-1, 4)
        self.instants, self._starts, self._sizes, self.sensor_ids = table[
            np.argsort(table[:, 0], kind="stable")
        ].T.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        return LightTrace, self._source

    def __len__(self) -> int:
        return len(self.instants)

    def __iter__(self) -> Iterator[bytes]:
        return map(self.serialized, range(len(self)))

    def serialized(self, index: int) -> bytes:
        """One message, untouched if the trace held `SensorData`."""
        with self._lock:
            self._spool.seek(int(self._starts[index]))
            return self._spool.read(int(self._sizes[index]))

    def parsed(self, index: int) -> Any:
        """One `SensorData`."""
        return SensorData.FromString(self.serialized(index))


def is_sensor_data(data: bytes) -> bool:
    """Whether bytes parse as a `SensorData` with a timestamp."""
    try:
        return bool(SensorData.FromString(data).HasField("timestamp"))
    except DecodeError:
        return False


def instant_of(timestamp: Any) -> int:
    """An OSI `Timestamp` in nanoseconds."""
    return int(timestamp.seconds * SECOND + timestamp.nanos)


def shifted(data: bytes, nanoseconds: int) -> bytes:
    """Serialized `SensorData` with every timestamp in it moved."""
    if not nanoseconds:
        return data
    message = SensorData.FromString(data)
    _shift(message, nanoseconds)
    return message.SerializeToString()


def _shift(message: Any, nanoseconds: int) -> None:
    for field, value in message.ListFields():
        if field.message_type is None or not _holds_time(field.message_type):
            continue
        for part in [value] if hasattr(value, "ListFields") else value:
            if field.message_type.name != "Timestamp":
                _shift(part, nanoseconds)
                continue
            # OSI tells unset from 0, so a part that stays the same is not written.
            for name, new in zip(
                ("seconds", "nanos"), divmod(instant_of(part) + nanoseconds, SECOND), strict=True
            ):
                if new != getattr(part, name):
                    setattr(part, name, new)


_TIMED: dict[str, bool] = {}


def _holds_time(descriptor: Any) -> bool:
    if descriptor.full_name not in _TIMED:
        _TIMED[descriptor.full_name] = True  # Ends the walk if a type ever holds itself.
        parts = [field.message_type for field in descriptor.fields if field.message_type]
        _TIMED[descriptor.full_name] = descriptor.name == "Timestamp" or any(
            map(_holds_time, parts)
        )
    return _TIMED[descriptor.full_name]


def placement(base: Any) -> Floats:
    """The matrix of anything with an OSI `position` and `orientation`."""
    position, turn = base.position, base.orientation
    angles = np.nan_to_num((turn.roll, turn.pitch, turn.yaw), posinf=0, neginf=0)
    return matrix_from_euler((position.x, position.y, position.z), angles)


def place(base: Any, matrix: Floats) -> None:
    """Set an OSI `position` and `orientation`."""
    base.position.x, base.position.y, base.position.z = matrix[:3, 3]
    turn = base.orientation
    turn.roll, turn.pitch, turn.yaw = euler_from_matrix(matrix)


def best_candidate(light: Any) -> Any | None:
    """A detection's most probable candidate."""
    return max(light.candidate, key=lambda each: each.probability, default=None)


def likeliest(light: Any) -> Any | None:
    """The classification of that candidate."""
    best = best_candidate(light)
    return None if best is None else best.classification


def is_flashing(light: Any) -> bool:
    """Whether a detection most probably flashes."""
    state = likeliest(light)
    return state is not None and state.mode == state.MODE_FLASHING


def _as_detections(message: Any, ego: Track) -> Any:
    """The bulbs of a `GroundTruth` or `SensorView`, as certain detections in the vehicle frame."""
    truth = getattr(message, "global_ground_truth", message)
    data = SensorData()
    for source in (truth, message):
        for name in ("version", "timestamp", "sensor_id"):
            if hasattr(source, name) and source.HasField(name):
                getattr(data, name).CopyFrom(getattr(source, name))
    data.sensor_id.value = data.sensor_id.value
    place(data.mounting_position, np.eye(4))
    vehicle2world = _vehicle(message, truth, ego, instant_of(data.timestamp))
    for bulb in truth.traffic_light:
        light = data.traffic_light.add()
        light.header.tracking_id.CopyFrom(bulb.id)
        light.header.ground_truth_id.append(bulb.id)
        light.header.existence_probability = 1.0
        light.header.measurement_state = light.header.MEASUREMENT_STATE_MEASURED
        light.candidate.add(probability=1.0, classification=bulb.classification)
        light.base.CopyFrom(bulb.base)
        if bulb.HasField("color_description"):
            light.color_description.CopyFrom(bulb.color_description)
        if vehicle2world is None or not bulb.base.HasField("position"):
            light.base.ClearField("position")
            light.base.ClearField("orientation")
        else:
            place(light.base, np.asarray(np.linalg.solve(vehicle2world, placement(bulb.base))))
    return data


def _vehicle(message: Any, truth: Any, ego: Track, instant: int) -> Floats | None:
    """The scene's ego pose, so that bulbs keep their place in the world; else the trace's host."""
    poses, known = ego.at(np.array([min(max(instant, 0), 2**62)]))
    if known[0]:
        return matrices_from_poses(poses[0])
    return host_pose(host_of(message, truth))


def host_of(message: Any, truth: Any) -> Any | None:
    """The moving object that is the host vehicle."""
    named = [
        each.host_vehicle_id.value for each in (message, truth) if each.HasField("host_vehicle_id")
    ]
    return next((each for each in truth.moving_object if [each.id.value] == named[:1]), None)


def host_pose(host: Any | None) -> Floats | None:
    """The matrix of the middle of its rear axle, which is OSI's vehicle frame."""
    if host is None:
        return None
    rear = host.vehicle_attributes.bbcenter_to_rear
    matrix = placement(host.base) @ matrix_from_euler((rear.x, rear.y, rear.z))
    return matrix if np.isfinite(matrix).all() else None
