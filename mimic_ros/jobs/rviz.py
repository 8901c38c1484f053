"""Writes the RViz 2 layout for a source."""

from pathlib import Path
from typing import Any

from mimic_ros.jobs.sending import prepare_sending
from mimic_ros.options import PathLike, RvizOptions, SendOptions
from mimic_ros.util.output import staged
from mimic_ros.views.rviz import TITLE, rviz_layout


def write_rviz_layout(source: object, file: PathLike, **values: Any) -> Path:
    """The layout for the topics that `play` sends with the same options."""
    path, sending = Path(file), RvizOptions(**values).values()
    force = sending.pop("force")
    layout = rviz_layout(prepare_sending(source, SendOptions(**sending)).timeline)
    with staged(path, force=force, objection=_why_not_a_layout) as draft:
        draft.write_text(layout, "utf-8")
    return path


def _why_not_a_layout(path: Path) -> str | None:
    # RViz drops the title when it saves, so a layout that someone has tuned is kept.
    if path.is_file():
        with path.open("rb") as file:
            if file.read(len(TITLE)) == TITLE.encode():
                return None
    return "is not an RViz layout as mimic_ros wrote it"
