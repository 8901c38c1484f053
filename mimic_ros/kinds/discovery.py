"""What the rules share that tell sensors from the topics that are made from them."""

import dataclasses
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from mimic_ros.rig.model import ENTRY_TYPES, Rig, SensorRig
from mimic_ros.rig.resolver import COMPRESSED
from mimic_ros.scene.model import SensorType
from mimic_ros.stream.findings import Verdict
from mimic_ros.stream.streams import Shape

INCLUDE_ADVICE = "add it to `include` to take it"
# For each topic: the type of sensor that it is, or why it is none.
Choice: TypeAlias = dict[str, SensorType | Verdict]


def word_set(text: str) -> frozenset[str]:
    """Words with spaces between."""
    return frozenset(text.split())


_FILLER_WORDS = word_set("sensing sensors sensor cameras camera lidars lidar radars radar")


@dataclass(frozen=True)
class Candidate:
    """A topic of images or clouds. Before any message has come, only its name and type are known."""

    topic: str
    type: str
    shape: Shape = Shape()  # noqa: RUF009
    count: int = 1
    first_stamp: int | None = None
    size: int = 0  # Of a usual frame, in points.
    forced: bool = False  # To be taken, whatever it looks like.
    stated_type: SensorType | None = None
    is_encoded: bool = False  # As its decoder is.
    is_calibrated: bool = False


def with_rig(candidates: Sequence[Candidate], rig: Rig) -> list[Candidate]:
    """The candidates, with those that the rig names or includes as forced."""
    topics = {each.topic for each in candidates}
    named = {
        stated_topic(entry, topics): kind
        for kind in ENTRY_TYPES
        for entry in rig.sensors(kind).values()
    }
    return [
        dataclasses.replace(
            each,
            forced=each.forced or each.topic in named or rig.includes(each.topic),
            stated_type=named.get(each.topic),
        )
        for each in candidates
    ]


def stated_topic(entry: SensorRig, topics: Collection[str]) -> str | None:
    """The one that a rig entry stands for: its `packets`, its `topic`, or that topic's compressed form."""
    return next(
        (
            each
            for each in (entry.packets, entry.topic, f"{entry.topic}{COMPRESSED}")
            if each in topics
        ),
        None,
    )


def without_transport(topic: str) -> str:
    """The base topic of one of image_transport's forms."""
    return re.sub(r"(?<=.)/(compressed|ffmpeg|foxglove|video|h26[45]|hevc|av1)$", "", topic)


def stated_entry(rig: Rig, kind: SensorType, topic: str, generic: Collection[str]) -> SensorRig:
    """What the rig says of a topic that is not bound to a sensor yet."""
    entries = rig.sensors(kind)
    named = (entry for entry in entries.values() if stated_topic(entry, [topic]))
    return (
        next(named, None) or entries.get(sensor_name(topic, kind, generic)) or ENTRY_TYPES[kind]()
    )


def sensor_name(topic: str, kind: SensorType, generic: Collection[str]) -> str:
    """A short name, such as `front` for /sensing/camera/front/image_raw."""
    *spaces, leaf = without_transport(topic).strip("/").split("/")
    parts = [*spaces, "_".join(part for part in leaf.split("_") if part.lower() not in generic)]
    return "_".join(part for part in parts if part and part.lower() not in _FILLER_WORDS) or kind
