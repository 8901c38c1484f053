"""Scene to bag."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from mimic_ros.bag.compression import Compression
from mimic_ros.bag.writer import BagFormat, BagWriter, Storage, why_not_a_bag
from mimic_ros.geometry.time import SECOND
from mimic_ros.jobs.progress import Progress, silent
from mimic_ros.jobs.sending import prepare_sending
from mimic_ros.rig.model import ImageForm
from mimic_ros.scene.storage import PathLike, files_of
from mimic_ros.stream.options import Publish
from mimic_ros.util.output import staged


@dataclass(frozen=True)
class BagSummary:
    """What `scene_to_bag` wrote. `topics` gives each topic's number of messages."""

    path: Path
    size: int
    duration: float
    topics: dict[str, int]
    notes: list[str]


def scene_to_bag(
    source: object,
    bag: PathLike,
    *,
    storage: Storage = "mcap",
    compression: Compression = "none",
    images: ImageForm | None = None,
    config: PathLike | None = None,
    start: float = 0.0,
    duration: float | None = None,
    sensors: Sequence[str] | str | None = None,
    publish: Publish = "all",
    rectify: bool = False,
    deskew: bool = False,
    cut_ego: bool = False,
    scene_name: str | None = None,
    root: PathLike | None = None,
    force: bool = False,
    progress: Progress = silent,
) -> BagSummary:
    """Write a scene as a rosbag2 folder or, if `bag` ends in `.mcap`, as one file.

    `source` is a path, a `Scene`, or any object with MIMIC's attribute names. The options are
    those of `mimic-ros to-bag`. On any error, `bag` is left as it was.
    """
    path = Path(bag)
    form = BagFormat(storage, compression, single_file=path.suffix.lower() == ".mcap")
    sending = prepare_sending(
        source,
        config=config,
        images=images,
        start=start,
        duration=duration,
        sensors=sensors,
        publish=publish,
        rectify=rectify,
        deskew=deskew,
        cut_ego=cut_ego,
        scene_name=scene_name,
        root=root,
    )
    opened, timeline = sending.opened, sending.timeline
    inputs = chain(opened.paths, files_of(opened.scene))
    with (
        staged(path, force=force, objection=why_not_a_bag, sources=inputs) as draft,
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
    counts = dict(
        sorted(zip((topic.name for topic in contents.topics), contents.counts, strict=True))
    )
    return BagSummary(
        path,
        size,
        (contents.last - contents.first) / SECOND,
        counts,
        sending.notes(),
    )
