"""Reads and checks the model's arrays, from JSON text, lists or numpy."""

import json
import math
import re
from itertools import chain
from typing import Any

import msgspec
import numpy as np

from mimic_ros.geometry.arrays import Floats
from mimic_ros.geometry.poses import FARTHEST
from mimic_ros.util.structs import UnfitError, expected

# A rotation typed to three digits is off by up to 0.0035; one scaled by 1% is off by 0.02.
_ROTATION_TOLERANCE = 5e-3
_EXACT = 1e-12
_BLOCK = 16384
_TEXT_BLOCK = 1 << 18

_Row = tuple[float, float, float, float]
_DECODERS: dict[tuple[int, ...], tuple[msgspec.json.Decoder[Any], re.Pattern[bytes]]] = {
    (): (msgspec.json.Decoder(list[float]), re.compile(rb",")),
    (3,): (msgspec.json.Decoder(list[tuple[float, float, float]]), re.compile(rb"\]\s*,")),
    (4, 4): (
        msgspec.json.Decoder(list[tuple[_Row, _Row, _Row, _Row]]),
        re.compile(rb"\]\s*\]\s*,"),
    ),
}


def read_numbers(value: object) -> Floats:
    """N numbers."""
    return _rows(value, (), "a list of numbers")


def read_vectors(value: object) -> Floats:
    """N x 3."""
    return _rows(value, (3,), "a list of [x, y, z]")


def read_matrices(value: object) -> Floats:
    """N rigid transforms, each rotation made exact."""
    return _rigid(_rows(value, (4, 4), "a list of 4x4 matrices"), "entry {} ")


def read_matrix(value: object) -> Floats:
    """One rigid transform, its rotation made exact."""
    plain = _parsed(value) if isinstance(value, msgspec.Raw) else value
    matrix = _array(plain, "a 4x4 matrix")
    if matrix.shape != (4, 4):
        raise UnfitError(f"has the shape {matrix.shape}; write a 4x4 matrix, as a list of rows")
    if not np.isfinite(matrix).all():
        raise UnfitError("holds NaN, null or infinity; write null for a whole unknown matrix")
    return np.asarray(_rigid(matrix[None], "")[0])


def _rows(value: object, shape: tuple[int, ...], wanted: str) -> Floats:
    if isinstance(text := value, msgspec.Raw):
        try:
            value = _decode_in_blocks(memoryview(text), shape)
        except msgspec.DecodeError:
            value = _parsed(text)
    rows = _array(value, wanted)
    if rows.shape == (0,):
        return rows.reshape(0, *shape)
    if rows.ndim == 0 or rows.shape[1:] != shape:
        raise UnfitError(f"has the shape {rows.shape}; write {wanted}")
    if not (finite := np.isfinite(rows)).all():
        index = np.argwhere(~finite)[0, 0]
        raise UnfitError(f"entry {index} holds NaN, null or infinity; correct it or leave it out")
    return rows


def _parsed(text: msgspec.Raw) -> object:
    # Unlike msgspec, this reads 1e999, so that it can be refused by name.
    return json.loads(bytes(text), parse_int=float)


def _array(value: object, wanted: str) -> Floats:
    try:
        return np.asarray(value, np.float64)
    except (TypeError, ValueError, OverflowError):
        raise UnfitError(expected(wanted, value)) from None


def _decode_in_blocks(text: memoryview, shape: tuple[int, ...]) -> Floats:
    """Python's floats and lists take ten times an array's memory, so few exist at a time."""
    decoder, boundary = _DECODERS[shape]
    blocks, start, opening = [], 0, b""
    while start < len(text):
        cut = boundary.search(text, start + _TEXT_BLOCK)
        body = text[start : cut.end() - 1] if cut else text[start:]
        rows = numbers = decoder.decode(b"".join((opening, body, b"]" if cut else b"")))
        for _ in shape:
            numbers = chain.from_iterable(numbers)
        blocks.append(np.fromiter(numbers, np.float64, len(rows) * math.prod(shape)))
        start, opening = cut.end() if cut else len(text), b"["
    return (blocks[0] if len(blocks) == 1 else np.concatenate(blocks)).reshape(-1, *shape)


def _rigid(matrices: Floats, which: str) -> Floats:
    result = matrices
    for start in range(0, len(matrices), _BLOCK):
        block = matrices[start : start + _BLOCK]
        entries = np.ascontiguousarray(block.reshape(-1, 16).T).reshape(4, 4, -1)
        rotation = entries[:3, :3].clip(-2, 2)
        (a, b, c), (d, e, f), (g, h, i) = rotation
        gram = np.einsum("kin,kjn->ijn", rotation, rotation)
        skewness = np.abs(gram - np.eye(3)[..., None]).max(axis=(0, 1))
        last_row = np.abs(entries[3] - np.array([[0], [0], [0], [1]])).max(axis=0)
        problems = {
            "does not end in the row 0 0 0 1; if it is transposed, write it by rows": last_row
            > 1e-6,
            "is scaled or sheared; write a pure rotation": skewness > _ROTATION_TOLERANCE,
            "is mirrored; use right-handed axes": (
                a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g) < 0
            ),
            "is over 1e9 m away; write metres": np.abs(entries[:3, 3]).max(axis=0) > FARTHEST,
        }
        for problem, found in problems.items():
            if found.any():
                raise UnfitError(which.format(start + found.argmax()) + problem)
        if len(inexact := np.flatnonzero((skewness > _EXACT) | (last_row > 0))):
            result = matrices.copy() if result is matrices else result
            result[start + inexact, :3, :3] = _nearest_rotations(block[inexact, :3, :3])
            result[start + inexact, 3] = (0, 0, 0, 1)
    return result


def _nearest_rotations(rotations: Floats) -> Floats:
    # Newton-Schulz squares the error at each step, and is far faster than an SVD.
    for _ in range(4):
        rotations = 1.5 * rotations - 0.5 * rotations @ (rotations.transpose(0, 2, 1) @ rotations)
    return rotations
