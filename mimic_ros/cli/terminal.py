"""Lines, tables and progress bars."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO


def printable(line: str) -> str:
    """Names come from files, and must neither break the line nor steer the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in line)


def _print(line: str, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"
    print(
        printable(line).encode(encoding, "backslashreplace").decode(encoding),
        file=stream,
        flush=True,
    )


def say(*lines: str) -> None:
    """Print results."""
    for line in lines:
        _print(line, sys.stdout)


def complain(line: str) -> None:
    """Print an error."""
    _print(f"mimic-ros: {line}", sys.stderr)


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    """Indented lines with aligned columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def size_text(size: float) -> str:
    """`3.2 MB`."""
    unit, scale = next(
        (each for each in (("GB", 1e9), ("MB", 1e6)) if size >= each[1]), ("kB", 1e3)
    )
    return f"{size / scale:.1f} {unit}"


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], object]]:
    """A bar that shows on a terminal once the work has taken half a second."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with tqdm(desc=label, total=1, bar_format=layout, delay=0.5, leave=False) as bar:

        def advance(done: int, total: int) -> None:
            bar.total = max(total, done, 1)
            bar.update(done - bar.n)

        yield advance
