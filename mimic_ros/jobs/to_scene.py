"""Bag, or any other source, to scene."""

import dataclasses
import os
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from mimic_ros.bag.files import JOURNAL_FILE, journal_folders
from mimic_ros.geometry.time import to_nanoseconds
from mimic_ros.jobs.editing import edited
from mimic_ros.jobs.info import SourceInfo, describe
from mimic_ros.jobs.journals import finish_journal, shared_origin
from mimic_ros.jobs.progress import Progress, silent
from mimic_ros.jobs.sources import Opened, open_source
from mimic_ros.kinds.ego.read import POSE_TYPES
from mimic_ros.options import PathLike, ToSceneOptions
from mimic_ros.rig.model import LoadedRig, Rig, load_rig
from mimic_ros.rig.resolver import rig_for
from mimic_ros.rig.text import rig_text
from mimic_ros.ros import types
from mimic_ros.scene.checks import faults
from mimic_ros.scene.checks.units import in_seconds
from mimic_ros.scene.edits.crop import Cropper
from mimic_ros.scene.edits.rebase import spelt_out
from mimic_ros.scene.edits.sensors import keep_sensors
from mimic_ros.scene.formats.scene_json import write_json
from mimic_ros.scene.layout import RIG_FILE, SCENE_FILE, lay_out
from mimic_ros.scene.model import Scene
from mimic_ros.scene.replacing import mark_piece, piece_name, why_not_scenes
from mimic_ros.scene.storage import files_of
from mimic_ros.stream.findings import UNSELECTED
from mimic_ros.stream.selection import chosen_sensors, window_of
from mimic_ros.util.errors import DamagedError, Fault, MimicError, UsageError
from mimic_ros.util.output import FILE_SUFFIXES, must_replace, staged


@dataclass(frozen=True)
class SceneSummary:
    """What `bag_to_scene` wrote. `errors` lists what fails `strict`; the scenes stay all the same."""

    path: Path
    scenes: list[Path]
    info: SourceInfo
    errors: list[Fault]


def bag_to_scene(
    source: object, scene: PathLike, *, progress: Progress = silent, **values: Any
) -> SceneSummary:
    """Write a bag as a scene folder or, with `split`, as numbered scenes inside that folder.

    The options are those of `mimic-ros to-scene`. On any error, `scene` is left as it was. Given the
    folder of an unfinished recording as both, it turns the journals there into scenes.
    """
    path, options = Path(scene), ToSceneOptions(**values)
    if path.suffix.lower() in FILE_SUFFIXES and not path.is_dir():
        raise UsageError(f"{path}: a scene is a folder; name one without {path.suffix}")
    split, force = options.split, options.force
    opening = {
        "root": options.root,
        "poses": options.poses,
        "scene_name": options.scene_name,
        "lossy": options.images == "jpeg",
    }
    job = _Job(load_rig(options.config), opening, options, options.strict, progress)
    journals = journal_folders(Path(source)) if isinstance(source, str | os.PathLike) else []
    if not journals:
        return job.convert(source, path, split, force)
    folder = Path(os.fspath(source))  # type: ignore[call-overload]
    if not (path.exists() and path.samefile(folder)):
        return job.convert(
            folder / JOURNAL_FILE if journals == [folder] else folder, path, split, force
        )
    if split is not None:
        raise UsageError("--split cannot cut a journal where it lies; name another folder as SCENE")
    summaries = [finish_journal(each, job.convert_journal, force=force) for each in journals]
    return SceneSummary(
        path, journals, summaries[-1].info, [fault for each in summaries for fault in each.errors]
    )


@dataclass(frozen=True)
class _Job:
    rig: LoadedRig
    opening: dict[str, Any]
    selection: ToSceneOptions
    strict: bool
    progress: Progress

    def convert(self, source: object, path: Path, split: float | None, force: bool) -> SceneSummary:
        inputs = [
            Path(each)
            for each in (source, self.opening["poses"])
            if isinstance(each, str | os.PathLike)
        ]
        # Entered first, so that a destination in the way is named before a long read.
        with staged(path, force=force, objection=why_not_scenes, sources=inputs) as draft:
            opened = open_source(source, self.rig, selection=self.selection, **self.opening)
            if not opened.bag:
                must_replace(
                    path, force=force, objection=why_not_scenes, sources=files_of(opened.scene)
                )
            opened = edited(opened, self.selection, sending=False)
            chosen, pieces = _pieces(opened, self.selection, split)
            writer = _Writer(
                opened, chosen, self.strict, self.progress, sum(each.frame_count for each in pieces)
            )
            names = [""] if split is None else [piece_name(number) for number in range(len(pieces))]
            written = [
                writer.write(piece, draft / name) for piece, name in zip(pieces, names, strict=True)
            ]
            for name in filter(None, names):
                mark_piece(draft / name, 0)
            if writer.total and not any(each.frame_count for each in written):
                raise MimicError(
                    f"{opened.name}: no frame can be read ({opened.notes()[0]}); restore it from a copy"
                )
            info = describe(opened, written, writer.rig)
        return SceneSummary(
            path, [path / name for name in names], info, list(dict.fromkeys(writer.errors))
        )

    def convert_journal(self, journal: Path, draft: Path) -> tuple[SceneSummary, bool]:
        rig = replace(
            self.rig.rig,
            geodetic_origin=self.rig.rig.geodetic_origin or shared_origin(journal.parent),
        )
        summary = dataclasses.replace(self, rig=LoadedRig(rig, self.rig.path)).convert(
            journal, draft, None, False
        )
        info = summary.info
        unused_poses = any(
            not each.taken and each.messages and each.type in (*POSE_TYPES, types.FIX)
            for each in info.topics
        )
        # The right rig could still make more of these, but only from the journal.
        if keep := (unused_poses and not info.poses) or any(
            "another clock" in line for line in info.missing
        ):
            info.notes.append(f"{journal} is kept, to convert again with --config and --force")
        return summary, not keep


def _pieces(
    opened: Opened, selection: ToSceneOptions, split: float | None
) -> tuple[list[bool], list[Scene]]:
    chosen = chosen_sensors(selection.sensors, opened.name, opened.scene)
    scenes = [opened.scene]
    if split is not None or selection.is_window:
        cropper = Cropper(opened.scene, opened.bag.assembly.clock_offsets if opened.bag else {})
        found = opened.bag.window if opened.bag else None
        window = found or window_of(selection, opened.name, *cropper.span())
        windows = (
            [window] if split is None else list(cropper.pieces(window, int(to_nanoseconds(split))))
        )
        scenes = [cropper.crop(each) for each in windows or [window]]
    return chosen, [keep_sensors(scene, chosen) for scene in scenes]


@dataclass
class _Writer:
    opened: Opened
    chosen: list[bool]
    strict: bool
    progress: Progress
    total: int
    done: int = 0
    errors: list[Fault] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.rig: Rig = rig_for(self.opened.scene, self.opened.rig, self.chosen)
        if bag := self.opened.bag:
            self._topics = [topics[0] for topics in compress(bag.assembly.topics, self.chosen)]
            for topics in compress(bag.assembly.topics, (not keep for keep in self.chosen)):
                for topic in topics:
                    bag.findings.withdraw(topic, UNSELECTED)

    def write(self, piece: Scene, folder: Path) -> Scene:
        scene = lay_out(piece, folder, self._advance, self._damaged if self.opened.bag else None)
        if self.strict:
            scene = spelt_out(scene)
            self.errors += (*faults.unknowns(scene), *faults.strict_faults(scene))
        write_json(in_seconds(scene), folder / SCENE_FILE, folder)
        (folder / RIG_FILE).write_text(rig_text(self.rig, scene), "utf-8")
        return scene

    def _advance(self) -> None:
        self.done += 1
        self.progress(self.done, self.total)

    def _damaged(self, sensor: int, error: DamagedError) -> None:
        if self.opened.bag:
            self.opened.bag.findings.damaged(self._topics[sensor], error.cause)
