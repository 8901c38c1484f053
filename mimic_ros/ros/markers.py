"""Marker arrays. Each is a whole picture: it clears the last one and draws anew."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from mimic_ros.ros import cdr, types
from mimic_ros.ros.templates import STAMP, Element, joined

CUBE, CYLINDER, TEXT = 1, 3, 9
_DELETE_ALL = 3
_MARKER = "visualization_msgs/msg/Marker"


def marker(frame: str, namespace: str, number: int, shape: int, **fields: Any) -> Element:
    """A marker whose stamp is still to be filled."""
    return Element(
        _MARKER, {"header": (STAMP, frame), "ns": namespace, "id": number, "type": shape, **fields}
    )


def picture(frame: str, markers: Iterable[Element]) -> bytes:
    """A `MarkerArray` whose stamps are still to be filled."""
    empty, clear = _start(frame)
    return joined(empty, [clear, *markers])


@cache
def _start(frame: str) -> tuple[bytes, Element]:
    return cdr.encode(types.MARKERS, {}), marker(frame, "", 0, 0, action=_DELETE_ALL)
