"""Converts many sources, on local processes or on a Dask cluster."""

import hashlib
import json
import os
import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, as_completed
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, TypeAlias

from mimic_ros.datasets.layouts import expand
from mimic_ros.jobs.progress import Progress, silent
from mimic_ros.jobs.workers import LocalWorkers
from mimic_ros.options import ESTIMATES, ToBagOptions, ToSceneOptions
from mimic_ros.util.errors import MimicError, UsageError, require_choice
from mimic_ros.util.output import FILE_SUFFIXES, remove_abandoned, staged
from mimic_ros.util.threads import thread_count

Job: TypeAlias = Literal["to-bag", "to-scene"]

REPORT_FILE = "report.json"
_OPTIONS: dict[str, type[ToBagOptions | ToSceneOptions]] = {
    "to-bag": ToBagOptions,
    "to-scene": ToSceneOptions,
}
_PATH_OPTIONS = ("root", "poses")


@dataclass(frozen=True)
class BatchResult:
    """What became of one source."""

    source: str
    scene_name: str | None
    output: str
    status: Literal["done", "skipped", "incomplete", "failed"]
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
    those of `scene_to_bag` or `bag_to_scene`. What is up to date is skipped, unless `force`.
    """
    require_choice("the job", job, Job)
    if jobs is not None and (jobs < 1 or scheduler):
        raise UsageError("give either --jobs, at least 1, or --scheduler")
    folder, scene_name = Path(os.path.abspath(out)), options.pop("scene_name", None)
    checked = _OPTIONS[job](**options)
    options = {
        name: os.path.abspath(value) if name in _PATH_OPTIONS and value not in ESTIMATES else value
        for name, default, _ in checked.listed()
        if (value := getattr(checked, name)) != default
    }
    if "config" in options:
        from mimic_ros.convert.registry import load_rig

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
    folder.mkdir(parents=True, exist_ok=True)
    count = min(jobs or thread_count(), max(len(tasks), 1))
    with ExitStack() as cleanup:
        cleanup.callback(remove_abandoned, folder)  # Last, when no worker holds a lock.
        executor = cleanup.enter_context(_executor(scheduler, count))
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
    return results


def _write_report(path: Path, job: Job, results: list[BatchResult]) -> None:
    """This run's results, then those of earlier runs for other outputs that are still there."""
    rows, outputs = [asdict(each) for each in results], {each.output for each in results}
    with suppress(OSError, ValueError, KeyError, TypeError):
        rows += [
            row
            for row in json.loads(path.read_bytes())["results"]
            if row["output"] not in outputs and (row["error"] or os.path.exists(row["output"]))
        ]
    with staged(path, force=True, objection=_why_not_a_report) as draft:
        draft.write_text(json.dumps({"job": job, "results": rows}, indent=1) + "\n")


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
        if counts[name.lower()] == 1 and not name.lower().endswith(FILE_SUFFIXES)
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
    from mimic_ros.jobs.batch_task import run_task

    started = time.perf_counter()
    try:
        origin, skipped = run_task(
            job, task.source, task.scene_name, Path(task.output), options, force=force
        )
    except Exception as error:  # Even a bug of ours must not stop the other sources.
        return _failed(task, error)
    result = replace(task, error=origin.error, notes=origin.notes)
    if not skipped:
        result = replace(result, seconds=round(time.perf_counter() - started, 3))
    if origin.error:
        return result
    return replace(
        result, status="incomplete" if origin.incomplete else "skipped" if skipped else "done"
    )
