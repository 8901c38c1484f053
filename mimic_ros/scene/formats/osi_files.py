"""The two containers of ASAM OSI traces: length-prefixed binary, and MCAP."""

import re
import struct
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from google.protobuf.message import DecodeError
from osi3.osi_groundtruth_pb2 import GroundTruth
from osi3.osi_sensordata_pb2 import SensorData
from osi3.osi_sensorview_pb2 import SensorView

from mimic_ros.bag import mcap_records
from mimic_ros.scene.model import File
from mimic_ros.scene.payload import Payload
from mimic_ros.util.errors import MimicError, reading
from mimic_ros.util.files import LARGEST_FRAME

# The best source of traffic lights first, under the names that trace files give them.
_TYPES: dict[str, Any] = {"sd": SensorData, "sv": SensorView, "gt": GroundTruth}
_TYPE_IN_NAME = re.compile(r"_(sd|sv|gt)_\d{3}_")
_LENGTH = struct.Struct("<I")
_REMEDY = "give a whole OSI trace of SensorData, SensorView or GroundTruth"


def read_trace(
    path: File, wanted: Callable[[Any], bool] | None = None
) -> Iterator[tuple[Any, bytes]]:
    """Each message, parsed and as stored, of the channels that have a `wanted` one; by default, with lights."""
    if isinstance(path, Payload):
        yield from ((SensorData.FromString(data), data) for data in path.make())
        return
    with reading(path):
        if path.exists() and not path.is_file():
            raise MimicError(f"{path}: is not a regular file; {_REMEDY}")
        with path.open("rb") as file:
            is_mcap = file.read(len(mcap_records.MAGIC)) == mcap_records.MAGIC
            try:
                for kind, data in (
                    _mcap_messages(file, wanted or has_lights)
                    if is_mcap
                    else _binary_messages(file)
                ):
                    yield kind.FromString(data), data
            except DecodeError:
                raise MimicError(f"{path}: holds a message that is not OSI; {_REMEDY}") from None


def append_to_trace(file: BinaryIO, messages: Iterable[bytes]) -> None:
    """Write serialized messages as a binary trace."""
    for data in messages:
        file.writelines((_LENGTH.pack(len(data)), data))


def _records(file: BinaryIO) -> Iterator[bytes]:
    size = file.seek(0, 2)
    file.seek(0)
    while prefix := file.read(_LENGTH.size):
        length = int.from_bytes(prefix, "little")
        if len(prefix) < _LENGTH.size or length > min(size - file.tell(), LARGEST_FRAME):
            raise MimicError(f"{file.name}: is cut short, or is not an OSI trace; {_REMEDY}")
        yield file.read(length)


def _binary_messages(file: BinaryIO) -> Iterator[tuple[Any, bytes]]:
    # The format does not say what it holds. Its naming rule may; else the best fit does.
    if named := _TYPE_IN_NAME.search(Path(file.name).name):
        kind = _TYPES[named[1]]
    else:
        misfits = {
            each: sum(_misfit(each, data) for data in islice(_records(file), 50))
            for each in _TYPES.values()
        }
        kind = min(misfits, key=misfits.__getitem__)
    return ((kind, data) for data in _records(file))


def _misfit(kind: Any, data: bytes) -> int:
    """How many bytes a type cannot explain."""
    try:
        message = kind.FromString(data)
    except DecodeError:
        return len(data)
    size = int(message.ByteSize())
    message.DiscardUnknownFields()
    return size - int(message.ByteSize())


def _mcap_messages(file: BinaryIO, wanted: Callable[[Any], bool]) -> Iterator[tuple[Any, bytes]]:
    found = None
    for kind in _TYPES.values():
        topics = set()
        for topic, data in _mcap_of_type(file, kind):
            found = found or (kind, topic)
            if topic not in topics and wanted(kind.FromString(data)):
                topics.add(topic)
        if topics:
            return ((kind, data) for topic, data in _mcap_of_type(file, kind) if topic in topics)
    if found is None:
        raise MimicError(f"{file.name}: has no OSI channel of these types; {_REMEDY}")
    kind, first = found
    return ((kind, data) for topic, data in _mcap_of_type(file, kind) if topic == first)


def has_lights(message: Any) -> bool:
    """Whether a message of any of the three types holds a traffic light."""
    return bool(getattr(message, "global_ground_truth", message).traffic_light)


def _mcap_of_type(file: BinaryIO, kind: Any) -> Iterator[tuple[str, bytes]]:
    from mcap.reader import NonSeekingReader

    file.seek(0)
    reader = NonSeekingReader(file, validate_crcs=True, record_size_limit=LARGEST_FRAME)
    try:
        for schema, channel, message in reader.iter_messages(log_time_order=False):
            if schema and schema.name == kind.DESCRIPTOR.full_name:
                yield channel.topic, message.data
    except OSError:
        raise
    except Exception:  # mcap passes on whatever its decompressors and struct raise.
        raise MimicError(f"{file.name}: is a damaged or unfinished MCAP; {_REMEDY}") from None
