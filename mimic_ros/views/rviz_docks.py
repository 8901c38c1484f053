"""Where RViz's panels go: each camera in a dock of its image's shape, around the 3D view."""

import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

_WINDOW = 1840, 1000
_WIDTH, _HEIGHT = _WINDOW[0], _WINDOW[1] - 91  # Without the menu, the tools and the status line.
_TITLE, _GAP = 22, 6
_LIST = "Displays"
_LIST_WIDTH, _LEAST_LIST_HEIGHT = 340, 160
_LEAST_VIEW_WIDTH = 700
_LEFT, _RIGHT, _BOTTOM = 0, 1, 3  # As Qt numbers its dock areas.


class Picture(NamedTuple):
    """A camera's display."""

    name: str
    aspect: float  # Width over height.
    yaw: float  # Of its view, from straight ahead to the left.
    left: float  # Metres.


class _Dock(NamedTuple):
    name: str
    width: int


class _Row(NamedTuple):
    docks: list[_Dock]
    height: int


def window_geometry(pictures: Sequence[Picture], *, has_3d: bool) -> dict[str, Any]:
    """The "Window Geometry" of a layout."""
    side, width, rows = _arranged(pictures, has_3d) if pictures else (_RIGHT, 0, [])
    height = sum(row.height + _GAP for row in rows)
    list_is_beside = side == _RIGHT and rows and _HEIGHT - height >= _LEAST_LIST_HEIGHT
    if list_is_beside:
        rows.append(_Row([_Dock(_LIST, width)], _HEIGHT - height))
    view = (_WIDTH - width, _HEIGHT) if side == _RIGHT else (_WIDTH, _HEIGHT - height)
    collapsed = not list_is_beside and view[0] - _LIST_WIDTH < _LEAST_VIEW_WIDTH
    areas = [_area(side, width, rows)] if rows else []
    if not list_is_beside:
        listing = [_Row([_Dock(_LIST, _LIST_WIDTH)], view[1])]
        areas.insert(0, _area(_LEFT, _LIST_WIDTH, listing, shown=not collapsed))
        view = view if collapsed else (view[0] - _LIST_WIDTH, view[1])
    return {
        "Width": _WINDOW[0],
        "Height": _WINDOW[1],
        "Hide Left Dock": collapsed,
        _LIST: {"collapsed": collapsed},
        "QMainWindow State": _state(areas, view).hex(),
    }


def _arranged(pictures: Sequence[Picture], has_3d: bool) -> tuple[int, int, list[_Row]]:
    """The dock area, its width and its rows that make the smallest image largest."""
    widest = int(_WIDTH * (0.55 if has_3d else 0.9))
    choices = []
    for count in range(1, len(pictures) + 1):
        grid = _grid(pictures, count)
        slimness = sum(1 / sum(each.aspect for each in row) for row in grid)
        width = min(int((_HEIGHT - count * (_TITLE + _GAP)) / slimness), widest)
        choices.append((_RIGHT, width, [_row(row, width) for row in grid]))
        below = [_row(row, _WIDTH) for row in grid]
        if sum(row.height for row in below) <= _HEIGHT * 0.45:
            choices.append((_BOTTOM, _WIDTH, below))
    return max(
        choices,
        key=lambda choice: min(
            max(dock.width, 0) * (row.height - _TITLE) for row in choice[2] for dock in row.docks
        ),
    )


def _grid(pictures: Sequence[Picture], count: int) -> list[list[Picture]]:
    """Rows from the front of the vehicle to its back, each from left to right."""

    def sideways(picture: Picture) -> int:
        return round(2 * float(np.sin(picture.yaw)) * 0.99)

    # With two to a row, those that look ahead or back share one, so that the others pair up.
    in_pairs = len(pictures) == 2 * count
    ordered = sorted(pictures, key=lambda each: (in_pairs and sideways(each) != 0, abs(each.yaw)))
    return [
        sorted(
            (ordered[index] for index in row),
            key=lambda each: (-sideways(each), round(abs(each.yaw)), -each.left),
        )
        for row in np.array_split(np.arange(len(ordered)), count)
    ]


def _row(pictures: Sequence[Picture], width: int) -> _Row:
    height = (width - _GAP * (len(pictures) - 1)) / sum(each.aspect for each in pictures)
    docks = [_Dock(each.name, round(height * each.aspect)) for each in pictures]
    return _Row(docks, round(height) + _TITLE)


# What follows is the format of Qt 5's QMainWindow::saveState.
_SEQUENCE, _WIDGET, _ACROSS, _DOWN = 0xFC, 0xFB, 1, 2


def _extent(start: int, size: int) -> bytes:
    return struct.pack(">4i", start, size, 50, 0xFFFFFF)


def _text(text: str) -> bytes:
    data = text.encode("utf-16-be")
    return struct.pack(">i", len(data)) + data


def _area(side: int, width: int, rows: Sequence[_Row], *, shown: bool = True) -> bytes:
    data, top = b"", 0
    for row in rows:
        data += bytes([_SEQUENCE]) + _extent(top, row.height)
        data += struct.pack(">BBi", _SEQUENCE, _ACROSS, len(row.docks))
        left, top = 0, top + row.height + _GAP
        for dock in row.docks:
            data += bytes([_WIDGET]) + _text(dock.name) + bytes([shown]) + _extent(left, dock.width)
            left += dock.width + _GAP
    return struct.pack(">3iBBi", side, width, top - _GAP, _SEQUENCE, _DOWN, len(rows)) + data


def _state(areas: Sequence[bytes], view: tuple[int, int]) -> bytes:
    start = struct.pack(">iiBi", 0xFF, 0, 0xFD, len(areas))
    corners = struct.pack(">4i", 4, 4, 8, 8)  # The top and bottom areas reach the window's sides.
    toolbar = (
        struct.pack(">B3i", 0xFC, 1, 2, 1) + _text("Tools") + struct.pack(">B4i", 1, 0, -1, 0, 0)
    )
    return start + b"".join(areas) + struct.pack(">2i", *view) + corners + toolbar
