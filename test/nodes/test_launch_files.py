"""`ros2 launch` loads the files in the system's Python, and the nodes run in the environment's."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from mimic_ros.nodes.parameters import NODES, defaults_of, options_from

ROOT = Path(__file__).parents[2]


def launched(name, **arguments):
    system_python = [sys.executable, "-I", "-S"]
    assert subprocess.run([*system_python, "-c", "import msgspec"], capture_output=True).returncode
    command = [
        *system_python,
        ROOT / "test/helpers/launch_stand_in.py",
        ROOT / f"launch/{name}.launch.py",
        Path(sys.executable).parent,
        *(f"{key}:={value}" for key, value in arguments.items()),
    ]
    return json.loads(subprocess.check_output(command))


@pytest.mark.parametrize("node", NODES)
def test_each_argument_reaches_its_node_with_the_type_of_its_default(node):
    names = dict.fromkeys(NODES[node].positionals, "0010")
    nodes = launched(node, **names, start=1, deskew="True", params_file="mine.yaml")
    assert repr(nodes[node][1]["start"]) == "1.0"
    assert nodes == {node: ["mine.yaml", names | {"start": 1.0, "deskew": True}]}


def test_the_view_makes_its_layout_in_the_other_python(demo_scene):
    (player,) = launched("view", scene=demo_scene, sensors="top")["scene_player"]
    options = options_from("scene_player", defaults_of("scene_player") | player)
    assert (options["wait_for"], options["sensors"], options["loop"]) == ("/ego/path", "top", True)
