"""The recorder's subscriptions, which follow the graph and match each topic's QoS."""

import math
import struct
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from mimic_ros.bag.metadata import qos_text
from mimic_ros.convert.registry import sensor_kind_of
from mimic_ros.live.journal import Received
from mimic_ros.live.losses import Tally
from mimic_ros.live.topic_choice import TopicChoice
from mimic_ros.nodes.interfaces import install_hint, installed_fields, installed_schema, interface
from mimic_ros.nodes.middleware import middleware
from mimic_ros.nodes.raw_subscription import RawSubscription, Taken
from mimic_ros.nodes.runtime import offers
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

_FRAMES_DEPTH, _DEPTH = 400, 4000
_MANIFEST_PATIENCE = 1.0
_LONGEST_DRAIN = 2.0
# Loading a package of types takes as long as several frames, so these are loaded beforehand.
_USUAL_TYPES = (
    *(types.CLOUD, types.IMAGE, types.COMPRESSED_IMAGE, types.CAMERA_INFO, types.IMU, types.FIX),
    *(types.TRANSFORMS, types.ODOMETRY, types.POSE, types.STRING, types.MARKERS, types.DETECTIONS),
)


class _Arrival(NamedTuple):
    subscription: RawSubscription
    messages: Sequence[Taken]
    time: float


class Subscriptions:
    """Call `discover` often, and `poll` all the time."""

    def __init__(
        self,
        node: Any,
        rig: Rig,
        options: RecordOptions,
        deliver: Callable[[Topic, Sequence[Received]], int],
    ) -> None:
        self._node, self._deliver = node, deliver
        sensors = split_names(options.sensors) or None
        extra = read_patterns(split_names(options.extra))
        self._choice = TopicChoice[_Arrival](rig, sensors, extra, self._record)
        self._subscriptions: dict[str, RawSubscription] = {}
        self._latched_too: dict[str, RawSubscription] = {}
        self._published: dict[str, tuple[int, list[tuple[str, bool, bool]]]] = {}
        self._manifest: Manifest | None = None
        self._manifest_seen = -math.inf
        self._offered: tuple[dict[str, str], bool] = {}, False
        self._started = time.monotonic()
        self.types: dict[str, str] = {}
        self.tallies: dict[str, Tally] = {}
        self.skipped: dict[str, Verdict] = {}
        for kind in _USUAL_TYPES:
            installed_schema(kind)

    def now(self) -> float:
        """The time of the tallies."""
        return time.monotonic() - self._started

    def _read_graph(self) -> set[str]:
        """The topics whose publishers have changed. Asking for their QoS is slow; counting is not."""
        changed, own = set(), self._node.get_name()
        # Those longest unread are read anyway, in case one publisher took another's place.
        stale = list(self._published)[:2]
        for topic, _ in self._node.get_topic_names_and_types():
            count, before = self._node.count_publishers(topic), self._published.get(topic, (0, []))
            if count != before[0] or topic in stale:
                self._published.pop(topic, None)
                self._published[topic] = count, offers(self._node, topic, but=own)
                if self._published[topic] != before:
                    changed.add(topic)
            elif not count:
                self._published.pop(topic, None)
        return changed

    def discover(self) -> bool:
        """Follow the graph, and say whether it has changed.

        Subscribes to what has appeared, again where a new publisher offers less, and drops what is
        not wanted.
        """
        changed, now = self._read_graph(), self.now()
        published = {topic: found for topic, (_, found) in self._published.items() if found}
        if MANIFEST in published and MANIFEST not in self.types:
            self._manifest_seen = now
        self.types |= {topic: published[topic][0][0] for topic in changed & published.keys()}
        if (state := (dict(self.types), self._manifest is None)) != self._offered:
            self._offered = state
            self._choice.offer(state[0], self._manifest)
        self._choice.review(now)
        for topic, found in published.items():
            verdict, kind = self._choice.verdict(topic), found[0][0]
            if verdict is None and interface(kind) is None:
                verdict = Verdict(Outcome.UNUSED, f"{kind} is missing; {install_hint(kind)}")
            if verdict:
                self._unsubscribe(topic, verdict)
            elif topic in changed or topic not in self._subscriptions:
                self._subscribe(topic, kind, [each[1:] for each in found if each[0] == kind])
        return bool(changed)

    def finish(self) -> None:
        """Deliver all that has arrived or is held."""
        self._manifest_seen = -math.inf
        deadline = self.now() + _LONGEST_DRAIN
        while self.poll() and self.now() < deadline:
            pass
        self._choice.review(self.now(), final=True)
        self.ask_for_losses()
        for topic in self.types:
            if verdict := self._choice.verdict(topic):
                self._unsubscribe(topic, verdict)

    def ask_for_losses(self) -> None:
        """Bring the tallies up to date with what the RMW has counted."""
        for name, subscription in self._subscriptions.items():
            self.tallies[name].reported += subscription.newly_lost()

    def _unsubscribe(self, topic: str, verdict: Verdict) -> None:
        self.skipped[topic] = verdict
        if topic in self.tallies and not self.tallies[topic].received:
            del self.tallies[topic]
        if subscription := self._subscriptions.pop(topic, None):
            subscription.close()

    def _subscribe(self, name: str, kind: str, offered: list[tuple[bool, bool]]) -> None:
        reliable, latched = (all(column) for column in zip(*offered, strict=True))
        tally = self.tallies.setdefault(name, Tally())
        tally.publishers = max(tally.publishers, len(offered))
        tally.latched = any(each[1] for each in offered) or is_static_topic(name)
        self.skipped.pop(name, None)
        old, schema = self._subscriptions.get(name), installed_schema(kind)
        depth = _FRAMES_DEPTH if sensor_kind_of(kind) else _DEPTH
        if old is None or (old.reliable and not reliable) or (old.topic.latched and not latched):
            if old:
                self._take(old)
                tally.reported += old.newly_lost()
                old.close()
            topic = Topic(name, kind, latched, schema, qos_text(offered))
            self._subscriptions[name] = RawSubscription(self._node, topic, depth, reliable=reliable)
        # A volatile subscription would miss what the latched ones among its publishers have kept.
        is_mixed = kind == types.TRANSFORMS and not latched and (True, True) in offered
        if is_mixed and name not in self._latched_too:
            self._latched_too[name] = RawSubscription(
                self._node, Topic(name, kind, True, schema), depth, reliable=True
            )

    def poll(self) -> bool:
        """Deliver what has arrived, and say whether more is waiting."""
        # A player's manifest says which of its topics hold the originals. They wait in their queues.
        if self._manifest is None and self.now() - self._manifest_seen < _MANIFEST_PATIENCE:
            if MANIFEST in self._subscriptions:
                self._take(self._subscriptions[MANIFEST])
            return False
        every = [*self._subscriptions.values(), *self._latched_too.values()]
        for subscription in every:
            self._take(subscription)
        return any(subscription.is_behind for subscription in every)

    def _take(self, subscription: RawSubscription) -> None:
        if not (messages := subscription.take()):
            return
        name, first, now = subscription.topic.name, messages[0][0], self.now()
        self._choice.arrive(name, first, _Arrival(subscription, messages, now), now)
        if name == MANIFEST and self._manifest is None:
            with suppress(MimicError, struct.error):
                self._manifest = decode_manifest(cdr.read_text(first, cdr.PREAMBLE)[0])
                self._choice.offer(dict(self.types), self._manifest)

    def _record(self, arrival: _Arrival) -> None:
        subscription, messages, now = arrival
        topic = subscription.topic
        received = [
            (info.get("received_timestamp") or time.time_ns(), data) for data, info in messages
        ]
        kept = self._deliver(topic, received)
        if subscription is self._latched_too.get(topic.name):
            return
        tally = self.tallies.get(topic.name) or self.tallies.setdefault(topic.name, Tally())
        tally.arrive(now, len(messages), sum(len(data) for data, _ in messages))
        tally.dropped += len(messages) - kept
        tally.overflowed |= len(messages) == subscription.depth
        if messages[0][1].get("publication_sequence_number"):
            tally.by_sequence([info["publication_sequence_number"] for _, info in messages])
        elif not middleware().reports_losses and _has_a_rate(subscription):
            with suppress(struct.error):
                tally.gaps.add([cdr.read_header(data)[0] for data, _ in messages])


def _has_a_rate(subscription: RawSubscription) -> bool:
    """Whether a gap in a topic's stamps is likely to be a loss."""
    kind = subscription.topic.type
    is_sensor = sensor_kind_of(kind) is not None or not subscription.reliable
    return is_sensor and "header" in (installed_fields(kind) or ())[:1]
