"""Makes the demo scene, its bag and its preview."""

from dataclasses import dataclass, replace
from pathlib import Path

from mimic_ros.bag.writer import why_not_a_bag
from mimic_ros.datasets.demo.generate import write_demo
from mimic_ros.jobs.info import SourceInfo, source_info
from mimic_ros.jobs.preview import make_preview, why_not_a_picture
from mimic_ros.jobs.progress import Progress, silent
from mimic_ros.jobs.to_bag import BagSummary, scene_to_bag
from mimic_ros.options import PathLike
from mimic_ros.scene.replacing import why_not_a_scene
from mimic_ros.util.output import staged

_PARTS = {"scene": why_not_a_scene, "bag": why_not_a_bag, "preview.png": why_not_a_picture}


@dataclass(frozen=True)
class Demo:
    """What `make_demo` wrote."""

    scene: Path
    info: SourceInfo
    bag: BagSummary
    preview: Path


def make_demo(
    folder: PathLike = "demo", *, force: bool = False, progress: Progress = silent
) -> Demo:
    """Write `scene`, `bag` and `preview.png` in a new folder."""
    path = Path(folder)
    with staged(path, force=force, objection=_why_not_a_demo) as draft:
        write_demo(draft / "scene", progress=progress)
        bag = scene_to_bag(draft / "scene", draft / "bag")
        make_preview(draft / "scene", draft / "preview.png", time=1.05)
    return Demo(
        path / "scene",
        source_info(path / "scene"),
        replace(bag, path=path / "bag"),
        path / "preview.png",
    )


def _why_not_a_demo(path: Path) -> str | None:
    if not path.is_dir():
        return "is not a folder"
    for entry in sorted(path.iterdir()):
        if entry.name not in _PARTS:
            return f"holds {entry.name}, which the demo did not make"
        if reason := _PARTS[entry.name](entry):
            return f"its {entry.name} {reason}"
    return None
