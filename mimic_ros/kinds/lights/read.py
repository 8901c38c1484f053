"""Traffic lights from a topic of serialized OSI, or from Autoware's signals."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from mimic_ros.kinds.payloads import read_message
from mimic_ros.profiles.autoware.definitions import SIGNALS
from mimic_ros.ros import cdr, types
from mimic_ros.scene.files import derived
from mimic_ros.stream.context import Context
from mimic_ros.stream.streams import Bulk
from mimic_ros.util.errors import DamagedError


def find_lights(context: Context, topic: str) -> Path | None:
    """A lazy trace of the `SensorData` on `topic`, if there is any."""
    bulk = context.streams.bulks.get(topic)
    if bulk is None or bulk.type != types.BYTE_ARRAY:
        return None
    from mimic_ros.scene.formats.osi import is_sensor_data

    rows = []
    for row in range(len(bulk)):
        try:
            if not is_sensor_data(_serialized(bulk, row)):
                raise DamagedError("is not an OSI SensorData with a timestamp")
            rows.append(row)
        except DamagedError as error:
            context.findings.damaged(topic, error)
    if not rows:
        return None
    context.findings.take(topic, "traffic lights")
    return derived(
        f"{context.payloads.name}/{topic}", partial(_messages, bulk, rows, context.shift)
    )


def _serialized(bulk: Bulk, row: int) -> bytes:
    return bytes(read_message(bulk, row, partial(cdr.decode, bulk.type)).data)


def _messages(bulk: Bulk, rows: list[int], shift: int) -> Iterator[bytes]:
    from mimic_ros.scene.formats.osi import shifted

    return (shifted(_serialized(bulk, row), -shift) for row in rows)


def find_signals(context: Context) -> tuple[Path, str, dict[str, list[int]]] | None:
    """A trace from Autoware's traffic signals, their topic, and each bulb's group."""
    findings, wanted = context.findings, context.rig.topics.traffic_signals
    bulks = [
        each
        for each in context.streams.bulks.values()
        if each.type == SIGNALS and not findings.decided(each.topic)
    ]
    # Autoware also publishes each camera's own signals, deeper in the same namespace.
    bulks.sort(
        key=lambda each: (each.topic != wanted, each.topic.count("/"), -context.streams.count(each))
    )
    if not bulks:
        return None
    from mimic_ros.profiles.autoware.signals import SignalDecoder

    bulk, decoder, messages = bulks[0], SignalDecoder(), []
    for row, stamp in enumerate(bulk.stamps.tolist()):
        try:
            messages.append(
                read_message(bulk, row, partial(decoder.decode, stamp=stamp - context.shift))
            )
        except DamagedError as error:
            findings.damaged(bulk.topic, error)
    findings.take(bulk.topic, "traffic lights, with no position")
    for other in bulks[1:]:
        findings.skip(
            other.topic,
            f"the lights come from {bulk.topic}; topics.traffic_signals in the rig chooses",
        )
    return (
        (
            derived(f"{context.payloads.name}/{bulk.topic}", messages.copy),
            bulk.topic,
            decoder.groups(),
        )
        if messages
        else None
    )
