"""From a source and options to a timeline: what `to-bag`, `play` and `rviz` share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from mimic_ros.convert.notes import sending_notes
from mimic_ros.convert.timeline import Timeline
from mimic_ros.jobs.editing import Edits
from mimic_ros.jobs.sources import Opened, open_source
from mimic_ros.rig.model import Defaults, ImageForm, LoadedRig, load_rig
from mimic_ros.scene.storage import PathLike
from mimic_ros.stream.options import Live, Publish, Selection, SendOptions
from mimic_ros.stream.plan import make_plan


@dataclass(frozen=True, eq=False)
class Sending:
    """A timeline, and the source that it sends."""

    opened: Opened
    timeline: Timeline

    def notes(self) -> list[str]:
        """What a user should know."""
        return [*self.opened.notes(), *sending_notes(self.timeline)]


def prepare_sending(
    source: object,
    *,
    config: PathLike | LoadedRig | None = None,
    images: ImageForm | None = None,
    start: float = 0.0,
    duration: float | None = None,
    sensors: Sequence[str] | str | None = None,
    publish: Publish = "all",
    rectify: bool = False,
    deskew: bool = False,
    cut_ego: bool = False,
    scene_name: str | None = None,
    root: PathLike | None = None,
    live: Live | None = None,
) -> Sending:
    """Open a source, edit it, and decide every message. No frame is read yet."""
    options = SendOptions(Selection(start, duration, sensors), images, publish, live)
    rig = load_rig(config)
    opened = open_source(source, rig, root=root, scene_name=scene_name)
    if opened.bag and rig.rig.defaults != Defaults():
        opened = replace(opened, rig=rig)  # A rig for every sensor overrules the bag's own names.
    opened = Edits(rectify, deskew, cut_ego).apply(opened, sending=True)
    return Sending(opened, Timeline(make_plan(opened.scene, opened.name, opened.rig, options)))
