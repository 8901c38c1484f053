"""Waits for a stack's answer to each frame of a sensor, matched by stamp."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from rclpy.serialization import deserialize_message

from mimic_ros.bag.writer import BagWriter
from mimic_ros.convert.timeline import Timeline
from mimic_ros.geometry.time import SECOND, format_instant
from mimic_ros.live.lookahead import Packets
from mimic_ros.nodes.interfaces import installed_schema, interface
from mimic_ros.nodes.runtime import offers, qos
from mimic_ros.rig.model import is_topic
from mimic_ros.rig.resolver import COMPRESSED
from mimic_ros.ros import cdr
from mimic_ros.ros.types import Message, Topic
from mimic_ros.scene.names import sensor_tokens
from mimic_ros.stream.sensor_feed import SensorFeed
from mimic_ros.util.errors import MimicError, UsageError, suggestion


class Lockstep:
    """The pairs of `--lockstep`, and the answers that are still due."""

    def __init__(self, timeline: Timeline, pairs: Sequence[str], capture: BagWriter | None) -> None:
        self._capture = capture
        self._topics: dict[SensorFeed, list[str]] = {}
        self._subscribed: set[str] = set()
        self._due: dict[tuple[str, int], SensorFeed] = {}
        self._heard: dict[str, int] = {}
        self._latest = 0
        named = dict(zip(sensor_tokens(timeline.plan.scene), timeline.feeds, strict=True))
        named |= {feed.sensor.name: feed for feed in timeline.feeds}
        for pair in pairs:
            name, _, topic = (part.strip() for part in pair.rpartition("="))
            if not name or not is_topic(topic := "/" + topic.lstrip("/")):
                raise UsageError(
                    f"--lockstep is {pair!r}; write SENSOR=TOPIC, such as top=/detections"
                )
            if name not in named or not named[name].frames:
                hint = suggestion(name, (each for each, feed in named.items() if feed.frames))
                raise MimicError(f"--lockstep: no frames of a sensor {name!r} are played; {hint}")
            self._topics.setdefault(named[name], []).append(topic)

    def __bool__(self) -> bool:
        return bool(self._topics)

    def holds(self, feed: object) -> bool:
        """Whether the frames of a sensor need answers."""
        return feed in self._topics

    def missing(
        self,
        node: Any,
        subscribers: Callable[[str], int],
        post: Callable[[Callable[[], object]], object],
    ) -> str | None:
        """What the stack still lacks before the first frame. Subscribes to answers as they appear."""
        for feed, topics in self._topics.items():
            if not (
                subscribers(feed.route.topic)
                or subscribers(feed.route.topic.removesuffix(COMPRESSED))
            ):
                return f"a subscriber on {feed.route.topic}"
            for topic in set(topics) - self._subscribed:
                if not (found := offers(node, topic)):
                    return f"a publisher on {topic}"
                if (kind := interface(found[0][0])) is None:
                    raise MimicError(
                        f"{topic}: its type {found[0][0]} is missing here; source the stack's workspace"
                    )
                if not {"header", "stamp", "transforms", "markers"} & set(
                    kind.get_fields_and_field_types()
                ):
                    raise MimicError(
                        f"{topic}: {found[0][0]} has no stamp to match a frame by; answer with a stamped type"
                    )
                profile = qos(100, reliable=all(reliable for _, reliable, _ in found))
                answers = Topic(topic, found[0][0], schema=installed_schema(found[0][0]))
                node.create_subscription(
                    kind, topic, partial(self._receive, answers, post), profile, raw=True
                )
                self._subscribed.add(topic)
        return None

    def _receive(
        self, topic: Topic, post: Callable[[Callable[[], object]], object], data: bytes
    ) -> None:
        message = deserialize_message(data, interface(topic.type))
        parts = (
            getattr(message, "transforms", None) or getattr(message, "markers", None) or [message]
        )
        stamps = [getattr(getattr(part, "header", part), "stamp", None) for part in parts]
        post(
            partial(
                self._take,
                topic,
                data,
                [each.sec * SECOND + each.nanosec for each in stamps if each],
            )
        )

    def _take(self, topic: Topic, data: bytes, stamps: list[int]) -> None:
        # Filed under its stamp, so that two runs give bags that can be compared.
        self._latest = max(stamps[0], 0) if stamps and stamps[0] else self._latest
        if self._capture:
            self._capture.write(self._latest, Message(topic, [data]))
        for stamp in stamps:
            self._answer(topic.name, stamp)

    def _answer(self, topic: str, stamp: int) -> None:
        self._heard[topic] = stamp
        # PCL keeps stamps in whole microseconds.
        for key in [key for key in self._due if key[0] == topic and abs(key[1] - stamp) < 1000]:
            del self._due[key]

    def expect(self, feed: SensorFeed, packets: Packets) -> None:
        """A frame is being sent, as the last of `packets`."""
        for _, data in packets[-1:]:
            self._due |= {(topic, cdr.read_header(data)[0]): feed for topic in self._topics[feed]}

    def forget(self) -> None:
        """Stop waiting, as after a seek."""
        self._due.clear()

    def unanswered(self) -> str | None:
        """An answer that is still due, in words."""
        for (topic, stamp), feed in self._due.items():
            last = (
                f" (the last there was stamped {format_instant(self._heard[topic])})"
                if topic in self._heard
                else ""
            )
            return f"an answer on {topic} to the frame of {feed.sensor.name} stamped {format_instant(stamp)}{last}"
        return None
