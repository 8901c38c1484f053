"""What was taken from a bag, what was skipped and why, and what is missing."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from mimic_ros.bag.channels import ROS_ENCODINGS, Channel, Need
from mimic_ros.scene.extra_topics import ExtraTopic
from mimic_ros.util.errors import DamagedError, Fault, UnsupportedError, counted, without_numbers

MOST_DAMAGE = 0.01  # A stream that loses a larger share fails the job.


class Outcome(str, Enum):
    """What became of a topic."""

    TAKEN = "taken"  # All that it holds is in the scene.
    USED = "used"  # The scene holds part of it.
    KEPT = "kept"  # As an extra topic, whatever else became of it.
    REPEATED = "repeated"  # It only says again what other topics do.
    DERIVED = "derived"  # Another form of a sensor, or a stack's output.
    EXCLUDED = "excluded"  # By the user's rig or options.
    UNUSED = "unused"
    EMPTY = "empty"


class Verdict(NamedTuple):
    """An outcome, with what the topic became or why it did not."""

    outcome: Outcome
    detail: str


EXCLUDED = Verdict(Outcome.EXCLUDED, "excluded by the rig")
UNSELECTED = Verdict(Outcome.EXCLUDED, "not among --sensors")
REPEATED = Verdict(Outcome.REPEATED, "derived from other topics")
NOISE = Verdict(Outcome.DERIVED, "logs, a clock, markers or debug output")
VIDEO = Verdict(Outcome.UNUSED, "a video stream")
PACKETS = Verdict(Outcome.UNUSED, "packets that only their own driver decodes")
_IN_THE_SCENE = (Outcome.TAKEN, Outcome.USED)


@dataclass(frozen=True)
class TopicFinding:
    """What became of a topic, or why nothing did."""

    topic: str
    type: str
    messages: int
    taken: bool
    detail: str
    outcome: Outcome
    unreadable: bool = False  # It should have given frames or poses, and none could be read.


class Findings:
    """Collects as the assembler decides."""

    def __init__(self) -> None:
        self.channels: list[Channel] = []
        self.missing: list[str] = []
        self.incomplete = False  # The bag ends early, or lacks files.
        self.damaged_parts = False
        self.needs_whole_bag = False  # The part that was read is not enough to decide by.
        self.contradictions: list[str] = []  # The lines of `missing` that other poses would settle.
        self.unplaced_boxes = False  # Tracks that only lack ego poses to become actors.
        self.poses_from = ""  # The source of the ego poses, and why where it had a rival.
        self.failures: list[Fault] = []
        self.read: Counter[str] = Counter()  # How many messages of each topic were looked at.
        self._notes: list[str] = []
        self._verdicts: dict[str, Verdict] = {}
        self._partial: set[str] = set()
        self._originals: set[str] = set()
        self._kept: set[Channel] = set()
        self._damage: Counter[str] = Counter()
        self._first_damage: dict[str, str] = {}
        self._unsupported: dict[str, str] = {}

    def take(self, topic: str, use: str, *, whole: bool = True) -> None:
        """Say what a topic became, and whether the scene then holds all of it. If not, it is kept too."""
        if not whole:
            self._originals.add(topic)
        self._verdicts[topic] = Verdict(Outcome.TAKEN if whole else Outcome.USED, use)

    def skip(self, topic: str, reason: Verdict | str) -> None:
        """Say why a topic is not used, unless something has been said of it already."""
        self._verdicts.setdefault(
            topic, Verdict(Outcome.UNUSED, reason) if isinstance(reason, str) else reason
        )

    def withdraw(self, topic: str, reason: Verdict) -> None:
        """Say why a topic is not used after all."""
        self._verdicts[topic] = reason

    def keep(self, channel: Channel) -> None:
        """Say that a channel is an extra topic."""
        self._kept.add(channel)

    def keep_described(self, topics: Iterable[ExtraTopic]) -> None:
        """List the extra topics of a source that is no bag."""
        channels = {(each.topic, each.type): each for each in self.channels}
        for each in topics:
            if (key := each.topic[:2]) not in channels:
                self.channels.append(
                    channels.setdefault(
                        key, Channel(*key, each.topic.serialization, len(self.channels))
                    )
                )
            channels[key].count += len(each)
            self.keep(channels[key])

    def is_original(self, topic: str) -> bool:
        """Whether the scene holds only what was made of a topic."""
        return topic in self._originals

    def outcome(self, channel: Channel) -> Outcome:
        """What has become of a channel so far."""
        return self._verdict(channel).outcome

    def decided(self, topic: str) -> bool:
        """Whether a topic has been taken or skipped."""
        return topic in self._verdicts

    def is_used(self, topic: str) -> bool:
        """Whether the scene holds anything of a topic."""
        return topic in self._verdicts and self._verdicts[topic].outcome in _IN_THE_SCENE

    def note(self, line: str) -> None:
        """Say something that a user should know."""
        self._notes.append(line)

    def partly(self, topic: str) -> None:
        """Say that the scene lacks part of a topic that it takes."""
        self._partial.add(topic)

    def damaged(self, topic: str, cause: DamagedError | str, count: int = 1) -> None:
        """Count messages that could not be read."""
        self.partly(topic)
        if isinstance(cause, UnsupportedError):
            self._unsupported.setdefault(topic, cause.cause)
        elif count:
            self._damage[topic] += count
            self._first_damage.setdefault(topic, cause if isinstance(cause, str) else cause.cause)

    def absorb(self, other: "Findings") -> None:
        """Add the findings of another part of the same bag."""
        told = {without_numbers(line) for line in self._notes}
        self._notes += [line for line in other._notes if without_numbers(line) not in told]
        self.missing += [line for line in other.missing if line not in self.missing]
        self._verdicts |= {
            topic: each for topic, each in other._verdicts.items() if not self.is_used(topic)
        }
        self._partial |= other._partial
        self._kept |= other._kept
        self._damage += other._damage
        self.read += other.read
        self._first_damage = other._first_damage | self._first_damage
        self._unsupported |= other._unsupported

    def notes(self) -> list[str]:
        """Every note, once."""
        damage = [
            f"{topic}: {counted(count, 'damaged message')} skipped; the first {self._first_damage[topic]}"
            for topic, count in self._damage.items()
        ]
        unsupported = [f"{topic}: {cause}" for topic, cause in self._unsupported.items()]
        return list(dict.fromkeys([*damage, *unsupported, *self._notes]))

    def errors(self) -> list[Fault]:
        """The streams that lost too much to damage."""
        faults = list(self.failures)
        for channel in self.channels:
            lost = channel.lost + self._damage[channel.topic]
            total = channel.lost + self.read[channel.topic]
            wanted = channel.need and self._verdict(channel).outcome in (
                *_IN_THE_SCENE,
                Outcome.UNUSED,
            )
            if wanted and lost > MOST_DAMAGE * total:
                problem = f"lost {lost:,} of {counted(total, 'message')} to damage; restore the bag from a copy"
                faults.append(Fault(channel.topic, problem))
        return faults

    def topics(self) -> list[TopicFinding]:
        """A finding for every topic of the bag."""
        return [
            TopicFinding(
                each.topic,
                each.type,
                each.count,
                outcome in _IN_THE_SCENE,
                detail,
                self._final(each, outcome),
                outcome is Outcome.UNUSED and each.topic in self._partial,
            )
            for each in sorted(self.channels, key=lambda channel: channel.topic)
            for outcome, detail in [self._verdict(each)]
        ]

    def _final(self, channel: Channel, outcome: Outcome) -> Outcome:
        return (
            Outcome.KEPT if channel in self._kept and outcome is not Outcome.EXCLUDED else outcome
        )

    def _verdict(self, channel: Channel) -> Verdict:
        topic = channel.topic
        if not channel.count:
            return (
                Verdict(Outcome.UNUSED, "every message is damaged")
                if channel.lost
                else Verdict(Outcome.EMPTY, "no messages")
            )
        if channel.encoding not in ROS_ENCODINGS:
            return Verdict(
                Outcome.UNUSED,
                f"encoded as {channel.encoding or 'nothing known'}, not as ROS messages",
            )
        if self._damage[topic] >= channel.count:
            return Verdict(Outcome.UNUSED, "every message is damaged")
        if topic in self._unsupported and not self.is_used(topic):
            return Verdict(Outcome.UNUSED, self._unsupported[topic])
        verdict = self._verdicts.get(topic) or unread_verdict(topic, channel.type)
        if verdict.outcome in _IN_THE_SCENE and channel.need <= Need.PLACE:
            verdict = unread_verdict(topic, channel.type)  # The topic also has a type that is read.
        is_partial = verdict.outcome is Outcome.TAKEN and topic in self._partial
        return verdict._replace(outcome=Outcome.USED) if is_partial else verdict


def unread_verdict(topic: str, kind: str) -> Verdict:
    """Why a topic of a type that no kind of data claims is skipped."""
    words = f"{topic} {kind}".lower()
    if "ffmpeg" in words or "video" in words or "theora" in words:
        return VIDEO
    if "packet" in words or "pandarscan" in words or "rslidarscan" in words:
        return PACKETS
    return Verdict(Outcome.UNUSED, "MIMIC has no place for it")
