"""TF messages."""

from collections.abc import Iterable
from functools import cache, lru_cache

from mimic_ros.geometry.arrays import Floats
from mimic_ros.ros import cdr, templates, types
from mimic_ros.ros.layout import Layout
from mimic_ros.ros.templates import Element, Template

TF = types.Topic("/tf", types.TRANSFORMS)
TF_STATIC = types.Topic("/tf_static", types.TRANSFORMS, latched=True)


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


def read_links(layout: Layout) -> list[tuple[str, str, int, int]]:
    """For each transform of a `TFMessage`: its parent, its child, and where its stamp and pose lie."""
    links, data, length_at = [], bytes(layout.data), cdr.LENGTH.unpack_from
    for _ in range(layout.constant("I")):
        # Where actors come and go, no two messages have one layout, but each link has come before.
        stamp = layout.position
        names = stamp + cdr.TIME.size
        child = names + 4 + (length_at(data, names)[0] + 3) // 4 * 4
        layout.position = child + 4 + length_at(data, child)[0]
        layout.constants.append((names, layout.position))
        links.append((*_frames(data[names : layout.position]), stamp, layout.field(56, 8)))
    return links


@lru_cache(maxsize=4096)
def _frames(names: bytes) -> tuple[str, str]:
    parent, end = cdr.read_text(names, 0)
    return parent.lstrip("/"), cdr.read_text(names, end)[0].lstrip("/")


def is_static_topic(topic: str) -> bool:
    """Whether what a topic says holds for all time, as on /tf_static."""
    return topic.endswith("_static")
