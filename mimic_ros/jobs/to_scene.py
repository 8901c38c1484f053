"""Bag, or any other source, to scene."""

import os
from pathlib import Path
from typing import Any

from mimic_ros.bag.files import JOURNAL_FILE
from mimic_ros.jobs.journals import finish_recording
from mimic_ros.jobs.pieces import has_journal, journal_folders, piece_folders
from mimic_ros.jobs.progress import Progress, silent
from mimic_ros.jobs.scene_writer import SceneSummary, write_scenes
from mimic_ros.options import PathLike, ToSceneOptions
from mimic_ros.util.errors import MimicError, UsageError
from mimic_ros.util.output import FILE_SUFFIXES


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
    if isinstance(source, str | os.PathLike):
        folder = Path(source)
        if journal_folders(folder) and path.exists() and path.samefile(folder):
            return finish_recording(path, options, progress)
        if (
            path.name.isdecimal()
            and piece_folders(folder)
            and path.parent.resolve() == folder.resolve()
        ):
            raise MimicError(
                f"{path}: would become a piece of {folder}; write it outside that folder"
            )
        source = folder / JOURNAL_FILE if has_journal(folder) else source
    return write_scenes(source, path, options, progress)[0]
