"""Which topics of a live graph to record: by what arrives on them, and the rules of `to-scene`."""

import dataclasses
import struct
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from mimic_ros.convert.registry import collector_for, sensor_kind_of
from mimic_ros.kinds.discovery import Candidate, sensor_name, stated_topic, with_rig
from mimic_ros.kinds.extras.roles import is_measured, is_noise
from mimic_ros.kinds.sensor_kind import SensorKind
from mimic_ros.rig.model import Rig
from mimic_ros.rig.resolver import COMPRESSED
from mimic_ros.ros import types
from mimic_ros.ros.layout import Layout
from mimic_ros.scene.model import SensorType
from mimic_ros.scene.names import sensor_tokens
from mimic_ros.stream.findings import (
    EXCLUDED,
    NOISE,
    REPEATED,
    UNSELECTED,
    VIDEO,
    Outcome,
    Verdict,
)
from mimic_ros.stream.manifest_v2 import Manifest
from mimic_ros.stream.streams import Shape
from mimic_ros.util.errors import DamagedError

T = TypeVar("T")

_PATIENCE = 1.0  # Seconds that a camera's second-best topic waits for the best one to speak.
_SILENCE = 2.0  # Seconds after which a sensor's other topics are tried again.


@dataclass
class _Heard(Generic[T]):
    candidate: Candidate
    first: float
    last: float
    held: list[T] = field(default_factory=list)


class TopicChoice(Generic[T]):
    """A driver may advertise a topic and never send on it, so no choice is made by names alone.

    Times are seconds of any steady clock. `T` is whatever stands for a message.
    """

    def __init__(
        self,
        rig: Rig,
        sensors: Collection[str] | None,
        extra: Sequence[str],
        record: Callable[[T], object],
    ) -> None:
        self._rig, self._sensors, self._record = rig, sensors, record
        self._extra, self._now = extra, 0.0
        self._offered: Mapping[str, str] = {}
        self._settled: dict[str, Verdict | None] = {}  # By type, rig or manifest; None to record.
        self._heard: dict[str, _Heard[T]] = {}
        self._chosen: dict[str, Verdict | None] = {}  # By what arrived.

    def offer(self, offered: Mapping[str, str], manifest: Manifest | None) -> None:
        """Say which topics have publishers, and their types."""
        self._offered = offered
        declared = _declared(manifest, self._rig, self._sensors) if manifest else {}
        self._settled = {}
        for topic, kind in offered.items():
            if self._rig.excludes(topic):
                self._settled[topic] = EXCLUDED
            elif topic in declared:
                self._settled[topic] = declared[topic]
            elif self._rig.names_extra(topic, self._extra):
                self._settled[topic] = None
            elif not collector_for(topic, kind) and is_noise(topic, kind):
                self._settled[topic] = NOISE
            elif not sensor_kind_of(kind):
                # image_transport encodes a camera's other forms only while they have a subscriber.
                base = topic.rpartition("/")[0]
                is_form = offered.get(base) == types.IMAGE and is_measured(topic, kind)
                self._settled[topic] = (
                    Verdict(Outcome.DERIVED, f"the same camera as {base}") if is_form else None
                )

    def verdict(self, topic: str) -> Verdict | None:
        """Why an offered topic is not listened to; None if it is."""
        if topic in self._settled or topic in self._chosen:
            return self._settled.get(topic, self._chosen.get(topic))
        # Subscribing to a transport that does not suit a camera makes its driver log errors.
        base = topic.rpartition("/")[0]
        is_raw = self._offered.get(base) == types.IMAGE and self._is_recorded(base)
        if topic not in self._heard and is_raw and self._now - self._heard[base].last < _SILENCE:
            return Verdict(Outcome.DERIVED, f"the same camera as {base}")
        return None

    def _is_recorded(self, topic: str) -> bool:
        return topic in self._chosen and self._chosen[topic] is None

    def arrive(self, topic: str, data: bytes, message: T, now: float) -> None:
        """Record a message, drop it, or hold it until its topic is judged."""
        if topic in self._settled or topic not in self._offered:
            if self._settled.get(topic) is None:
                self._record(message)
            return
        if (heard := self._heard.get(topic)) is None:
            heard = self._heard[topic] = _Heard(
                _candidate(topic, self._offered[topic], data), now, now
            )
        heard.last = now
        if topic not in self._chosen:
            heard.held.append(message)
            self._judge(topic, now)
        elif self._chosen[topic] is None:
            self._record(message)

    def review(self, now: float, *, final: bool = False) -> None:
        """Judge the topics that have waited long enough, and listen again where a sensor fell silent."""
        self._now = now
        for topic in sorted(self._heard.keys() - self._chosen.keys()):
            self._judge(topic, now, final=final)
        if any(
            self._is_recorded(topic) and 0 < now - each.last - _SILENCE < 1
            for topic, each in self._heard.items()
        ):
            for topic, verdict in list(self._chosen.items()):
                if (
                    verdict
                    and verdict.outcome is Outcome.DERIVED
                    and now - self._heard[topic].first > _SILENCE
                ):
                    del self._chosen[topic], self._heard[topic]

    def _judge(self, topic: str, now: float, *, final: bool = False) -> None:
        heard, kind = self._heard[topic], sensor_kind_of(self._heard[topic].candidate.type)
        assert kind
        # What is recorded stays, so that a camera does not change its form midway.
        alive = [
            dataclasses.replace(
                each.candidate,
                forced=self._is_recorded(name)
                and name != topic
                and kind.sensor_types == ("camera",),
            )
            for name, each in self._heard.items()
            if each.candidate.type in kind.decoders
            and (now - each.last < _SILENCE or name == topic)
            and not self._chosen.get(name)
        ]
        silent = [
            Candidate(name, offered, Shape(heard.candidate.shape.frame))
            for name, offered in self._offered.items()
            if offered in kind.decoders
            and name not in self._heard
            and not self.verdict(name)
            and name not in self._settled
        ]
        result = kind.choose(with_rig(alive, self._rig))[topic]
        may_lose = (
            not isinstance(result, Verdict)
            and kind.choose(with_rig([*alive, *silent], self._rig))[topic] != result
        )
        if may_lose and now - heard.first < _PATIENCE and not final:
            return
        self._chosen[topic] = verdict = self._verdict_on(topic, kind, result)
        for message in heard.held if verdict is None else ():
            self._record(message)
        heard.held.clear()

    def _verdict_on(
        self, topic: str, kind: SensorKind, result: SensorType | Verdict
    ) -> Verdict | None:
        result = "camera" if result == VIDEO else result  # Its size shows only once it is decoded.
        if isinstance(result, Verdict):
            if result.outcome is Outcome.DERIVED:
                return result
            # A depth image is still a sensor's data, which the scene keeps as it is.
            return None if self._sensors is None else UNSELECTED
        names = {
            name
            for name, entry in self._rig.sensors(result).items()
            if stated_topic(entry, [topic])
        }
        known_as = names or {sensor_name(topic, result, kind.generic_words)}
        return None if self._sensors is None or known_as & set(self._sensors) else UNSELECTED


def _candidate(topic: str, kind: str, data: bytes) -> Candidate:
    sensor_kind = sensor_kind_of(kind)
    assert sensor_kind
    try:
        peek = sensor_kind.decoders[kind].peek(Layout(data), lambda: data)
    except (DamagedError, struct.error):
        return Candidate(topic, kind)
    return Candidate(topic, kind, peek.shape, is_encoded=sensor_kind.decoders[kind].is_encoded)


def _declared(
    manifest: Manifest, rig: Rig, sensors: Collection[str] | None
) -> dict[str, Verdict | None]:
    """What a player's manifest says of its topics. A topic that the rig reads from is recorded."""
    verdicts: dict[str, Verdict | None] = dict.fromkeys(manifest.repeated, REPEATED)
    for sensor, token, route in zip(
        manifest.scene.sensors, sensor_tokens(manifest.scene), manifest.wiring.routes, strict=True
    ):
        verdict = (
            None if sensors is None or sensor.name in sensors or token in sensors else UNSELECTED
        )
        verdicts[route.topic.removesuffix(COMPRESSED)] = Verdict(
            Outcome.REPEATED, f"the same camera as {route.topic}"
        )
        verdicts |= dict.fromkeys(
            filter(None, (route.topic, route.pose_topic, route.camera_info)), verdict
        )
    verdicts |= dict.fromkeys(manifest.extra_topics)
    chosen = {
        name
        for key, name in rig.topics.items()
        if name != getattr(manifest.wiring.topics, key, None)
    }
    return {topic: verdict for topic, verdict in verdicts.items() if topic not in chosen}
