"""What a stack may add to the kinds of data."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType

from msgspec import Struct

from mimic_ros.kinds.actors.read import ActorDecoder
from mimic_ros.kinds.cloud.kind import Feeds
from mimic_ros.kinds.interface import Kind


class Profile(Kind):
    """A kind of data of its own, which also extends the rig and the other kinds."""

    sections: Mapping[str, type[Struct]] = MappingProxyType({})  # Of the rig, by their keys.
    cloud_feeds: Feeds = MappingProxyType({})
    actor_decoders: Sequence[ActorDecoder] = ()
