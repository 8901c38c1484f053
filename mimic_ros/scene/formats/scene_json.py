"""The text of scene.json, read and written without a Python float for every number."""

import codecs
import json
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import msgspec
import numpy as np
from msgspec import inspect

from mimic_ros.geometry.arrays import Floats
from mimic_ros.scene.model import KEYS_LEFT_OUT_WHEN_NULL, Frame, Scene
from mimic_ros.util.errors import MimicError, reading
from mimic_ros.util.structs import extra

_ROWS_AT_ONCE = 4096
_Write: TypeAlias = Callable[[bytes], object]


def read_json(path: Path) -> object:
    """The file's content, loosely typed, for `read_scene` to check."""
    with reading(path):
        text = path.read_bytes().removeprefix(codecs.BOM_UTF8)
    try:
        return _outline_decoder().decode(text)
    except (ValueError, RecursionError):
        # Something is wrong. This reader keeps unknown keys and NaN, so each fault gets a place.
        return _plain_json(path, text)


def _plain_json(path: Path, text: bytes) -> object:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        cause = f"line {error.lineno}, column {error.colno}: {error.msg}"
        raise MimicError(f"{path}: is not valid JSON at {cause}; correct it there") from None
    except UnicodeError:
        raise MimicError(f"{path}: is not UTF-8 text; save it as UTF-8") from None
    except (RecursionError, ValueError):
        raise MimicError(
            f"{path}: is nested too deeply or has a number with thousands of digits; repair it"
        ) from None


@cache
def _outline_decoder() -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(_outline(inspect.type_info(Scene)))


def _outline(info: inspect.Type) -> Any:
    """A type with the model's keys, any values, and arrays left as text."""
    if extra(info, "array"):
        return msgspec.Raw
    if isinstance(info, inspect.UnionType):
        return _outline(info.types[0])
    if isinstance(info, inspect.ListType):
        return list[_outline(info.item_type)] | None  # type: ignore[misc]
    if not isinstance(info, inspect.StructType):
        return Any
    names = [
        (name, field) for field in info.fields for name in (field.name, extra(field.type, "alias"))
    ]
    fields = [(name, _outline(field.type), None) for name, field in names if name]
    outline = msgspec.defstruct(
        info.cls.__name__,
        [*fields, ("schema", Any, None)],
        rename={"schema": "$schema"},
        forbid_unknown_fields=True,
    )
    return outline | None


def write_json(scene: Scene, path: Path, folder: Path) -> None:
    """Write one pose or frame a line, with paths relative to `folder`."""
    prefix = f"{folder}/"

    def plain(value: object) -> object:
        return value.tolist() if isinstance(value, np.ndarray) else str(value).removeprefix(prefix)

    with path.open("wb") as file:
        _write(scene, file.write, msgspec.json.Encoder(enc_hook=plain), b"\n")
        file.write(b"\n")


def without_unset(parts: dict[str, Any]) -> dict[str, Any]:
    """The keys of a scene or a camera that are written."""
    return {
        key: each
        for key, each in parts.items()
        if each is not None or key not in KEYS_LEFT_OUT_WHEN_NULL
    }


def _write(value: object, write: _Write, encoder: msgspec.json.Encoder, newline: bytes) -> None:
    deeper = newline + b" "
    if isinstance(value, msgspec.Struct):
        parts = without_unset(msgspec.structs.asdict(value))
        if isinstance(value, Scene):
            parts["format_version"] = value.needed_version
        for index, (name, part) in enumerate(parts.items()):
            write(b'%b%b"%b": ' % (b"," if index else b"{", deeper, name.encode()))
            _write(part, write, encoder, deeper)
        write(newline + b"}")
    elif isinstance(value, np.ndarray) and len(value):
        _write_rows(value, write, encoder, newline)
    elif not (isinstance(value, list) and value and isinstance(value[0], msgspec.Struct)):
        write(encoder.encode(value))
    elif isinstance(value[0], Frame):
        _write_rows(value, write, encoder, newline)
    else:
        for index, item in enumerate(value):
            write((b"," if index else b"[") + deeper)
            _write(item, write, encoder, deeper)
        write(newline + b"]")


def _write_rows(
    rows: "Floats | list[Frame]", write: _Write, encoder: msgspec.json.Encoder, newline: bytes
) -> None:
    deeper = newline + b" "
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        block = rows[start : start + _ROWS_AT_ONCE]
        text = encoder.encode_lines(block if isinstance(block, list) else block.tolist())
        write((b"," if start else b"[") + deeper + text[:-1].replace(b"\n", b"," + deeper))
    write(newline + b"]")


class _Frame(msgspec.Struct, gc=False):
    filepath: str


class _Sensor(msgspec.Struct):
    images_data: list[_Frame] = []
    lidar_pcds_data: list[_Frame] = []
    radar_pcds_data: list[_Frame] = []


class _Vehicle(msgspec.Struct):
    sensors: dict[str, list[_Sensor] | None]


class _Files(msgspec.Struct):
    ego_vehicle: _Vehicle
    traffic_lights: str | None = None
    extra_topics: str | None = None


def files_named(text: bytes) -> list[str]:
    """The paths in a scene.json, as written, without the cost of reading its poses."""
    try:
        scene = msgspec.json.decode(text.removeprefix(codecs.BOM_UTF8), type=_Files)
    except (ValueError, RecursionError):
        return []
    frames = (
        frame
        for group in scene.ego_vehicle.sensors.values()
        for sensor in group or ()
        for frame in (*sensor.images_data, *sensor.lidar_pcds_data, *sensor.radar_pcds_data)
    )
    return [
        *(frame.filepath for frame in frames),
        *filter(None, [scene.traffic_lights, scene.extra_topics]),
    ]
