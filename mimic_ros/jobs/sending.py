"""From a source and options to a timeline: what `to-bag`, `play` and `rviz` share."""

from dataclasses import dataclass

from mimic_ros.convert.timeline import Timeline
from mimic_ros.jobs.editing import edited
from mimic_ros.jobs.opened import Opened
from mimic_ros.jobs.sources import Reading, open_source
from mimic_ros.options import SendOptions
from mimic_ros.stream.plan import Live, make_plan


@dataclass(frozen=True, eq=False)
class Sending:
    """A timeline, and the source that it sends."""

    opened: Opened
    timeline: Timeline

    def notes(self) -> list[str]:
        """What a user should know."""
        return [*self.opened.findings.notes(), *self.timeline.notes()]


def prepare_sending(source: object, options: SendOptions, live: Live | None = None) -> Sending:
    """Open a source, edit it, and decide every message. No frame is read yet."""
    opened = edited(
        open_source(source, Reading(options, options, sending=True)), options, sending=True
    )
    return Sending(
        opened, Timeline(make_plan(opened.scene, opened.name, opened.rig, options, live))
    )
