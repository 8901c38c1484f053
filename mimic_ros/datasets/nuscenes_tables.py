"""The JSON tables of nuScenes, loaded once for all their scenes."""

import codecs
from collections import defaultdict
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from mimic_ros.util.errors import MimicError, reading

Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]  # w first.


class _Row(Struct, gc=False):
    token: str


class Named(_Row, gc=False):
    """A scene or a category."""

    name: str


class _Sample(_Row, gc=False):
    scene_token: str
    timestamp: float  # Microseconds, as in every table.


class SensorRow(_Row, gc=False):
    """A channel."""

    channel: str
    modality: str


class Placed(_Row, gc=False):
    """An ego pose, or the pose of a mounting or a box."""

    translation: Vector
    rotation: Quaternion


class Mounting(Placed, gc=False):
    """A calibrated sensor."""

    sensor_token: str
    camera_intrinsic: list[Vector] = []


class Annotation(Placed, gc=False):
    """A box. Its size is width, length, height."""

    sample_token: str
    instance_token: str
    size: Vector


class _Instance(_Row, gc=False):
    category_token: str


class Capture(Struct, gc=False):
    """A row of sample_data: one file."""

    sample_token: str
    ego_pose_token: str
    calibrated_sensor_token: str
    timestamp: float
    filename: str
    width: int | None = None
    height: int | None = None


R = TypeVar("R")
K = TypeVar("K", bound=_Row)


def _rows(folder: Path, table: str, kind: type[R], *, optional: bool = False) -> list[R]:
    path = folder / f"{table}.json"
    if optional and not path.exists():
        return []
    try:
        with reading(path):
            rows: Any = list[kind]  # type: ignore[valid-type]
            return list(
                msgspec.json.decode(path.read_bytes().removeprefix(codecs.BOM_UTF8), type=rows)
            )
    except (ValueError, RecursionError) as error:
        raise MimicError(
            f"{path}: is not a nuScenes table ({error}); download the tables again"
        ) from None


def _keyed(folder: Path, table: str, kind: type[K], *, optional: bool = False) -> dict[str, K]:
    return {row.token: row for row in _rows(folder, table, kind, optional=optional)}


def scene_names(folder: Path) -> dict[str, str]:
    """Each scene's token by its name. This reads only the smallest table."""
    return {row.name: row.token for row in _rows(folder, "scene", Named)}


class Tables:
    """One version's tables, with the large ones grouped by scene."""

    def __init__(self, folder: Path) -> None:
        self.samples = _keyed(folder, "sample", _Sample)
        self.sensors = _keyed(folder, "sensor", SensorRow)
        self.mountings = _keyed(folder, "calibrated_sensor", Mounting)
        self.ego_poses = _keyed(folder, "ego_pose", Placed)
        categories = _keyed(folder, "category", Named, optional=True)
        instances = _rows(folder, "instance", _Instance, optional=True)
        self.labels = {
            row.token: categories[row.category_token].name
            for row in instances
            if row.category_token in categories
        }
        self.captures = self._by_scene(_rows(folder, "sample_data", Capture))
        self.annotations = self._by_scene(
            _rows(folder, "sample_annotation", Annotation, optional=True)
        )

    def _by_scene(self, rows: list[Any]) -> dict[str, list[Any]]:
        groups = defaultdict(list)
        for row in rows:
            if sample := self.samples.get(row.sample_token):
                groups[sample.scene_token].append(row)
        return dict(groups)


def load_tables(folder: Path) -> Tables:
    """The tables, from memory if they are the ones that were loaded last and have not changed."""
    return _cached(
        folder.resolve(), tuple(each.stat().st_mtime_ns for each in sorted(folder.glob("*.json")))
    )


@lru_cache(maxsize=1)
def _cached(folder: Path, _: tuple[int, ...]) -> Tables:
    return Tables(folder)
