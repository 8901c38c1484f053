"""Converts, replays and records MIMIC driving scenes with ROS 2."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mimic_ros.api import *  # noqa: F403

__version__ = "0.1.0"


def __getattr__(name: str) -> object:
    # Loaded on first use, so that `mimic-ros --help` does not wait for numpy.
    if name == "__all__" or not name.startswith("_"):
        api = import_module("mimic_ros.api")
        if name == "__all__" or name in api.__all__:
            return getattr(api, name)
    raise AttributeError(f"module 'mimic_ros' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*globals(), *import_module("mimic_ros.api").__all__]
