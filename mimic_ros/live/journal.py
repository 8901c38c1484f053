"""The recorder's journal: raw messages appended to MCAP on a thread, and on the disk twice a second."""

import fcntl
import math
import queue
import struct
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from threading import Thread
from typing import NamedTuple

from mimic_ros.bag.channels import PEEK_SIZE, Need
from mimic_ros.bag.files import JOURNAL_FILE, NEIGHBOURS
from mimic_ros.bag.writer import BagFormat, BagWriter
from mimic_ros.convert.registry import need_of, sensor_kind_of
from mimic_ros.geometry.time import SECOND
from mimic_ros.live.syncing import PERIOD, SyncSchedule
from mimic_ros.rig.resolver import DETAILS
from mimic_ros.ros import types
from mimic_ros.ros.layout import Layout
from mimic_ros.ros.transforms import is_static_topic, read_links
from mimic_ros.ros.types import Message, Topic
from mimic_ros.scene.replacing import mark_piece
from mimic_ros.util.disk import make_folders, sync_entry

_MOST_WAITING = 320 << 20  # Bytes. Six raw HD cameras fill this in 1.2 s.
_OVERLAP = 1.5  # Seconds of poses that a piece holds beyond either end.
_DETAILS_KEPT = 6.0  # Long enough to hold one reminder of the actors.
_MOST_CONSTANTS = 256


Received = tuple[int, bytes]  # When a message arrived, and the message.


class _Entry(NamedTuple):
    """Messages of one topic that were taken together."""

    topic: Topic
    messages: Sequence[Received]

    @property
    def time(self) -> int:
        return self.messages[-1][0]

    @property
    def data(self) -> bytes:
        return self.messages[-1][1]

    @property
    def size(self) -> int:
        return sum([len(data) for _, data in self.messages])


class _Begin(NamedTuple):
    folder: Path
    run: int | None


class _Piece:
    def __init__(self, folder: Path, run: int | None) -> None:
        make_folders(folder)
        if run is not None:
            mark_piece(folder, run)
        self.folder, self.closes_at = folder, float("inf")
        self.bag = BagWriter(folder / JOURNAL_FILE, BagFormat(single_file=True))
        sync_entry(folder)
        # Tells `to-scene` that the journal is still being written.
        self._lock = (folder / JOURNAL_FILE).open("rb")
        with suppress(OSError):
            fcntl.flock(self._lock, fcntl.LOCK_EX)

    def write(self, entry: _Entry, *, own: bool) -> None:
        if own:
            self.bag.write_received(entry.topic, entry.messages)
        else:
            for received, data in entry.messages:
                self.bag.write(received, Message(entry.topic, [data]), NEIGHBOURS)

    def close(self) -> None:
        self.bag.close()
        self._lock.close()


class Journal:
    """Frames go to the open piece. Calibrations and nearby poses go to every piece that needs them.

    `on_finished` is called, on the journal's thread, with the folder of each whole piece.
    """

    def __init__(self, on_finished: Callable[[Path], object]) -> None:
        self.error: OSError | None = None
        self.schedule = SyncSchedule(time.monotonic())
        self._on_finished = on_finished
        self._queue: queue.SimpleQueue[_Entry | _Begin | bool] = queue.SimpleQueue()
        self._added = self._written = 0  # Each is changed by one thread only.
        self._pieces: list[_Piece] = []
        self._constants: dict[Topic, deque[_Entry]] = {}
        self._recent: dict[Topic, deque[_Entry]] = {}
        self._kept_for: dict[Topic, float] = {}
        self._thread = Thread(target=self._run, daemon=True)
        self._thread.start()

    def add(self, topic: Topic, messages: Sequence[Received]) -> int:
        """Queue messages, and say how many. They are dropped if the disk is too far behind."""
        entry = _Entry(topic, messages)
        size, waiting = entry.size, self._added - self._written
        if waiting and waiting + size > _MOST_WAITING:
            # Small messages have a little more room: one lost pose spoils many frames.
            is_small = len(entry.data) < PEEK_SIZE or not _is_frame(topic)
            if not is_small or waiting + size > _MOST_WAITING + (16 << 20):
                return 0
        self._added += size
        self._queue.put(entry)
        return len(messages)

    def begin(self, folder: Path, run: int | None = None) -> None:
        """End the open piece, if there is one, and begin another. `run` marks it as one of a `--split`."""
        self._queue.put(_Begin(folder, run))

    def end(self) -> None:
        """End the open piece."""
        self._queue.put(True)

    def close(self) -> None:
        """Write what is queued, and finish every piece."""
        self._queue.put(False)
        self._thread.join()

    def _run(self) -> None:
        try:
            while (item := self._next()) is not False:
                if isinstance(item, _Entry):
                    self._write(item)
                elif item:
                    self._switch(item if isinstance(item, _Begin) else None)
                self._finish(now := time.monotonic())
                if self.schedule.is_due(now, self._written, self._added - self._written):
                    for piece in self._pieces:
                        piece.bag.sync()
                    self.schedule.synced(self._added - self._written)
            self._finish(float("inf"))
        except OSError as error:
            self.error = error
            for piece in self._pieces:
                piece.close()

    def _next(self) -> _Entry | _Begin | bool | None:
        try:
            return self._queue.get(timeout=PERIOD / 4)
        except queue.Empty:
            return None

    def _write(self, entry: _Entry) -> None:
        is_frame = _is_frame(entry.topic)
        for piece in self._pieces:
            if (own := piece.closes_at == math.inf) or not is_frame:
                piece.write(entry, own=own)
        self._written += entry.size
        many = entry.topic.type == types.TRANSFORMS
        static = many and is_static_topic(entry.topic.name)
        if static or entry.topic.latched or entry.topic.type == types.CAMERA_INFO:
            kept = self._constants.setdefault(
                entry.topic, deque(maxlen=_MOST_CONSTANTS if many else 1)
            )
            for new in (_Entry(entry.topic, [each]) for each in entry.messages):
                # Repeats of one publisher must not push out what another sent once.
                for old in [
                    each for each in kept if many and _links(each.data) == _links(new.data)
                ]:
                    kept.remove(old)
                kept.append(new)
        elif seconds := self._seconds_kept(entry):
            recent = self._recent.setdefault(entry.topic, deque())
            recent.append(entry)
            while len(recent) > 2 and entry.time - recent[0].time > seconds * SECOND:
                recent.popleft()

    def _seconds_kept(self, entry: _Entry) -> float:
        """How far back the next piece needs a topic's messages."""
        topic = entry.topic
        if topic not in self._kept_for:
            kind = sensor_kind_of(topic.type)
            usual = (
                _DETAILS_KEPT if topic.name == DETAILS else 0.0 if _is_frame(topic) else _OVERLAP
            )
            self._kept_for[topic] = kind.decoders[topic.type].lead_in(entry.data) if kind else usual
        return self._kept_for[topic]

    def _switch(self, begin: _Begin | None) -> None:
        for piece in self._pieces:
            piece.closes_at = min(piece.closes_at, time.monotonic() + _OVERLAP)
        if begin:
            self._pieces.append(_Piece(*begin))
            context = [
                entry
                for kept in (*self._constants.values(), *self._recent.values())
                for entry in kept
            ]
            for entry in sorted(context, key=lambda entry: entry.time):
                self._pieces[-1].write(entry, own=False)

    def _finish(self, now: float) -> None:
        while self._pieces and self._pieces[0].closes_at <= now:
            self._pieces[0].bag.finish()
            (piece := self._pieces.pop(0)).close()
            self._on_finished(piece.folder)


@cache
def _is_frame(topic: Topic) -> bool:
    """Whether each message belongs to one piece. Those that pieces may share are read whole."""
    return need_of(topic.name, topic.type) is not Need.WHOLE


def _links(data: bytes) -> object:
    with suppress(struct.error):
        return [link[:2] for link in read_links(Layout(data))]
    return None
