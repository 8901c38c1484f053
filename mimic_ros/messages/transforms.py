"""TF messages."""

from collections.abc import Iterable
from functools import cache

from mimic_ros.geometry.arrays import Floats
from mimic_ros.messages import cdr, templates, types
from mimic_ros.messages.templates import Element, Template
from mimic_ros.rig import wiring

TF = types.Topic(wiring.TF, types.TRANSFORMS)
TF_STATIC = types.Topic(wiring.TF_STATIC, types.TRANSFORMS, latched=True)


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
