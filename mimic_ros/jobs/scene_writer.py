"""Writes a source as a scene, or as numbered scenes."""

import dataclasses
import hashlib
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from mimic_ros.geometry.time import to_nanoseconds
from mimic_ros.jobs.cutting import cut
from mimic_ros.jobs.editing import edited
from mimic_ros.jobs.given_poses import needs_the_scene
from mimic_ros.jobs.info import Description, SourceInfo
from mimic_ros.jobs.opened import Opened
from mimic_ros.jobs.progress import Progress
from mimic_ros.jobs.sources import Reading, bag_source, open_source
from mimic_ros.options import ToSceneOptions
from mimic_ros.rig.model import LoadedRig
from mimic_ros.rig.resolver import rig_for
from mimic_ros.rig.text import rig_text
from mimic_ros.scene.checks import faults
from mimic_ros.scene.checks.units import in_seconds
from mimic_ros.scene.edits.rebase import spelt_out
from mimic_ros.scene.edits.sensors import keep_sensors
from mimic_ros.scene.formats.extras_file import extra_topics_of
from mimic_ros.scene.formats.scene_json import write_json
from mimic_ros.scene.layout import RIG_FILE, SCENE_FILE, lay_out
from mimic_ros.scene.model import GeodeticOrigin, Scene
from mimic_ros.scene.replacing import mark_piece, piece_name, why_not_scenes
from mimic_ros.scene.storage import files_of
from mimic_ros.stream.findings import UNSELECTED, Findings
from mimic_ros.stream.manifest import scene_constants
from mimic_ros.stream.selection import chosen_sensors, offsets_of
from mimic_ros.util.errors import DamagedError, Fault, MimicError
from mimic_ros.util.output import must_replace, staged


@dataclass(frozen=True)
class SceneSummary:
    """What `bag_to_scene` wrote. `errors` lists heavy damage and what fails `strict`; the scenes stay."""

    path: Path
    scenes: list[Path]
    info: SourceInfo
    errors: list[Fault]


def write_scenes(
    source: object,
    path: Path,
    options: ToSceneOptions,
    progress: Progress,
    place: GeodeticOrigin | None = None,
) -> tuple[SceneSummary, Findings]:
    """`place` is the geodetic origin, unless the rig states one."""
    asked = Reading(
        options, options, options.poses, images=options.images, skims=True, geodetic_origin=place
    )
    inputs = [Path(each) for each in (source, options.poses) if isinstance(each, str | os.PathLike)]
    # Entered first, so that a destination in the way is named before a long read.
    with staged(path, force=options.force, objection=why_not_scenes, sources=inputs) as draft:
        asked = asked._replace(scratch=draft.parent)
        writer = _in_parts(source, asked, _Writer(draft, options, progress))
        if writer is None:
            opened = open_source(source, asked)
            must_replace(
                path, force=options.force, objection=why_not_scenes, sources=files_of(opened.scene)
            )
            (writer := _Writer(draft, options, progress)).add(opened)
        info = writer.finish()
    errors = [*info.errors, *writer.errors]
    return SceneSummary(path, [path / name for name in writer.names], info, errors), writer.findings


def _in_parts(source: object, asked: Reading, writer: "_Writer") -> "_Writer | None":
    """Split a long bag a few pieces at a time, so that memory does not grow with its length."""
    split = writer.options.split
    bag = bag_source(source, asked) if split and not needs_the_scene(writer.options.poses) else None
    parts = bag.parts(offsets_of(asked.window), int(to_nanoseconds(split or 0))) if bag else []
    if not (bag and parts):
        return None
    first = None
    for number, part in enumerate(parts):
        opened = bag.window(part)
        constants = opened and not opened.empty and _constants(opened)
        if not (opened and constants) or constants != (first := first or constants):
            shutil.rmtree(writer.folder, ignore_errors=True)
            return None
        writer.add(opened, parts_left=len(parts) - number)
    return writer


def _constants(opened: Opened) -> bytes:
    """What all pieces of one bag must have in common."""
    scene, rig = scene_constants(opened.scene), opened.rig.rig
    facts = (scene.sensors, scene.time_origin_ns, scene.geodetic_origin, rig.frames, rig.entries())
    return msgspec.json.encode(facts, enc_hook=repr)


class _Writer:
    def __init__(self, folder: Path, options: ToSceneOptions, progress: Progress) -> None:
        self.folder, self.options, self._progress = folder, options, progress
        self.names: list[str] = []
        self.errors: dict[Fault, None] = {}
        self._description, self._run = Description(), ""
        self._done = self._total = self._stored = 0
        self._opened: Opened | None = None

    def add(self, opened: Opened, parts_left: int = 1) -> None:
        """Write a whole source, or the next part of one."""
        opened = edited(opened, self.options, sending=False)
        chosen = chosen_sensors(self.options.sensors, opened.name, opened.scene)
        self._rig = LoadedRig(rig_for(opened.scene, opened.rig, chosen), opened.rig.path)
        for topics in compress(opened.topics or (), (not keep for keep in chosen)):
            for topic in topics:
                opened.findings.withdraw(topic, UNSELECTED)
        if extras := extra_topics_of(opened.scene):
            dropped = {
                topic
                for each in compress(opened.topics or (), (not keep for keep in chosen))
                for topic in each
            }
            opened.scene.extra_topics = extras.having(
                each for each in extras.topics if each.topic.name not in dropped
            )
        topics = [each[0] for each in compress(opened.topics or (), chosen)]

        def damaged(owner: int | str, error: DamagedError) -> None:
            opened.findings.damaged(owner if isinstance(owner, str) else topics[owner], error)

        pieces = [
            keep_sensors(each, chosen) for each in cut(opened, self.options, self.options.split)
        ]
        self._total = self._done + parts_left * sum(each.frame_count for each in pieces)
        for piece in pieces:
            self._write(piece, opened.name, None if opened.topics is None else damaged)
        if self._opened:
            self.findings.absorb(opened.findings)
        else:
            self._opened = dataclasses.replace(
                opened, scene=keep_sensors(scene_constants(opened.scene), chosen)
            )

    @property
    def findings(self) -> Findings:
        """Of all parts."""
        assert self._opened
        return self._opened.findings

    def _write(
        self,
        piece: Scene,
        source: str,
        on_damage: Callable[[int | str, DamagedError], object] | None,
    ) -> None:
        self.names.append(piece_name(len(self.names)) if self.options.split else "")
        folder = self.folder / self.names[-1]
        scene = lay_out(piece, folder, self._advance, on_damage)
        if self.options.strict:
            scene = spelt_out(scene)
            self.errors |= dict.fromkeys((*faults.unknowns(scene), *faults.strict_faults(scene)))
        write_json(in_seconds(scene), folder / SCENE_FILE, folder)
        (folder / RIG_FILE).write_text(rig_text(self._rig.rig, scene), "utf-8")
        if self.options.split:
            request = ascii((os.path.abspath(source), self.options.flags(), scene.time_origin_ns))
            self._run = self._run or hashlib.sha256(request.encode()).hexdigest()[:16]
            mark_piece(folder, self._run)
        self._stored += scene.frame_count
        self._description.add(replace(scene, extra_topics=piece.extra_topics))

    def _advance(self) -> None:
        self._done += 1
        self._progress(self._done, self._total)

    def finish(self) -> SourceInfo:
        """Describe all that was written."""
        assert self._opened
        if not self.names:  # Nothing happens in the window.
            self._write(self._opened.scene, self._opened.name, None)
        if self._done and not self._stored:
            problem = f"no frame can be read ({self.findings.notes()[0]})"
            raise MimicError(f"{self._opened.name}: {problem}; restore it from a copy")
        return self._description.info(self._rig, self.findings)
