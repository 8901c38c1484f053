"""The events of Autoware's own topics, for a rig that names them."""

import struct
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

import numpy as np

from mimic_ros.geometry.arrays import Floats, Integers, distinct
from mimic_ros.geometry.track import Track
from mimic_ros.kinds.actors.send import SNAPSHOTS_AT_ONCE, ActorFeed
from mimic_ros.kinds.ego.send import track_source
from mimic_ros.profiles.autoware import definitions
from mimic_ros.profiles.autoware.objects import ObjectEncoder
from mimic_ros.profiles.autoware.rig import signals_of
from mimic_ros.ros import cdr
from mimic_ros.ros.templates import STAMP, VECTOR, Template
from mimic_ros.ros.types import Message, Topic
from mimic_ros.scene.twists import body_accelerations, body_twists
from mimic_ros.stream.events import EventSource, TimeMap
from mimic_ros.stream.plan import Plan

_ACCELERATION = "geometry_msgs/msg/AccelWithCovarianceStamped"
_SPEEDS = struct.Struct("<3f")


def vehicle_sources(plan: Plan) -> Iterator[EventSource]:
    """The velocity report, which is a sensor of the vehicle's, and the acceleration."""
    names, vehicle, ego = plan.wiring.topics.optional, plan.wiring.frames.vehicle, plan.ego
    if not (names.get("velocity_report") or names.get("acceleration")):
        return
    rows = plan.window.rows(ego.instants)
    twists = body_twists(plan.scene.ego_vehicle.trajectory, ego)
    instants, speeds = ego.instants[rows], twists[rows][:, [0, 1, 5]].clip(-1e30, 1e30)
    if names.get("velocity_report"):
        topic = Topic(names["velocity_report"], definitions.VELOCITY_REPORT)
        prefix = cdr.encode(topic.type, {"header": cdr.header(vehicle)})[: -_SPEEDS.size]

        def render(index: int, clock: TimeMap) -> Sequence[Message]:
            return [
                Message(
                    topic,
                    [
                        cdr.restamped(prefix, clock(instants.item(index)))
                        + _SPEEDS.pack(*speeds[index])
                    ],
                )
            ]

        yield EventSource([topic], instants, render)
    if names.get("acceleration") and plan.localized:
        template = Template(
            cdr.encode(_ACCELERATION, ((STAMP, vehicle), {"accel": (VECTOR, VECTOR)}))
        )
        yield track_source(
            Topic(names["acceleration"], _ACCELERATION),
            template,
            Track(ego.instants, body_accelerations(ego, twists))[rows],
        )


def object_sources(plan: Plan, feed: ActorFeed) -> Iterator[EventSource]:
    """Detected and tracked objects, at the instants of the actors' snapshots."""
    names, table, due = plan.wiring.topics.optional, feed.table, feed.snapshots
    kinds = {
        names.get("detected_objects"): definitions.DETECTED_OBJECTS,
        names.get("tracked_objects"): definitions.TRACKED_OBJECTS,
    }
    encoders = {
        Topic(name, kind): ObjectEncoder(kind, table.actors, plan.wiring.frames.world)
        for name, kind in kinds.items()
        if name
    }
    if not (encoders and table.actors):
        return
    own_twists = cache(
        lambda index: body_twists(table.actors[index].trajectory, table.tracks[index])
    )

    @lru_cache(maxsize=1)
    def twists(start: int) -> Floats:
        instants: Integers = due[start : start + SNAPSHOTS_AT_ONCE]
        alive = feed.block(start)[0].tolist()
        result = np.empty((len(instants), len(alive), 6))
        for column, index in enumerate(alive):
            own, values = table.tracks[index].instants, own_twists(index)
            result[:, column] = np.transpose(
                [np.interp(instants - own[0], own - own[0], each) for each in values.T]
            )
        return result

    def render(index: int, clock: TimeMap) -> Sequence[Message]:
        row = index % SNAPSHOTS_AT_ONCE
        alive, poses, present = feed.block(index - row)
        here, stamp = present[row], clock(due.item(index))
        state = alive[here].tolist(), poses[row, here], twists(index - row)[row, here]
        return [
            Message(topic, [encoder.encode(stamp, *state)]) for topic, encoder in encoders.items()
        ]

    yield EventSource(list(encoders), due, render, is_state=True)


def signal_sources(plan: Plan) -> Iterator[EventSource]:
    """Traffic light groups, at the trace's instants."""
    trace, name = plan.lights, plan.wiring.topics.optional.get("traffic_signals")
    if not (trace and name):
        return
    from mimic_ros.profiles.autoware.signals import encode_signals
    from mimic_ros.scene.light_states import LightStates

    fields = plan.live.installed_fields(definitions.SIGNAL_GROUP) if plan.live else None
    old = not (signals_of(plan.rig).predictions if fields is None else "predictions" in fields)
    topic = Topic(
        name, definitions.SIGNALS, schema=definitions.old_signals_schema() if old else None
    )
    states = LightStates(trace)
    due = distinct(plan.window.inside(trace.instants))

    def render(index: int, clock: TimeMap) -> Sequence[Message]:
        lights = [
            light for row in states.at(due.item(index)) for light in trace.parsed(row).traffic_light
        ]
        return [
            Message(
                topic,
                [
                    encode_signals(
                        clock(due.item(index)), lights, signals_of(plan.rig).groups, old=old
                    )
                ],
            )
        ]

    yield EventSource([topic], due, render, is_state=True)
