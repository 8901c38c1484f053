"""A package imports only those above it, and only the nodes import ROS."""

import ast
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "mimic_ros"
LAYERS = [
    "util",
    "options",
    "geometry",
    "scene",
    "datasets",
    "rig",
    "ros bag stream kinds profiles convert",
    "live",
    "views",
    "jobs",
    "nodes",
    "cli",
    "api",
    "__init__",
    "__main__",
]


def imports():
    for path in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                for alias in node.names:
                    name = (
                        f"{node.module}.{alias.name}"
                        if isinstance(node, ast.ImportFrom)
                        else alias.name
                    )
                    yield path.relative_to(PACKAGE).with_suffix("").parts[0], name.split(".")


def depth(name):
    return next((index for index, each in enumerate(LAYERS) if name in each.split()), -1)


def test_imports_follow_the_layers():
    assert [
        (owner, name)
        for owner, name in imports()
        if name[0] == "mimic_ros" and depth(name[1]) > depth(owner)
    ] == []


def test_only_the_nodes_import_ros():
    assert {
        owner
        for owner, name in imports()
        if name[0] in ("rclpy", "rcl_interfaces", "launch", "launch_ros")
    } == {"nodes"}
