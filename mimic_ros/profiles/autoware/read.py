"""Traffic lights from Autoware's signals."""

from functools import partial

from mimic_ros.profiles.autoware.definitions import SIGNALS
from mimic_ros.profiles.autoware.rig import SECTION, Signals
from mimic_ros.rig.model import DEFAULT_TOPICS
from mimic_ros.ros import cdr
from mimic_ros.ros.layout import Layout
from mimic_ros.scene.payload import Computed
from mimic_ros.stream.collecting import Load, Peek
from mimic_ros.stream.context import Context, Draft
from mimic_ros.stream.findings import Outcome, Verdict
from mimic_ros.stream.streams import Shape
from mimic_ros.util.errors import DamagedError


def peek_signals(layout: Layout, _: Load) -> Peek:
    """The message has a stamp, but no header."""
    return Peek(Shape(), layout.field(cdr.TIME.size, 4))


def read_signals(context: Context, draft: Draft) -> None:
    """Take the rig's topic of signals, or else the main one, with each bulb's group."""
    findings, chosen = context.findings, context.chosen_topic(SECTION)
    streams = [
        each
        for each in context.streams.by_topic.values()
        if each.type == SIGNALS and (each.topic == chosen or not findings.decided(each.topic))
    ]
    # Autoware also publishes each camera's own signals, deeper in the same namespace.
    streams.sort(
        key=lambda each: (each.topic != chosen, each.topic.count("/"), -context.streams.count(each))
    )
    if not streams or (draft.lights and not chosen):
        return
    from mimic_ros.profiles.autoware.signals import SignalDecoder

    stream, decoder, messages = streams[0], SignalDecoder(), []
    for row, stamp in enumerate(stream.stamps.tolist()):
        try:
            messages.append(
                stream.decoded(row, partial(decoder.decode, stamp=stamp - context.shift))
            )
        except DamagedError as error:
            findings.damaged(stream.topic, error)
    findings.take(stream.topic, "traffic lights, with no position")
    for other in streams[1:]:
        findings.skip(
            other.topic, f"the lights come from {stream.topic}; topics.{SECTION} in the rig chooses"
        )
    if draft.lights:
        osi = context.sent_topic("traffic_light_osi") or DEFAULT_TOPICS["traffic_light_osi"]
        findings.withdraw(osi, Verdict(Outcome.EXCLUDED, f"the lights come from {stream.topic}"))
    if messages:
        draft.lights = Computed(
            f"{stream.messages.store.name}: {stream.topic}", partial(list, messages)
        )
        draft.topics[SECTION] = stream.topic
        draft.sections[SECTION] = Signals(groups=decoder.groups())
