"""Puts the streams of other people's bags on one time line, or says that they are not."""

import numpy as np

from mimic_ros.geometry.arrays import Integers
from mimic_ros.geometry.time import BETWEEN_CLOCKS, FOREVER, LONGEST_LATENCY, SECOND, format_instant
from mimic_ros.stream.findings import Findings
from mimic_ros.stream.streams import Series, Timed
from mimic_ros.util.errors import counted

_LEAP_SECONDS = (0, 18, 19, 37)  # Between UTC, GPS time and TAI.
_ZONE = 1800 * SECOND


def fill_zero_stamps(stream: Timed, findings: Findings) -> None:
    """Use receive times where a driver wrote no stamp."""
    unstamped = stream.stamps == 0
    if not unstamped.any():
        return
    delay = 0
    if not unstamped.all():
        # Simulated time does begin at 0, and so does a clock that restarts.
        before, after = np.append(FOREVER, stream.stamps[:-1]), np.append(stream.stamps[1:], 0)
        unstamped &= ~((after > 0) & (after < LONGEST_LATENCY) & (before > after))
        delay = _median((stream.received - stream.stamps)[stream.stamps != 0])
    stream.stamps = np.where(unstamped, stream.received - delay, stream.stamps)
    if (stream.stamps[unstamped] != 0).any():
        findings.note(
            f"{stream.topic}: {counted(int(unstamped.sum()), 'message')} stamped 0, so receive time is used"
        )


def note_disorder(stream: Timed, findings: Findings) -> None:
    """Say if a stream's stamps were out of order or repeated."""
    late = int((np.diff(stream.stamps) < 0).sum())
    repeated = int((np.diff(np.sort(stream.stamps)) == 0).sum())
    if late:
        findings.note(f"{stream.topic}: {counted(late, 'stamp')} out of order, now sorted")
    if repeated:
        fate = (
            "the last pose of each is kept" if isinstance(stream, Series) else "every frame is kept"
        )
        findings.note(f"{stream.topic}: {counted(repeated, 'stamp')} repeated; {fate}")


def leads(stream: Timed, reference: Timed) -> Integers:
    """How far each stamp lies ahead of what the reference stamped when it was received."""
    order = np.argsort(reference.received, kind="stable")
    nearest = order[
        np.searchsorted(reference.received[order], stream.received).clip(0, len(order) - 1)
    ]
    return np.asarray(
        (stream.stamps - stream.received)
        - (reference.stamps[nearest] - reference.received[nearest])
    )


def clock_offset(stream: Timed, reference: Timed) -> int:
    """How far a stream's clock runs ahead of the reference's; 0 if it is the same clock."""
    offset = _median(leads(stream, reference))
    first, last = (
        int(pick(stream.stamps)) - int(pick(reference.stamps)) for pick in (np.min, np.max)
    )
    # Receive times alone prove nothing: a converter may have written them in any order.
    if abs(offset) > LONGEST_LATENCY and abs(first - offset) + abs(last - offset) < abs(
        first
    ) + abs(last):
        return without_latency(offset)
    apart = _median(stream.stamps) - _median(reference.stamps)
    return apart if abs(apart) > BETWEEN_CLOCKS else 0


def without_latency(offset: int) -> int:
    """A measured offset is off by the latency. Near one between time scales or zones, it is that."""
    zone = round(offset / _ZONE) * _ZONE if abs(offset) < 100 * _ZONE else 0
    for known in (zone + sign * each * SECOND for each in _LEAP_SECONDS for sign in (1, -1)):
        if known and abs(known - offset) < 0.4 * SECOND:
            return known
    return offset


def describe_offset(offset: int) -> str:
    """`37 s ahead`."""
    return f"{format_instant(abs(offset) // 10**6 * 10**6)} s {'ahead' if offset > 0 else 'behind'}"


def _median(values: Integers) -> int:
    return int(np.sort(values)[len(values) // 2])
