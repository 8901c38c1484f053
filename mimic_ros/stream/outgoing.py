"""What the kinds of data put together when a scene is sent."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

from mimic_ros.bag.records import Records
from mimic_ros.geometry.arrays import Integers
from mimic_ros.ros.templates import Element
from mimic_ros.ros.types import Topic
from mimic_ros.stream.events import EventSource
from mimic_ros.stream.plan import Plan
from mimic_ros.stream.sensor_feed import SensorFeed


class Order(IntEnum):
    """Of events that are due together."""

    TRANSFORMS = 0
    POSES = 1
    STATE = 2
    FRAMES = 3


class MessageBlocks(NamedTuple):
    """Messages that are too many to be events. A record's channel is an index into `topics`."""

    topics: Sequence[Topic] = ()
    in_order: Callable[[int], Iterable[Records]] = lambda _: ()  # Given the shift of all stamps.


@dataclass(eq=False)
class Outgoing:
    """The parts of a timeline."""

    plan: Plan
    sources: list[tuple[Order, EventSource]] = field(default_factory=list)
    feeds: list[SensorFeed] = field(default_factory=list)
    static_links: dict[str, Element] = field(default_factory=dict)  # By child frame.
    pose_instants: list[Integers] = field(default_factory=list)  # TF must place the vehicle then.
    # Given when the constants are repeated, each gives events that go out with them.
    reminders: list[Callable[[Integers], Iterable[EventSource]]] = field(default_factory=list)
    moving_frames: set[str] = field(default_factory=set)  # Those that /tf gives a parent.
    earliest: list[int] = field(default_factory=list)  # Instants that must not be stamped 0.
    # Topics that were recorded, and so win over any of the same name that a kind derives.
    recorded: set[str] = field(default_factory=set)
    recorded_sources: list[EventSource] = field(default_factory=list)
    blocks: MessageBlocks = field(default_factory=MessageBlocks)
    manifest_values: dict[str, Any] = field(default_factory=dict)
    shared: dict[type, Any] = field(default_factory=dict)  # What a profile may build on.

    def add(self, order: Order, sources: Iterable[EventSource]) -> None:
        """Add events."""
        self.sources += [(order, source) for source in sources]
