"""Converts, replays and records MIMIC driving scenes with ROS 2."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mimic_ros.api import *  # noqa: F403

__version__ = "0.2.0"

# Names are loaded on first use, so that `--help` waits for nothing and these for no other job.
_SHORTCUTS = {
    "load_scene": "scene.storage",
    "save_scene": "scene.storage",
    "scene_to_bag": "jobs.to_bag",
    "bag_to_scene": "jobs.to_scene",
}


def __getattr__(name: str) -> object:
    if name in _SHORTCUTS:
        return getattr(import_module(f"mimic_ros.{_SHORTCUTS[name]}"), name)
    # `from mimic_ros import options` asks here before it looks for a module.
    if name == "__all__" or not (name.startswith("_") or find_spec(f"mimic_ros.{name}")):
        api = import_module("mimic_ros.api")
        if name == "__all__" or name in api.__all__:
            return getattr(api, name)
    raise AttributeError(f"module 'mimic_ros' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*globals(), *import_module("mimic_ros.api").__all__]
