"""Where a node's words go: a terminal, or the ROS log."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass
class Reporter:
    """Ordinary lines, warnings, and progress as a line now and then."""

    say: Callable[[str], object]
    warn: Callable[[str], object]
    _told: float = field(default=0.0, init=False)

    def progress(self, done: int, total: int) -> None:
        """Say how far a job is, at most every two seconds and at its end."""
        if done >= total or time.monotonic() - self._told > 2:
            self._told = time.monotonic()
            self.say(f"{100 * done // max(total, 1)}% done")
