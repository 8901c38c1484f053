"""Loads a launch file in a Python that has only the standard library, and prints its nodes.

Usage: launch_stand_in.py FILE BIN_FOLDER NAME:=VALUE... No registry has `launch`, so this stands in
for the few classes that our files use.
"""

import json
import runpy
import sys
from types import ModuleType, SimpleNamespace

file, programs, *pairs = sys.argv[1:]
given = dict(each.split(":=", 1) for each in pairs)
STAND_INS = {
    "launch": {"Action": object, "LaunchContext": object, "LaunchDescription": list},
    "launch.actions": {
        "DeclareLaunchArgument": lambda name, default_value=None, description="": (
            name,
            default_value,
        ),
        "OpaqueFunction": lambda function: function,
        "Shutdown": str,
    },
    "launch.events.process": {"ProcessExited": object},
    "launch_ros.actions": {"Node": dict},
    "launch_ros.parameter_descriptions": {"ParameterValue": lambda value, value_type: value},
    "launch_ros.substitutions": {
        "ExecutableInPackage": lambda name, _: SimpleNamespace(
            perform=lambda _: f"{programs}/{name}"
        )
    },
}
for name, members in STAND_INS.items():
    sys.modules[name] = ModuleType(name)
    vars(sys.modules[name]).update(members)

*declared, start = runpy.run_path(file)["generate_launch_description"]()
assert set(given) <= set(dict(declared))
nodes = start(SimpleNamespace(launch_configurations=dict(declared) | given))
print(json.dumps({node["executable"]: node["parameters"] for node in nodes}))
