"""A package imports only those above it, no module imports itself by any route, and only nodes import ROS."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "mimic_ros"
LAYERS = [
    "util",
    "options",
    "geometry",
    "ros",
    "bag",
    "scene",
    "datasets",
    "rig",
    "stream",
    "kinds",
    "estimates",
    "profiles",
    "convert",
    "live",
    "reader",
    "views",
    "jobs",
    "nodes",
    "cli",
    "api",
    "__init__",
    "__main__",
]
MODULES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts): path
    for path in PACKAGE.rglob("*.py")
}


def imports(module):
    for node in ast.walk(ast.parse(MODULES[module].read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))


GRAPH = {
    module: {
        name.removeprefix("mimic_ros.") for name in imports(module) if name.startswith("mimic_ros.")
    }
    & MODULES.keys()
    for module in MODULES
}


def depth(module):
    return LAYERS.index(module.partition(".")[0])


def test_imports_follow_the_layers():
    assert [
        (owner, name)
        for owner, names in GRAPH.items()
        for name in names
        if depth(name) > depth(owner)
    ] == []


def test_there_is_no_import_cycle():
    assert set(TopologicalSorter(GRAPH).static_order()) == set(MODULES)


def test_only_the_nodes_import_ros():
    ros = ("rclpy", "rcl_interfaces", "launch", "launch_ros")
    assert {
        owner.partition(".")[0]
        for owner in MODULES
        for name in imports(owner)
        if name.partition(".")[0] in ros
    } == {"nodes"}


def test_autoware_is_named_only_in_its_folder_and_in_the_list_of_profiles():
    naming = {module for module, path in MODULES.items() if "autoware" in path.read_text().lower()}
    assert {module for module in naming if not module.startswith("profiles.autoware.")} == {
        "profiles.listed"
    }
