"""The one place that recognises a SOURCE."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from mimic_ros.bag.files import bag_files
from mimic_ros.datasets.layouts import kitti_drives, table_folders
from mimic_ros.options import PathLike, WindowOptions
from mimic_ros.rig.model import LoadedRig, load_rig
from mimic_ros.rig.overrides import override
from mimic_ros.scene.checks.units import in_seconds
from mimic_ros.scene.formats.scene_json import files_named
from mimic_ros.scene.model import Scene
from mimic_ros.scene.normalise import as_scene, sort_frames
from mimic_ros.scene.storage import files_of, load_scene, scene_file
from mimic_ros.stream.findings import Findings
from mimic_ros.util.errors import MimicError, counted, reading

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

    @property
    def findings(self) -> Findings:
        """What became of a bag's topics."""
        return self.bag.findings if self.bag else Findings()

    def notes(self) -> list[str]:
        """What was noticed while reading."""
        return [*(self.bag.findings.notes() if self.bag else ()), *self.remarks]


def is_scene(source: PathLike) -> bool:
    """Whether a path is a scene.json or its folder."""
    if not os.path.lexists(source):
        raise MimicError(f"{source}: does not exist; check the path")
    file = scene_file(source)
    return file.is_file() and file.suffix.lower() == ".json" and not table_folders(file)


def open_source(
    source: object,
    rig: LoadedRig,
    *,
    root: PathLike | None = None,
    scene_name: str | None = None,
    poses: PathLike | None = None,
    lossy: bool = False,
    may_be_empty: bool = False,
    selection: WindowOptions | None = None,
) -> Opened:
    """The scene that a path stands for, or that an object with MIMIC's attribute names is."""
    if not isinstance(source, str | os.PathLike):
        return Opened(_overridden(as_scene(source), rig, poses), rig, "scene")
    path, name = Path(source), os.fspath(source)
    if is_scene(path):
        return Opened(
            _overridden(load_scene(path, root=root), rig, poses), rig, name, [scene_file(path)]
        )
    with reading(path):
        notes: list[str] = []
        if scene := _data_set(path, scene_name, notes.append):
            return Opened(
                _overridden(sort_frames(scene), rig, poses), rig, name, [path], remarks=notes
            )
        if not bag_files(path):
            kinds = "scene.json, a bag, a KITTI drive or a nuScenes folder"
            raise MimicError(f"{name}: is not a scene or a bag; give {kinds}")
    from mimic_ros.jobs.read_bag import read_bag, refusal

    bag = read_bag(path, rig, poses=poses, lossy=lossy, selection=selection)
    if bag.empty and not may_be_empty:
        raise refusal(name, bag)
    return Opened(bag.assembly.scene, LoadedRig(bag.assembly.rig, rig.path), name, bag.files, bag)


def read_source(
    source: PathLike,
    *,
    config: PathLike | None = None,
    scene_name: str | None = None,
    root: PathLike | None = None,
) -> Scene:
    """Any source as a scene, with nothing copied. To get its images and clouds as files, save it."""
    return in_seconds(open_source(source, load_rig(config), root=root, scene_name=scene_name).scene)


def _data_set(path: Path, scene_name: str | None, note: Callable[[str], object]) -> Scene | None:
    if table_folders(path):
        from mimic_ros.datasets.nuscenes import read_nuscenes

        return read_nuscenes(path, scene_name, note)
    if not (drives := kitti_drives(path)):
        return None
    chosen = [each for each in drives if scene_name in (None, each.name)]
    if len(chosen) != 1:
        raise MimicError(
            f"{path}: holds {counted(len(drives), 'KITTI drive')}; name one, such as {drives[0]}"
        )
    from mimic_ros.datasets.kitti import read_kitti

    return read_kitti(chosen[0], note)


def _overridden(scene: Scene, rig: LoadedRig, poses: PathLike | None) -> Scene:
    if poses is not None:
        from mimic_ros.scene.edits.rebase import with_ego
        from mimic_ros.scene.formats.poses_file import read_poses

        scene, lost = with_ego(scene, read_poses(Path(poses)))
        if lost:
            raise MimicError(
                f"{poses}: does not cover {lost} poses of actors and sensors; extend it"
            )
    return override(scene, rig)


def source_files(path: Path, scene_name: str | None) -> list[Path]:
    """The files that a source is read from, found without reading a bag."""
    if is_scene(path):
        file = scene_file(path)
        with reading(file):
            names = files_named(file.read_bytes())
        return [file, *(file.parent / name.replace("\\", "/") for name in names)]
    if folders := table_folders(path):
        scene = _data_set(path, scene_name, lambda _: None)
        tables = [file for folder in folders for file in folder.glob("*.json")]
        return [*tables, *(files_of(scene) if scene else ())]
    if kitti_drives(path):
        return [*(each for each in path.rglob("*.*")), *path.resolve().parent.glob("calib*.txt")]
    return bag_files(path)
