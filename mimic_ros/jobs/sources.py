"""The one place that recognises a SOURCE."""

import os
from pathlib import Path
from typing import NamedTuple

from mimic_ros.errors import MimicError
from mimic_ros.scene.model import Scene
from mimic_ros.scene.normalise import as_scene
from mimic_ros.scene.storage import PathLike, load_scene, scene_file


class Opened(NamedTuple):
    """A checked scene, what errors call it, and the path that it came from."""

    scene: Scene
    name: str
    paths: list[Path]


def require_scene(source: PathLike) -> None:
    """Refuse a path that holds no scene."""
    if not os.path.lexists(source):
        raise MimicError(f"{source}: does not exist; check the path")
    file = scene_file(source)
    if not file.is_file() or file.suffix.lower() != ".json":
        raise MimicError(
            f"{source}: is not a scene; give a scene.json or the folder that holds one"
        )


def open_scene(source: object, root: PathLike | None = None) -> Opened:
    """The scene that a path stands for, or that an object with MIMIC's attribute names is."""
    if not isinstance(source, str | os.PathLike):
        return Opened(as_scene(source), "scene", [])
    require_scene(source)
    return Opened(load_scene(source, root=root), os.fspath(source), [scene_file(source)])
