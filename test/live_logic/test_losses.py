import pytest

from mimic_ros.live.losses import Tally


@pytest.mark.parametrize("named", [True, False])
def test_two_publishers_are_counted_apart(named):
    tally = Tally(publishers=2)
    for publisher, number in [
        ("a", 100),
        ("b", 5),
        ("a", 101),
        ("b", 6),
        ("a", 104),
        ("b", 7),
        ("b", 9),
    ]:
        tally.by_sequence(number, publisher if named else None)
    assert tally.troubles(0)[0] == "3 lost"


def test_a_publisher_that_starts_again_has_lost_nothing():
    tally = Tally()
    for number in (50, 51, 1, 2, 3):
        tally.by_sequence(number, None)
    assert tally.lost == 0


def test_without_sequence_numbers_losses_are_estimates_and_say_so():
    tally = Tally()
    for step in (0, 1, 2, 3, 4, 5, 8, 9):
        tally.arrive(step / 10, 1)
        tally.by_stamp(step * 10**8 + step % 2 * 10**6)
    assert tally.troubles(1) == ["2 lost (estimated from stamps)"]
    assert "silent for the last 5 s" in tally.troubles(5.9)
