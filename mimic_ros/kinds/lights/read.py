"""Traffic lights from a topic of serialized OSI."""

from collections.abc import Iterator
from functools import partial

from mimic_ros.ros import cdr, types
from mimic_ros.scene.payload import Computed, Payload
from mimic_ros.stream.context import Context
from mimic_ros.stream.streams import MessageStream
from mimic_ros.util.errors import DamagedError


def find_lights(context: Context, topic: str) -> Payload | None:
    """A lazy trace of the `SensorData` on `topic`, if there is any."""
    stream = context.streams.by_topic.get(topic)
    if stream is None or stream.type != types.BYTE_ARRAY:
        return None
    from mimic_ros.scene.formats.osi import is_sensor_data

    rows = []
    for row in range(len(stream)):
        try:
            if not is_sensor_data(_serialized(stream, row)):
                raise DamagedError("is not an OSI SensorData with a timestamp")
            rows.append(row)
        except DamagedError as error:
            context.findings.damaged(topic, error)
    if not rows:
        return None
    context.findings.take(topic, "traffic lights")
    return Computed(
        f"{stream.messages.store.name}: {topic}", partial(_messages, stream, rows, context.shift)
    )


def _serialized(stream: MessageStream, row: int) -> bytes:
    return bytes(stream.decoded(row, partial(cdr.decode, stream.type)).data)


def _messages(stream: MessageStream, rows: list[int], shift: int) -> Iterator[bytes]:
    from mimic_ros.scene.formats.osi import shifted

    return (shifted(_serialized(stream, row), -shift) for row in rows)
