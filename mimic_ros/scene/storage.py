"""A scene's folder: loading it, and saving it whole or not at all."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

from mimic_ros.options import PathLike
from mimic_ros.scene.formats.scene_json import read_json, write_json
from mimic_ros.scene.frame_list import FrameList
from mimic_ros.scene.json_paths import frames_with_paths
from mimic_ros.scene.layout import SCENE_FILE, lay_out
from mimic_ros.scene.model import File, Scene, frames_of
from mimic_ros.scene.normalise import as_scene, read_scene, sort_frames
from mimic_ros.scene.payload import Payload, file_of
from mimic_ros.scene.replacing import why_not_a_scene
from mimic_ros.util.errors import Fault, FaultsError
from mimic_ros.util.output import staged


def scene_file(path: PathLike) -> Path:
    """The scene.json that a folder or file stands for."""
    return Path(path) / SCENE_FILE if os.path.isdir(path) else Path(path)


def load_scene(path: PathLike, *, root: PathLike | None = None) -> Scene:
    """Read a scene from its folder or its scene.json. Images and clouds are not opened.

    The result is normalised: sorted by time, exact repeats dropped, each rotation exact, and
    paths absolute. A path may lead outside the scene's folder only to somewhere under `root`.
    """
    faults: list[Fault] = []
    scene = load_with_faults(path, root, faults)
    if faults:
        raise FaultsError(scene_file(path), faults)
    return sort_frames(scene)


def load_with_faults(path: PathLike, root: PathLike | None, faults: list[Fault]) -> Scene:
    """As much of a scene as can be read, with its frames as listed. Faulty values are None."""
    file = scene_file(path)
    scene = read_scene(read_json(file), faults)
    locate = _locator(file.parent, root, faults)
    for place, _, frame in frames_with_paths(scene):
        frame.filepath = locate(frame.filepath, f"{place}.filepath")  # type: ignore[assignment]
    scene.traffic_lights = locate(scene.traffic_lights, "traffic_lights")
    scene.extra_topics = locate(scene.extra_topics, "extra_topics")
    return scene


def _locator(
    folder: Path, root: PathLike | None, faults: list[Fault]
) -> Callable[[File | None, str], Path | None]:
    base = os.path.realpath(folder)
    allowed = tuple(os.path.join(os.path.realpath(each), "") for each in (base, root) if each)
    real_folder = cache(lambda written: os.path.realpath(os.path.join(base, written)))

    def locate(written: File | None, place: str) -> Path | None:
        if written is None:
            return None
        parent, slash, name = str(written).replace("\\", "/").rpartition("/")
        path = real = f"{real_folder(parent + slash)}/{name}"
        if name == ".." or os.path.islink(path):
            real = os.path.realpath(path)
        if real.startswith(allowed):
            return Path(path)
        problem = f"leads outside the scene, to {real}; move the file in, or allow it with --root"
        faults.append(Fault(place, problem))
        return None

    return locate


def files_of(scene: Scene) -> Iterator[Path]:
    """Every file that the scene refers to, but for bags."""
    return filter(None, map(file_of, _sources_of(scene)))


def _sources_of(scene: Scene) -> Iterator[File]:
    for frames in map(frames_of, scene.sensors):
        # The frames of a list of columns all lie in one bag.
        yield from (
            frame.filepath for frame in (frames[:1] if isinstance(frames, FrameList) else frames)
        )
    yield from filter(None, (scene.traffic_lights, scene.extra_topics))


def save_scene(scene: object, folder: PathLike, *, force: bool = False) -> Scene:
    """Write a scene and a copy of its files to `folder`, and return it as it is there.

    `force` replaces an existing scene. If that folder is where the scene's files are already,
    only its scene.json is replaced.
    """
    checked, target = as_scene(scene), Path(os.path.realpath(folder))
    files = list(files_of(checked))
    on_disk = files and not any(isinstance(each, Payload) for each in _sources_of(checked))
    if force and (target / SCENE_FILE).is_file() and on_disk and _all_inside(files, target):
        with staged(target / SCENE_FILE, force=True, objection=lambda _: None) as draft:
            write_json(_with_real_paths(checked), draft, target)
    else:
        with staged(Path(folder), force=force, objection=why_not_a_scene, sources=files) as draft:
            write_json(lay_out(checked, draft), draft / SCENE_FILE, draft)
    return load_scene(target, root="/")


def _with_real_paths(scene: Scene) -> Scene:
    for sensor in scene.sensors:
        for frame in frames_of(sensor):
            frame.filepath = _absolute(frame.filepath)
    scene.traffic_lights = scene.traffic_lights and _absolute(scene.traffic_lights)
    scene.extra_topics = scene.extra_topics and _absolute(scene.extra_topics)
    return scene


def _absolute(path: File) -> Path:
    assert isinstance(path, Path)
    return path.parent.resolve() / path.name


def _all_inside(files: Iterable[Path], folder: Path) -> bool:
    return all(
        parent.resolve().is_relative_to(folder) for parent in {each.parent for each in files}
    )
