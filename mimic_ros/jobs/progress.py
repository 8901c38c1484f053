"""How long jobs report their progress."""

from collections.abc import Callable
from typing import TypeAlias

# Called now and then with how much is done and how much there is, in any one unit.
Progress: TypeAlias = Callable[[int, int], object]


def silent(done: int, total: int) -> None:
    """Progress that goes nowhere."""
