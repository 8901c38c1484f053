"""Frames from a program's own arrays. They are copied, so the program may use its buffers again."""

import numpy as np
from numpy.typing import ArrayLike

from mimic_ros.scene.payload import InMemory, Payload
from mimic_ros.util.errors import MimicError


def pixels_payload(pixels: ArrayLike) -> Payload:
    """From grey, RGB or RGBA of 8 or 16 bits."""
    array = np.asarray(pixels)
    channels = array.shape[2] if array.ndim == 3 else 1
    if (
        array.dtype not in (np.uint8, np.uint16)
        or array.ndim not in (2, 3)
        or channels not in (1, 3, 4)
        or not array.size
    ):
        raise MimicError(
            f"from_array: got {array.dtype} of shape {array.shape}; give uint8 or uint16 as rows, "
            "columns and 1, 3 or 4 channels"
        )
    return InMemory(
        array.reshape(array.shape[:2]).copy()
        if channels == 1
        else np.ascontiguousarray(array[..., [2, 1, 0, 3][:channels]])
    )


def points_payload(points: ArrayLike) -> Payload:
    """From a structured array with x, y and z, or from rows of those and perhaps an intensity."""
    array = np.array(points)
    if array.dtype.kind in "fiu" and array.ndim == 2 and array.shape[1] in (3, 4):
        code = "<f4" if array.dtype == np.float32 else "<f8"
        fields = [(name, code) for name in ("x", "y", "z", "intensity")[: array.shape[1]]]
        array = np.ascontiguousarray(array, code).view(fields)[:, 0]
    kinds = {array.dtype[name].base.kind for name in array.dtype.names or ()}
    if (
        not {"x", "y", "z"} <= set(array.dtype.names or ())
        or array.ndim not in (1, 2)
        or kinds - set("fiub")
    ):
        raise MimicError(
            f"from_array: got {array.dtype} of shape {array.shape}; give N rows of 3 or 4 numbers, or fields x, y and z"
        )
    return InMemory(array)
