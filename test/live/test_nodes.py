import shutil
import sys
from pathlib import Path

import pytest

from helpers.compare import assert_same_scene
from helpers.docs import PAGES, commands
from mimic_ros.nodes.parameters import defaults_of
from mimic_ros.ros import types

CONFIG = Path(__file__).parents[2] / "config"


def test_the_converter_nodes_log_progress_and_exit_truly(graph, demo_scene, tmp_path):
    def run(name, status=0, **parameters):
        return graph.finish(
            graph.run_node(name, "--params-file", CONFIG / f"{name}.yaml", **parameters), status
        )

    assert "100% done" in run(
        "scene_to_bag", source=demo_scene, bag=tmp_path / "bag", start=0, compression="zstd"
    )
    assert "100% done" in run("bag_to_scene", source=tmp_path / "bag", scene=tmp_path / "home")
    assert_same_scene(tmp_path / "home", demo_scene)
    assert "[ERROR]" in run("scene_to_bag", 1, source=demo_scene, bag=tmp_path / "bag")
    assert "pass source:=PATH" in run("bag_to_scene", 2)


@pytest.mark.parametrize(("name", "key"), [("scene_player", "source"), ("scene_recorder", "scene")])
def test_the_live_nodes_declare_their_parameters(graph, demo_scene, tmp_path, name, key):
    graph.run_node(
        name,
        "--params-file",
        CONFIG / f"{name}.yaml",
        paused=True,
        **{key: demo_scene if key == "source" else tmp_path / "out"},
    )
    graph.said(graph.processes[0], "Paused|Waiting for")
    declared = graph.call(
        f"/{name}/list_parameters", "rcl_interfaces/srv/ListParameters"
    ).result.names
    assert set(defaults_of(name)) <= set(declared)


def test_the_player_node_takes_remappings(graph, demo_scene):
    clouds = graph.listen("/points", types.CLOUD)
    graph.finish(
        graph.run_node(
            "scene_player",
            "-r",
            "/lidars/top/points:=/points",
            source=demo_scene,
            rate=0,
            sensors="[top]",
            wait_for="/points",
        )
    )
    assert len(clouds) == 10


PLAYS = [
    each
    for page in PAGES
    for each in commands(page)
    if each[0] == "play" and "--lockstep" not in each
]


@pytest.mark.parametrize("arguments", PLAYS, ids=" ".join)
def test_the_docs_commands_play(graph, demo_scene, arguments):
    statics = graph.listen("/tf_static", types.TRANSFORMS)
    graph.finish(graph.cli("play", demo_scene, *arguments[2:], "--wait-for", "/tf_static"))
    assert statics


def test_a_piece_named_0010_is_opened(graph, demo_scene, tmp_path):
    shutil.copytree(demo_scene, tmp_path / "0010")
    node = Path(sys.executable).with_name("scene_to_bag")
    graph.finish(
        graph.start(node, "--ros-args", "-p", "source:=0010", "-p", "bag:=1.10", cwd=tmp_path)
    )
    assert (tmp_path / "1.10/metadata.yaml").is_file()
