"""From a source and options to a timeline: what `to-bag`, `play` and `rviz` share."""

from dataclasses import dataclass, replace

from mimic_ros.convert.notes import sending_notes
from mimic_ros.convert.timeline import Timeline
from mimic_ros.jobs.editing import edited
from mimic_ros.jobs.sources import Opened, open_source
from mimic_ros.options import SendOptions
from mimic_ros.rig.model import Defaults, load_rig
from mimic_ros.stream.plan import Live, make_plan


@dataclass(frozen=True, eq=False)
class Sending:
    """A timeline, and the source that it sends."""

    opened: Opened
    timeline: Timeline

    def notes(self) -> list[str]:
        """What a user should know."""
        return [*self.opened.notes(), *sending_notes(self.timeline)]


def prepare_sending(source: object, options: SendOptions, live: Live | None = None) -> Sending:
    """Open a source, edit it, and decide every message. No frame is read yet."""
    rig = load_rig(options.config)
    opened = open_source(source, rig, root=options.root, scene_name=options.scene_name)
    if opened.bag and rig.rig.defaults != Defaults():
        opened = replace(opened, rig=rig)  # A rig for every sensor overrules the bag's own names.
    opened = edited(opened, options, sending=True)
    return Sending(
        opened, Timeline(make_plan(opened.scene, opened.name, opened.rig, options, live))
    )
