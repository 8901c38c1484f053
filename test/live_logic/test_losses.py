import numpy as np
import pytest

from mimic_ros.live.losses import Tally

MS = 10**6


def heard(stamps, start=0.0, **fields):
    tally = Tally(**fields)
    for stamp in stamps:
        tally.arrive(start + stamp / 1e9, 1, 1)
        tally.gaps.add([int(stamp)])
    return tally


def test_several_publishers_are_counted_by_the_rmw_alone():
    tally = Tally(publishers=2, reported=3, received=7)
    tally.by_sequence([100, 5, 101, 6, 104, 7, 9])
    assert tally.troubles(0) == ["3 lost"]


def test_a_publisher_that_starts_again_has_lost_nothing():
    tally = Tally()
    tally.by_sequence([50, 51, 1, 2, 3])
    assert tally.lost == 0
    tally.by_sequence([7])
    assert tally.lost == 3


@pytest.mark.parametrize(("first", "missed"), [(1, 0), (4, 3), (5000, 0)])
def test_only_what_was_sent_after_we_started_was_missed(first, missed):
    tally = heard(np.arange(20) * 100 * MS, start=5)
    tally.by_sequence(range(first, first + 20))
    assert tally.missed == missed
    assert len(tally.troubles(7)) == (1 if missed else 0)


@pytest.mark.parametrize("seed", range(10))
def test_heavy_loss_of_a_steady_sensor_is_estimated_and_called_so(seed):
    random = np.random.default_rng(seed)
    kept = np.sort([0, 49, *random.choice(np.arange(1, 49), 18, replace=False)])
    tally = heard(kept * 100 * MS + random.integers(0, MS, 20))
    assert tally.troubles(5) == ["about 30 lost, estimated from gaps in the stamps"]
    assert "silent for the last 5 s" in tally.troubles(9.9)


@pytest.mark.parametrize(
    "steps",
    [
        [1, 99] * 40,
        [0, 0, 100] * 30,
        np.random.default_rng(0).uniform(10, 200, 900),
        [100] * 20 + [30_000] + [100] * 20,
        [100, 300, 100],
    ],
    ids=["bursts", "shared stamps", "no period", "a silence", "too few"],
)
def test_stamps_that_cannot_show_a_loss_give_no_number(steps):
    assert heard(np.cumsum(steps) * MS).estimated == 0


def test_the_stamps_of_two_publishers_give_no_number():
    assert heard(np.cumsum([25, 75] * 40) * MS, publishers=2).estimated == 0
