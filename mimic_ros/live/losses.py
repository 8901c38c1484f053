"""Counts what arrived on a live topic, and what did not."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

_QUIET = 2.0  # Seconds, or five usual steps if that is longer.
_STAMPS_AT_ONCE = 512
_FEWEST_STEPS = 8
_JITTER = 0.25  # Of a period.
_MOST_MISSING = 0.8  # With more, the short steps are likelier to be bursts than the period.


class StampGaps:
    """Estimates losses from the stamps of one steady sensor, where the RMW tells nothing."""

    def __init__(self) -> None:
        self._stamps: list[int] = []
        self._earlier = 0

    def add(self, stamps: Iterable[int]) -> None:
        """Note header stamps, in the order of their arrival."""
        self._stamps += stamps
        if len(self._stamps) >= _STAMPS_AT_ONCE:
            self._earlier, self._stamps = self.missing, self._stamps[-1:]

    @property
    def missing(self) -> int:
        """How many periods have no message. Stamps that keep to no period say nothing."""
        if len(self._stamps) <= _FEWEST_STEPS or (steps := np.diff(self._stamps)).min() <= 0:
            return self._earlier
        period = np.median(steps[steps < 1.5 * np.percentile(steps, 10)])
        periods = np.maximum(np.round(steps / period), 1)
        is_steady = np.mean(np.abs(steps / period - periods) < _JITTER) >= 0.9
        # A long silence is reported as that.
        skipped = periods[(periods < 5) | (steps < _QUIET * 1e9)] - 1
        is_likely = skipped.sum() <= _MOST_MISSING * (skipped.sum() + len(steps))
        return self._earlier + (int(skipped.sum()) if is_steady and is_likely else 0)


@dataclass
class Tally:
    """One topic. Times are seconds since the recorder started."""

    latched: bool = False
    publishers: int = 1  # The most that it had at once.
    received: int = 0
    reported: int = 0  # Lost on the way here, says the RMW.
    dropped: int = 0  # Here, since the disk was behind.
    overflowed: bool = False  # Whether our queue was once found full.
    gaps: StampGaps = field(default_factory=StampGaps)
    size: int = 0
    longest_silence: float = 0.0
    first: float = 0.0
    last: float = 0.0
    _skipped: int = 0
    _first_number: int = 0
    _number: int = 0

    def arrive(self, now: float, count: int, size: int) -> None:
        """Count messages."""
        if now - self.last > _QUIET and self.silent(now):
            self.longest_silence = max(self.longest_silence, now - self.last)
        self.first = self.first if self.received else now
        self.received, self.size, self.last = self.received + count, self.size + size, now

    def by_sequence(self, numbers: Iterable[int]) -> None:
        """Count skipped sequence numbers. They also show what our own queue lost."""
        last = self._number
        for number in numbers:
            if not last:
                self._first_number = number
            elif number > last + 1:
                self._skipped += number - last - 1
            last = number
        self._number = last

    @property
    def lost(self) -> int:
        """What is known to be lost. The numbers of several publishers cannot be told apart."""
        return max(self.reported, self._skipped if self.publishers == 1 else 0)

    @property
    def estimated(self) -> int:
        """What the stamps suggest is lost."""
        return self.gaps.missing if self.publishers == 1 else 0

    @property
    def has_losses(self) -> bool:
        """Whether any are known or likely to have been lost on the way."""
        return bool(self.lost or self.overflowed or self.estimated)

    @property
    def missed(self) -> int:
        """What a publisher that started after us sent before it had found us."""
        before = self._first_number - 1
        is_known = before > 0 and self.publishers == 1 and not self.latched
        return before if is_known and before < self.rate * self.first else 0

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
        estimated = self.estimated
        found = {
            f"{self.lost} lost": self.lost,
            f"about {estimated} lost, estimated from gaps in the stamps": estimated,
            "some lost, since the recorder fell behind": self.overflowed and not self.lost,
            f"the first {self.missed} came before the publisher had found the recorder": self.missed,
            f"{self.dropped} dropped, since the disk was too slow": self.dropped,
            f"silent for the last {now - self.last:.0f} s": self.silent(now),
            f"once silent for {self.longest_silence:.0f} s": self.longest_silence,
            "no messages": not self.received,
        }
        return [text for text, applies in found.items() if applies]
