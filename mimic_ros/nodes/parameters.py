"""The parameters of each node, with their defaults. Launch files and nodes both read this."""

from typing import Any

from mimic_ros.util.errors import UsageError
from mimic_ros.util.structs import UnfitError, text, truth

_SOURCE = {
    "source": "",
    "scene_name": "",
    "root": "",
    "config": "",
    "start": 0.0,
    "duration": 0.0,
    "sensors": "",
}
_EDITS = {"rectify": False, "deskew": False, "cut_ego": False}
_SENDING = _SOURCE | _EDITS | {"images": "", "publish": "all"}
_STORING = _EDITS | {
    "scene": "",
    "images": "png",
    "split": 0.0,
    "poses": "",
    "strict": False,
    "force": False,
}

PARAMETERS: dict[str, dict[str, object]] = {
    "scene_player": _SENDING
    | {
        "rate": -1.0,
        "loop": False,
        "paused": False,
        "wall_time": False,
        "wait_for": "",
        "lockstep": "",
        "timeout": 30.0,
    },
    "scene_recorder": _STORING
    | {
        "config": "",
        "start": 0.0,
        "duration": 0.0,
        "sensors": "",
        "paused": False,
        "dry_run": False,
    },
    "scene_to_bag": _SENDING
    | {"bag": "", "storage": "mcap", "compression": "none", "force": False},
    "bag_to_scene": _SOURCE | _STORING,
}
PATHS = ("source", "bag", "scene", "poses", "root")

# ROS has no null, so these values stand for "not set".
_UNSET = {"duration": 0.0, "split": 0.0, "rate": -1.0}


def options_from(node: str, values: dict[str, Any]) -> dict[str, Any]:
    """Parameter values, of whatever type they were typed as, as the options of a node's job."""
    options = {}
    for name in PARAMETERS[node]:
        value = typed(node, name, values[name])
        if value == "" and name in PATHS[:3]:
            raise UsageError(f"the parameter {name} is not set; pass {name}:=PATH")
        options[name] = None if value == "" or value == _UNSET.get(name) else value
    return options


def typed(node: str, name: str, value: Any) -> object:
    """A parameter's value as the type of its default."""
    default = PARAMETERS[node][name]
    try:
        if isinstance(default, bool):
            return truth(value)
        if isinstance(default, float):
            return float(value)
        return text(value) if isinstance(value, str | int | float) else ",".join(map(text, value))
    except (UnfitError, TypeError, ValueError):
        wanted = {"bool": "true or false", "float": "a number"}.get(
            type(default).__name__, "text, in quotes"
        )
        raise UsageError(f"the parameter {name} is {value!r}; give {wanted}") from None
