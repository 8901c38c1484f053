"""Keeps every topic of a bag that did not become frames, actors or lights."""

import re

import numpy as np

from mimic_ros.bag.channels import Channel
from mimic_ros.bag.places import Places
from mimic_ros.geometry.arrays import Integers, distinct
from mimic_ros.geometry.time import BETWEEN_CLOCKS, LONGEST_LATENCY, SECOND
from mimic_ros.kinds.ego.collect import POSE_TYPES
from mimic_ros.kinds.extras.links import kept_links
from mimic_ros.rig.resolver import DETAILS, MANIFEST
from mimic_ros.ros import types
from mimic_ros.ros.stamps import MessageStamps
from mimic_ros.ros.transforms import TF, TF_STATIC
from mimic_ros.scene.extra_topics import ExtraTopic, ExtraTopics, RecordedFrames
from mimic_ros.stream.context import Context, Draft
from mimic_ros.stream.findings import Outcome
from mimic_ros.stream.streams import Timed

_REFERENCE_POINTS = 4096


def read_extra_topics(context: Context, draft: Draft) -> None:
    """Call this after all other kinds, whose findings say what is left."""
    findings, topics = context.findings, []
    clock = _ReceiveClock(context, draft)
    for channel, places in context.streams.places.items():
        if channel.topic in (TF.name, TF_STATIC.name) and findings.is_used(channel.topic):
            continue
        if (role := _role(context, draft, channel)) is not None:
            findings.keep(channel)
            if (
                re.search("pandar|hesai|rslidar|robosense", channel.type, re.IGNORECASE)
                and not context.manifest
            ):
                findings.note(
                    f"{channel.topic} is kept as it is: only its own driver decodes Hesai's and RoboSense's packets"
                )
            topics.append(_kept(context, clock, channel, places, role))
    links = [each for each in context.streams.links if each.topic in (TF.name, TF_STATIC.name)]
    unheld = [each for each in links if (each.frame, each.child) not in draft.held_links]
    if topics or unheld:
        # A frame may hang from a sensor's, which is sent under another name unless the rig gives its own.
        static = [
            each for each in links if each.static and (each in unheld or not context.manifest)
        ]
        topics += kept_links(context, static, [each for each in unheld if not each.static])
    for channel in context.streams.channels:
        if any(each.topic == channel.topic for each in unheld):
            findings.keep(channel)
    if topics:
        frames = RecordedFrames(draft.ego.world, draft.ego.vehicle)
        draft.extras = ExtraTopics(context.streams.name, topics, frames)
    context.streams.places.clear()


def _role(context: Context, draft: Draft, channel: Channel) -> str | None:
    """The role that a channel is kept with; empty to let its type tell; None if it is not kept."""
    topic, outcome = channel.topic, context.findings.outcome(channel)
    if (
        context.manifest
        and topic in context.manifest.extra_topics
        and outcome is not Outcome.EXCLUDED
    ):
        return context.manifest.extra_topics[topic]
    if outcome is Outcome.DERIVED:
        return "all" if context.rig.names_extra(topic, context.request.extra) else None
    if outcome is Outcome.USED:
        gave_poses = channel.type in POSE_TYPES
        keeps_original = (
            gave_poses or context.findings.is_original(topic) or channel.type == types.TRANSFORMS
        )
        return None if not keeps_original else "localization" if gave_poses else ""
    if outcome is Outcome.UNUSED and channel.encoding and topic not in (MANIFEST, DETAILS):
        return ""
    return None


class _ReceiveClock:
    """Tells the stamp that goes with a receive time, which may be on a clock of its own."""

    def __init__(self, context: Context, draft: Draft) -> None:
        streams: list[Timed | None] = [each.stream for each in context.bindings]
        reference = draft.ego.stream or max(filter(None, streams), key=len, default=None)
        self._received = self._delays = np.zeros(1, np.int64)
        if reference is not None and not context.manifest:
            delays = reference.received - reference.stamps
            if np.abs(delays).max() > LONGEST_LATENCY or len(context.run_shifts) > 1:
                order = np.argsort(reference.received, kind="stable")
                # Each point at which the delay changes by much must stay.
                steps = np.flatnonzero(np.abs(np.diff(delays[order])) > SECOND // 10)[
                    :_REFERENCE_POINTS
                ]
                rows = order[
                    distinct(
                        np.arange(0, len(order), len(order) // _REFERENCE_POINTS + 1), steps + 1
                    )
                ]
                self._received, self._delays = reference.received[rows], delays[rows]

    def stamps(self, received: Integers) -> Integers:
        """The stamps of messages that had the usual delay."""
        rows = np.maximum(np.searchsorted(self._received, received, "right") - 1, 0)
        return received - self._delays[rows]


def _kept(
    context: Context, clock: _ReceiveClock, channel: Channel, places: Places, role: str
) -> ExtraTopic:
    (messages, instants), topic = places.close(), channel.as_topic()
    expected, stamps = clock.stamps(messages.received), MessageStamps(topic)
    # With no definition, a time that is so near can only be a stamp, unless all times are small numbers.
    stamped = stamps.leading or (not stamps.defined and bool(np.all(expected > BETWEEN_CLOCKS)))
    moved: int | Integers = -context.shift
    if stamped and len(context.run_shifts) > 1:
        shifts = np.array(context.run_shifts)
        runs = np.searchsorted(shifts[:-1] + np.diff(shifts) // 2, expected - instants)
        moved = np.where(instants != 0, shifts[runs], 0)
        instants += moved
    near = (instants != 0) & (np.abs(instants - expected) <= LONGEST_LATENCY) if stamped else False
    np.copyto(instants, expected, where=~np.asarray(near))
    np.maximum.accumulate(instants, out=instants)
    if context.shift:
        instants -= context.shift
        np.subtract(messages.received, context.shift, out=messages.received)
    return ExtraTopic(topic, instants, messages.received, messages, role, moved)
