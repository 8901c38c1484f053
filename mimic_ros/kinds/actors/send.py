"""The events of actors: their transforms, their details, and snapshots of them all."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from mimic_ros.geometry.arrays import Integers, distinct
from mimic_ros.geometry.time import MILLISECOND, SECOND
from mimic_ros.kinds.actors.messages import ActorEncoder, id_texts
from mimic_ros.ros import types
from mimic_ros.ros.templates import Element, Template
from mimic_ros.ros.transforms import TF, link, transforms_template
from mimic_ros.ros.types import Message, Topic
from mimic_ros.scene.actor_table import ActorTable
from mimic_ros.stream.events import EventSource, TimeMap, ticks
from mimic_ros.stream.manifest import DETAILS, actor_record, json_message
from mimic_ros.stream.manifest_v1 import ActorRecord
from mimic_ros.stream.manifest_v2 import Details
from mimic_ros.stream.plan import Plan

_SNAPSHOT_STEP = 20 * MILLISECOND
SNAPSHOTS_AT_ONCE = 128


class ActorFeed:
    """The actors of a plan."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self.table = plan, ActorTable(plan.scene)
        table = self.table
        self.frames = plan.wiring.actor_frames(plan.scene)
        self._ids = id_texts(table.actors)
        self._links = [link(plan.wiring.frames.world, frame) for frame in self.frames]
        self._owners = np.repeat(
            np.arange(len(table.actors), dtype=np.int32), np.diff(table.bounds)
        )
        inside = (table.instants >= plan.window.start) & (table.instants < plan.window.end)
        rows = np.flatnonzero(inside & ~table.permanent[self._owners])
        self._rows = rows[np.argsort(table.instants[rows], kind="stable")]
        in_order = table.instants[self._rows]
        self._instants = distinct(in_order)
        self._groups = np.append(np.searchsorted(in_order, self._instants), len(in_order))
        self._announced = self._ends_of_each_actor(rows)
        self._with_velocity = any(
            each.linear_velocity is not None or each.angular_velocity is not None
            for each in (actor.trajectory for actor in table.actors)
        )
        self._template = lru_cache(maxsize=256)(self._join)
        self.snapshots = self._snapshot_instants() if table.actors else self._instants

        self.block = lru_cache(maxsize=1)(
            lambda start: table.at(self.snapshots[start : start + SNAPSHOTS_AT_ONCE])
        )

    def _ends_of_each_actor(self, rows: Integers) -> dict[int, list[int]]:
        """Whose first or last pose in the window each instant is."""
        edge = np.flatnonzero(np.diff(self._owners[rows], prepend=-1, append=-1))
        ends = distinct(rows[edge[:-1]], rows[edge[1:] - 1])
        announced: dict[int, list[int]] = {}
        for instant, owner in zip(
            self.table.instants[ends].tolist(), self._owners[ends].tolist(), strict=True
        ):
            announced.setdefault(instant, []).append(owner)
        return announced

    def _snapshot_instants(self) -> Integers:
        table, own, window = self.table, self._instants, self._plan.window
        # Buckets centred on the first instant, so that jitter at 50 Hz drops nothing.
        buckets = (own - own[:1] + _SNAPSHOT_STEP // 2) // _SNAPSHOT_STEP
        kept = own[np.diff(buckets, prepend=-1) > 0]
        mortal = ~table.permanent & (table.firsts <= table.lasts)
        brief = np.searchsorted(kept, table.firsts) == np.searchsorted(kept, table.lasts, "right")
        kept = distinct(kept, window.inside(np.sort(table.firsts[brief & mortal])))
        ended = window.inside(np.sort(table.lasts[mortal]))
        # No empty snapshot is sent just at either end, or boxes would blink as a loop begins again.
        first, last = self._plan.instants[[0, -1]].tolist()
        margin = SECOND // 2 if len(kept) else 2 * SECOND
        following = np.append(kept, min(window.end, last + margin))[
            np.searchsorted(kept, ended, "right")
        ]
        unseen = distinct(ended[following - ended > SECOND]) + _SNAPSHOT_STEP
        if len(unseen):
            unseen = unseen[np.diff(unseen, append=unseen[-1] + SECOND) >= _SNAPSHOT_STEP]
        kept = distinct(kept, window.inside(unseen))
        beats = ticks(self._plan.instants, SECOND)
        padded = np.concatenate([[first - margin], kept, [last + margin]])
        after = np.searchsorted(kept, beats, "right")
        return distinct(kept, beats[padded[after + 1] - padded[after] > SECOND])

    def static_links(self) -> dict[str, Element]:
        """The actors that exist throughout."""
        world, table = self._plan.wiring.frames.world, self.table
        return {
            self.frames[index]: link(world, self.frames[index], table.tracks[index].poses[0])
            for index in np.flatnonzero(table.permanent).tolist()
        }

    def sources(self) -> list[EventSource]:
        """Transforms first, then snapshots."""
        if not self.table.actors:
            return []
        return [
            EventSource([TF, DETAILS], self._instants, self._transforms),
            self._snapshot_source(),
        ]

    def reminder_source(self, due: Integers) -> EventSource:
        """The records of the actors alive at each reminder, for whoever starts midway."""
        table = self.table
        timeless = table.permanent | (table.firsts > table.lasts)

        def render(index: int, clock: TimeMap) -> Sequence[Message]:
            alive = timeless | ((table.firsts <= due[index]) & (table.lasts >= due[index]))
            chosen = np.flatnonzero(alive).tolist()
            details = Details(stamp=clock(due.item(index)), actors=self._records(chosen))
            for owner in np.flatnonzero(table.permanent).tolist() if self._with_velocity else ():
                self._add_velocities(details, owner, 0)
            return [json_message(details)] if chosen else []

        return EventSource([DETAILS], due if table.actors else due[:0], render, is_state=True)

    def _records(self, owners: Sequence[int]) -> list[ActorRecord]:
        return [
            actor_record(each, self.frames[each], self._ids[each], self.table.actors[each])
            for each in owners
        ]

    def _add_velocities(self, details: Details, owner: int, row: int) -> None:
        trajectory, frame = self.table.actors[owner].trajectory, self.frames[owner]
        if trajectory.linear_velocity is not None:
            details.linear_velocity[frame] = trajectory.linear_velocity[row].tolist()
        if trajectory.angular_velocity is not None:
            details.angular_velocity[frame] = trajectory.angular_velocity[row].tolist()

    def _join(self, owners: bytes) -> Template:
        return transforms_template(
            self._links[each] for each in np.frombuffer(owners, np.int32).tolist()
        )

    def _transforms(self, index: int, clock: TimeMap) -> Sequence[Message]:
        rows = self._rows[self._groups[index] : self._groups[index + 1]]
        instant, owners = self._instants.item(index), self._owners[rows]
        stamp = clock(instant)
        transforms = Message(
            TF, [self._template(owners.tobytes()).fill(stamp, self.table.poses[rows].ravel())]
        )
        if not self._with_velocity and instant not in self._announced:
            return [transforms]
        details = Details(stamp=stamp, actors=self._records(self._announced.get(instant, ())))
        if self._with_velocity:
            for owner, row in zip(
                owners.tolist(), (rows - self.table.bounds[owners]).tolist(), strict=True
            ):
                self._add_velocities(details, owner, row)
        worth_sending = details.actors or details.linear_velocity or details.angular_velocity
        return [json_message(details), transforms] if worth_sending else [transforms]

    def _snapshot_source(self) -> EventSource:
        plan, due = self._plan, self.snapshots
        encoder = ActorEncoder(self.table.actors, plan.wiring.frames, plan.display_origin)
        topics = [
            Topic(plan.wiring.topics.actors, types.DETECTIONS),
            Topic(plan.wiring.topics.actor_markers, types.MARKERS),
        ]

        def render(index: int, clock: TimeMap) -> Sequence[Message]:
            row = index % SNAPSHOTS_AT_ONCE
            alive, poses, present = self.block(index - row)
            here = present[row]
            encoded = encoder.encode(clock(due.item(index)), alive[here].tolist(), poses[row, here])
            return [Message(topic, [data]) for topic, data in zip(topics, encoded, strict=True)]

        return EventSource(topics, due, render, is_state=True)
