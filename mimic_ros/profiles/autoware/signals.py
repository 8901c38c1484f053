"""Traffic lights as Autoware's `TrafficLightGroupArray`, mapped by meaning."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from osi3.osi_sensordata_pb2 import SensorData

from mimic_ros.geometry.time import SECOND
from mimic_ros.profiles.autoware.definitions import COLOURS, OLD_SIGNALS, SHAPES, SIGNALS, STATUSES
from mimic_ros.ros import cdr
from mimic_ros.ros.types import Bytes
from mimic_ros.scene.bulbs import word
from mimic_ros.scene.formats.osi import best_candidate
from mimic_ros.util.errors import DamagedError

# For each of OSI's fields: Autoware's constants, and which of them each OSI value means.
_MEANINGS = {
    "color": (COLOURS, {"red": "RED", "yellow": "AMBER", "green": "GREEN", "white": "WHITE"}),
    "icon": (
        SHAPES,
        {
            "none": "CIRCLE",
            "arrow_straight_ahead": "UP_ARROW",
            "arrow_left": "LEFT_ARROW",
            "arrow_right": "RIGHT_ARROW",
            "arrow_diag_left": "UP_LEFT_ARROW",
            "arrow_diag_right": "UP_RIGHT_ARROW",
            "arrow_down": "DOWN_ARROW",
            "arrow_down_left": "DOWN_LEFT_ARROW",
            "arrow_down_right": "DOWN_RIGHT_ARROW",
            "arrow_cross": "CROSS",
        },
    ),
    "mode": (STATUSES, {"off": "SOLID_OFF", "constant": "SOLID_ON", "flashing": "FLASHING"}),
}
_DARK = (0, 0, STATUSES.index("SOLID_OFF"), 1.0)
_UNKNOWN = (0, 0, 0, 0.0)

Element = tuple[int, int, int, float]


def encode_signals(
    stamp: int, lights: Iterable[Any], groups: Mapping[str, Sequence[int]], *, old: bool
) -> bytes:
    """The groups of these `DetectedTrafficLight`s, each with its lit bulbs.

    Autoware's planners read an element's colour and shape but not its status, so an unlit green
    bulb would mean "go". A group with nothing lit gets one colourless element that is off.
    """
    found: dict[int, dict[tuple[int, ...], Element]] = {}
    for light in lights:
        element = _element(light)
        for group in groups.get(str(light.header.tracking_id.value), ()):
            found.setdefault(group, {})[element[:3]] = element
    listed = [
        {
            "traffic_light_group_id": group,
            "elements": [each for each in elements.values() if each != _DARK] or [_DARK],
        }
        for group, elements in sorted(found.items())
    ]
    return cdr.encode(OLD_SIGNALS if old else SIGNALS, (divmod(stamp, SECOND), listed))


def _element(light: Any) -> Element:
    best = best_candidate(light)
    if best is None or best.classification.is_out_of_service:
        return _UNKNOWN
    colour, shape, status = (
        constants.index(meanings.get(word(best.classification, field), "UNKNOWN"))
        for field, (constants, meanings) in _MEANINGS.items()
    )
    existence = (
        light.header.existence_probability if light.header.HasField("existence_probability") else 1
    )
    confidence = (best.probability if best.HasField("probability") else 1) * existence
    return _DARK if status == _DARK[2] else (colour, shape, status, min(max(confidence, 0.0), 1.0))


class SignalDecoder:
    """Turns signals into OSI detections with no position. Each colour and shape of a group is a bulb."""

    def __init__(self) -> None:
        self.bulbs: dict[tuple[int, int, int], int] = {}
        self._kinds = [SIGNALS, OLD_SIGNALS]

    def groups(self) -> dict[str, list[int]]:
        """The rig's table that leads from the bulbs back to their groups."""
        return {str(number): [group] for (group, _, _), number in self.bulbs.items()}

    def decode(self, data: Bytes, stamp: int) -> bytes:
        """A serialized `SensorData` for a message of either wire format."""
        try:
            message = cdr.decode(self._kinds[0], data)
        except DamagedError:
            message = cdr.decode(self._kinds[1], data)
            self._kinds.reverse()
        result = SensorData()
        result.version.version_major, result.version.version_minor = 3, 8
        result.timestamp.seconds, result.timestamp.nanos = divmod(max(stamp, 0), SECOND)
        result.sensor_id.value = 0
        for group in message.traffic_light_groups:
            for element in group.elements:
                light = result.traffic_light.add()
                key = (group.traffic_light_group_id, element.color, element.shape)
                light.header.tracking_id.value = self.bulbs.setdefault(key, len(self.bulbs) + 1)
                light.header.existence_probability = element.confidence
                state = light.candidate.add(probability=1.0).classification
                for (field, (constants, meanings)), value in zip(
                    _MEANINGS.items(), (element.color, element.shape, element.status), strict=True
                ):
                    name = next(
                        (osi for osi, ours in meanings.items() if constants.index(ours) == value),
                        "unknown",
                    )
                    setattr(state, field, getattr(state, f"{field}_{name}".upper()))
        return bytes(result.SerializeToString())
