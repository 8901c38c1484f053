"""The one place that recognises a SOURCE."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from mimic_ros.bag.files import bag_files
from mimic_ros.errors import MimicError, reading
from mimic_ros.rig.model import LoadedRig
from mimic_ros.rig.supply import supply
from mimic_ros.scene.model import Scene
from mimic_ros.scene.normalise import as_scene
from mimic_ros.scene.storage import PathLike, load_scene, scene_file

if TYPE_CHECKING:
    from mimic_ros.jobs.read_bag import ReadBag


@dataclass(frozen=True, eq=False)
class Opened:
    """A checked scene with all that the rig supplies, and the rig that names its topics."""

    scene: Scene
    rig: LoadedRig
    name: str
    paths: list[Path] = field(default_factory=list)
    bag: "ReadBag | None" = None
    remarks: list[str] = field(default_factory=list)

    def notes(self) -> list[str]:
        """What was noticed while reading."""
        return [*(self.bag.findings.notes() if self.bag else ()), *self.remarks]


def is_scene(source: PathLike) -> bool:
    """Whether a path is a scene.json or its folder."""
    if not os.path.lexists(source):
        raise MimicError(f"{source}: does not exist; check the path")
    file = scene_file(source)
    return file.is_file() and file.suffix.lower() == ".json"


def open_source(
    source: object,
    rig: LoadedRig,
    *,
    root: PathLike | None = None,
    scene_name: str | None = None,
    poses: PathLike | None = None,
    lossy: bool = False,
    may_be_empty: bool = False,
) -> Opened:
    """The scene that a path stands for, or that an object with MIMIC's attribute names is."""
    if not isinstance(source, str | os.PathLike):
        return Opened(_supplied(as_scene(source), rig, poses), rig, "scene")
    path, name = Path(source), os.fspath(source)
    if is_scene(path):
        return Opened(
            _supplied(load_scene(path, root=root), rig, poses), rig, name, [scene_file(path)]
        )
    with reading(path):
        if not bag_files(path):
            raise MimicError(
                f"{name}: is not a scene or a bag; give scene.json, a bag, or the folder of one"
            )
    from mimic_ros.jobs.read_bag import read_bag, refusal

    bag = read_bag(path, rig, poses=poses, lossy=lossy)
    if bag.empty and not may_be_empty:
        raise refusal(name, bag)
    return Opened(bag.assembly.scene, LoadedRig(bag.assembly.rig, rig.path), name, bag.files, bag)


def _supplied(scene: Scene, rig: LoadedRig, poses: PathLike | None) -> Scene:
    if poses is not None:
        from mimic_ros.scene.poses_file import read_tum
        from mimic_ros.scene.rebase import with_ego

        scene, lost = with_ego(scene, read_tum(Path(poses)))
        if lost:
            raise MimicError(
                f"{poses}: does not cover {lost} poses of actors and sensors; extend it"
            )
    return supply(scene, rig)
