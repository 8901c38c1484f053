"""The one place that recognises a SOURCE."""

import dataclasses
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from mimic_ros.bag.files import JOURNAL_FILE, bag_files
from mimic_ros.convert.registry import load_rig
from mimic_ros.datasets.layouts import kitti_drives, table_folders
from mimic_ros.geometry.track import Track
from mimic_ros.jobs.given_poses import needs_the_scene, with_given_poses
from mimic_ros.jobs.opened import Opened
from mimic_ros.jobs.overriding import with_rig_applied
from mimic_ros.jobs.pieces import has_journal, piece_folders
from mimic_ros.jobs.read_bag import BagSource, NothingToConvertError
from mimic_ros.options import ESTIMATES, PathLike, SourceOptions, WindowOptions, split_names
from mimic_ros.rig.model import ENTRY_TYPES, Defaults, LoadedRig, read_patterns
from mimic_ros.rig.resolver import rig_entries, rig_keys
from mimic_ros.scene.checks.units import in_seconds
from mimic_ros.scene.edits.join import join
from mimic_ros.scene.edits.sensors import map_sensors, with_frames
from mimic_ros.scene.formats.extras_file import extra_topics_of
from mimic_ros.scene.formats.poses_file import read_poses
from mimic_ros.scene.formats.scene_json import files_named
from mimic_ros.scene.layout import SCENE_FILE
from mimic_ros.scene.model import GeodeticOrigin, Scene, frames_of
from mimic_ros.scene.normalise import as_scene, sort_frames
from mimic_ros.scene.payload import file_of
from mimic_ros.scene.storage import files_of, load_scene, scene_file
from mimic_ros.stream.context import Request
from mimic_ros.stream.findings import Findings
from mimic_ros.stream.selection import offsets_of
from mimic_ros.util.errors import MimicError, counted, reading


def is_scene(source: PathLike) -> bool:
    """Whether a path is a scene.json or its folder."""
    if not os.path.lexists(source):
        raise MimicError(f"{source}: does not exist; check the path")
    file = scene_file(source)
    return file.is_file() and file.suffix.lower() == ".json" and not table_folders(file)


class Reading(NamedTuple):
    """What a job asks of its source."""

    options: SourceOptions
    window: WindowOptions = WindowOptions()  # A long bag is then read only near it.
    poses: PathLike | Track | None = None
    images: str | None = None
    sending: bool = False
    may_be_empty: bool = False
    brief: bool = False  # Extra topics are only described.
    skims: bool = False  # This and the next are as in `Request`.
    scratch: Path | None = None
    geodetic_origin: GeodeticOrigin | None = None  # Unless the rig states one.

    def rig(self) -> LoadedRig:
        """The user's rig."""
        loaded = load_rig(self.options.config)
        loaded.rig.geodetic_origin = loaded.rig.geodetic_origin or self.geodetic_origin
        return loaded

    def track(self) -> Track | None:
        """The poses that replace the source's."""
        return (
            self.poses
            if self.poses is None or isinstance(self.poses, Track)
            else read_poses(Path(self.poses))
        )


def open_source(source: object, asked: Reading) -> Opened:
    """The scene that a path stands for, or that an object with MIMIC's attribute names is."""
    if asked.poses is None or isinstance(asked.poses, Track) or not needs_the_scene(asked.poses):
        return _open(source, asked)
    # A file has a pose for each sweep of the whole source.
    window = asked.window if asked.poses in ESTIMATES else WindowOptions()
    opened = with_given_poses(
        _open(source, asked._replace(poses=None, window=window)), asked.poses, window
    )
    if opened.findings.unplaced_boxes:  # With poses, they now become actors.
        first, scene = opened.findings, opened.scene
        opened = _open(source, asked._replace(poses=scene.track(scene.ego_vehicle.trajectory)))
        opened.scene.pose_estimate = scene.pose_estimate
        opened.scene.geodetic_origin = scene.geodetic_origin
        opened.findings.poses_from = first.poses_from
        for note in first.notes():
            opened.findings.note(note)
    return opened


def _open(source: object, asked: Reading) -> Opened:
    if not isinstance(source, str | os.PathLike):
        return with_rig_applied(Opened(as_scene(source), asked.rig(), "scene"), asked.track(), None)
    path, name = Path(source), os.fspath(source)
    if bag := bag_source(source, asked):
        opened = (asked.window.is_window and bag.window(offsets_of(asked.window))) or bag.whole()
        is_trace = path.is_file() and any(
            each.type.startswith("osi3.") for each in opened.findings.channels
        )
        if opened.empty and not (is_trace or asked.may_be_empty):
            raise NothingToConvertError(opened)
        if not (opened.empty and is_trace):
            return opened
    rig, findings = asked.rig(), Findings()
    if is_scene(path):
        scene, file = load_scene(path, root=asked.options.root), scene_file(path)
        return with_rig_applied(Opened(scene, rig, name, [file]), asked.track(), file.parent)
    with reading(path):
        if data_set := _data_set(path, asked.options.scene_name, findings.note):
            return with_rig_applied(
                Opened(sort_frames(data_set), rig, name, [path], findings), asked.track(), path
            )
        if pieces := piece_folders(path):
            return _open_pieces(path, pieces, asked)
    kinds = "scene.json, a bag, a KITTI drive or a nuScenes folder"
    raise MimicError(f"{name}: is not a scene or a bag; give {kinds}")


def bag_source(source: object, asked: Reading) -> BagSource | None:
    """The source, if it is a bag."""
    if not isinstance(source, str | os.PathLike) or is_scene(path := Path(source)):
        return None
    with reading(path):
        files = (
            []
            if path.suffix.lower() == ".osi" or table_folders(path) or kitti_drives(path)
            else bag_files(path)
        )
    return _bag(path, files, asked) if files else None


def _bag(path: Path, files: Sequence[Path], asked: Reading) -> BagSource:
    rig, is_journal = asked.rig(), files[0].name == JOURNAL_FILE
    return BagSource(
        path,
        files,
        Request(
            rig.rig,
            asked.track(),
            asked.images,
            asked.sending,
            read_patterns(split_names(getattr(asked.options, "extra", None))),
            asked.brief,
            asked.skims,
            asked.scratch,
            is_journal,
        ),
        rig.path,
    )


def _open_pieces(path: Path, pieces: Sequence[Path], asked: Reading) -> Opened:
    """All pieces as one scene. A journal that was kept holds all that its scene does, and more."""
    done = [
        each
        for each in pieces
        if (each / SCENE_FILE).is_file() and (asked.sending or not has_journal(each))
    ]
    scenes = [load_scene(each, root=asked.options.root) for each in done]
    journals = [each / JOURNAL_FILE for each in pieces if each not in done]
    place = next((each.geodetic_origin for each in scenes if each.geodetic_origin), None)
    rest = _bag(path, journals, asked._replace(geodetic_origin=place)).whole() if journals else None
    if rest and not scenes:
        if rest.empty and not asked.may_be_empty:
            raise NothingToConvertError(rest)
        return rest
    try:
        whole, rig = join(scenes)[0], asked.rig()
        if rest:  # A sensor that the rig names may have begun only in the journals.
            for kind in ENTRY_TYPES:
                names = {each.name for each in whole.sensors if each.kind == kind}
                setattr(
                    rig.rig,
                    f"{kind}s",
                    {key: entry for key, entry in rig.rig.sensors(kind).items() if key in names},
                )
        opened = with_rig_applied(Opened(whole, rig, str(path), [path]), asked.track(), done[0])
        return opened if rest is None else _joined(opened, rest)
    except MimicError as error:
        raise MimicError(
            str(error)
            if str(error).startswith((str(path), str(asked.rig().path)))
            else f"{path}: {error}"
        ) from None


def _joined(finished: Opened, rest: Opened) -> Opened:
    if extras := extra_topics_of(finished.scene):
        rest.findings.keep_described(extras.topics)
    if rest.empty:
        return dataclasses.replace(finished, findings=rest.findings)
    scene, (own, others) = join([finished.scene, rest.scene])
    entries = dict(zip(own, rig_entries(finished.scene, finished.rig), strict=True))
    entries |= zip(others, rig_entries(rest.scene, rest.rig), strict=True)
    topics = dict(zip(others, rest.topics or (), strict=True))
    rig = replace(rest.rig.rig, defaults=Defaults(), cameras={}, lidars={}, radars={})
    for index, (sensor, key) in enumerate(zip(scene.sensors, rig_keys(scene), strict=True)):
        # A sensor that changed between the pieces is now two, which cannot share one topic.
        is_twice = index not in others and any(
            entries[each].topic == entries[index].topic for each in others
        )
        getattr(rig, f"{sensor.kind}s")[key] = (
            ENTRY_TYPES[sensor.kind]() if is_twice else entries[index]
        )
    return dataclasses.replace(
        finished,
        scene=scene,
        rig=LoadedRig(rig, rest.rig.path),
        findings=rest.findings,
        topics=[topics.get(index, [sensor.name]) for index, sensor in enumerate(scene.sensors)],
    )


def read_source(source: PathLike, **options: Any) -> Scene:
    """Any source as a scene, with nothing copied. To get its images and clouds as files, save it."""
    opened = open_source(source, Reading(SourceOptions(**options)))
    scene = opened.scene
    # A file stays one, as images do.
    if scene.extra_topics and is_scene(source) and not opened.rig.rig.exclude:
        scene.extra_topics = file_of(scene.extra_topics) or scene.extra_topics
    return in_seconds(
        map_sensors(scene, lambda sensor: with_frames(sensor, list(frames_of(sensor))))
    )


def _data_set(path: Path, scene_name: str | None, note: Callable[[str], object]) -> Scene | None:
    if path.is_file() and path.suffix.lower() != ".json":
        from mimic_ros.datasets.osi_trace import read_osi

        return read_osi(path)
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
    return bag_files(path) or [file for piece in piece_folders(path) for file in piece.rglob("*.*")]
