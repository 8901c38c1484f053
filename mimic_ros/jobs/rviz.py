"""Writes the RViz 2 layout for a source."""

from pathlib import Path
from typing import Any, NamedTuple

from mimic_ros.jobs.sending import prepare_sending
from mimic_ros.scene.storage import PathLike
from mimic_ros.util.output import staged
from mimic_ros.views.rviz import rviz_layout


class Layout(NamedTuple):
    """A layout file. RViz has loaded it once `first_topic` has a subscriber."""

    path: Path
    first_topic: str


def write_rviz_layout(
    source: object, file: PathLike, *, force: bool = False, **options: Any
) -> Layout:
    """The layout for the topics that `play` sends with the same options."""
    path, (layout, topic) = Path(file), rviz_layout(prepare_sending(source, **options).timeline)
    with staged(path, force=force, objection=_why_not_a_layout) as draft:
        draft.write_text(layout, "utf-8")
    return Layout(path, topic)


def _why_not_a_layout(path: Path) -> str | None:
    is_layout = (
        path.is_file()
        and path.stat().st_size < 1 << 24
        and b"Visualization Manager" in path.read_bytes()
    )
    return None if is_layout else "is not an RViz layout"
