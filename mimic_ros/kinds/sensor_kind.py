"""What cameras, lidars and radars have in common as kinds of data."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from mimic_ros.geometry.time import SECOND
from mimic_ros.kinds.decoder import Decoder
from mimic_ros.kinds.discovery import Candidate, Choice
from mimic_ros.kinds.interface import Kind, MakeCollector
from mimic_ros.rig.model import ENTRY_TYPES, SensorRig, is_topic
from mimic_ros.rig.resolver import DETAILS, Route
from mimic_ros.ros.transforms import link
from mimic_ros.scene.model import Frame, Sensor, SensorType
from mimic_ros.stream.clocks import note_disorder
from mimic_ros.stream.collecting import StartCollector
from mimic_ros.stream.context import Binding, Context, Declared, Draft, Found
from mimic_ros.stream.manifest import checked
from mimic_ros.stream.outgoing import Order, Outgoing
from mimic_ros.stream.plan import Plan
from mimic_ros.stream.sensor_feed import SensorFeed
from mimic_ros.stream.streams import MessageStream, Streams
from mimic_ros.util.errors import DamagedError


class SensorKind(Kind, ABC):
    """Sensors whose frames come through decoders."""

    sensor_types: Sequence[SensorType]
    generic_words: Collection[str]  # They are left out of a name that is made from a topic.

    def __init__(self, decoders: Sequence[Decoder]) -> None:
        self.decoders = {decoder.type: decoder for decoder in decoders}

    def claims(self) -> Mapping[str, MakeCollector]:
        return {
            kind: partial(StartCollector, decoder.peek) for kind, decoder in self.decoders.items()
        }

    def decoder_of(self, stream: MessageStream) -> Decoder:
        """What gives a stream's frames."""
        decoder: Decoder = stream.decoder or self.decoders[stream.type]
        return decoder

    @abstractmethod
    def candidate(self, stream: MessageStream, streams: Streams) -> Candidate:
        """What a stream is judged by. Raises `DamagedError` if none of it can be read."""

    @abstractmethod
    def choose(self, candidates: Sequence[Candidate]) -> Choice:
        """Which of its topics are sensors of their own."""

    @abstractmethod
    def build(self, context: Context, binding: Binding, draft: Draft) -> Iterator[Found]:
        """The sensors of a binding: one, unless its stream changes midway."""

    @abstractmethod
    def feed(self, plan: Plan, sensor: Sensor, route: Route) -> SensorFeed:
        """What sends a sensor."""

    def read(self, context: Context, draft: Draft) -> None:
        for binding in context.bindings:
            if binding.kind not in self.sensor_types:
                continue
            if binding.stream:
                whole = not self.decoder_of(binding.stream).is_encoded
                context.findings.take(
                    binding.stream.topic, f"{binding.kind} {binding.name}", whole=whole
                )
            for found in self.build(context, binding, draft):
                trajectory, declared = found.sensor.trajectory, binding.declared
                if (
                    binding.stream
                    or (declared and declared.frameless)
                    or (trajectory and len(trajectory.timestamps))
                ):
                    draft.sensors.append(found)
                else:
                    context.findings.note(
                        f"the manifest names the {binding.kind} {binding.name}, but the bag has none of its messages"
                    )
            if binding.stream and not binding.declared:
                note_disorder(binding.stream, context.findings)

    def send(self, outgoing: Outgoing) -> None:
        plan, vehicle = outgoing.plan, outgoing.plan.wiring.frames.vehicle
        for number, (sensor, route) in enumerate(
            zip(plan.scene.sensors, plan.wiring.routes, strict=True)
        ):
            if sensor.kind in self.sensor_types:
                outgoing.feeds.append(feed := self.feed(plan, sensor, route))
                outgoing.add(Order.FRAMES, feed.sources(number))
                outgoing.earliest.append(feed.earliest_stamp)
                outgoing.moving_frames |= {route.frame} if feed.mount.moves else set()
                if feed.mount.fixed is not None and not feed.mount.moves and route.frame != vehicle:
                    outgoing.static_links[route.frame] = link(
                        vehicle, route.frame, feed.mount.fixed
                    )


def declared_frames(
    context: Context, declared: Declared, stream: MessageStream, kind: type[Frame]
) -> tuple[Frame, dict[int, Frame], set[int]]:
    """The usual frame of a sensor of ours, the rows that differ, and those with an `rgb` of their own."""
    blank: dict[str, Any] = {"filepath": "-", "timestamp": 0}
    unusual, own_rgb, repeats = {}, set(), Counter[int]()
    moved = np.zeros(len(stream), np.int64)
    told = context.streams.frame_details.get(declared.route.topic, {})
    for row, stamp in enumerate(stream.written_stamps.tolist() if told else ()):
        details = told.get((stamp, repeats[stamp]))
        repeats[stamp] += 1
        if details and abs(details.moved_ns) <= SECOND:
            moved[row] = details.moved_ns
        if details and details.own_rgb:
            own_rgb.add(row)
        if details and details.flags:
            try:
                unusual[row] = checked(kind, declared.usual_flags | details.flags | blank)
            except DamagedError as error:
                context.findings.damaged(DETAILS, error)
    stream.stamps = stream.stamps - moved if moved.any() else stream.stamps
    return checked(kind, declared.usual_flags | blank), unusual, own_rgb


def declared_entry(binding: Binding, declared: Declared) -> SensorRig:
    """The rig entry that sends a sensor of ours as the manifest says it was."""
    route = declared.route
    pose_topic = route.pose_topic if declared.sensor.trajectory else None
    return ENTRY_TYPES[binding.kind](
        topic=route.topic, frame=route.frame, pose_topic=pose_topic, rigid=route.rigid or None
    )


def decoded_topic(context: Context, name: str) -> str | None:
    """A name for the frames that were decoded from packets, unless the bag has it already."""
    return name if is_topic(name) and not context.streams.has(name) else None
