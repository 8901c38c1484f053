"""Finds where a clock steps, from the order in which messages were received."""

from collections.abc import Sequence

import numpy as np

from mimic_ros.geometry.arrays import Integers
from mimic_ros.geometry.time import LONGEST_LATENCY, SECOND, format_instant, usual_step
from mimic_ros.stream.clocks import (
    clock_offset,
    describe_offset,
    leads,
    without_latency,
)
from mimic_ros.stream.findings import Findings
from mimic_ros.stream.streams import Timed
from mimic_ros.util.errors import counted

_AHEAD = 10  # A step lasts if the stamps do not leap back to their old line within this many.
_YEAR_2001 = 10**18  # A clock before this has not been set.
_STEADY = SECOND // 2


def unroll_runs(streams: Sequence[Timed], findings: Findings) -> list[int]:
    """Where the clock steps for all, place each run after the one before. Gives what was added to each.

    Sorting alone would shuffle the runs together, and give frames the poses of another run.
    """
    jumps = {stream: _jumps(stream) for stream in streams if len(stream) > 1}
    leader = max(jumps, key=lambda stream: (len(jumps[stream]), len(stream)), default=None)
    if leader is None or not len(rows := jumps[leader]):
        return [0]
    moments, steps = leader.received[rows], leader.stamps[rows] - leader.stamps[rows - 1]
    # A slow stream cannot show a step that is shorter than its period.
    witnesses = [
        each
        for each in jumps
        if each.received.min() < max(moments[0], leader.received[rows[0] - 1])
        and moments[0] <= each.received.max()
        and (len(jumps[each]) or 3 * usual_step(each.stamps) < np.abs(steps).max())
    ]
    if 2 * sum(len(jumps[each]) > 0 for each in witnesses) <= len(witnesses):
        return [0]
    runs = {stream: _runs(stream, jumps.get(stream, moments[:0]), moments) for stream in streams}
    together = [
        each
        for each in streams
        if len(each)
        and (_steps_too(each, jumps.get(each), leader, rows) or not clock_offset(each, leader))
    ]
    shifts, ends = np.zeros(len(moments) + 1, np.int64), 0
    for run in range(len(shifts)):
        stamps = np.concatenate([each.stamps[runs[each] == run] for each in together])
        # Two seconds between runs make a dropout, which is never bridged.
        shifts[run] = ((ends - int(stamps.min())) // SECOND + 3) * SECOND if run else 0
        ends = int(stamps.max() + shifts[run])
    # The first run of a clock that has been set keeps its stamps.
    shifts -= shifts[np.argmax(leader.stamps[np.append(0, rows)] > _YEAR_2001)]
    for each in together:
        each.stamps = each.stamps + shifts[runs[each]]
    what = f"jumps back {counted(len(moments), 'time')}, first by {-steps[0] / SECOND:,.2f} s"
    if steps[0] > 0:
        what = "is set from {} s to {} s".format(
            *map(format_instant, leader.stamps[rows[0] - 1 :][:2].tolist())
        )
    findings.note(
        f"the clock {what}; each run is placed after the one before, "
        f"up to {np.abs(shifts).max() // SECOND} s from where it is stamped"
    )
    findings.needs_whole_bag = True
    return sorted(set(shifts.tolist()))


def _steps_too(stream: Timed, own: Integers | None, leader: Timed, rows: Integers) -> bool:
    return (
        own is not None
        and len(own) == len(rows)
        and bool(np.abs(stream.stamps[own] - leader.stamps[rows]).max() < LONGEST_LATENCY)
    )


def _jumps(stream: Timed) -> Integers:
    """The first message of each new run: back in time between rising stamps, or out of 1970."""
    stamps, steps = stream.stamps, np.diff(stream.stamps)
    rows = np.flatnonzero((steps < 0) | (steps > _YEAR_2001)) + 1
    usual, jumps, start = usual_step(stamps[:10_000]) if len(rows) else 0, [], 0
    for row in rows[np.abs(steps[rows - 1]) > usual // 2].tolist():
        before, after = stamps[max(start, row - 3) : row], stamps[row : row + _AHEAD]
        size, onward = abs(steps.item(row - 1)), np.diff(after)
        if (
            min(len(before), len(after)) < 2
            or (np.diff(before) < 0).any()
            or (onward[:2] < 0).any()
        ):
            continue
        # A late message, or one from the future, is no new run: the stamps return to their line.
        returns = np.abs(np.append(onward, np.diff(before))) > usual + size * 0.7
        if (
            not (
                returns & (np.abs(np.append(onward, np.diff(before))) < usual * 3 + size * 1.3)
            ).any()
            or size > LONGEST_LATENCY > after[0] - stamps[start] >= 0
        ):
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


def mend_stray_clocks(streams: Sequence[Timed], findings: Findings) -> None:
    """Where one stream's clock is off for part of the bag, move that part by the step that it takes."""
    stepping = {each: rows for each in streams if len(rows := _delay_steps(each))}
    steady = [each for each in streams if each not in stepping and len(each) > 1]
    if stepping and not steady and len(stepping) > 1:
        stream, rows = next(iter(stepping.items()))
        step = int(stream.stamps[rows[0]] - stream.stamps[rows[0] - 1])
        findings.note(
            f"all clocks step by {step / SECOND:,.2f} s, at {format_instant(int(stream.stamps[rows[0]]))} s"
        )
    if not (stepping and steady):
        return
    reference = max(steady, key=len)
    for stream, rows in stepping.items():
        parts = np.split(np.arange(len(stream)), rows)
        all_leads = leads(stream, reference)
        levels = [int(np.median(all_leads[each])) for each in parts]
        right = min(levels, key=abs)
        is_steady = all(
            np.ptp(np.percentile(all_leads[each], (10, 90))) < _STEADY for each in parts
        )
        for part, level in (
            zip(parts, levels, strict=True) if is_steady and abs(right) < SECOND else ()
        ):
            if abs(offset := without_latency(level - right)) > _STEADY and len(part) > 2:
                stream.stamps = stream.stamps.copy()
                stream.stamps[part] -= offset
                findings.partly(stream.topic)
                findings.needs_whole_bag = True
                findings.note(
                    f"{stream.topic}: its clock is {describe_offset(offset)} for {counted(len(part), 'message')}, "
                    "as their receive times show; they are moved by that"
                )


def _delay_steps(stream: Timed) -> Integers:
    """The rows at which the stamps leap while the messages keep arriving as before."""
    steps = np.diff(stream.stamps)
    rows = np.flatnonzero((steps < -_STEADY) | (steps > _STEADY))
    arrivals = stream.received[rows + 1] - stream.received[rows]
    leaps = np.abs(steps[rows] - arrivals)
    rows = rows[(leaps > _STEADY) & (leaps > 2 * np.abs(arrivals))] + 1
    return np.asarray(rows if len(rows) <= len(stream) // 6 else rows[:0])
