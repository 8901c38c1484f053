"""What the launch files share.

`ros2 launch` loads them in the system's Python, which has neither mimic_ros's libraries nor, maybe,
mimic_ros. So they import only the standard library and ROS's own packages.
"""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.events.process import ProcessExited
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

PARAMETER = re.compile(r"^ +# (.*)\n +(\w+): (.*)$", re.MULTILINE)
PATIENCE = "86400"  # Seconds. Converting a journal must not be cut short by launch.


def parameters_of(node: str) -> dict[str, tuple[object, str]]:
    """The default and the meaning of each parameter, from the node's file under config/."""
    text = (Path(__file__).parents[1] / "config" / f"{node}.yaml").read_text()
    return {name: (json.loads(value), meaning) for meaning, name, value in PARAMETER.findall(text)}


def node_launch(node: str) -> LaunchDescription:
    """Launches one node. Each of its parameters is an argument, which overrules `params_file`."""
    parameters = parameters_of(node)
    meanings = {"params_file": f"A file like config/{node}.yaml."} | {
        name: f"{meaning} Default: {default!r}" for name, (default, meaning) in parameters.items()
    }

    def start(context: LaunchContext) -> list[Action]:
        given = context.launch_configurations
        return [node_action(node, {name: given[name] for name in parameters}, given["params_file"])]

    arguments = [
        DeclareLaunchArgument(name, default_value="", description=meaning)
        for name, meaning in meanings.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=start)])


def typed(text: str, default: object) -> object:
    """An argument overrules the file's value only if it has the same type."""
    if isinstance(default, bool) and text.lower() in ("true", "false"):
        return text.lower() == "true"
    if isinstance(default, float):
        with suppress(ValueError):  # The node then says what is wrong.
            return float(text)
    return os.path.expanduser(text)


def node_action(node: str, values: Mapping[str, str], params_file: str = "") -> Action:
    """One of our nodes, whose failure fails the launch. Empty values are left out."""
    defaults = parameters_of(node)
    given = {name: typed(text, defaults[name][0]) for name, text in values.items() if text}
    parameters = {
        name: ParameterValue(value, value_type=type(value)) for name, value in given.items()
    }

    def ended(event: ProcessExited, context: LaunchContext) -> Action | None:
        if event.returncode and not context.is_shutdown:
            raise RuntimeError(f"{node} failed with status {event.returncode}")
        return None if context.is_shutdown else Shutdown()

    return Node(
        package="mimic_ros",
        executable=node,
        parameters=[each for each in (params_file, parameters) if each],
        output="screen",
        sigterm_timeout=PATIENCE if node == "scene_recorder" else "5",
        on_exit=ended,
    )
