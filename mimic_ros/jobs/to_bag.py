"""Scene to bag."""

import os
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from mimic_ros.bag.files import bag_files, is_bag_folder
from mimic_ros.bag.writer import BagWriter, bag_format, why_not_a_bag
from mimic_ros.geometry.time import SECOND
from mimic_ros.jobs.progress import Progress, silent
from mimic_ros.jobs.sending import prepare_sending
from mimic_ros.jobs.sources import is_scene
from mimic_ros.options import PathLike, ToBagOptions
from mimic_ros.scene.storage import files_of
from mimic_ros.util.errors import Fault, MimicError
from mimic_ros.util.output import staged


@dataclass(frozen=True)
class BagSummary:
    """What `scene_to_bag` wrote. `topics` gives each topic's number of messages."""

    path: Path
    size: int
    duration: float
    topics: dict[str, int]
    notes: list[str]
    errors: list[Fault]  # Streams that lost too much to damage. The bag stays all the same.
    incomplete: bool  # The source ends early, or lacks files.


def scene_to_bag(
    source: object, bag: PathLike, *, progress: Progress = silent, **options: Any
) -> BagSummary:
    """Write a scene as a rosbag2 folder or, if `bag` ends in `.mcap` or `.db3`, as one file.

    `source` is a path, a `Scene`, or any object with MIMIC's attribute names. The options are
    those of `mimic-ros to-bag`. On any error, `bag` is left as it was.
    """
    path, chosen = Path(bag), ToBagOptions(**options)
    form = bag_format(path, chosen.storage, chosen.compression)
    if form.single_file:
        _refuse_inside_a_bag(path, source)
    sending = prepare_sending(source, chosen)
    opened, timeline = sending.opened, sending.timeline
    inputs = chain(opened.paths, files_of(opened.scene))
    with (
        staged(path, force=chosen.force, objection=why_not_a_bag, sources=inputs) as draft,
        closing(BagWriter(draft, form)) as writer,
    ):
        total = len(timeline)
        for done, (time, messages) in enumerate(timeline.messages()):
            for message in messages:
                writer.write(time, message)
            if not done % 64:
                progress(done, total)
        size = writer.finish()
        progress(total, total)
    contents = writer.contents
    return BagSummary(
        path=path,
        size=size,
        duration=(contents.last - contents.first) / SECOND,
        topics=dict(
            sorted(zip((topic.name for topic in contents.topics), contents.counts, strict=True))
        ),
        notes=sending.notes(),
        errors=opened.findings.errors(),
        incomplete=opened.findings.incomplete,
    )


def _refuse_inside_a_bag(file: Path, source: object) -> None:
    """A file that lies in a bag's folder is read as a part of that bag."""
    folder = Path(os.path.realpath(file)).parent
    is_source = isinstance(source, str | os.PathLike) and Path(os.path.realpath(source)) == folder
    if is_bag_folder(folder) or (is_source and not is_scene(folder) and bag_files(folder)):
        raise MimicError(
            f"{file}: would become part of the bag in {folder}; write it outside that folder"
        )
