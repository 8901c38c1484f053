"""The events of traffic lights."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from mimic_ros.geometry.arrays import distinct
from mimic_ros.geometry.poses import matrices_from_poses
from mimic_ros.kinds.lights import messages
from mimic_ros.ros import types
from mimic_ros.ros.types import Message, Topic
from mimic_ros.scene.bulbs import FLASH_PHASE, Disc, discs
from mimic_ros.scene.formats.osi import LightTrace, shifted
from mimic_ros.scene.light_states import LightStates
from mimic_ros.stream.events import EventSource, TimeMap, ticks
from mimic_ros.stream.plan import Plan


def light_sources(plan: Plan, trace: LightTrace) -> list[EventSource]:
    """OSI and detections at the trace's instants, and markers whenever the picture changes."""
    names, rows = plan.wiring.topics, plan.window.rows(trace.instants)
    osi = Topic(names.traffic_light_osi, types.BYTE_ARRAY)
    detections = Topic(names.traffic_lights, types.DETECTIONS)

    def render(index: int, clock: TimeMap) -> Sequence[Message]:
        row = rows.start + index
        instant = trace.instants.item(row)
        stamp = clock(instant)
        detected = messages.encode_detections(plan.wiring.frames.vehicle, stamp, trace.parsed(row))
        return [
            Message(osi, messages.encode_osi(shifted(trace.serialized(row), stamp - instant))),
            Message(detections, [detected]),
        ]

    return [
        EventSource([osi, detections], trace.instants[rows], render),
        _marker_source(plan, trace),
    ]


def _marker_source(plan: Plan, trace: LightTrace) -> EventSource:
    frames, states = plan.wiring.frames, LightStates(trace)
    topic = Topic(plan.wiring.topics.traffic_light_markers, types.MARKERS)
    begin, end = plan.instants[[0, -1]].tolist()
    changes = [plan.instants[:1] if states.at(begin) else plan.instants[:0], states.expiries()]
    if trace.flashes:
        beats = ticks(plan.instants, FLASH_PHASE) // FLASH_PHASE * FLASH_PHASE + FLASH_PHASE
        changes.append(np.array([beat for beat in beats.tolist() if states.at(beat)], np.int64))
    due = distinct(trace.instants, *changes)
    due = due[(due >= begin) & (due <= end)]
    vehicle, known = plan.ego.at(trace.instants)
    vehicle[:, :3] -= plan.display_origin

    @lru_cache(maxsize=16)
    def placed(row: int, phase: int, in_display: bool) -> list[Disc]:
        matrix = matrices_from_poses(vehicle[row]) if in_display else np.eye(4)
        seen = discs(trace.parsed(row), phase * FLASH_PHASE)
        return [disc._replace(matrix=matrix @ disc.matrix) for disc in seen]

    def render(index: int, clock: TimeMap) -> Sequence[Message]:
        instant = due.item(index)
        holding = states.at(instant)
        in_display = bool(known[holding].all())
        seen = [
            disc for row in holding for disc in placed(row, instant // FLASH_PHASE % 2, in_display)
        ]
        frame = frames.display if in_display else frames.vehicle
        return [Message(topic, [messages.encode_discs(frame, clock(instant), seen)])]

    return EventSource([topic], due, render, is_state=True)
