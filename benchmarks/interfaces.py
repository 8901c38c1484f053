"""One conversion as a command, a Python call and a node, each beside the plain script."""

import os
import sys
from pathlib import Path

from benchmarks.measure import PRODUCT, Command, race, report, script

_ISOLATED = Path(__file__).parents[1] / "test/live/isolated.py"
_FUNCTIONS = {"to-bag": ("scene_to_bag", "bag"), "to-scene": ("bag_to_scene", "scene")}
# A script that is to be a node pays for starting ROS, as ours does.
_AS_NODE = """
import rclpy, runpy, sys
rclpy.init()
node = rclpy.create_node("script")
del sys.argv[0]
runpy.run_path(sys.argv[0])
node.destroy_node()
"""


def in_ros(*arguments: str | Path) -> Command:
    """The Python of the ROS environment, in a network of its own."""
    return [
        sys.executable,
        _ISOLATED,
        os.environ.get("ROS_ENVIRONMENT", ".venv-kilted"),
        *arguments,
    ]


def compare(title: str, job: str, source: Path, out: Path, **options: object) -> None:
    """Race every interface. The script takes the values of `options` in order."""
    function, target = _FUNCTIONS[job]
    plain = script(job.replace("-", "_"), source, out, *map(str, options.values()))
    parameters = {"source": source, target: out, **options}
    commands = {
        "command": [PRODUCT, job, source, out, *(f"--{k}={v}" for k, v in options.items())],
        "Python": [
            sys.executable,
            "-c",
            f"import sys, mimic_ros; mimic_ros.{function}(*sys.argv[1:], **{options})",
            source,
            out,
        ],
        "script": plain,
        "node": in_ros(
            "-c",
            f"from mimic_ros.cli.executables import {function}; {function}()",
            *("--ros-args", "--disable-stdout-logs"),
            *(part for key, value in parameters.items() for part in ("-p", f"{key}:={value}")),
        ),
        "script as a node": in_ros("-c", _AS_NODE, *plain[1:]),
    }
    results = race(f"{job}: {title}", commands, out)
    for ours, rival in (("command", "script"), ("Python", "script"), ("node", "script as a node")):
        ratio = results[rival].seconds / results[ours].seconds
        report(f"times faster than the script ({ours})", ratio, least=2)
