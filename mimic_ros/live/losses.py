"""Counts what arrived on a live topic, and what did not."""

from collections import deque
from dataclasses import dataclass, field

from mimic_ros.geometry.time import SECOND

_QUIET = 2.0  # Seconds, or five usual steps if that is longer.


@dataclass
class Tally:
    """One topic. Times are seconds of any steady clock."""

    latched: bool = False
    publishers: int = 1
    received: int = 0
    lost: int = 0  # On the way here.
    dropped: int = 0  # Here, since the disk was behind.
    estimated: bool = False
    size: int = 0
    longest_silence: float = 0.0
    first: float = 0.0
    last: float = 0.0
    _sequences: dict[object, int] = field(default_factory=dict)
    _steps: deque[int] = field(default_factory=lambda: deque(maxlen=21))
    _stamp: int = 0

    def arrive(self, now: float, size: int) -> None:
        """Count a message."""
        if self.received and self.silent(now):
            self.longest_silence = max(self.longest_silence, now - self.last)
        self.first = self.first if self.received else now
        self.received, self.size, self.last = self.received + 1, self.size + size, now

    def by_sequence(self, number: int, publisher: object | None) -> None:
        """Count the numbers that a publisher skipped.

        Before Kilted a message does not name its publisher, and is given to the one whose last
        number is closest below its own.
        """
        known = self._sequences
        if publisher is None:
            publisher = max(
                (each for each, last in known.items() if last < number),
                key=known.__getitem__,
                default=len(known),
            )
            if len(known) < self.publishers and known.get(publisher) != number - 1:
                publisher = len(known)
        self.lost += max(number - known.get(publisher, number) - 1, 0)
        known[publisher] = number

    def by_stamp(self, stamp: int) -> None:
        """Estimate losses from gaps in a steady rate, for ROS releases without sequence numbers."""
        step, self._stamp, self.estimated = stamp - self._stamp, stamp, True
        if self.received > 1 and 0 < step < 3600 * SECOND:
            self._steps.append(step)
            usual = sorted(self._steps)[(len(self._steps) - 1) // 2]
            if len(self._steps) >= 4 and step > 1.75 * usual:
                self.lost += round(step / usual) - 1

    @property
    def rate(self) -> float:
        """Messages a second."""
        return (self.received - 1) / (self.last - self.first) if self.last > self.first else 0.0

    def silent(self, now: float) -> bool:
        """Whether a topic that had a rate has stopped."""
        return (
            not self.latched
            and self.received > 2
            and now - self.last > max(_QUIET, 5 / max(self.rate, 1e-9))
        )

    def troubles(self, now: float) -> list[str]:
        """What is wrong, in words."""
        found = {
            f"{self.lost} lost{' (estimated from stamps)' * self.estimated}": self.lost,
            f"{self.dropped} dropped, since the disk was too slow": self.dropped,
            f"silent for the last {now - self.last:.0f} s": self.silent(now),
            f"once silent for {self.longest_silence:.0f} s": self.longest_silence,
            "no messages": not self.received,
        }
        return [text for text, applies in found.items() if applies]
