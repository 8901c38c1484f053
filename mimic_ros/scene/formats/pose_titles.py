"""Which column of a pose file holds what, by the titles that people and their tools write."""

import re
from typing import NamedTuple

TUM_TITLES = "timestamp tx ty tz qx qy qz qw"
_ROLES = ("time", "x", "y", "z", "qx", "qy", "qz", "qw")
_UNIT = re.compile(r"\s*[\[(]([^\])]*)[\])]")
_TIME_UNITS = {"ms": 10**6, "us": 10**3, "µs": 10**3, "ns": 1}
_TIMES = {"t", "ts", "time", "timestamp", "timestamps", "stamp", "sec", "secs", "seconds"}
_ROTATIONS = {
    "q",
    "quat",
    "quaternion",
    "orientation",
    "ori",
    "orient",
    "rot",
    "rotation",
    "att",
    "attitude",
}
_POSITIONS = {
    "t",
    "p",
    "pos",
    "position",
    "trans",
    "translation",
    "pose",
    "utm",
    "enu",
    "map",
    "world",
    "local",
}
_RATES = {
    "v",
    "vel",
    "velocity",
    "twist",
    "linear",
    "angular",
    "acc",
    "accel",
    "std",
    "sigma",
    "covariance",
}
_AXIS_WORDS = {
    "east": "x",
    "easting": "x",
    "north": "y",
    "northing": "y",
    "up": "z",
    "height": "z",
    "alt": "z",
    "altitude": "z",
}
_GEODETIC = {"lat", "latitude", "lon", "lng", "long", "longitude"}
_ANGLES = {"roll", "pitch", "yaw", "heading", "azimuth"}
_SCALAR_FIRST = {"0": "qw", "1": "qx", "2": "qy", "3": "qz"}


class Columns(NamedTuple):
    """Where the time, the position and the quaternion (w last) stand among `width` columns."""

    places: tuple[int, ...] = tuple(range(8))
    width: int = 8
    time_unit: int | None = None  # In nanoseconds, if a title states it.


class BadTitlesError(Exception):
    """Titles that do not give a time, a position in metres and a quaternion."""


def columns_of(line: str, count: int) -> Columns | None:
    """What a line above rows of `count` values says of them; None if it names no part of a pose."""
    # A unit stays with its title, as in `timestamp [ns]`.
    joined = _UNIT.sub(lambda unit: f"[{unit[1].replace(' ', '')}]", line.strip().lstrip("#% "))
    separator = next((each for each in ";,\t" if joined.count(each) == count - 1), None)
    titles = joined.split(separator) if separator else re.findall(r"[^\s,;]+", joined)[-count:]
    titles = [each.strip(" \"'") for each in titles]
    words = [_words(title) for title in titles]
    roles = [_role(each) for each in words]
    geodetic = [title for title, each in zip(titles, words, strict=True) if _GEODETIC & set(each)]
    angles = [title for title, each in zip(titles, words, strict=True) if _ANGLES & set(each)]
    if len(geodetic) + len(angles) < 2 and sum(role not in (None, "time") for role in roles) < 3:
        return None
    if geodetic and not {"x", "y"} <= set(roles):
        raise BadTitlesError(
            f"{' and '.join(geodetic)} are degrees; convert them to metres, titled x and y"
        )
    if len(titles) != count:
        raise BadTitlesError(f"has {len(titles)} titles for {count} columns; give each column one")
    if "time" not in roles and roles.count(None) == 1:
        roles[roles.index(None)] = "time"
    if len(stamps := [index for index, each in enumerate(words) if "stamp" in each]) == 1:
        # `rostopic echo -p` puts the receive time before the header's stamp.
        roles = [
            None if role == "time" and index != stamps[0] else role
            for index, role in enumerate(roles)
        ]
    if unclear := [role for role in _ROLES if roles.count(role) != 1]:
        raise BadTitlesError(
            f"has not exactly one column for {', '.join(unclear)} among {', '.join(titles)[:200]}; "
            f"title them `{TUM_TITLES}`"
        )
    places = tuple(map(roles.index, _ROLES))
    for place in places[1:4]:
        if (unit := _unit(titles[place])) not in ("", "m", "meter", "meters", "metre", "metres"):
            raise BadTitlesError(f"{titles[place]} is in {unit}; convert it to metres")
    said = [_unit(titles[places[0]]), *words[places[0]]]
    return Columns(
        places, count, next((_TIME_UNITS[each] for each in said if each in _TIME_UNITS), None)
    )


def _unit(title: str) -> str:
    return "".join(_UNIT.findall(title)).lower()


def _words(title: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", _UNIT.sub("", title)).lower()
    # `qx`, `tx` and `q0` are two words each.
    return re.findall(
        r"[^\W_]+",
        re.sub(r"(?<![a-z])(q|quat|t|p|pos|rot)([wxyz0-4])(?![a-z0-9])", r"\1 \2", spaced),
    )


def _role(words: list[str]) -> str | None:
    said = set(words)
    if not words or said & _RATES:
        return None
    axes = [_AXIS_WORDS.get(word, word) for word in words if word in {*"wxyz01234", *_AXIS_WORDS}]
    if not axes:
        return "time" if said & _TIMES else None
    if said & _ROTATIONS:
        return _SCALAR_FIRST.get(axes[-1], f"q{axes[-1]}")
    return axes[-1] if said - {"m"} <= {*"wxyz", *_AXIS_WORDS} or said & _POSITIONS else None
