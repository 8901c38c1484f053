import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from mimic_ros import UsageError
from mimic_ros.nodes.parameters import NODES, config_text, defaults_of, options_from

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("node", NODES)
def test_the_generated_config_files_are_current(node):
    assert (ROOT / f"config/{node}.yaml").read_text() == config_text(node), "run `make generated`"


def test_parameters_may_come_as_text_or_as_any_number():
    given = defaults_of("scene_player") | {
        "source": "a",
        "rate": "2",
        "loop": "True",
        "sensors": ["a", "b"],
        "start": 1,
    }
    options = options_from("scene_player", given)
    assert [options.get(key) for key in ("rate", "loop", "sensors", "start", "duration")] == [
        2.0,
        True,
        "a,b",
        1.0,
        None,
    ]
    with pytest.raises(UsageError, match="rate is 'fast'; give a number"):
        options_from("scene_player", given | {"rate": "fast"})


@pytest.mark.parametrize(
    ("typed", "parsed"), [("0010", 8), ("1.10", 1.1), ("on", True), ("0x1f", 31)]
)
def test_a_name_that_ros_takes_for_a_number_keeps_its_spelling(tmp_path, typed, parsed):
    given = defaults_of("scene_player") | {"source": parsed}
    (file := tmp_path / "mine.yaml").write_text(
        f"scene_player:\n  ros__parameters:\n    source: {typed}"
    )
    for arguments in (["-p", f"source:={typed}"], ["--params-file", str(file)]):
        assert options_from("scene_player", given, ["--ros-args", *arguments])["source"] == typed
    with pytest.raises(UsageError, match="put it in quotes"):
        options_from("scene_player", given)


def test_a_node_that_lacks_a_library_says_how_to_install_it():
    program = f"import sys; sys.path.append({str(ROOT)!r}); import mimic_ros.cli.executables as e; e.scene_player()"
    result = subprocess.run(
        [sys.executable, "-I", "-S", "-c", program], capture_output=True, text=True
    )
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "pip install -r requirements.txt" in result.stderr


def test_rosdep_is_asked_only_for_keys_that_apt_has():
    # Checked against rosdistro's python.yaml. A pip key stops rosdep on Ubuntu 24.04.
    known = {"numpy", "opencv", "pytest", "tqdm", "yaml"}
    names = [
        each.text
        for each in ElementTree.parse(ROOT / "package.xml").getroot()
        if each.tag.endswith("depend")
    ]
    assert {name.removeprefix("python3-") for name in names if name.startswith("python3-")} <= known


@pytest.mark.parametrize("command", ["play", "record"])
def test_without_ros_one_line_says_what_to_install(refused, tmp_path, command):
    assert "install ROS 2 Humble or later" in refused(command, tmp_path / "scene")
    assert not list(tmp_path.iterdir())
