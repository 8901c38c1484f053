"""TF messages."""

import struct
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from mimic_ros.geometry.arrays import Floats
from mimic_ros.rig import resolver
from mimic_ros.ros import cdr, templates, types
from mimic_ros.ros.templates import Element, Template

TF = types.Topic(resolver.TF, types.TRANSFORMS)
TF_STATIC = types.Topic(resolver.TF_STATIC, types.TRANSFORMS, latched=True)

_MOST_LAYOUTS = 256
_MOST_LAYOUTS_A_SIZE = 8


def link(parent: str, child: str, pose: Floats | None = None) -> Element:
    """A transform; without `pose`, one to fill with x y z qx qy qz qw."""
    transform = templates.POSE if pose is None else cdr.pose(pose)
    return Element(
        "geometry_msgs/msg/TransformStamped", ((templates.STAMP, parent), child, transform)
    )


def transforms_template(links: Iterable[Element]) -> Template:
    """A `TFMessage` of links that share a stamp."""
    return Template(templates.joined(_empty(), links))


@cache
def _empty() -> bytes:
    return cdr.encode(types.TRANSFORMS, {})


class TransformReader:
    """Splits `TFMessage`s into bytes. Most repeat a layout, which one `struct` call then reads."""

    def __init__(self) -> None:
        self.links: dict[tuple[str, str], int] = {}  # A number for each parent and child.
        self._layouts: dict[int, list[_Layout]] = {}

    def read(self, data: types.Bytes) -> tuple[bytes, bytes, bytes]:
        """For each transform: its link's number (int32), its stamp, and its pose."""
        if len(self._layouts) > _MOST_LAYOUTS:
            self._layouts.clear()
        known = self._layouts.setdefault(len(data), [])
        for layout in known:
            fields = layout.shape.unpack_from(data)
            if (
                fields[2::4] == layout.parents
                and fields[3::4] == layout.children
                and fields[0] == len(layout.parents)
            ):
                break
        else:
            layout = self._learn(data)
            known[:] = [layout, *known[:_MOST_LAYOUTS_A_SIZE]]
            fields = layout.shape.unpack_from(data)
        return layout.numbers, b"".join(fields[1::4]), b"".join(fields[4::4])

    def _learn(self, data: types.Bytes) -> "_Layout":
        (count,), position = cdr.LENGTH.unpack_from(data, cdr.PREAMBLE), cdr.PREAMBLE + 4
        codes, names = [], []
        for _ in range(count):
            parent, parent_end = cdr.read_text(data, position + 8)
            child, child_end = cdr.read_text(data, parent_end)
            child_start, pose_start = cdr.aligned(parent_end, 4), cdr.aligned(child_end, 8)
            codes.append(
                f"8s{parent_end - position - 8}s{child_start - parent_end}x"
                f"{child_end - child_start}s{pose_start - child_end}x56s"
            )
            names.append((parent.lstrip("/"), child.lstrip("/")))
            position = pose_start + 56
        shape = struct.Struct("<4xI" + "".join(codes))
        fields = shape.unpack_from(data)
        numbers = [self.links.setdefault(name, len(self.links)) for name in names]
        return _Layout(shape, fields[2::4], fields[3::4], struct.pack(f"<{count}i", *numbers))


class _Layout(NamedTuple):
    shape: struct.Struct
    parents: tuple[bytes, ...]
    children: tuple[bytes, ...]
    numbers: bytes
