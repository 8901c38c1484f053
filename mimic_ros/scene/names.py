"""Turns users' names into ones that are valid as topics, frames and folders."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from mimic_ros.scene.model import Scene

_LONGEST = 100
_VALID = re.compile(r"[A-Za-z](?:_?[A-Za-z0-9])*")


def tokens(names: Sequence[str], noun: str, taken: Iterable[str] = ()) -> list[str]:
    """A valid token for each name, distinct even where case is ignored.

    A name that is valid already keeps its spelling, wherever it stands in the list.
    """
    used = {name.lower() for name in taken}
    attempts: dict[str, int] = {}
    result = [""] * len(names)
    wanted = [_token(name, noun) for name in names]
    for index in sorted(range(len(names)), key=lambda index: wanted[index] != names[index]):
        if wanted[index].lower() not in used:
            result[index] = wanted[index]
            used.add(wanted[index].lower())
    for index, base in enumerate(wanted):
        while not result[index]:
            attempts[base] = attempts.get(base, 1) + 1
            if (token := f"{base}_{attempts[base]}").lower() not in used:
                result[index] = token
                used.add(token.lower())
    return result


def _token(name: str, noun: str) -> str:
    if len(name) <= _LONGEST and _VALID.fullmatch(name):
        return name
    letters = "".join(
        c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c)
    )
    token = re.sub(r"[^A-Za-z0-9]+", "_", letters)[:_LONGEST].strip("_")
    return token if token[:1].isalpha() else f"{noun}_{token}".rstrip("_")


def sensor_tokens(scene: Scene) -> list[str]:
    """A token for each of `scene.sensors`, distinct within its kind."""
    return [
        token
        for kind in ("camera", "lidar", "radar")
        for token in tokens([each.name for each in scene.sensors if each.kind == kind], kind)
    ]
