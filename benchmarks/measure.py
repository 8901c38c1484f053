"""Times whole commands side by side, and prints figures against their targets."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

ROUNDS = int(os.environ.get("ROUNDS", "5"))
COLD = bool(os.environ.get("COLD"))
PRODUCT = str(Path(sys.executable).with_name("mimic-ros"))
Command = Sequence[str | Path]

# A child's peak memory starts from its parent's, so a small process does the starting.
_STOPWATCH = """
import json, os, sys, time
start = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
ended = time.perf_counter()
os.sync()
print(json.dumps([time.perf_counter() - start, ended - start, usage.ru_maxrss * 1.024e-3]))
sys.exit(status != 0)
"""


class Result(NamedTuple):
    """Best wall time until the output is on the disk, largest peak memory, and the output's size."""

    seconds: float
    unsynced_seconds: float  # Until the command ended.
    memory_mb: float
    output_mb: float
    png_mb: float


def script(name: str, *arguments: str | Path) -> Command:
    """One of the plain scripts."""
    return [sys.executable, Path(__file__).parent / "scripts" / f"{name}.py", *arguments]


def cat(source: Path, output: Path) -> Command:
    """`cat` of every file under `source` into one."""
    return ["sh", "-c", 'find "$0" -type f -exec cat {} + > "$1"', source, output]


def disk_alone(source: Path, output: Path) -> Command:
    """As many zeros as `source` has bytes, written past the cache. Nothing that keeps them is faster."""
    blocks = sum(each.stat().st_size for each in source.rglob("*")) >> 22
    return [
        "dd",
        "if=/dev/zero",
        f"of={output}",
        "bs=4M",
        f"count={blocks}",
        "oflag=direct",
        "status=none",
    ]


def remove(path: Path) -> None:
    """Remove a file or folder, if it is there."""
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


def _touch_memory(megabytes: float) -> None:
    # A virtual machine's host takes idle memory back, and whoever needs it next pays seconds.
    b"x" * int(megabytes * 1.2e6)


def _evict(command: Command) -> None:
    """Take a command's input out of the page cache."""
    for path in (each for each in command[1:] if isinstance(each, Path)):
        for file in filter(Path.is_file, (path, *path.rglob("*"))):
            with file.open("rb") as opened:
                os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def race(
    title: str, commands: Mapping[str, Command], output: Path, rounds: int = ROUNDS
) -> dict[str, Result]:
    """Run the commands in turn, each with no `output` yet, and with a warm cache unless COLD is set."""
    print(f"\n{title}", flush=True)
    runs: dict[str, list[Result]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            remove(output)
            os.sync()
            if COLD:
                _evict(command)
            _touch_memory(max((run.output_mb for each in runs.values() for run in each), default=0))
            stopwatch = [sys.executable, "-S", "-c", _STOPWATCH, *map(str, command)]
            seconds, unsynced, memory = json.loads(subprocess.check_output(stopwatch))
            files = [each for each in [output, *output.rglob("*")] if each.is_file()]
            size, png = (
                sum(each.stat().st_size for each in files if each.name.endswith(end)) / 1e6
                for end in ("", ".png")
            )
            runs[name].append(Result(seconds, unsynced, memory, size, png))
    remove(output)
    results = {
        name: min(each)._replace(memory_mb=max(run.memory_mb for run in each))
        for name, each in runs.items()
    }
    for name, (seconds, unsynced, memory, size, _) in results.items():
        print(
            f"  {name:<28}{seconds:8.2f} s ({unsynced:.2f} to its exit){memory:7.0f} MB peak"
            f"{size:8.0f} MB written",
            flush=True,
        )
    return results


def report(
    what: str, value: float, *, least: float | None = None, most: float | None = None
) -> None:
    """Print a figure and whether it meets its target."""
    target = (
        f"at least {least:g}"
        if least is not None
        else f"at most {most:g}"
        if most is not None
        else ""
    )
    met = (least is None or value >= least) and (most is None or value <= most)
    verdict = f"  ({target}: {'met' if met else 'MISSED'})" if target else ""
    print(f"  => {what}: {value:.2f}{verdict}", flush=True)
