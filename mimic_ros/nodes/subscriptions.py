"""The recorder's subscriptions, which follow the graph and match each topic's QoS."""

import struct
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from rclpy.callback_groups import CallbackGroup

from mimic_ros.bag.received import NEEDS
from mimic_ros.live.losses import Tally
from mimic_ros.live.topic_choice import topics_to_record
from mimic_ros.nodes.runtime import install_hint, installed_fields, interface, offers, qos
from mimic_ros.profiles.autoware.definitions import SIGNAL_GROUP, SIGNALS
from mimic_ros.rig.model import Rig
from mimic_ros.rig.resolver import MANIFEST, is_static_topic
from mimic_ros.ros import cdr, types
from mimic_ros.ros.types import Topic
from mimic_ros.stream.manifest import decode_manifest
from mimic_ros.stream.manifest_v1 import Manifest
from mimic_ros.util.errors import MimicError

_DEPTH = 400
_SIBLINGS = 0.08  # Seconds for the other forms of a new camera to appear.
_MANIFEST_PATIENCE = 1.0
_UNSTAMPED = (types.TRANSFORMS, types.STRING, types.BYTE_ARRAY, SIGNALS)
_UNKNOWN_NUMBER = 2**64 - 1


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
        sensors: Collection[str] | None,
        deliver: Callable[[Topic, int, bytes], bool],
    ) -> None:
        self._node, self._rig, self._sensors, self._deliver = node, rig, sensors, deliver
        self._group, self._subscriptions = _Polled(), dict[str, _Subscription]()
        self._seen: dict[str, float] = {}
        self._manifest: Manifest | None = None
        self._decided: tuple[object, dict[str, str | None]] = None, {}
        self.tallies: dict[str, Tally] = {}
        self.skipped: dict[str, str] = {}

    def discover(self) -> None:
        """Subscribe to what has appeared, and again where a new publisher offers less."""
        now = time.monotonic()
        published = {
            topic: found
            for topic, kinds in self._node.get_topic_names_and_types()
            if not NEEDS.keys().isdisjoint(kinds) and (found := offers(self._node, topic))
        }
        for topic in published:
            self._seen.setdefault(topic, now)
        # A player's manifest says which of its topics hold the originals.
        awaited = (
            self._manifest is None and now - self._seen.get(MANIFEST, -1e9) < _MANIFEST_PATIENCE
        )
        offered = {topic: found[0][0] for topic, found in published.items()}
        if (state := (offered, len(self.tallies), self._manifest is None)) != self._decided[0]:
            self._decided = (
                state,
                topics_to_record(offered, self.tallies, self._rig, self._manifest, self._sensors),
            )
        for topic, reason in self._decided[1].items():
            kind = offered[topic]
            young = (
                kind in (types.IMAGE, types.COMPRESSED_IMAGE)
                and now - self._seen[topic] < _SIBLINGS
            )
            if young or (awaited and kind not in _UNSTAMPED):
                continue
            if reason is None and interface(kind) is None:
                reason = f"{kind} is missing; {install_hint(kind)}"
            if reason is None or topic in self.tallies:
                self._subscribe(
                    topic, kind, [each[1:] for each in published[topic] if each[0] == kind]
                )
            else:
                self.skipped[topic] = reason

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
                Topic(
                    name,
                    kind,
                    latched,
                    old=kind == SIGNALS
                    and "predictions" not in (installed_fields(SIGNAL_GROUP) or ()),
                ),
                reliable,
                tally,
            )
        if (
            kind == types.TRANSFORMS
            and not latched
            and (True, True) in offered
            and f"{name} latched" not in self._subscriptions
        ):
            self._subscriptions[f"{name} latched"] = self._open(Topic(name, kind, True), True, None)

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
        subscription, tally, count = entry.subscription, entry.tally, 0
        with subscription.handle:
            while count < _DEPTH and (
                taken := subscription.handle.take_message(subscription.msg_type, True)
            ):
                (data, info), count = taken, count + 1
                kept = self._deliver(
                    entry.topic, info.get("received_timestamp") or time.time_ns(), data
                )
                if tally:
                    tally.arrive(time.monotonic(), len(data))
                    tally.dropped += not kept
                    _count_losses(tally, entry.topic, data, info)
                if entry.topic.name == MANIFEST and self._manifest is None:
                    with suppress(MimicError, struct.error):
                        self._manifest = decode_manifest(cdr.read_text(data, cdr.PREAMBLE)[0])
        return count


def _count_losses(tally: Tally, topic: Topic, data: bytes, info: dict[str, Any]) -> None:
    number = info.get("publication_sequence_number")
    if number and number != _UNKNOWN_NUMBER:
        publisher = info.get("publisher_gid")
        tally.by_sequence(number, bytes(publisher["data"]) if publisher else None)
    elif topic.type not in _UNSTAMPED:
        with suppress(struct.error):
            tally.by_stamp(cdr.read_header(data)[0])
