"""Traffic lights from a topic of serialized OSI."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from mimic_ros.errors import DamagedError
from mimic_ros.messages import cdr, types
from mimic_ros.scene.files import derived
from mimic_ros.stream.assembler.context import Context
from mimic_ros.stream.assembler.payloads import read_message
from mimic_ros.stream.assembler.streams import Bulk


def find_lights(context: Context, topic: str) -> Path | None:
    """A lazy trace of the `SensorData` on `topic`, if there is any."""
    bulk = context.streams.bulks.get(topic)
    if bulk is None or bulk.type != types.BYTE_ARRAY:
        return None
    from mimic_ros.scene.osi import is_sensor_data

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
    from mimic_ros.scene.osi import shifted

    return (shifted(_serialized(bulk, row), -shift) for row in rows)
