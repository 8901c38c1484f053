"""Finds all that is wrong with a scene, at once."""

from dataclasses import dataclass
from itertools import count

from mimic_ros.jobs.progress import Progress, silent
from mimic_ros.jobs.sources import is_scene
from mimic_ros.options import PathLike
from mimic_ros.scene.checks import faults
from mimic_ros.scene.checks.quality import quality_faults
from mimic_ros.scene.normalise import sort_frames
from mimic_ros.scene.storage import load_with_faults
from mimic_ros.util.errors import Fault, MimicError


@dataclass(frozen=True)
class CheckReport:
    """`errors` fail the check. `warnings` do not stop a conversion, but may spoil its use."""

    errors: list[Fault]
    warnings: list[Fault]


def check_scene(
    source: PathLike,
    *,
    strict: bool = False,
    root: PathLike | None = None,
    progress: Progress = silent,
) -> CheckReport:
    """Check scene.json and every file that it names. `strict` also demands all that MIMIC does."""
    if not is_scene(source):
        raise MimicError(
            f"{source}: is not a scene; give a scene.json or its folder, or try `info`"
        )
    errors: list[Fault] = []
    warnings: list[Fault] = []
    scene = load_with_faults(source, root, errors)
    sound = not errors
    done, total = count(1), scene.frame_count
    errors += faults.file_faults(scene, lambda: progress(next(done), total))
    if sound:
        (errors if strict else warnings).extend(faults.unknowns(scene))
        errors += faults.strict_faults(scene) if strict else ()
        warnings += (*faults.unused_terms(scene), *quality_faults(sort_frames(scene)))
    return CheckReport(errors, warnings)
