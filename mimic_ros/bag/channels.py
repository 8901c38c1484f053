"""The topics of a bag, over all its files, and what went wrong while reading them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum

from mimic_ros.ros import types

PEEK_SIZE = 2048
ROS_ENCODINGS = ("cdr", "ros1")


class Need(IntEnum):
    """How much of each message is looked at while the bag is scanned."""

    NOTHING = 0
    START = 1  # At least `PEEK_SIZE` bytes. The rest is loaded later, if at all.
    WHOLE = 2


@dataclass(eq=False, slots=True)
class Channel:
    """One topic of one type."""

    topic: str
    type: str
    encoding: str
    number: int  # Its place in the catalogue.
    need: Need = Need.NOTHING
    count: int = 0  # Messages in the whole bag.
    lost: int = 0  # Messages that an index counts, but that lie in damaged parts.


@dataclass
class Catalogue:
    """`need_of` is asked once for each channel of ROS messages."""

    need_of: Callable[[Channel], Need]
    channels: list[Channel] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    incomplete: bool = False  # It ends early, or lacks files.
    damaged: bool = False  # Parts of it were skipped.
    unreadable_bytes: int = 0  # Of damaged parts whose messages no index counts.
    _by_name: dict[tuple[str, str, str], Channel] = field(default_factory=dict)

    def channel(self, topic: str, kind: str, encoding: str) -> Channel:
        """The one channel for a topic and type, under their ROS 2 names."""
        package, _, name = kind.replace("/msg/", "/").partition("/")
        kind = (
            types.TRANSFORMS if name == "tfMessage" else f"{package}/msg/{name}" if name else kind
        )
        # Old releases of rosbag2 leave the format empty.
        key = ("/" + topic.lstrip("/"), kind, encoding or ("cdr" if name else ""))
        if (channel := self._by_name.get(key)) is None:
            channel = self._by_name[key] = Channel(*key, len(self.channels))
            self.channels.append(channel)
            if channel.encoding in ROS_ENCODINGS:
                channel.need = self.need_of(channel)
        return channel
