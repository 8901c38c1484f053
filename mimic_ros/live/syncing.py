"""When the recorder's journal is synced."""

PERIOD = 0.5  # Seconds.
_MOST_UNSYNCED = 32 << 20  # Bytes. Messages pile up during a sync, so each is kept short.
_CAUGHT_UP, _BEHIND = 16 << 20, 24 << 20  # Bytes that wait to be written.
_LONGEST_UNSYNCED = 3.0


class SyncSchedule:
    """Twice a second, unless that makes the disk too slow for the messages.

    A power cut may never come, whereas a backlog that keeps growing is sure to lose them.
    """

    def __init__(self, now: float) -> None:
        self.was_suspended = False
        self._time, self._written, self._flow, self._backlog = now, 0, 0.0, 0
        self._too_fast: float | None = None  # The bytes a second at which syncs were given up.

    def is_due(self, now: float, written: int, backlog: int) -> bool:
        """Whether to sync now, with so many bytes `written` in all, and a `backlog` still waiting."""
        if backlog > _CAUGHT_UP:
            self.was_suspended |= now - self._time > _LONGEST_UNSYNCED
            return False
        is_much = self._too_fast is None and written - self._written >= _MOST_UNSYNCED
        if now - self._time < PERIOD and not is_much:
            return False
        self._flow = (written - self._written) / (now - self._time)
        self._time, self._written = now, written
        if self._too_fast is not None and self._flow < self._too_fast / 3:
            self._too_fast = None
        return self._too_fast is None

    def synced(self, backlog: int) -> None:
        """Say what piled up during the sync. After a mere stall, the next one leaves less."""
        if backlog > self._backlog > _BEHIND:
            self._too_fast, self.was_suspended, backlog = self._flow, True, 0
        self._backlog = backlog
