import ast
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from mimic_ros import UsageError
from mimic_ros.nodes.dds_profile import shipped_profile
from mimic_ros.nodes.parameters import PARAMETERS, options_from

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("node", PARAMETERS)
def test_each_node_has_a_launch_file_and_a_file_of_exactly_its_parameters(node):
    assert (
        yaml.safe_load((ROOT / f"config/{node}.yaml").read_text())["/**"]["ros__parameters"]
        == PARAMETERS[node]
    )
    # `node_launch` passes the names in PARAMETERS and no others.
    assert f'return node_launch("{node}")' in (ROOT / f"launch/{node}.launch.py").read_text()


def test_the_view_passes_only_parameters_that_the_player_declares():
    tree = ast.parse((ROOT / "launch/view.launch.py").read_text())
    values = {
        each.targets[0].id: each.value
        for each in ast.walk(tree)
        if isinstance(each, ast.Assign) and isinstance(each.targets[0], ast.Name)
    }
    passed = {each.value for each in (*values["player"].keys, *values["OPTIONAL"].elts)}
    assert {"source", "loop", "rectify", "wait_for"} < passed <= set(PARAMETERS["scene_player"])


def test_parameters_may_come_as_text_or_as_any_number():
    given = PARAMETERS["scene_player"] | {
        "source": 7,
        "rate": "2",
        "loop": "True",
        "sensors": ["a", 0],
        "start": 1,
    }
    options = options_from("scene_player", given)
    assert [options[key] for key in ("source", "rate", "loop", "sensors", "start", "duration")] == [
        "7",
        2.0,
        True,
        "a,0",
        1.0,
        None,
    ]
    with pytest.raises(UsageError, match="rate is 'fast'; give a number"):
        options_from("scene_player", given | {"rate": "fast"})


@pytest.mark.parametrize(
    ("variable", "value"),
    [("ROS_LOCALHOST_ONLY", "1"), ("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")],
)
def test_the_profile_stays_on_this_host_when_ros_is_told_to(monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    assert [
        each.text for each in ElementTree.parse(shipped_profile()).findall(".//{*}address")
    ] == ["127.0.0.1"]


@pytest.mark.parametrize("command", ["play", "record"])
def test_without_ros_one_line_says_what_to_install(refused, tmp_path, command):
    assert "install ROS 2 Humble or later" in refused(command, tmp_path / "scene")
    assert not list(tmp_path.iterdir())
