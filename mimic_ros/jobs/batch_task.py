"""One source of a batch: converted, or left as it is if its output is up to date."""

import json
from pathlib import Path
from typing import Any

from mimic_ros.jobs.origins import (
    Origin,
    fingerprint,
    output_fingerprint,
    read_origin,
    settings_digest,
    write_origin,
)
from mimic_ros.jobs.sources import source_files
from mimic_ros.util.errors import Fault, MimicError

_ORIGINS = ".origins"


def run_task(
    job: str,
    source: str,
    scene_name: str | None,
    output: Path,
    options: dict[str, Any],
    *,
    force: bool,
) -> tuple[Origin, bool]:
    """The record of the output, and whether that was up to date already."""
    record = output.parent / _ORIGINS / output.name
    record.parent.mkdir(exist_ok=True)
    origin = Origin(
        request=json.dumps([job, source, scene_name, options], sort_keys=True, default=str),
        source=fingerprint(source_files(Path(source), scene_name)),
        settings=settings_digest(options.get("config"), options.get("poses")),
    )
    if not output.exists():
        # Written first, so that a kill just after the output appears does not orphan it.
        write_origin(record, origin)
    elif not force:
        old = read_origin(record)
        if old is None or old.request != origin.request:
            raise _kept(output, "was not made from this source with these options")
        if old.output and (old.source, old.settings) == (origin.source, origin.settings):
            return old, True
        if origin.source.data_size < old.source.data_size:
            raise _kept(output, "its source has shrunk since")
        if old.output not in (None, output_fingerprint(output)):
            raise _kept(output, "is out of date, but has been edited")
        force = True
    convert = _to_bag if job == "to-bag" else _to_scene
    errors = convert(source, output, options | {"scene_name": scene_name, "force": force}, origin)
    origin.error = f"{output}: is kept, but {errors[0]}" if errors else None
    origin.output = output_fingerprint(output)
    write_origin(record, origin)
    return origin, False


def _kept(output: Path, reason: str) -> MimicError:
    return MimicError(f"{output}: {reason}; pass --force to replace it")


def _to_bag(source: str, output: Path, options: dict[str, Any], origin: Origin) -> list[Fault]:
    from mimic_ros.jobs.to_bag import scene_to_bag

    summary = scene_to_bag(source, output, **options)
    origin.notes, origin.incomplete = summary.notes, summary.incomplete
    return summary.errors


def _to_scene(source: str, output: Path, options: dict[str, Any], origin: Origin) -> list[Fault]:
    from mimic_ros.jobs.to_scene import bag_to_scene

    summary = bag_to_scene(source, output, **options)
    origin.notes = [*(f"missing: {line}" for line in summary.info.missing), *summary.info.notes]
    origin.notes += [f"warning: {fault}" for fault in summary.info.warnings]
    origin.incomplete = summary.info.incomplete
    return summary.errors
