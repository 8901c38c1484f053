"""The point files of data sets: bare float32 records, and binary PCD."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from mimic_ros.geometry.arrays import DType, Points
from mimic_ros.util.errors import MimicError
from mimic_ros.util.files import read_file

_PCD_BODY = re.compile(rb"^DATA binary[ \t]*\r?\n", re.MULTILINE)
_PCD_FIELDS = re.compile(rb"^FIELDS (.*)\nSIZE (.*)\nTYPE (.*)\nCOUNT[ 1\r]*\n", re.MULTILINE)
_PCD_COUNT = re.compile(rb"^POINTS (\d{1,12})\s", re.MULTILINE)


def float_records(path: Path, data: bytes, names: Sequence[str]) -> Points:
    """Points that are each one float32 for every name."""
    if len(data) % (4 * len(names)):
        raise MimicError(
            f"{path}: is cut short, or is not {len(names)} floats a point; download the file again"
        )
    return np.frombuffer(data, [(name, "<f4") for name in names])


def read_pcd(path: Path) -> Points:
    """Every field of a binary PCD file. nuScenes writes an empty scan as one point at NaN."""
    data = read_file(path)
    body = _PCD_BODY.search(data, 0, 4096)
    fields, count = (
        pattern.search(data, 0, body.start()) if body else None
        for pattern in (_PCD_FIELDS, _PCD_COUNT)
    )
    try:
        if not (body and fields and count):
            raise ValueError
        points = np.frombuffer(data, _record(*fields.groups()), int(count[1]), body.end())
    except (ValueError, TypeError):
        raise MimicError(
            f"{path}: is cut short, or is not binary PCD with x, y and z; download the file again"
        ) from None
    return points[:0] if len(points) == 1 and np.isnan(points["x"][0]) else points


@lru_cache(maxsize=16)
def _record(*lines: bytes) -> DType:
    columns = zip(*(line.decode("ascii").split() for line in lines), strict=True)
    record = np.dtype(
        [(name, f"<{'fiu'['FIU'.index(kind)]}{size}") for name, size, kind in columns]
    )
    if not set("xyz") <= set(record.names or ()):
        raise ValueError
    return record
