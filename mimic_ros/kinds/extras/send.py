"""The events of extra topics."""

import dataclasses
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import partial

import numpy as np

from mimic_ros.bag.records import Records
from mimic_ros.geometry.arrays import Integers
from mimic_ros.geometry.time import LONGEST_LATENCY
from mimic_ros.kinds.extras.links import is_tf
from mimic_ros.kinds.extras.roles import is_safe_to_play, role_of
from mimic_ros.options import ROLES, split_names
from mimic_ros.rig.model import is_topic, read_patterns
from mimic_ros.ros.types import Message
from mimic_ros.scene.extra_blocks import message_blocks
from mimic_ros.scene.extra_topics import ExtraTopic, ExtraTopics
from mimic_ros.stream.events import EventSource, TimeMap
from mimic_ros.stream.plan import Plan


class ExtraFeed:
    """The extra topics of a plan, but for TF. A bag takes them in blocks, and a live graph one by one."""

    def __init__(self, plan: Plan, extras: ExtraTopics, reserved: Collection[str]) -> None:
        """`reserved` are the topics that the scene's own data must have."""
        self.topics: list[ExtraTopic] = []
        self.held_back: dict[str, list[str]] = defaultdict(list)  # By the reason.
        most = ROLES.index(plan.options.publish)
        named = read_patterns(split_names(plan.options.extra))
        for each in extras.within(plan.window).topics:
            name, kind = each.topic.name, each.topic.type
            is_named = plan.rig.names_extra(name, named)
            if (
                is_tf(each.topic)
                or plan.rig.excludes(name)
                or (ROLES.index(role_of(name, kind, each.role)) > most and not is_named)
            ):
                continue
            if name in reserved:
                self.held_back["the scene's own data goes there"].append(name)
            elif each.topic.serialization != "cdr":
                self.held_back["ROS 2 cannot carry their encoding"].append(name)
            elif plan.live and not is_topic(name):
                self.held_back["ROS 2 does not accept their names"].append(name)
            elif plan.live and not (
                is_named or is_safe_to_play(name, kind) or each.role == "localization"
            ):
                self.held_back[
                    "they may hold drive commands; `--extra TOPIC` publishes one"
                ].append(name)
            else:
                self.topics.append(each)
        begin = plan.instants.item(0)
        self.due = [_due(each, begin) for each in self.topics]

    def earliest(self) -> int | None:
        """When the first message is due."""
        return min((each.item(0) for each in self.due), default=None)

    def blocks(self, shift: int) -> Iterator[Records]:
        """The messages as a bag holds them, in order."""
        for records in message_blocks(self.topics, self.due, shift):
            records.received = records.published = records.published + shift
            yield records

    def sources(self) -> Iterator[EventSource]:
        """One for each topic."""
        for each, due in zip(self.topics, self.due, strict=True):
            yield EventSource(
                [each.topic], due, partial(_render, each), is_state=each.topic.latched
            )

    def renamed(self, topic: str, name: str) -> Iterator[EventSource]:
        """The events of one topic, under another name."""
        for each, due in zip(self.topics, self.due, strict=True):
            if each.topic.name == topic:
                other = dataclasses.replace(each, topic=each.topic._replace(name=name))
                yield EventSource([other.topic], due, partial(_render, other))


def _due(each: ExtraTopic, begin: int) -> Integers:
    """When each message was received, unless that is on another clock. What is latched waits for `begin`."""
    due, near = each.received, np.abs(each.received - each.instants) <= LONGEST_LATENCY
    if not near.all() or (due[1:] < due[:-1]).any():
        due = np.maximum.accumulate(np.where(near, due, each.instants))
    return np.maximum(due, begin) if each.topic.latched else due


def _render(each: ExtraTopic, index: int, clock: TimeMap) -> Sequence[Message]:
    instant = each.instants.item(index)

    def move(stamp: int) -> int:
        # A stamp on another clock keeps its distance, whatever the rate.
        return (
            clock(stamp)
            if abs(stamp - instant) <= LONGEST_LATENCY
            else stamp + clock(instant) - instant
        )

    data = each.load(index)
    return [
        Message(each.topic, [data if clock(instant) == instant else each.stamps.moved(data, move)])
    ]
