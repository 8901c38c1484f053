"""The messages of an extra topic as objects, which rosbags makes."""

import struct
from collections.abc import Iterator
from typing import Any

from rosbags.serde import SerdeError

from mimic_ros.ros.definitions import store_for
from mimic_ros.scene.extra_topics import ExtraTopic
from mimic_ros.util.errors import DamagedError, MimicError


def decoded_messages(kept: ExtraTopic, source: str) -> Iterator[tuple[int, Any]]:
    """Each with its instant."""
    topic = kept.topic
    if topic.serialization != "cdr" or (store := store_for(topic)) is None:
        raise MimicError(
            f"{source}: {topic.name} has no usable definition of {topic.type}; read its bytes with the `mcap` package"
        )
    for row, instant in enumerate(kept.instants.tolist()):
        try:
            yield instant, store.deserialize_cdr(kept.load(row), topic.type)
        except (SerdeError, AssertionError, IndexError, ValueError, struct.error):
            raise DamagedError(
                f"is not a whole {topic.type}", f"{source}: {topic.name} message {row}"
            ) from None
