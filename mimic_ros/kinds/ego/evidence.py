"""Weighs poses against what else the bag says of the drive. Every source is judged here."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mimic_ros.geometry.arrays import Floats, Integers
from mimic_ros.geometry.poses import IDENTITY_POSE, rotate
from mimic_ros.geometry.time import SECOND
from mimic_ros.geometry.track import Track
from mimic_ros.geometry.travel import Travel, measure_travel

_FASTEST = 150.0  # Metres a second.
_FASTEST_SIDEWAYS = 3.0
_FASTEST_REVERSE = 6.0
_SLIP = np.radians(10)  # Between a heading and the course of a fix.
_FAR_OFF = np.radians(25)
_LEAST_ZIGZAG = 0.1  # Metres.
_BLOCKS, _BLOCK = 20, 500  # A zigzag is looked for in this many runs of this many poses.


class Objection(NamedTuple):
    """What speaks against some poses. Unless it is `fatal`, they serve where nothing is better."""

    problem: str
    fatal: bool = True
    remedy: str = ""


@dataclass(frozen=True, eq=False)
class Motion:
    """The positions on some topic, with any velocities that it states in its body axes."""

    name: str
    track: Track
    is_fix: bool = False
    twists: Floats | None = None

    @cached_property
    def travel(self) -> Travel:
        """Where it clearly moves."""
        return measure_travel(self.track, noisy=self.is_fix)

    def extent(self, other: Track) -> float:
        """How far apart its positions lie while another track lasts."""
        rows = slice(*np.searchsorted(self.track.instants, other.instants[[0, -1]] + (0, 1)))
        positions = self.track.poses[rows if len(other) > 1 else slice(None), :3]
        positions = positions[:: len(positions) // 2000 + 1]
        if not len(positions):
            return 0.0
        return float(np.linalg.norm(np.subtract(*np.percentile(positions, (97, 3), axis=0))))


def weigh(own: Motion, witnesses: Sequence[Motion]) -> Objection | None:
    """The gravest objection to a vehicle's poses. `witnesses` are the other accounts of its motion."""
    found = [*_scale(own, witnesses), *_zigzag(own.track), *_heading(own, witnesses), *_level(own)]
    if not (own.travel.is_clear if own.is_fix else own.track.moves):
        found.append(Objection("stands still", fatal=False))
    return max(found, key=lambda each: each.fatal, default=None)


def _scale(own: Motion, witnesses: Sequence[Motion]) -> Iterator[Objection]:
    if own.travel.is_clear and (speed := np.median(own.travel.speeds)) > _FASTEST:
        yield Objection(f"moves at {speed:,.0f} m/s, so it is not in metres")
    for other in () if own.is_fix else witnesses:
        # Only a fix is surely in metres. Any other witness just shows that the vehicle moves.
        if (other.is_fix or not own.travel.is_clear) and other.travel.is_clear:
            mine, theirs = own.extent(other.track), other.extent(own.track)
            low, high = (0.3, 3.0) if other.is_fix else (0.05, np.inf)
            if (
                theirs > (other.travel.least if other.is_fix else 1)
                and not low < mine / theirs < high
            ):
                yield Objection(f"moves {mine:,.1f} m while {other.name} moves {theirs:,.1f} m")
    if own.twists is not None and len(own.track) > 1 and not own.travel.is_clear:
        seconds = np.minimum(np.diff(own.track.instants) / SECOND, 1)
        said = float(np.linalg.norm(seconds @ own.twists[1:]))
        if said > 5 and (mine := own.extent(own.track)) < 0.01 * said:
            yield Objection(f"moves {mine:,.1f} m while its twist says {said:,.1f} m")


def _zigzag(track: Track) -> Iterator[Objection]:
    """Two publishers make jumps that undo each other, which noise and relocalisation do not."""
    undone, total, size = 0, 0, 0.0
    for start in range(0, len(track) - 8, max(len(track) // _BLOCKS, _BLOCK)):
        block = track[start : start + _BLOCK]
        positions, seconds = block.poses[:, :3], (block.instants - block.instants[0]) / SECOND
        before, after = (
            (np.arange(len(block) - 1) + each).clip(0, len(block) - 1) for each in (-10, 10)
        )
        pace = (positions[after] - positions[before]) / (seconds[after] - seconds[before])[:, None]
        steps, expected = np.diff(positions, axis=0), pace * np.diff(seconds)[:, None]
        sizes = np.linalg.norm(steps - expected, axis=1)
        rows = np.flatnonzero(sizes > max(_LEAST_ZIGZAG, 0.4 * sizes.max()))
        jumps = (steps - expected)[rows]
        # Uneven stamps also make steps long and short, but they all lead ahead.
        ahead = (steps * pace).sum(axis=1) > 0.9 * np.prod(
            np.linalg.norm([steps, pace], axis=2), axis=0
        )
        cancels = np.linalg.norm(jumps[1:] + jumps[:-1], axis=1) < 0.35 * sizes[rows[1:]]
        undone += int((cancels & ~(ahead[rows[1:]] & ahead[rows[:-1]])).sum())
        total, size = total + len(cancels), max(size, sizes.max())
    if undone >= 5 and undone > 0.6 * total:
        yield Objection(f"zigzags by {size:.1f} m, as when two nodes publish it")


def _heading(own: Motion, witnesses: Sequence[Motion]) -> Iterator[Objection]:
    travel = own.travel
    if not travel.is_clear:
        return
    poses = own.track.poses[travel.rows]
    ahead = rotate(poses, np.array([1.0, 0, 0]))
    level = np.maximum(np.abs(ahead[:, 2]), np.abs(travel.velocities[:, 2]) / travel.speeds) < 0.7
    if level.mean() < 0.5:
        return
    headings = _azimuths(ahead[level])
    courses = _azimuths(travel.velocities[level])
    speeds = travel.speeds[level]
    off = _wrapped(courses - headings)
    twists = _fitting_twists(own, witnesses if own.is_fix else ())
    stated = None if twists is None else _azimuths(rotate(poses, twists)[level]) - headings
    is_unset = bool((poses[:, 3:] == IDENTITY_POSE[3:]).all())
    errors = np.abs(_wrapped(off - stated) if stated is not None else _wrapped(2 * off) / 2)
    limit = _SLIP + travel.course_noise if own.is_fix else _FAR_OFF
    is_off = np.median(errors) > limit or np.percentile(errors, 85) > limit + _SLIP * 1.5
    backward = np.abs(off) > np.pi / 2
    # A slow vehicle may really be reversing, and then an odometry's twist may lack its sign.
    races_back = (
        speeds[backward].sum() > speeds[~backward].sum()
        and speeds[backward].max() > _FASTEST_REVERSE
    )
    if stated is not None and not own.is_fix and np.median(np.abs(_wrapped(2 * off))) < 2 * limit:
        is_off = is_off and races_back
    elif stated is None:
        is_off = is_off or (races_back and (own.is_fix or is_unset))
    if not (is_off and (own.is_fix or stated is not None or is_unset)):
        return
    turn = np.mean(np.exp(1j * (off - stated))) if stated is not None else _usual_turn(off, speeds)
    course = np.unwrap(2 * courses) / 2
    if not own.is_fix and stated is None:
        # Without a twist, a slow robot may really be moving sideways.
        yield Objection(
            "has no orientation: its heading stays 0 whatever its course",
            bool(speeds.max() > _FASTEST_SIDEWAYS),
        )
    elif (
        np.ptp(poses[:, 3:], axis=0).max() < 0.02
        and np.ptp(course) > _FAR_OFF + 4 * travel.course_noise
    ):
        yield Objection(f"keeps its heading through a turn of {np.degrees(np.ptp(course)):.0f}°")
    elif abs(turn) > 0.9:
        remedy = f"`poses: {{yaw_offset: {np.angle(turn):.3f}}}` turns it by that"
        yield Objection(
            f"has a heading {abs(np.degrees(np.angle(turn))):.0f}° off its course", remedy=remedy
        )
    else:
        yield Objection("has a heading that does not follow its course")


def _fitting_twists(own: Motion, witnesses: Sequence[Motion]) -> Floats | None:
    """The vehicle's velocities in its own axes along its travel, by a twist whose speed fits."""
    instants = own.track.instants[own.travel.rows]
    for each in (own, *witnesses):
        if each.twists is not None and len(each.track):
            twists: Floats = each.twists[
                np.searchsorted(each.track.instants, instants).clip(0, len(each.track) - 1)
            ]
            ratios = np.linalg.norm(twists, axis=1) / own.travel.speeds
            # One that is sideways at speed is in other axes, and says nothing of the heading.
            is_sideways = np.abs(twists[:, 1]).max() > _FASTEST_SIDEWAYS
            if np.mean(np.abs(ratios - 1) < 0.3) > 0.8 and not is_sideways:
                return twists
    return None


def _azimuths(vectors: Floats) -> Floats:
    return np.asarray(np.arctan2(vectors[:, 1], vectors[:, 0]))


def _usual_turn(off: Floats, speeds: Floats) -> complex:
    """From the heading to the course, taking the way that most is driven for forward."""
    doubled = np.mean(np.exp(2j * off))
    axis = np.angle(doubled) / 2
    return complex(abs(doubled) * np.exp(1j * axis) * np.sign(speeds @ np.cos(off - axis)))


def _wrapped(angles: Floats) -> Floats:
    return np.asarray((angles + np.pi) % (2 * np.pi) - np.pi)


def uprightness(track: Track) -> float:
    """The usual height of the body's z axis: 1 for a level vehicle, and -1 for one upside down."""
    poses = track.poses[:: len(track) // 100 + 1]
    return float(np.median(rotate(poses, np.array([0.0, 0, 1]))[:, 2])) if len(poses) else 1.0


def _level(own: Motion) -> Iterator[Objection]:
    remedy = "if its axes are not x forward and z up, `frames` in the rig chooses others"
    if uprightness(own.track) < -0.5:
        yield Objection("is upside down", False, remedy)
    elif own.travel.is_clear and np.median(np.abs(own.travel.velocities[:, 2])) > _FASTEST_REVERSE:
        yield Objection("travels along its world's z axis", False, remedy)


def twist_errors(own: Motion, readings: Sequence[Callable[[Integers], Floats]]) -> list[float]:
    """From 0 to 1, how far each reading of a twist is from the motion. Each gives world velocities by row."""
    travel = own.travel
    if not travel.is_clear:
        return [0.0] * len(readings)
    gaps = (np.linalg.norm(each(travel.rows) - travel.velocities, axis=1) for each in readings)
    return [float(np.minimum(each / travel.speeds, 1).mean()) for each in gaps]
