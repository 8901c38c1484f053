"""Messages on their way in, as a bag's reader hands them to the assembler."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import TypeAlias

from mimic_ros.geometry.time import Window
from mimic_ros.kinds.ego import messages
from mimic_ros.profiles.autoware.definitions import SIGNALS, TRACKED_OBJECTS
from mimic_ros.ros import types
from mimic_ros.ros.types import Bytes

PEEK_SIZE = 2048


class Need(IntEnum):
    """How much of a message the assembler looks at while the bag is read."""

    NOTHING = 0
    START = 1  # At least `PEEK_SIZE` bytes. The rest is loaded later, if at all.
    WHOLE = 2


NEEDS = {
    **dict.fromkeys(
        (types.IMAGE, types.COMPRESSED_IMAGE, types.CLOUD, types.RADAR_SCAN), Need.START
    ),
    **dict.fromkeys((types.DETECTIONS, types.BYTE_ARRAY, TRACKED_OBJECTS, SIGNALS), Need.START),
    **dict.fromkeys(
        (types.TRANSFORMS, types.CAMERA_INFO, types.STRING, *messages.WIDTHS), Need.WHOLE
    ),
}


@dataclass(eq=False, slots=True)
class Channel:
    """One topic of one type, with how many messages have been seen on it."""

    topic: str
    type: str
    encoding: str = "cdr"
    need: Need = Need.NOTHING
    count: int = 0


@dataclass(frozen=True)
class Excerpt:
    """Part of a bag: all of the `whole` channels, and of those `cut` two spans of receive time."""

    head: Window
    middle: Window
    whole: set[Channel]
    cut: set[Channel]
    heard: set[Channel] = field(default_factory=set)  # In the middle.

    def admit(self, channel: Channel, received: int) -> bool:
        """Whether a message belongs to it."""
        if self.middle.start <= received < self.middle.end:
            self.heard.add(channel)
            return True
        return received < self.head.end or channel in self.whole


Load: TypeAlias = Callable[[], Bytes]
# A channel, the receive time, as much of the message as is needed, and how to get all of it.
Received: TypeAlias = tuple[Channel, int, Bytes, Load]
