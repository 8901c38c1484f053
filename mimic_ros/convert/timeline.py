"""A scene as serialized messages, in the order in which they are sent."""

import dataclasses
import time
from collections.abc import Iterator, Sequence
from contextlib import closing

import numpy as np

from mimic_ros.convert.registry import KINDS
from mimic_ros.geometry.arrays import Integers, distinct
from mimic_ros.geometry.time import MILLISECOND, SECOND
from mimic_ros.ros.templates import Element
from mimic_ros.ros.transforms import TF, TF_STATIC, transforms_template
from mimic_ros.ros.types import Message, Topic
from mimic_ros.scene.checks.faults import unknowns, unused_terms
from mimic_ros.scene.model import frames_of
from mimic_ros.stream.events import EventSource, TimeMap, ticks
from mimic_ros.stream.manifest import MANIFEST, json_message, scene_constants, sent_wiring
from mimic_ros.stream.manifest_v2 import Manifest
from mimic_ros.stream.outgoing import Outgoing
from mimic_ros.stream.plan import Plan
from mimic_ros.util.threads import ordered_map

_REMINDER_PERIOD = 5 * SECOND
_EVENTS_AT_ONCE = 8192
_SWEEP_AND_MORE = 250 * MILLISECOND
_LONGEST_REACH = 9 * SECOND  # A TF buffer keeps 10 s.


class Timeline:
    """Every event of a plan, sorted. Of events due together, transforms come first."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self._outgoing = plan, Outgoing(plan)
        for kind in KINDS:
            kind.prepare(self._outgoing)
        for kind in KINDS:
            kind.send(self._outgoing)
        for kind in KINDS:
            kind.send_last(self._outgoing)
        self.feeds = self._outgoing.feeds
        self.shift = plan.shift(min(self._outgoing.earliest, default=plan.first))
        self.blocks = self._outgoing.blocks
        sources = [source for _, source in sorted(self._outgoing.sources, key=lambda each: each[0])]
        sources = [_without(self._outgoing.recorded, source) for source in sources]
        reminders = ticks(
            distinct(plan.instants[:1], *(source.due for source in sources)), _REMINDER_PERIOD
        )
        sent = {topic.name for source in sources if len(source.due) for topic in source.topics}
        sources[:0] = [
            self._constants_source(reminders, list(self._outgoing.static_links.values()), sent),
            *(source for remind in self._outgoing.reminders for source in remind(reminders)),
        ]
        sources += self._outgoing.recorded_sources
        self.sources = [source for source in sources if len(source.due)]
        self._starts = np.cumsum([0, *(len(source.due) for source in self.sources)])
        due = np.concatenate([source.due for source in self.sources])
        self._order = np.argsort(due, kind="stable")
        self.due: Integers = due[self._order]

    def notes(self) -> Iterator[str]:
        """One line for each thing that is shifted, unknown or inexact."""
        if self.shift:
            yield f"stamps are shifted by {self.shift // SECOND} s, since tf2 reads 0 as 'latest'"
        yield from map(str, (*unknowns(self.plan.scene), *unused_terms(self.plan.scene)))
        for feed in self.feeds:
            yield from (f"{feed.sensor.name}: {note}" for note in feed.notes())
        for kind in KINDS:
            yield from kind.notes(self._outgoing)

    def __len__(self) -> int:
        return len(self.due)

    def _constants_source(self, due: Integers, links: list[Element], sent: set[str]) -> EventSource:
        names = self.plan.wiring.topics
        originals = (names.odometry, names.traffic_light_osi)
        manifest = Manifest(
            shift_ns=self.shift,
            scene=scene_constants(self.plan.scene),
            wiring=sent_wiring(self.plan.wiring),
            usual_flags=[feed.usual_flags for feed in self.feeds],
            repeated=[
                name
                for name in names.by_key().values()
                if name in {*sent, names.path} - {*originals, *self._outgoing.recorded}
            ],
            rear_axle=self.plan.rig.rear_axle,
            has_actors=bool(self.plan.scene.actors),
            frameless=[not frames_of(feed.sensor) for feed in self.feeds],
            **self._outgoing.manifest_values,
        )
        if (live := self.plan.live) and live.wall_time:
            # Restamped, the scene happens now, and is recorded so.
            manifest.shift_ns, manifest.scene.time_origin_ns = 0, time.time_ns() // SECOND * SECOND
        message, template = json_message(manifest), transforms_template(links)

        def render(index: int, clock: TimeMap) -> Sequence[Message]:
            static = Message(TF_STATIC, [template.fill(clock(due.item(index)), ())])
            return [message, static] if links else [message]

        return EventSource([MANIFEST, TF_STATIC], due, render, is_state=True)

    def events(self, start: int = 0) -> Iterator[tuple[int, EventSource, int]]:
        """When each event is due, its source, and its index there."""
        for first in range(start, len(self), _EVENTS_AT_ONCE):
            rows = slice(first, first + _EVENTS_AT_ONCE)
            owners = np.searchsorted(self._starts, self._order[rows], "right") - 1
            indices = self._order[rows] - self._starts[owners]
            sources = map(self.sources.__getitem__, owners.tolist())
            yield from zip(self.due[rows].tolist(), sources, indices.tolist(), strict=True)

    def topics(self) -> list[Topic]:
        """Every topic that an event may use, the manifest's first."""
        return list(dict.fromkeys(topic for source in self.sources for topic in source.topics))

    def state_before(self, instant: int, *, frames: bool) -> Iterator[tuple[EventSource, int]]:
        """The events that still hold at `instant`, and the recent transforms.

        With `frames`, each sensor's latest is among them, and the transforms reach back to those.
        """
        ends = {source: int(np.searchsorted(source.due, instant)) for source in self.sources}
        shown = [each for each, end in ends.items() if frames and end and each.sensor is not None]
        oldest = min((each.due.item(ends[each] - 1) for each in shown), default=instant)
        since = max(oldest, instant - _LONGEST_REACH) - _SWEEP_AND_MORE
        for source, end in ends.items():
            start = end - 1 if source.is_state or source in shown else end
            if TF in source.topics:
                start = min(start, int(np.searchsorted(source.due, since)))
            yield from ((source, index) for index in range(max(start, 0), end))

    def messages(self) -> Iterator[tuple[int, Sequence[Message]]]:
        """Each event's time and messages, as a bag holds them. Decoding runs ahead on threads."""
        clock = self.shift.__add__
        slow = (event for event in self.events() if event[1].decodes)
        with closing(ordered_map(lambda event: event[1].render(event[2], clock), slow)) as decoded:
            for due, source, index in self.events():
                yield clock(due), next(decoded) if source.decodes else source.render(index, clock)


def _without(topics: set[str], source: EventSource) -> EventSource:
    """The events, but for their messages on some topics."""
    kept = [topic for topic in source.topics if topic.name not in topics]
    if len(kept) == len(source.topics):
        return source

    def render(index: int, clock: TimeMap) -> Sequence[Message]:
        return [
            message for message in source.render(index, clock) if message.topic.name not in topics
        ]

    return dataclasses.replace(
        source, topics=kept, render=render, due=source.due if kept else source.due[:0]
    )
