"""Ego poses from RTK or SLAM: columns with titles, or else in the order of the TUM format."""

import re
from array import array
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from pathlib import Path

import numpy as np

from mimic_ros.geometry.arrays import Floats
from mimic_ros.geometry.poses import FARTHEST, normalised, usable
from mimic_ros.geometry.time import ROS_SECONDS, SECOND
from mimic_ros.geometry.track import Track
from mimic_ros.scene.formats.pose_titles import TUM_TITLES, BadTitlesError, Columns, columns_of
from mimic_ros.util.errors import MimicError, reading

_UNTITLED = Columns()
_NUMBER = re.compile(r"[-+]?\.?\d")
_UNIX_NANOSECONDS = 10**18  # From 2001 on. No other unit gives such a time.


def read_poses(path: Path) -> Track:
    """The file's poses, sorted. Timestamps are on the clock of the header stamps."""
    instants, numbers, lines = array("q"), array("d"), array("q")
    above, columns = deque[tuple[int, str]](maxlen=20), _UNTITLED
    with reading(path), path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, 1):
            values = _values(line.partition("#")[0])
            if not values or not (
                lines or sum(bool(_NUMBER.match(each)) for each in values) > len(values) / 2
            ):
                above.append((number, line))
                continue
            if not lines:
                columns = _titled(path, above, len(values)) or columns
            try:
                if len(values) != columns.width:
                    raise ValueError
                time = Decimal(values[columns.places[0]])
                numbers.extend([float(values[place]) for place in columns.places[1:]])
            except (InvalidOperation, ValueError):
                raise MimicError(
                    f"{path}: line {number} is not {columns.width} numbers; write `{TUM_TITLES}`, or title the columns"
                ) from None
            if (instant := _instant(time, columns)) is None:
                raise MimicError(
                    f"{path}: line {number}: {str(time)[:30]} is not a time in seconds; convert the column"
                )
            instants.append(instant)
            lines.append(number)
    if not lines:
        raise MimicError(f"{path}: holds no poses; write `{TUM_TITLES}` on each line")
    return _sorted(path, Track(np.array(instants), np.array(numbers).reshape(-1, 7)), lines)


def _values(text: str) -> list[str]:
    # A semicolon between columns goes with a decimal comma.
    separator, text = (";", text.replace(",", ".")) if ";" in text else (",", text)
    if separator not in text:
        return text.replace('"', " ").split()
    # An empty cell, such as a frame_id, keeps its place.
    return (
        [each.strip(' \t"') for each in text.strip().strip(separator).split(separator)]
        if text.strip(";, \t\n")
        else []
    )


def _titled(path: Path, above: Iterable[tuple[int, str]], count: int) -> Columns | None:
    """The columns by the last line above the poses that names parts of one."""
    for number, line in reversed(list(above)):
        try:
            if columns := columns_of(line, count):
                return columns
        except BadTitlesError as error:
            raise MimicError(f"{path}: line {number}: {error}") from None
    return None


def _instant(time: Decimal, columns: Columns) -> int | None:
    if not time.is_finite() or time.adjusted() > 19:
        return None
    titled = columns is not _UNTITLED
    unit = columns.time_unit or (1 if titled and time >= _UNIX_NANOSECONDS else SECOND)
    return round(time * unit) if abs(time * unit) < ROS_SECONDS * SECOND else None


def _sorted(path: Path, track: Track, lines: "array[int]") -> Track:
    if not (good := usable(track.poses)).all():
        raise MimicError(
            f"{path}: line {lines[good.argmin()]} is not a position and a unit quaternion; write `{TUM_TITLES}`"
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


def _matrix_rows(path: Path) -> Iterator[list[str]]:
    with reading(path), path.open(encoding="utf-8-sig", errors="replace") as file:
        yield from filter(None, (_values(line.partition("#")[0]) for line in file))


def is_matrix_file(path: Path) -> bool:
    """Whether a file begins as KITTI's do: with the twelve numbers of a pose matrix, and no time."""
    with suppress(ValueError):
        rotation = np.array(next(_matrix_rows(path), []), np.float64).reshape(3, 4)[:, :3]
        return bool(
            np.abs(rotation).max() < 2 and np.allclose(rotation @ rotation.T, np.eye(3), atol=0.01)
        )
    return False


def read_matrices(path: Path) -> Floats:
    """The 4x4 matrices of such a file."""
    matrices = []
    for number, values in enumerate(_matrix_rows(path), 1):
        try:
            matrix = np.array([*values, 0, 0, 0, 1], np.float64).reshape(4, 4)
            if not (np.abs(matrix).max() < FARTHEST and abs(np.linalg.det(matrix) - 1) < 0.02):
                raise ValueError
        except ValueError:
            raise MimicError(
                f"{path}: pose {number} is not the twelve numbers of a rigid matrix; correct it"
            ) from None
        matrices.append(matrix)
    return np.array(matrices)
