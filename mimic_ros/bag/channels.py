"""The topics of a bag, over all its files, and what went wrong while reading them."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum

from mimic_ros.bag.metadata import is_latched
from mimic_ros.ros import types
from mimic_ros.ros.definitions import ros1_type
from mimic_ros.ros.transforms import is_static_topic
from mimic_ros.ros.types import Schema, Topic

PEEK_SIZE = 2048
LARGEST_HELD = 1 << 20  # Bytes. A scan takes only the start of a larger message.
QOS_KEY, HASH_KEY = "offered_qos_profiles", "topic_type_hash"
_HASH = re.compile(r"RIHS01_[0-9a-f]{64}")
ROS_ENCODINGS = ("cdr", "ros1")


class Need(IntEnum):
    """How much of each message is looked at while the bag is scanned."""

    NOTHING = 0
    PLACE = 1  # As START, but only to keep the messages as they are.
    START = 2  # At least `PEEK_SIZE` bytes. The rest is loaded later, if at all.
    WHOLE = 3


@dataclass(eq=False, slots=True)
class Channel:
    """One topic of one type."""

    topic: str
    type: str
    encoding: str
    number: int  # Its place in the catalogue.
    need: Need = Need.NOTHING
    is_spooled: bool = False  # See `BagStore.spool`.
    schema: Schema = Schema()  # noqa: RUF009
    qos: str = ""
    latched: bool = False
    notes: Mapping[str, str] = field(default_factory=dict)  # An MCAP channel's metadata.
    count: int = 0  # Messages in the whole bag.
    lost: int = 0  # Messages that an index counts, but that lie in damaged parts.

    def is_held_whole(self, *, is_packed: bool) -> bool:
        """Whether a scan takes even its large messages whole, from data that is compressed or not."""
        return self.need is Need.WHOLE or (is_packed and self.is_spooled)

    def as_topic(self) -> Topic:
        """The topic that sends its messages again, ROS 1's as CDR."""
        schema, serialization = self.schema, self.encoding
        if self.encoding == "ros1" and (converter := ros1_type(self.type, self.schema.text)):
            schema, serialization = converter.schema or Schema(), "cdr"
        return Topic(self.topic, self.type, self.latched, schema, self.qos, serialization)

    @property
    def is_standard(self) -> bool:
        """Whether its messages can be read by the definition that we know for its type."""
        if self.encoding != "ros1":
            return self.encoding == "cdr"
        converter = ros1_type(self.type, self.schema.text)
        return converter is not None and converter.schema is None


@dataclass
class Catalogue:
    """`need_of` and `spools` are asked once for each channel."""

    need_of: Callable[[Channel], Need]
    spools: Callable[[Channel], bool]
    channels: list[Channel] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    incomplete: bool = False  # It ends early, or lacks files.
    damaged: bool = False  # Parts of it were skipped.
    unreadable_bytes: int = 0  # Of damaged parts whose messages no index counts.
    _by_name: dict[tuple[str, str, str], Channel] = field(default_factory=dict)

    def channel(
        self,
        topic: str,
        kind: str,
        encoding: str,
        schema: Schema = Schema(),  # noqa: B008
        notes: Mapping[str, str] | None = None,
    ) -> Channel:
        """The one channel for a topic and type, under their ROS 2 names."""
        package, _, name = kind.replace("/msg/", "/").partition("/")
        if name == "tfMessage":
            kind = types.TRANSFORMS
        elif name and "/" not in name:
            kind = f"{package}/msg/{name}"
        # Old releases of rosbag2 leave the format empty.
        key = ("/" + topic.lstrip("/"), kind, encoding or ("cdr" if name else ""))
        notes = notes or {}
        if (channel := self._by_name.get(key)) is None:
            digest = notes.get(HASH_KEY, "") if schema.text else ""
            schema = schema._replace(digest=digest if _HASH.fullmatch(digest) else "")
            qos = notes.get(QOS_KEY, "")
            channel = self._by_name[key] = Channel(
                *key, len(self.channels), schema=schema, qos=qos, notes=notes
            )
            self.channels.append(channel)
            channel.need = self.need_of(channel)
            channel.is_spooled = bool(channel.need) and self.spools(channel)
        channel.latched |= is_latched(notes.get(QOS_KEY, ""))
        channel.latched |= notes.get("latching") in ("1", "true")
        channel.latched |= kind == types.TRANSFORMS and is_static_topic(topic)
        return channel
