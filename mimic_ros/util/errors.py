"""Errors that users can act on. Each reads as one line: the file, the cause and the remedy."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, get_args


class MimicError(Exception):
    """Bad input, or an output that cannot be written."""


class UsageError(MimicError):
    """Options that contradict each other."""


class DamagedError(MimicError):
    """One message of a bag cannot be read. The others may be fine."""

    def __init__(self, cause: str, origin: object = None) -> None:
        remedy = "convert the bag with to-scene, which skips damaged messages"
        super().__init__(f"{origin}: {cause}; {remedy}" if origin else cause)
        self.cause = cause


class UnsupportedError(DamagedError):
    """A message that is whole, but in a form that we do not read."""


class Fault(NamedTuple):
    """One thing wrong in a document, at a place such as `actors[2].dimensions`."""

    place: str
    problem: str

    def __str__(self) -> str:
        return f"{self.place}: {self.problem}" if self.place else self.problem


class FaultsError(MimicError):
    """A document with faults. The message shows the first; `faults` holds them all."""

    def __init__(self, document: object, faults: Sequence[Fault]) -> None:
        super().__init__(document, faults)
        self.document = document
        self.faults = faults

    def __str__(self) -> str:
        more = f" (and {len(self.faults) - 1} more)" if len(self.faults) > 1 else ""
        return f"{self.document}: {self.faults[0]}{more}"


@contextmanager
def reading(path: object) -> Iterator[None]:
    """Name `path` in any failure of the system to read it."""
    try:
        yield
    except OSError as error:
        raise unreadable(path, error) from None


def unreadable(path: object, error: OSError) -> MimicError:
    """The error for a file that the system could not read."""
    missing = isinstance(error, FileNotFoundError)
    remedy = "restore the file or correct its path" if missing else "check the path and its rights"
    return MimicError(f"{path}: cannot be read: {error.strerror or error}; {remedy}")


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A remedy for a word that is not among `choices`."""
    from difflib import get_close_matches

    by_lower = {choice.lower(): choice for choice in choices}
    if nearest := get_close_matches(word.lower()[:200], by_lower, n=1):
        return f"did you mean {by_lower[nearest[0]]!r}?"
    return f"use one of: {', '.join(by_lower.values())}" if by_lower else "there are none"


def counted(count: int, noun: str) -> str:
    """`1 frame`, `2,000 frames`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def require_choice(option: str, value: str, choices: object) -> None:
    """Refuse a value that is not among those of a `Literal`."""
    if value not in get_args(choices):
        raise UsageError(f"{option} is {value!r}; {suggestion(str(value), get_args(choices))}")


def listed(names: Sequence[str], most: int) -> str:
    """`a, b and 3 more`."""
    return ", ".join(names[:most]) + (
        f" and {len(names) - most:,} more" if len(names) > most else ""
    )


def without_numbers(line: str) -> str:
    """What lines that differ only in their numbers have in common. The first of them is told."""
    return re.sub(r"[\d,.]+", "", line)
