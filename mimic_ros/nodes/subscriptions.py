"""The recorder's subscriptions, which follow the graph and match each topic's QoS."""

import math
import struct
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from rclpy.callback_groups import CallbackGroup

from mimic_ros.bag.metadata import qos_text
from mimic_ros.live.losses import Tally
from mimic_ros.live.topic_choice import TopicChoice
from mimic_ros.nodes.interfaces import install_hint, installed_fields, installed_schema, interface
from mimic_ros.nodes.runtime import offers, qos
from mimic_ros.options import RecordOptions, split_names
from mimic_ros.rig.model import Rig, read_patterns
from mimic_ros.rig.resolver import MANIFEST
from mimic_ros.ros import cdr, types
from mimic_ros.ros.transforms import is_static_topic
from mimic_ros.ros.types import Topic
from mimic_ros.stream.findings import Outcome, Verdict
from mimic_ros.stream.manifest import decode_manifest
from mimic_ros.stream.manifest_v2 import Manifest
from mimic_ros.util.errors import MimicError

_DEPTH = 400
_MANIFEST_PATIENCE = 1.0
_UNKNOWN_NUMBER = 2**64 - 1


class _Arrival(NamedTuple):
    topic: Topic
    data: bytes
    info: dict[str, Any]
    time: float
    tally: Tally | None


class _Polled(CallbackGroup):  # type: ignore[misc]
    """Keeps the executor away: it takes about 1,400 messages a second, and polling far more."""

    def can_execute(self, entity: object) -> bool:
        return False


@dataclass
class _Subscription:
    topic: Topic
    subscription: Any
    reliable: bool
    tally: Tally | None  # None for a second subscription to the same topic.


class Subscriptions:
    """Call `discover` now and then, and `poll` all the time."""

    def __init__(
        self,
        node: Any,
        rig: Rig,
        options: RecordOptions,
        deliver: Callable[[Topic, int, bytes], bool],
    ) -> None:
        self._node, self._deliver = node, deliver
        sensors, extra = (
            split_names(options.sensors) or None,
            read_patterns(split_names(options.extra)),
        )
        self._choice = TopicChoice[_Arrival](rig, sensors, extra, self._record)
        self._group, self._subscriptions = _Polled(), dict[str, _Subscription]()
        self._manifest: Manifest | None = None
        self._manifest_seen: float | None = None
        self._offered: tuple[dict[str, str], bool] = {}, False
        self.types: dict[str, str] = {}
        self.tallies: dict[str, Tally] = {}
        self.skipped: dict[str, Verdict] = {}

    def discover(self) -> None:
        """Subscribe to what has appeared, again where a new publisher offers less, and drop what is not wanted."""
        now, own = time.monotonic(), self._node.get_name()
        published = {
            topic: found
            for topic, _ in self._node.get_topic_names_and_types()
            if (found := offers(self._node, topic, but=own))
        }
        offered = {topic: found[0][0] for topic, found in published.items()}
        self.types |= offered
        if MANIFEST in offered:
            self._manifest_seen = self._manifest_seen or now
        # A player's manifest says which of its topics hold the originals.
        awaited = (
            self._manifest is None and now - (self._manifest_seen or -math.inf) < _MANIFEST_PATIENCE
        )
        if (state := (dict(self.types), self._manifest is None)) != self._offered:
            self._offered = state
            self._choice.offer(state[0], self._manifest)
        self._choice.review(now)
        for topic, kind in offered.items():
            if awaited and kind not in (types.TRANSFORMS, types.STRING):
                continue
            verdict = self._choice.verdict(topic)
            if verdict is None and interface(kind) is None:
                verdict = Verdict(Outcome.UNUSED, f"{kind} is missing; {install_hint(kind)}")
            if verdict is None:
                self._subscribe(
                    topic, kind, [each[1:] for each in published[topic] if each[0] == kind]
                )
            else:
                self._unsubscribe(topic, verdict)

    def finish(self) -> None:
        """Deliver all that has arrived or is held."""
        self.poll()
        self._choice.review(time.monotonic(), final=True)
        for topic in self.types:
            if verdict := self._choice.verdict(topic):
                self._unsubscribe(topic, verdict)

    def _unsubscribe(self, topic: str, verdict: Verdict) -> None:
        self.skipped[topic] = verdict
        if topic in self.tallies and not self.tallies[topic].received:
            del self.tallies[topic]
        if entry := self._subscriptions.pop(topic, None):
            self._node.destroy_subscription(entry.subscription)

    def _subscribe(self, name: str, kind: str, offered: list[tuple[bool, bool]]) -> None:
        reliable, latched = (all(column) for column in zip(*offered, strict=True))
        tally = self.tallies.setdefault(name, Tally())
        tally.publishers = max(tally.publishers, len(offered))
        tally.latched = any(each[1] for each in offered) or is_static_topic(name)
        self.skipped.pop(name, None)
        old = self._subscriptions.get(name)
        if old is None or (old.reliable and not reliable) or (old.topic.latched and not latched):
            if old:
                self._take(old)
                self._node.destroy_subscription(old.subscription)
            self._subscriptions[name] = self._open(
                Topic(name, kind, latched, installed_schema(kind), qos_text(offered)),
                reliable,
                tally,
            )
        if (
            kind == types.TRANSFORMS
            and not latched
            and (True, True) in offered
            and f"{name} latched" not in self._subscriptions
        ):
            self._subscriptions[f"{name} latched"] = self._open(
                Topic(name, kind, True, installed_schema(kind)), True, None
            )

    def _open(self, topic: Topic, reliable: bool, tally: Tally | None) -> _Subscription:
        profile = qos(_DEPTH, reliable=reliable, latched=topic.latched)
        subscription = self._node.create_subscription(
            interface(topic.type),
            topic.name,
            lambda _: None,
            profile,
            callback_group=self._group,
            raw=True,
        )
        return _Subscription(topic, subscription, reliable, tally)

    def poll(self) -> int:
        """Deliver what has arrived, and say how many messages that was."""
        return sum(map(self._take, list(self._subscriptions.values())))

    def _take(self, entry: _Subscription) -> int:
        subscription, topic, count = entry.subscription, entry.topic, 0
        with subscription.handle:
            while count < _DEPTH and (
                taken := subscription.handle.take_message(subscription.msg_type, True)
            ):
                (data, info), now, count = taken, time.monotonic(), count + 1
                self._choice.arrive(
                    topic.name, data, _Arrival(topic, data, info, now, entry.tally), now
                )
                if topic.name == MANIFEST and self._manifest is None:
                    with suppress(MimicError, struct.error):
                        self._manifest = decode_manifest(cdr.read_text(data, cdr.PREAMBLE)[0])
        return count

    def _record(self, arrival: _Arrival) -> None:
        topic, data, info, now, tally = arrival
        kept = self._deliver(topic, info.get("received_timestamp") or time.time_ns(), data)
        if tally:
            tally.arrive(now, len(data))
            tally.dropped += not kept
            _count_losses(tally, topic, data, info)


def _count_losses(tally: Tally, topic: Topic, data: bytes, info: dict[str, Any]) -> None:
    number = info.get("publication_sequence_number")
    if number and number != _UNKNOWN_NUMBER:
        publisher = info.get("publisher_gid")
        tally.by_sequence(number, bytes(publisher["data"]) if publisher else None)
    elif "header" in (installed_fields(topic.type) or ())[:1]:
        with suppress(struct.error):
            tally.by_stamp(cdr.read_header(data)[0])
