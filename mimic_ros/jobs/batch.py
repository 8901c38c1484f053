"""Converts many sources, on local processes or on a Dask cluster."""

import hashlib
import json
import os
import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, as_completed
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, TypeAlias

from mimic_ros.datasets.layouts import expand
from mimic_ros.jobs.progress import Progress, silent
from mimic_ros.jobs.workers import LocalWorkers
from mimic_ros.util.errors import Fault, MimicError, UsageError, require_choice
from mimic_ros.util.output import remove_abandoned, staged
from mimic_ros.util.threads import thread_count

Job: TypeAlias = Literal["to-bag", "to-scene"]

REPORT_FILE = "report.json"
_ORIGINS = ".origins"  # For each output, the source and options that it was made from.
_PATH_OPTIONS = ("root", "poses")


@dataclass(frozen=True)
class BatchResult:
    """What became of one source."""

    source: str
    scene_name: str | None
    output: str
    status: Literal["done", "skipped", "failed"]
    seconds: float = 0.0
    error: str | None = None
    notes: list[str] = field(default_factory=list)


def convert_batch(
    job: Job,
    sources: Sequence[str | os.PathLike[str]],
    out: str | os.PathLike[str],
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    progress: Progress = silent,
    **options: Any,
) -> list[BatchResult]:
    """Convert each source into `out`, and write report.json there. One failure stops no other.

    A nuScenes folder stands for all its scenes, and a KITTI day for its drives. `options` are
    those of `scene_to_bag` or `bag_to_scene`. What is complete is skipped, unless `force`.
    """
    require_choice("the job", job, Job)
    if jobs is not None and (jobs < 1 or scheduler):
        raise UsageError("give either --jobs, at least 1, or --scheduler")
    folder, scene_name = Path(os.path.abspath(out)), options.pop("scene_name", None)
    options = {
        key: os.path.abspath(value) if key in _PATH_OPTIONS else value
        for key, value in options.items()
        if value
    }
    if "config" in options:
        from mimic_ros.rig.model import load_rig  # Slow, and no worker starts until we are done.

        options["config"] = os.path.abspath(load_rig(options["config"]).path)
    items = list(
        dict.fromkeys(
            item for each in sources for item in expand(Path(os.path.abspath(each)), scene_name)
        )
    )
    tasks = [
        BatchResult(str(path), name, str(folder / output), "failed", error="not run")
        for (path, name), output in zip(items, _names(items), strict=True)
    ]
    results = list(tasks)
    (folder / _ORIGINS).mkdir(parents=True, exist_ok=True)
    with _executor(scheduler, min(jobs or thread_count(), max(len(tasks), 1))) as executor:
        try:
            futures = {
                executor.submit(_convert, job, task, options, force): index
                for index, task in enumerate(tasks)
            }
            for done, future in enumerate(as_completed(futures), 1):
                try:
                    results[futures[future]] = future.result()
                except Exception as error:  # A lost worker, in whichever way its executor says so.
                    results[futures[future]] = _failed(tasks[futures[future]], error)
                progress(done, len(tasks))
        finally:
            _write_report(folder / REPORT_FILE, job, results)
    remove_abandoned(folder)
    return results


def _write_report(path: Path, job: Job, results: list[BatchResult]) -> None:
    report = {"job": job, "results": [asdict(each) for each in results]}
    with staged(path, force=True, objection=_why_not_a_report) as draft:
        draft.write_text(json.dumps(report, indent=1) + "\n")


def _why_not_a_report(path: Path) -> str | None:
    ours = path.is_file() and path.read_bytes().startswith(b'{\n "job"')
    return None if ours else "is not a report of ours"


def _own_name(path: Path) -> str:
    if path.name in ("scene.json", "metadata.yaml"):
        return path.parent.name
    return path.stem if path.is_file() else path.name


def _names(items: Sequence[tuple[Path, str | None]]) -> list[str]:
    """Each source's own name, with a mark of its path where two have the same."""
    plain = [
        re.sub(r"[/\0]", "_", name or _own_name(path)).lstrip(".")[:200] for path, name in items
    ]
    counts = Counter(name.lower() for name in (*plain, REPORT_FILE, ""))
    return [
        name
        if counts[name.lower()] == 1 and not name.endswith(".mcap")
        else f"{name}_{hashlib.sha256(ascii(item).encode()).hexdigest()[:8]}"
        for name, item in zip(plain, items, strict=True)
    ]


@contextmanager
def _executor(scheduler: str | None, count: int) -> Iterator[Executor]:
    if scheduler is None:
        workers = LocalWorkers(count)
        try:
            yield workers
        except BaseException:
            workers.shutdown(cancel_futures=True)
            raise
        workers.shutdown()
        return
    try:
        from distributed import Client
    except ImportError:
        raise MimicError(
            '--scheduler needs Dask; run `pip install ".[dask]"` in the checkout'
        ) from None
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise MimicError(
            f"{scheduler}: no Dask scheduler answers ({error}); check the address"
        ) from None
    with client:
        yield client.get_executor(pure=False)  # type: ignore[no-untyped-call]


def _failed(task: BatchResult, error: Exception) -> BatchResult:
    text = str(error) if isinstance(error, MimicError) else f"{type(error).__name__}: {error}"
    return replace(task, error=text)


def _convert(job: Job, task: BatchResult, options: dict[str, Any], force: bool) -> BatchResult:
    started, output = time.perf_counter(), Path(task.output)
    record = output.parent / _ORIGINS / output.name
    origin = json.dumps([job, task.source, task.scene_name, options], sort_keys=True, default=str)
    try:
        # An output appears whole or not at all, so one that is there is complete.
        if output.exists() and not force:
            if not record.is_file() or record.read_text() != origin:
                raise MimicError(
                    f"{output}: was not made from this source with these options; pass --force to replace it"
                )
            return replace(task, status="skipped", error=None)
        record.write_text("" if output.exists() else origin)
        convert = _to_bag if job == "to-bag" else _to_scene
        notes, failure = convert(task, options | {"scene_name": task.scene_name, "force": force})
        record.write_text("" if failure else origin)
        if failure:
            raise MimicError(f"{output}: fails --strict: {failure}")
    except Exception as error:  # Even a bug of ours must not stop the other sources.
        return _failed(task, error)
    seconds = round(time.perf_counter() - started, 3)
    return replace(task, status="done", seconds=seconds, error=None, notes=notes)


def _to_bag(task: BatchResult, options: dict[str, Any]) -> tuple[list[str], Fault | None]:
    from mimic_ros.jobs.to_bag import scene_to_bag

    return scene_to_bag(task.source, task.output, **options).notes, None


def _to_scene(task: BatchResult, options: dict[str, Any]) -> tuple[list[str], Fault | None]:
    from mimic_ros.jobs.to_scene import bag_to_scene

    summary = bag_to_scene(task.source, task.output, **options)
    notes = [*(f"missing: {line}" for line in summary.info.missing), *summary.info.notes]
    return notes, next(iter(summary.errors), None)
