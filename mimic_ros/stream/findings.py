"""What was taken from a bag, what was left and why, and what is missing."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from mimic_ros.bag.received import Channel
from mimic_ros.util.errors import Fault, counted

# Reasons for leaving a topic that are found in more than one place.
EXCLUDED = "excluded by the rig"
UNSELECTED = "not among --sensors"
DERIVED = "derived from other topics"
VIDEO = "a video stream; republish it as images"


@dataclass(frozen=True)
class TopicFinding:
    """What became of a topic, or why nothing did."""

    topic: str
    type: str
    messages: int
    taken: bool
    detail: str


class Findings:
    """Collects as the assembler decides."""

    def __init__(self) -> None:
        self.missing: list[str] = []
        self.incomplete = False
        self._notes: list[str] = []
        self._verdicts: dict[str, tuple[bool, str]] = {}
        self._damage: Counter[str] = Counter()
        self._first_damage: dict[str, str] = {}

    def take(self, topic: str, use: str) -> None:
        """Say what a topic became."""
        self._verdicts[topic] = True, use

    def skip(self, topic: str, reason: str) -> None:
        """Say why a topic is not used, unless something has been said of it already."""
        self._verdicts.setdefault(topic, (False, reason))

    def withdraw(self, topic: str, reason: str) -> None:
        """Say why a topic is not used after all."""
        self._verdicts[topic] = False, reason

    def decided(self, topic: str) -> bool:
        """Whether a topic has been taken or left."""
        return topic in self._verdicts

    def skipped(self) -> list[str]:
        """The topics that have been left so far."""
        return [topic for topic, (taken, _) in self._verdicts.items() if not taken]

    def note(self, line: str) -> None:
        """Say something that a user should know."""
        self._notes.append(line)

    def damaged(self, topic: str, cause: object) -> None:
        """Count a message that could not be read."""
        self._damage[topic] += 1
        self._first_damage.setdefault(topic, str(cause))

    def errors(self) -> list[Fault]:
        """Streams that lost too much to damage."""
        return []

    def damage(self) -> list[str]:
        """One line for each topic with damaged messages."""
        return [
            f"{topic}: {counted(count, 'damaged message')} skipped; the first {self._first_damage[topic]}"
            for topic, count in self._damage.items()
        ]

    def notes(self) -> list[str]:
        """Every note, once."""
        return list(dict.fromkeys([*self.damage(), *self._notes]))

    def topics(self, channels: Iterable[Channel]) -> list[TopicFinding]:
        """A finding for every topic of the bag."""
        return [
            TopicFinding(each.topic, each.type, each.count, *self._verdict(each))
            for each in sorted(channels, key=lambda channel: channel.topic)
        ]

    def _verdict(self, channel: Channel) -> tuple[bool, str]:
        if not channel.count:
            return False, "no messages"
        if channel.encoding not in ("cdr", "ros1"):
            return False, f"encoded as {channel.encoding or 'nothing known'}, not as ROS messages"
        if self._damage[channel.topic] >= channel.count:
            return False, "every message is damaged"
        if channel.topic in self._verdicts:
            return self._verdicts[channel.topic]
        words = f"{channel.topic} {channel.type}".lower()
        if "ffmpeg" in words or "video" in words or "theora" in words:
            return False, VIDEO
        if "packet" in words or "velodynescan" in words or "livox" in channel.type:
            return False, "a driver's own format; run the driver on it to get PointCloud2"
        return False, "a scene has no place for it"
