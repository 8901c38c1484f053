"""PLY files as arrays of points. A little-endian body is used as it lies, with no copy."""

import io
import re
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mimic_ros.geometry.arrays import DType, Points, copy_fields
from mimic_ros.scene.model import File
from mimic_ros.scene.payload import Payload
from mimic_ros.util.disk import write_file
from mimic_ros.util.errors import MimicError
from mimic_ros.util.files import read_file

_NAMES = {
    "i1": "char",
    "u1": "uchar",
    "i2": "short",
    "u2": "ushort",
    "i4": "int",
    "u4": "uint",
    "i8": "int64",
    "u8": "uint64",
    "f4": "float",
    "f8": "double",
}
_CODES = {name: code for code, plain in _NAMES.items() for name in (plain, np.dtype(code).name)}
_CODES["bool"] = "u1"  # Not in the PLY standard, but some tools write it.
_BYTE_ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}
_LONGEST_HEADER = 1 << 20
_START = re.compile(rb"(?:\xef\xbb\xbf)?ply[ \t]*(\r?)\n", re.IGNORECASE)
_END = re.compile(rb"\nend_header[ \t]*(?:\r?\n|\Z)")


class BadPlyError(Exception):
    """Bytes that are not a whole PLY point cloud. The message says how."""


class _Property(NamedTuple):
    name: str
    code: str
    length_code: str | None  # Set for a list.


@dataclass
class _Element:
    name: str
    count: int
    properties: list[_Property] = field(default_factory=list)


def read_ply(path: File) -> Points:
    """The vertices of a PLY file, or the points of a derived cloud."""
    return read_rows(path, 1).ravel()


def read_rows(path: File, height: int) -> Points:
    """The same with rows and columns, if the cloud is organised in `height` rows or by its source."""
    try:
        points: Points = path.content() if isinstance(path, Payload) else parse_ply(read_file(path))
    except BadPlyError as error:
        raise MimicError(f"{path}: {error}; export the cloud again as PLY with x, y, z") from None
    if points.size % height:
        problem = f"holds {len(points)} points, which do not make {height} equal rows"
        raise MimicError(f"{path}: {problem}; correct the frame's height")
    return points.reshape(height, -1) if height > 1 else points


def parse_ply(data: bytes) -> Points:
    """Every vertex property, by name. A list that is always as long becomes an array field."""
    if not _START.match(data):
        raise BadPlyError("is not a PLY file" if data else "is empty")
    if not (end := _END.search(data, 0, _LONGEST_HEADER)):
        raise BadPlyError("is cut short before end_header")
    order, before, vertices = _parse_header(data[: end.start()])
    if not order:
        return _ascii_vertices(data, end.end(), sum(each.count for each in before), vertices)
    position = end.end()
    for element in before:
        position = _skip(data, position, element, order)
    return _binary_vertices(data, position, vertices, order)


@lru_cache(maxsize=1024)
def _parse_header(text: bytes) -> tuple[str, list[_Element], _Element]:
    order, elements = None, list[_Element]()
    for line in text.decode(errors="replace").split("\n")[1:]:
        match line.split():
            case [] | ["comment" | "obj_info", *_]:
                pass
            case ["format", name, _] if name in _BYTE_ORDERS:
                order = _BYTE_ORDERS[name]
            case ["element", name, count] if count.isdecimal() and len(count) < 20:
                elements.append(_Element(name, int(count)))
            case ["property", "list", length, kind, name] if (
                elements and kind in _CODES and _CODES.get(length, "f")[0] != "f"
            ):
                elements[-1].properties.append(_Property(name, _CODES[kind], _CODES[length]))
            case ["property", kind, *words] if elements and words and kind in _CODES:
                elements[-1].properties.append(_Property(" ".join(words), _CODES[kind], None))
            case _:
                raise BadPlyError(f"has the header line {line.strip()[:80]!r}, which is not PLY")
    names = [each.name for each in elements]
    if order is None or "vertex" not in names:
        raise BadPlyError("has no format line" if order is None else "has no vertex element")
    vertices = elements[names.index("vertex")]
    if len({each.name for each in vertices.properties}) < len(vertices.properties):
        raise BadPlyError("names a vertex property twice")
    scalars = {each.name for each in vertices.properties if not each.length_code}
    if missing := [axis for axis in "xyz" if axis not in scalars]:
        raise BadPlyError(f"has no vertex property {' or '.join(missing)}")
    return order, elements[: names.index("vertex")], vertices


def _list_length(data: bytes, position: int, code: str, order: str) -> int:
    raw = data[position : position + int(code[1])]
    if len(raw) < int(code[1]):
        raise BadPlyError("is cut short")
    return int.from_bytes(raw, "little" if order == "<" else "big")


def _skip(data: bytes, position: int, element: _Element, order: str) -> int:
    if not any(each.length_code for each in element.properties):
        return position + element.count * sum(int(each.code[1]) for each in element.properties)
    for _ in range(element.count):
        for _, code, length_code in element.properties:
            if length_code:
                length = _list_length(data, position, length_code, order)
                position += int(length_code[1]) + length * int(code[1])
            else:
                position += int(code[1])
    return position


@lru_cache(maxsize=256)
def _record(properties: tuple[_Property, ...], lengths: tuple[int, ...], order: str) -> DType:
    """A vertex as stored. A list's length is a field too, under a name that PLY cannot hold."""
    fields: list[tuple[Any, ...]] = []
    for (name, code, length_code), length in zip(properties, lengths, strict=True):
        if length_code:
            fields += [(f"\n{name}", order + length_code), (name, order + code, (length,))]
        else:
            fields.append((name, order + code))
    return np.dtype(fields)


def _without_lengths(records: Points, vertices: _Element) -> Points:
    lists = [each.name for each in vertices.properties if each.length_code]
    for name in lists:
        if (records[f"\n{name}"] != records[name].shape[1]).any():
            raise BadPlyError(f"has lists of unequal length in the vertex property {name}")
    return records[[each.name for each in vertices.properties]] if lists else records


def _binary_vertices(data: bytes, start: int, vertices: _Element, order: str) -> Points:
    lengths, end = [], start
    for _, code, length_code in vertices.properties:
        length = 1
        if length_code and vertices.count:
            length = _list_length(data, end, length_code, order)
            end += int(length_code[1])
        lengths.append(length)
        end += length * int(code[1])
    if (needed := start + (end - start) * vertices.count) > len(data):
        raise BadPlyError(
            f"is cut short: {vertices.count} points need {needed} bytes, not {len(data)}"
        )
    record = _record(tuple(vertices.properties), tuple(lengths), order)
    return _without_lengths(np.frombuffer(data, record, vertices.count, start), vertices)


def _ascii_vertices(data: bytes, start: int, skipped: int, vertices: _Element) -> Points:
    stream = io.BytesIO(data)
    stream.seek(start)
    rows = (line for line in stream if not line.isspace())
    lines = list(islice(rows, min(skipped, len(data)), min(skipped + vertices.count, len(data))))
    if len(lines) < vertices.count:
        raise BadPlyError(f"is cut short: it holds {len(lines)} of {vertices.count} points")
    try:
        lengths, words = [], iter(lines[0].split() if lines else ())
        for each in vertices.properties:
            length = int(next(words, 1)) if each.length_code else 1
            if len(list(islice(words, length))) < length and lines:
                raise ValueError("the first has too few values")
            lengths.append(length)
        record = _record(tuple(vertices.properties), tuple(lengths), "<")
        records = _parse_rows(lines, record) if lines else np.empty(0, record)
    except (ValueError, OverflowError, IndexError) as error:
        cause = str(error).split(";")[0][:120].rstrip(".")
        raise BadPlyError(f"has a vertex that does not match its header ({cause})") from None
    return _without_lengths(records, vertices)


def _parse_rows(lines: list[bytes], record: DType) -> Points:
    # Scripts write whole numbers as `255.000`, so small integers are read as floats first.
    names = record.names or ()
    small = [
        name for name in names if record[name].base.kind != "f" and record[name].base.itemsize < 8
    ]
    loose = [
        (name, "f8" if name in small else record[name].base, record[name].shape) for name in names
    ]
    rows = np.loadtxt(lines, loose, comments=None, ndmin=1)
    with np.errstate(invalid="ignore"):
        records: Points = rows.astype(record)
    for name in small:
        if (records[name] != rows[name]).any():
            raise ValueError(f"{name.strip()} does not fit a {_NAMES[record[name].base.str[1:]]}")
    return records


def ply_parts(points: Points) -> tuple[bytes, memoryview]:
    """The header and body of a little-endian PLY file."""
    lines, record, lists = _layout(points.dtype)
    if record != points.dtype:
        packed = np.empty(len(points), record)
        copy_fields(packed, points, points.dtype.names or ())
        for name in lists:
            packed[f"\n{name}"] = points[name].shape[1]
        points = packed
    header = (
        f"ply\nformat binary_little_endian 1.0\nelement vertex {len(points)}\n{lines}end_header\n"
    )
    return header.encode(), np.ascontiguousarray(points).view(np.uint8).data


@lru_cache(maxsize=256)
def _layout(dtype: DType) -> tuple[str, DType, list[str]]:
    lines, properties, lengths = "", [], []
    for name in dtype.names or ():
        code, shape = dtype[name].base.str[1:], dtype[name].shape
        length_code = ("u1" if shape[0] < 256 else "u4") if shape else None
        kind = f"list {_NAMES[length_code]} {_NAMES[code]}" if length_code else _NAMES[code]
        lines += f"property {kind} {name}\n"
        properties.append(_Property(name, code, length_code))
        lengths.append(shape[0] if shape else 1)
    lists = [each.name for each in properties if each.length_code]
    return lines, _record(tuple(properties), tuple(lengths), "<"), lists


def write_ply(path: Path, points: Points) -> None:
    """Write points as a little-endian PLY file."""
    write_file(path, ply_parts(points))
