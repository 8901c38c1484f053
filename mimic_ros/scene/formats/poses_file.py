"""Ego poses from RTK or SLAM, in the TUM format: `timestamp tx ty tz qx qy qz qw` a line."""

import re
from array import array
from decimal import Decimal, InvalidOperation
from pathlib import Path

import numpy as np

from mimic_ros.geometry.poses import normalised, usable
from mimic_ros.geometry.time import ROS_SECONDS
from mimic_ros.geometry.track import Track
from mimic_ros.util.errors import MimicError, reading

_COLUMNS = "timestamp tx ty tz qx qy qz qw"
_SEPARATORS = re.compile(r"[\s,;\"]+")
_NUMBER = re.compile(r"[-+.\d]")


def read_tum(path: Path) -> Track:
    """The file's poses, sorted. Timestamps are seconds on the clock of the header stamps."""
    instants, numbers, lines = array("q"), array("d"), array("q")
    with reading(path), path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, 1):
            text = line.partition("#")[0]
            # A semicolon between columns goes with a decimal comma.
            words = _SEPARATORS.split(text.replace(",", ".") if ";" in text else text)
            words = [word for word in words if word]
            if not words or not (lines or _NUMBER.match(words[0])):
                _refuse_other_order(path, number, line)
                continue
            try:
                seconds, pose = Decimal(words[0]), [float(word) for word in words[1:]]
            except (InvalidOperation, ValueError):
                pose = []
            if len(pose) != 7:
                raise MimicError(f"{path}: line {number} is not 8 numbers; write `{_COLUMNS}`")
            if not (seconds.is_finite() and abs(seconds) < ROS_SECONDS):
                raise MimicError(
                    f"{path}: line {number}: {words[0][:30]} is not a time in seconds; convert the column"
                )
            instants.append(round(seconds.scaleb(9)))
            numbers.extend(pose)
            lines.append(number)
    if not lines:
        raise MimicError(f"{path}: holds no poses; write `{_COLUMNS}` on each line")
    return _sorted(path, Track(np.array(instants), np.array(numbers).reshape(-1, 7)), lines)


def _refuse_other_order(path: Path, number: int, title: str) -> None:
    if re.search(r"\bq?_?w\W+q?_?x\W+q?_?y\W+q?_?z\b", title.lower()):
        raise MimicError(
            f"{path}: line {number} puts qw first; reorder the columns to `{_COLUMNS}`"
        )


def _sorted(path: Path, track: Track, lines: "array[int]") -> Track:
    if not (good := usable(track.poses)).all():
        raise MimicError(
            f"{path}: line {lines[good.argmin()]} is not a position and a unit quaternion; write `{_COLUMNS}`"
        )
    order = np.argsort(track.instants, kind="stable")
    track = track[order]
    repeated = np.diff(track.instants) == 0
    if (clash := repeated & np.diff(track.poses, axis=0).any(axis=1)).any():
        one, other = (lines[row] for row in order[clash.argmax() :][:2])
        raise MimicError(
            f"{path}: lines {one} and {other} give two poses for one instant; remove one"
        )
    return Track(track.instants, normalised(track.poses))[np.append(True, ~repeated)]
