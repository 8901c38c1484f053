"""The topics that a scene keeps beside what MIMIC models: an IMU, a fix, CAN, custom messages."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mimic_ros.bag.messages import Messages, as_kept
from mimic_ros.geometry.arrays import Flags, Integers, distinct
from mimic_ros.geometry.time import Window
from mimic_ros.ros import types
from mimic_ros.ros.stamps import MessageStamps
from mimic_ros.ros.transforms import is_static_topic
from mimic_ros.ros.types import Bytes, Topic
from mimic_ros.scene.payload import Payload


@dataclass(frozen=True, eq=False)
class Generated:
    """Messages that are made from their rows. `make` must be picklable."""

    make: Callable[[int], bytes]
    rows: Integers

    def __getitem__(self, rows: Integers | Flags | slice) -> "Generated":
        return Generated(self.make, self.rows[rows])

    def load(self, row: int) -> Bytes:
        """One message."""
        return self.make(self.rows.item(row))


@dataclass(frozen=True, eq=False)
class ExtraTopic:
    """Its messages in their order. `instants` rise, and say where each belongs on the scene's clock."""

    topic: Topic
    instants: Integers
    received: Integers
    messages: Messages | Generated
    role: str = ""  # The least `--publish` that sends it, where the type alone does not tell.
    moved: int | Integers = 0  # What must be added to the stamps in the messages.

    def __len__(self) -> int:
        return len(self.instants)

    def __getitem__(self, rows: Integers | Flags | slice) -> "ExtraTopic":
        return replace(
            self,
            instants=self.instants[rows],
            received=self.received[rows],
            messages=self.messages[rows],
            moved=self.moved_at(rows),
        )

    def moved_at(self, rows: Any) -> Any:
        """`moved` for one row or for several."""
        return self.moved if isinstance(self.moved, int) else self.moved[rows]

    @cached_property
    def stamps(self) -> MessageStamps:
        """Where its type has stamps."""
        return MessageStamps(self.topic)

    def within(self, window: Window) -> "ExtraTopic":
        """Its share of a window, with what is latched from before."""
        if self.topic.type == types.TRANSFORMS and is_static_topic(self.topic.name):
            return self
        rows = window.rows(self.instants)
        return self[max(rows.start - 1, 0) : rows.stop] if self.topic.latched else self[rows]

    def load(self, row: int) -> Bytes:
        """One message, with its stamps on the scene's clock."""
        messages = self.messages
        moved = int(self.moved_at(row))
        if isinstance(messages, Generated):
            data = messages.load(row)
        else:
            data = as_kept(
                messages.channel,
                messages.store.load(messages.addresses.item(row), messages.sizes.item(row)),
            )
        return self.stamps.moved(data, moved.__add__) if moved else data


class RecordedFrames(NamedTuple):
    """What the extra topics call the scene's world and vehicle; empty where they do not know."""

    world: str = ""
    vehicle: str = ""


class ExtraTopics(Payload):
    """All of them. A topic may stand several times, as when it comes from several pieces."""

    __slots__ = ("frames", "name", "topics")

    def __init__(self, name: object, topics: Sequence[ExtraTopic], frames: RecordedFrames) -> None:
        self.name, self.topics, self.frames = name, [each for each in topics if len(each)], frames

    def make(self) -> "ExtraTopics":
        return self

    def __str__(self) -> str:
        return str(self.name)

    @property
    def file(self) -> Path | None:
        return self.name if isinstance(self.name, Path) else None

    def having(self, topics: Iterable[ExtraTopic]) -> "ExtraTopics":
        """Other topics of the same source."""
        return ExtraTopics(self.name, list(topics), self.frames)

    def within(self, window: Window) -> "ExtraTopics":
        """Their share of a window."""
        return self.having(each.within(window) for each in self.topics)

    def ends(self) -> Integers:
        """The first and the last instant of each topic that is not latched, sorted."""
        timed = [each for each in self.topics if not each.topic.latched] or self.topics
        return distinct(*(each.instants[[0, -1]] for each in timed))


def busiest_topic(topics: Iterable[ExtraTopic], kind: str) -> str | None:
    """The name of the topic of a type that has the most messages, over all its parts."""
    counts = Counter[str]()
    for each in topics:
        if each.topic.type == kind:
            counts[each.topic.name] += len(each)
    return max(counts, key=counts.__getitem__, default=None)


def generated_topic(topic: Topic, instants: Integers, make: Callable[[int], bytes]) -> ExtraTopic:
    """A topic whose message `i` is `make(i)`, and was received at its instant."""
    return ExtraTopic(topic, instants, instants, Generated(make, np.arange(len(instants))))
