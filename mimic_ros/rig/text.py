"""Writes the rig that was found in a bag, commented and ready to edit."""

from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np
import yaml

from mimic_ros.geometry.poses import euler_from_matrix
from mimic_ros.rig.applied import applied_line
from mimic_ros.rig.model import DEFAULT_TOPICS, ENTRY_TYPES, Rig, SensorRig
from mimic_ros.scene.model import Camera, Lidar, Scene, Sensor

TITLE = """\
# The rig of this scene. Edit it and pass it as --config:
#   to-scene      converts again, with what you supply or correct here
#   to-bag, play  send the scene on the topics and frames that it came from
# To use a commented line, remove its `# `.
"""
_SECTIONS = {
    "frames": "The frame that the poses are in, and the frame that they place.",
    "topics": "Topics that belong to no sensor.",
    "namespace": "Which of the bag's vehicles this is.",
    "poses": "Where the vehicle's poses come from: tf, none, or a topic.",
    "geodetic_origin": "The WGS 84 point about which the world is east-north-up.",
    "extra": "Topics to keep as they are although they look derived, and to let `play` publish.",
    "rear_axle": "Where the vehicle frame that is sent lies in the scene's own.",
}
_PATTERNS = {
    "include": "Topics to take although they look derived. `*` matches anything.",
    "exclude": "Topics to leave out.",
}


def rig_text(rig: Rig, scene: Scene) -> str:
    """`rig` must hold an entry for each of the scene's sensors, in order."""
    stated = _stated(rig)
    stated |= {key: _stated(section) for key, section in rig.sections.items()}
    stated["topics"] = {
        key: name for key, name in rig.topics.items() if name != DEFAULT_TOPICS.get(key)
    }
    meanings = (
        _SECTIONS | {key: section.__doc__ for key, section in rig.sections.items()} | _PATTERNS
    )
    lines = [f"{TITLE}{applied_line(rig)}\n"]
    for key, meaning in meanings.items():
        if stated.get(key) or key in _PATTERNS:
            lines += [f"# {meaning}", *_entry_lines(key, stated.get(key, []), ""), ""]
    for kind in ENTRY_TYPES:
        sensors = [sensor for sensor in scene.sensors if sensor.kind == kind]
        if sensors:
            lines.append(f"{kind}s:")
        for sensor, (name, entry) in zip(sensors, rig.sensors(kind).items(), strict=True):
            lines += [f"  {_flow(name)}:"]
            lines += [f"    {key}: {_flow(value)}" for key, value in _stated(entry).items()]
            lines += [f"    # {hint}" for hint in _hints(sensor, entry)]
    return "\n".join(lines).rstrip() + "\n"


def _stated(part: msgspec.Struct) -> dict[str, Any]:
    """The values that differ from their defaults."""
    result = {}
    for field in msgspec.structs.fields(part):
        value = getattr(part, field.name)
        made = field.default_factory is not msgspec.NODEFAULT
        if value != (field.default_factory() if made else field.default):
            nested = isinstance(value, msgspec.Struct)
            result[field.name] = (
                _stated(value) if nested else msgspec.to_builtins(value, enc_hook=str)
            )
    return result


def _flow(value: object) -> str:
    """Any value on one line, quoted as YAML needs."""
    text = yaml.safe_dump(
        [value], default_flow_style=True, sort_keys=False, width=1 << 30, allow_unicode=True
    )
    if text.count("\n") > 1 or not text[:-1].isprintable():
        text = yaml.safe_dump([value], default_flow_style=True, default_style='"', width=1 << 30)
    return text.strip()[1:-1]


def _entry_lines(key: str, value: object, indent: str) -> Iterator[str]:
    if isinstance(value, dict):
        yield f"{indent}{_flow(key)}:"
        for name, part in value.items():
            yield from _entry_lines(name, part, indent + "  ")
    else:
        yield f"{indent}{key}: {_flow(value)}"


def _hints(sensor: Sensor, entry: SensorRig) -> Iterator[str]:
    if not entry.mounting and sensor.extrinsics is None:
        yield "mounting: {xyz: [X, Y, Z], rpy: [ROLL, PITCH, YAW]}  # MISSING: metres and radians"
    elif (
        not entry.mounting
        and sensor.extrinsics is not None
        and getattr(entry, "axes", "") != "body"
    ):
        xyz, rpy = (
            np.round([sensor.extrinsics[:3, 3], euler_from_matrix(sensor.extrinsics)], 6) + 0.0
        ).tolist()
        yield f"mounting: {_flow({'xyz': xyz, 'rpy': rpy})}  # as found"
    if isinstance(sensor, Camera):
        if not getattr(entry, "calibration", None):
            state = "MISSING: " if sensor.intrinsics is None else ""
            yield f"calibration: FILE.yaml  # {state}a file from camera_calibration"
        if getattr(entry, "axes", "") != "body":
            yield "axes: body  # if its frame or mounting has x forward, not z"
    if isinstance(sensor, Lidar):
        if sensor.min_cut_off_range is None:
            yield "min_cut_off_range: METRES  # nearer points are the vehicle itself"
        if not getattr(entry, "intrinsics", None):
            yield "intrinsics: {lidar_type: rotating, max_range: METRES}  # as in scene.json"
