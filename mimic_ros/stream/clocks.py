"""Puts the streams of other people's bags on one time line, or says that they are not."""

from collections.abc import Sequence

import numpy as np

from mimic_ros.geometry.arrays import Integers
from mimic_ros.geometry.time import BETWEEN_CLOCKS, SECOND, format_instant, usual_step
from mimic_ros.stream.findings import Findings
from mimic_ros.stream.streams import Series, Timed
from mimic_ros.util.errors import counted

_LONGEST_LATENCY = 5 * SECOND


def fill_zero_stamps(stream: Timed, findings: Findings) -> None:
    """Use receive times where a driver wrote no stamp."""
    unstamped = stream.stamps == 0
    if not unstamped.any():
        return
    delay = 0
    if not unstamped.all():
        if np.abs(stream.stamps[~unstamped]).min() < _LONGEST_LATENCY and not unstamped[1:].any():
            return  # Simulated time, which does begin at 0.
        delay = _median((stream.received - stream.stamps)[~unstamped])
    stream.stamps = np.where(unstamped, stream.received - delay, stream.stamps)
    if (stream.stamps[unstamped] != 0).any():
        findings.note(
            f"{stream.topic}: {counted(int(unstamped.sum()), 'message')} stamped 0, so receive time is used"
        )


def unroll_loops(streams: Sequence[Timed], findings: Findings) -> list[int]:
    """Where the clock jumps back for all, move what follows to after what came before.

    Sorting alone would shuffle the runs together, and give frames the poses of another run.
    """
    jumps = {stream: _jumps(stream) for stream in streams if len(stream) > 1}
    leader = max(jumps, key=lambda stream: (len(jumps[stream]), len(stream)), default=None)
    if leader is None or not len(jumps[leader]):
        return [0]
    moments = leader.received[jumps[leader]]
    witnesses = [each for each in jumps if each.received.min() < moments[0] <= each.received.max()]
    if 2 * sum(len(jumps[each]) > 0 for each in witnesses) <= len(witnesses):
        return [0]
    runs = {stream: _runs(stream, jumps.get(stream, moments[:0]), moments) for stream in streams}
    together = [each for each in streams if len(each) and not clock_offset(each, leader)]
    ends, shift, shifts = -(2**62), 0, []
    for run in range(len(moments) + 1):
        stamps = np.concatenate([each.stamps[runs[each] == run] for each in together])
        if len(stamps):
            # Two seconds between runs make a dropout, which is never bridged.
            shift = max((ends - int(stamps.min())) // SECOND + 3, 0) * SECOND if run else 0
            shifts.append(shift)
            ends = int(stamps.max()) + shift
            for each in together:
                each.stamps = each.stamps + shift * (runs[each] == run)
    findings.note(
        f"the clock jumps back {counted(len(moments), 'time')}, as when a source loops; "
        f"each run is placed after the one before, the last {shift // SECOND} s later than stamped"
    )
    return sorted(set(shifts))


def _jumps(stream: Timed) -> Integers:
    """The first message of each new run: far back in time, between rising stamps."""
    stamps, steps = stream.stamps, np.diff(stream.stamps)
    back = np.flatnonzero(steps < -max(2 * usual_step(stamps), SECOND // 10)) + 1
    jumps, start = [], 0
    for row in back.tolist():
        before, after = stamps[max(start, row - 3) : row], stamps[row : row + 3]
        if (
            min(len(before), len(after)) < 2
            or (np.diff(before) < 0).any()
            or (np.diff(after) < 0).any()
        ):
            continue
        # One late message, or one from the future, is no new run.
        again = after[0] <= stamps[start] + SECOND // 2 or before[-1] - after[0] > _LONGEST_LATENCY
        if again and after[-1] <= before[-1] and after[0] < before[-2]:
            jumps.append(start := row)
    return np.array(jumps, np.int64)


def _runs(stream: Timed, jumps: Integers, moments: Integers) -> Integers:
    """The run of each message: by the stream's own jumps, or else by when it was received."""
    if len(jumps) == len(moments):
        return np.searchsorted(jumps, np.arange(len(stream)), "right")
    runs = np.searchsorted(moments, stream.received, "right")
    for part in np.split(np.arange(len(stream)), jumps) if len(jumps) else ():
        # Latency puts the ends of a run on the wrong side of the moment.
        inner = np.searchsorted(moments, stream.received[part[0]] + SECOND // 2, "right")
        outer = np.searchsorted(moments, stream.received[part[-1]] - SECOND // 2, "right")
        runs[part] = runs[part].clip(min(inner, outer), max(inner, outer))
    return runs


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


def clock_offset(stream: Timed, reference: Timed) -> int:
    """How far a stream's clock runs ahead of the reference's; 0 if it is the same clock."""
    order = np.argsort(reference.received, kind="stable")
    nearest = order[
        np.searchsorted(reference.received[order], stream.received).clip(0, len(order) - 1)
    ]
    offset = _median(
        (stream.stamps - stream.received) - (reference.stamps - reference.received)[nearest]
    )
    first, last = (
        int(pick(stream.stamps)) - int(pick(reference.stamps)) for pick in (np.min, np.max)
    )
    # Receive times alone prove nothing: a converter may have written them in any order.
    if abs(offset) > _LONGEST_LATENCY and abs(first - offset) + abs(last - offset) < abs(
        first
    ) + abs(last):
        return offset
    apart = _median(stream.stamps) - _median(reference.stamps)
    return apart if abs(apart) > BETWEEN_CLOCKS else 0


def describe_offset(offset: int) -> str:
    """`37 s ahead`."""
    return f"{format_instant(abs(offset) // 10**6 * 10**6)} s {'ahead' if offset > 0 else 'behind'}"


def _median(values: Integers) -> int:
    return int(np.sort(values)[len(values) // 2])
