"""The player's publishers."""

import time
from collections.abc import Callable, Iterable
from typing import Any

from rclpy.duration import Duration

from mimic_ros.geometry.time import SECOND
from mimic_ros.live.lookahead import Packets
from mimic_ros.nodes.interfaces import install_hint, interface
from mimic_ros.nodes.middleware import middleware
from mimic_ros.nodes.runtime import qos
from mimic_ros.ros import cdr
from mimic_ros.ros.types import Topic
from mimic_ros.stream.events import EventSource

_DEPTH = 400  # A publisher holds only what is not yet acknowledged, so this is seldom used.
_MOST_SETTLING = 8.0
_CLOCK = "rosgraph_msgs/msg/Clock"


class Publishers:
    """A reliable publisher for each topic whose type is installed."""

    def __init__(
        self, node: Any, topics: Iterable[Topic], *, clock: bool, warn: Callable[[str], object]
    ) -> None:
        self._node, self._publishers = node, dict[str, Any]()
        self._unacknowledged: dict[str, Any] = {}
        self._types: dict[str, str] = {}  # A topic that changed its type is sent with the first.
        self._announced: dict[str, tuple[bytes, int]] = {}
        self.messages = 0
        depth = None if middleware().must_keep_all else _DEPTH
        for topic in topics:
            if (kind := interface(topic.type)) is None:
                warn(
                    f"{topic.name} is not sent, since {topic.type} is missing; {install_hint(topic.type)}"
                )
            elif topic.name not in self._publishers:
                self._types[topic.name] = topic.type
                profile = qos(1 if topic.latched else depth, latched=topic.latched)
                self._publishers[topic.name] = node.create_publisher(kind, topic.name, profile)
        self._clock = node.create_publisher(interface(_CLOCK), "/clock", qos(10)) if clock else None
        self._preamble = cdr.encode(_CLOCK, {})[: cdr.PREAMBLE]

    def publish(self, packets: Packets) -> None:
        """Send serialized messages as they are."""
        for topic, data in packets:
            early = self._announced.pop(topic.name, None)
            is_sent = early and early == (data, self.subscribers(topic.name))
            if self._types.get(topic.name) == topic.type and not is_sent:
                publisher = self._unacknowledged[topic.name] = self._publishers[topic.name]
                publisher.publish(data)
                self.messages += 1

    def announce(self, packets: Packets) -> None:
        """Send messages ahead of their turn. Those who got one do not get it again then."""
        self._announced.clear()
        self.publish(packets)
        self._announced = {each.name: (data, self.subscribers(each.name)) for each, data in packets}

    def tick(self, stamp: int) -> None:
        """Send /clock, if it is ours to send."""
        if self._clock:
            self._clock.publish(self._preamble + cdr.TIME.pack(*divmod(stamp, SECOND)))

    def subscribers(self, topic: str) -> int:
        """How many subscribers a topic has matched."""
        return (
            int(self._publishers[topic].get_subscription_count())
            if topic in self._publishers
            else 0
        )

    def is_wanted(self, source: EventSource) -> bool:
        """False for events that are made only on demand, while nobody subscribes to them."""
        return not source.on_demand or self.subscribers(source.topics[0].name) > 0

    def named(self, name: str) -> str | None:
        """The topic that a user's name stands for, before or after remapping."""
        full = "/" + name.strip().lstrip("/")
        return next(
            (topic for topic, each in self._publishers.items() if full in (topic, each.topic_name)),
            None,
        )

    def names(self) -> list[str]:
        """Every topic."""
        return list(self._publishers)

    def audience(self) -> dict[str, int]:
        """How many subscribers each topic has matched."""
        return {topic: self.subscribers(topic) for topic in self._publishers}

    def settle(
        self, wait: Callable[[float], object], quiet: float, discovered: Callable[[], bool]
    ) -> None:
        """Wait until the nodes that count are `discovered`, and nothing has changed for `quiet` seconds."""
        started = changed = time.monotonic()
        before: object = None
        while (now := time.monotonic()) - started < _MOST_SETTLING:
            known = [
                self._node.count_subscribers(each.topic_name) for each in self._publishers.values()
            ]
            if (graph := (known, self.audience(), len(self._node.get_node_names()))) != before:
                before, changed = graph, now
            if now - changed >= quiet and discovered():
                return
            wait(0.025)

    def lagging(self, seconds: float) -> str | None:
        """A topic whose subscribers do not acknowledge all that was sent within `seconds`."""
        for topic, publisher in list(self._unacknowledged.items()):
            if not publisher.wait_for_all_acked(Duration(seconds=seconds)):
                return topic
            del self._unacknowledged[topic]
        return None
