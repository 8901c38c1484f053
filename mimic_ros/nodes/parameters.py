"""A node's parameters: the options of its job, as ROS can hold them."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from mimic_ros import options
from mimic_ros.util.errors import UsageError
from mimic_ros.util.structs import UnfitError, text, truth
from mimic_ros.util.yaml_text import read_yaml

NODES: dict[str, type[options.Options]] = {
    "scene_player": options.PlayOptions,
    "scene_recorder": options.RecordOptions,
    "scene_to_bag": options.ToBagOptions,
    "bag_to_scene": options.ToSceneOptions,
}


def _described(node: str) -> Iterator[tuple[str, object, str]]:
    """The name, the default and the meaning of each parameter."""
    for name, meaning in NODES[node].positionals.items():
        yield name, "", f"{meaning}. Required"
    for name, default, option in NODES[node].listed():
        meaning = f"{', '.join(option.choices)}: {option.help}" if option.choices else option.help
        if option.metavar:
            meaning = f"{option.metavar}{', ...' if option.repeatable else ''}: {meaning}"
        if default is None and option.accepts:
            yield name, option.unset, f"{meaning}. {option.unset:g} leaves it unset"
        else:
            yield name, "" if default is None else default, meaning


def defaults_of(node: str) -> dict[str, object]:
    """Every parameter of a node."""
    return {name: default for name, default, _ in _described(node)}


def config_text(node: str) -> str:
    """The node's file under config/. Launch files read their arguments from it."""
    title = f"# Every parameter of {node}, with its default. Copy this file, and pass it as params_file:=FILE."
    entries = (
        f"    # {meaning}.\n    {name}: {json.dumps(default)}\n"
        for name, default, meaning in _described(node)
    )
    return f"{title}\n/**:\n  ros__parameters:\n{''.join(entries)}"


def options_from(
    node: str, values: Mapping[str, Any], arguments: Sequence[str] = ()
) -> dict[str, Any]:
    """Parameter values as the keyword arguments of a node's job. `arguments` are its command line."""
    unset = {
        name: option.unset for name, default, option in NODES[node].listed() if default is None
    }
    result = {}
    for name, default in defaults_of(node).items():
        value = values[name]
        if isinstance(default, str) and not _is_text(value):
            value = _as_typed(name, value, arguments)
        value = _converted(name, value, default)
        if value == "" and name in NODES[node].positionals:
            raise UsageError(f"the parameter {name} is not set; pass {name}:=PATH")
        if value != "" and value != unset.get(name):
            result[name] = value
    return result


def _is_text(value: object) -> bool:
    return isinstance(value, str) or (isinstance(value, list) and all(map(_is_text, value)))


def _as_typed(name: str, value: object, arguments: Sequence[str]) -> object:
    """The text that ROS took for a number or a truth value, as it takes `0010` for 8."""
    given, in_files = [], list[Any]()
    for flag, argument in pairwise(arguments):
        if flag in ("-p", "--param"):
            key, _, typed = argument.partition(":=")
            if key.rpartition(":")[2] == name:
                given.append(typed.strip("[] "))
        elif flag == "--params-file":
            in_files += _values_of(name, read_yaml(Path(argument)))
    if given:
        return given[-1]
    # Files may hold values for other nodes too, so only a single spelling is certain.
    if len(spellings := {str(each): each for each in in_files if each}) == 1:
        return spellings.popitem()[1]
    raise UsageError(
        f"ROS reads the parameter {name} as {value!r}; put it in quotes to keep it text"
    )


def _values_of(name: str, content: object) -> Iterator[Any]:
    for key, part in content.items() if isinstance(content, dict) else ():
        if key == "ros__parameters" and isinstance(part, dict):
            yield part.get(name)
        else:
            yield from _values_of(name, part)


def _converted(name: str, value: Any, default: object) -> object:
    try:
        if isinstance(default, bool):
            return truth(value)
        if isinstance(default, float):
            return float(value)
        return value if isinstance(value, str) else ",".join(map(text, value))
    except (UnfitError, TypeError, ValueError):
        wanted = {"bool": "true or false", "float": "a number"}.get(
            type(default).__name__, "text, in quotes"
        )
        raise UsageError(f"the parameter {name} is {value!r}; give {wanted}") from None
