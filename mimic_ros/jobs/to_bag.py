"""Scene to bag."""

import os
from bisect import bisect_left
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from mimic_ros.bag.files import bag_files, is_bag_folder
from mimic_ros.bag.packing import Packed
from mimic_ros.bag.writer import BagWriter, bag_format, why_not_a_bag
from mimic_ros.convert.timeline import Timeline
from mimic_ros.geometry.time import FOREVER, SECOND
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
        refuse_inside_a_bag(path, source)
    sending = prepare_sending(source, chosen)
    opened, timeline = sending.opened, sending.timeline
    inputs = chain(opened.paths, files_of(opened.scene))
    with (
        staged(path, force=chosen.force, objection=why_not_a_bag, sources=inputs) as draft,
        closing(BagWriter(draft, form)) as writer,
    ):
        total, extras = len(timeline), _Interleaver(writer, timeline)
        for done, (time, messages) in enumerate(timeline.messages()):
            if extras.next_time < time:
                extras.write_before(time)
            for message in messages:
                writer.write(time, message)
            if not done % 64:
                progress(done, total)
        extras.write_before(FOREVER)
        size = writer.finish()
        progress(total, total)
    contents, counts = writer.contents, Counter[str]()
    for topic, count in zip(contents.topics, contents.counts, strict=True):
        counts[topic.name] += count
    return BagSummary(
        path=path,
        size=size,
        duration=(contents.last - contents.first) / SECOND,
        topics=dict(sorted(counts.items())),
        notes=sending.notes(),
        errors=opened.findings.errors(),
        incomplete=opened.findings.incomplete,
    )


class _Interleaver:
    """Writes a timeline's blocks of messages between its events."""

    def __init__(self, writer: BagWriter, timeline: Timeline) -> None:
        self._writer, self._topics = writer, timeline.blocks.topics
        self._blocks = iter(timeline.blocks.in_order(timeline.shift))
        self._packed: Packed | None = None
        self._times: list[int] = []
        self._row, self.next_time = 0, -FOREVER

    def write_before(self, time: int) -> None:
        """Write all that is due before `time`."""
        while self.next_time < time:
            if self._packed and self._row < len(self._times):
                end = bisect_left(self._times, time, self._row)
                self._writer.write_packed(self._packed, self._row, end)
                self._row = end
                self.next_time = self._times[end] if end < len(self._times) else -FOREVER
            elif records := next(self._blocks, None):
                self._packed = self._writer.pack(self._topics, records)
                self._times = records.received.tolist()
                self._row, self.next_time = 0, self._times[0]
            else:
                self.next_time = FOREVER


def refuse_inside_a_bag(file: Path, source: object) -> None:
    """A file that lies in a bag's folder is read as a part of that bag."""
    folder = Path(os.path.realpath(file)).parent
    is_source = isinstance(source, str | os.PathLike) and Path(os.path.realpath(source)) == folder
    if is_bag_folder(folder) or (is_source and not is_scene(folder) and bag_files(folder)):
        raise MimicError(
            f"{file}: would become part of the bag in {folder}; write it outside that folder"
        )
