"""What the files under launch/ share."""

import os
from collections.abc import Mapping
from typing import Any

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from mimic_ros.nodes.parameters import PARAMETERS, PATHS, typed

_PATIENCE = "86400"  # Seconds. Converting a journal must not be cut short by launch.


def node_launch(name: str) -> Any:
    """Launches one node. Each of its parameters is an argument, which overrules `params_file`."""
    arguments = [
        DeclareLaunchArgument(
            "params_file", default_value="", description=f"a file like config/{name}.yaml"
        )
    ]
    arguments += [
        DeclareLaunchArgument(
            key, default_value="", description=f"see config/{name}.yaml; default: {default!r}"
        )
        for key, default in PARAMETERS[name].items()
    ]

    def start(context: Any) -> list[Any]:
        given = context.launch_configurations
        return [
            node_action(name, {key: given[key] for key in PARAMETERS[name]}, given["params_file"])
        ]

    return LaunchDescription([*arguments, OpaqueFunction(function=start)])


def node_action(name: str, values: Mapping[str, str], params_file: str = "") -> Any:
    """One of our nodes, whose failure fails the launch. Empty values are left out."""
    parameters = {}
    for key, text in values.items():
        if text:
            # A value overrules the file's only if it has the same type.
            value = (
                os.path.abspath(os.path.expanduser(text))
                if key in PATHS
                else typed(name, key, text)
            )
            parameters[key] = ParameterValue(value, value_type=type(value))

    def ended(event: Any, context: Any) -> Any:
        if event.returncode and not context.is_shutdown:
            raise RuntimeError(f"{name} failed with status {event.returncode}")
        return None if context.is_shutdown else Shutdown()

    return Node(
        package="mimic_ros",
        executable=name,
        parameters=[each for each in (params_file, parameters) if each],
        output="screen",
        sigterm_timeout=_PATIENCE if name == "scene_recorder" else "5",
        on_exit=ended,
    )
