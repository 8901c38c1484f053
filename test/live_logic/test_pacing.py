"""Playback time, without ROS."""

import numpy as np
import pytest

from mimic_ros import MimicError
from mimic_ros.geometry.time import SECOND
from mimic_ros.live.pacing import Playhead, Stamps, WallStamps

DECADES_APART = np.array([5, 6, 1_700_000_000, 1_700_000_002]) * SECOND


@pytest.mark.parametrize("kind", [Stamps, WallStamps])
def test_a_loop_over_clocks_that_are_decades_apart_rises_by_the_time_played(kind):
    stamps, laps = kind(0, DECADES_APART), []
    for _ in range(3):
        laps.append([stamps(int(each)) for each in DECADES_APART])
        stamps.follow(None, stamps.next_lap(), 1.0)
    steps = np.diff(laps, axis=0) / SECOND
    np.testing.assert_allclose(steps, 3.2, atol=1e-6)


def test_stamps_beyond_2038_are_one_line():
    stamps = Stamps(0, np.array([2**31 - 3, 2**31 - 1]) * SECOND)
    stamps.next_lap()
    with pytest.raises(MimicError, match="2038"):
        stamps((2**31 - 1) * SECOND)


def test_a_seek_means_a_time_of_this_lap_or_else_of_the_bag():
    stamps = Stamps(SECOND, np.array([0, 10 * SECOND]))
    stamps.next_lap()
    assert stamps.instant_of(stamps(4 * SECOND)) == stamps.instant_of(5 * SECOND) == 4 * SECOND


def test_a_wall_stamp_that_was_sent_stays_after_a_change_of_rate():
    stamps = WallStamps(0, np.array([0, 10 * SECOND]))
    before = stamps(SECOND)
    stamps.follow(2 * SECOND, 2 * SECOND, 4.0)
    assert stamps(SECOND) == before
    assert stamps(7 * SECOND) - stamps(3 * SECOND) == SECOND


def test_a_held_playhead_stands_and_rate_zero_never_waits():
    assert Playhead(5, 2.0).now() == 5
    assert 4.9 < Playhead(0, 2.0).seconds_until(10 * SECOND) <= 5
    assert Playhead(0, 0.0).seconds_until(10 * SECOND) == 0
