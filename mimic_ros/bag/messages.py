"""The messages of one channel, which stay in the bag until they are loaded."""

import struct
from dataclasses import dataclass, replace
from typing import Any

from numpy.typing import NDArray
from rosbags.serde import SerdeError

from mimic_ros.bag.channels import Channel
from mimic_ros.bag.compression import decompress, is_zstd
from mimic_ros.bag.store import BagStore
from mimic_ros.geometry.arrays import Flags, Integers
from mimic_ros.ros import cdr
from mimic_ros.ros.definitions import ros1_type
from mimic_ros.ros.types import Bytes, is_known, typestore
from mimic_ros.util.errors import DamagedError, UnsupportedError

_OTHER_ENCAPSULATIONS = {
    **dict.fromkeys((2, 3), "a CDR parameter list"),
    **dict.fromkeys(range(6, 12), "XCDR2"),
}


@dataclass(frozen=True, eq=False)
class Messages:
    """In the order of the bag. It can be copied and pickled."""

    store: BagStore
    channel: Channel
    received: Integers
    addresses: Integers
    sizes: NDArray[Any]

    def __len__(self) -> int:
        return len(self.received)

    def __getitem__(self, rows: Integers | Flags | slice) -> "Messages":
        return replace(
            self,
            received=self.received[rows],
            addresses=self.addresses[rows],
            sizes=self.sizes[rows],
        )

    def load(self, row: int) -> Bytes:
        """One message as little-endian CDR."""
        return as_cdr(self.channel, self.store.load(self.addresses.item(row), self.sizes.item(row)))


def as_cdr(channel: Channel, data: Bytes) -> Bytes:
    """A stored message as little-endian CDR, from ROS 1, zstd or big-endian."""
    if channel.encoding == "ros1":
        if (converter := ros1_type(channel.type, channel.schema.text)) is None:
            raise UnsupportedError(
                f"is of the ROS 1 type {channel.type}, which has no usable definition"
            )
        try:
            return converter.store.ros1_to_cdr(data, channel.type)
        except (SerdeError, IndexError, AssertionError, OverflowError, struct.error):
            raise DamagedError(f"is not a whole {channel.type}") from None
    if data[:2] != cdr.LITTLE_ENDIAN and is_zstd(data):
        data = memoryview(decompress("zstd", data))
    if data[:2] == cdr.LITTLE_ENDIAN:
        return data
    if len(data) > cdr.PREAMBLE and not data[0] and (form := _OTHER_ENCAPSULATIONS.get(data[1])):
        raise UnsupportedError(
            f"is serialized as {form}, which is not supported; record it as plain CDR"
        )
    return typestore(channel.type).serialize_cdr(
        cdr.decode(channel.type, data), channel.type, little_endian=True
    )


def as_kept(channel: Channel, data: Bytes) -> Bytes:
    """A stored message as an extra topic keeps it: unpacked, and as little-endian CDR where that can be."""
    try:
        if channel.encoding == "ros1":
            return as_cdr(channel, data)
        data = memoryview(decompress("zstd", data)) if is_zstd(data) else data
        return (
            as_cdr(channel, data) if channel.encoding == "cdr" and is_known(channel.type) else data
        )
    except DamagedError:
        return data
