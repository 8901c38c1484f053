"""When the recorder's journal is synced."""

from typing import NamedTuple

PERIOD = 0.5  # Seconds.
_MOST_UNSYNCED = 32 << 20  # Bytes. Messages pile up during a sync, so each is kept short.


class _Mark(NamedTuple):
    time: float
    added: int
    written: int


class SyncSchedule:
    """Twice a second, unless that makes the disk too slow for the messages.

    A power cut may never come, whereas a backlog that keeps growing is sure to lose them.
    """

    def __init__(self, now: float) -> None:
        self.was_suspended = False
        self._last = _Mark(now, 0, 0)
        self._too_fast: float | None = None  # The bytes a second at which syncs were given up.

    def is_due(self, now: float, added: int, written: int) -> bool:
        """Whether to sync now. `added` bytes have been queued so far, and `written` of those."""
        last = self._last
        is_much = self._too_fast is None and written - last.written >= _MOST_UNSYNCED
        if now - last.time < PERIOD and not is_much:
            return False
        self._last, flow = _Mark(now, added, written), (added - last.added) / (now - last.time)
        if self._too_fast is not None:
            self._too_fast = None if flow < self._too_fast / 3 else self._too_fast
        # After a single stall the backlog is large too, but it shrinks.
        elif added - written > last.added - last.written > _MOST_UNSYNCED / 2:
            self._too_fast, self.was_suspended = flow, True
        return self._too_fast is None
