"""Notes where the messages of a channel lie and when they were stamped, whatever their type."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mimic_ros.bag.channels import Channel
from mimic_ros.bag.messages import Messages
from mimic_ros.bag.records import Column, Records
from mimic_ros.bag.store import BagStore
from mimic_ros.geometry.arrays import Integers
from mimic_ros.geometry.time import SECOND
from mimic_ros.ros import cdr


class Places:
    """`brief` keeps only the first and the last message, which is enough to describe a channel."""

    def __init__(self, store: BagStore, channel: Channel, *, brief: bool = False) -> None:
        self._store, self._channel, self._brief = store, channel, brief
        self._columns = [Column(each) for each in (np.int64, np.int64, np.uint32, np.int64)]
        self._last: tuple[int, ...] | None = None

    def add(self, records: Records, times: Callable[[Records], Integers]) -> None:
        """Add messages, each with one more time. The last of a brief channel has 0 for that."""
        if self._last is None:
            some = records[:1] if self._brief else records
            self._append(some.received, some.addresses, some.stored_sizes, times(some))
        if self._brief:
            self._last = (
                records.received.item(-1),
                records.addresses.item(-1),
                records.stored_sizes.item(-1),
                0,
            )

    def _append(self, *values: NDArray[Any]) -> None:
        for column, each in zip(self._columns, values, strict=True):
            column.add(each)

    @property
    def first_received(self) -> int:
        """When the first message was received."""
        return int(self._columns[0].array().item(0))

    def close(self) -> tuple[Messages, Integers]:
        """The messages, and those times."""
        if self._last:
            self._append(*np.array(self._last)[:, None])
            self._last = None
        received, addresses, sizes, times = (each.array() for each in self._columns)
        return Messages(self._store, self._channel, received, addresses, sizes), times


def leading_stamps(records: Records) -> Integers:
    """What would be each message's stamp if it began with a header, in CDR or ROS 1; 0 if it is too short."""
    if (long := records.held >= cdr.PREAMBLE + cdr.TIME.size).all():
        return stamps_at(records, cdr.PREAMBLE)
    stamps = np.zeros(len(records), np.int64)
    stamps[long] = stamps_at(records[long], cdr.PREAMBLE) if long.any() else 0
    return stamps


def stamps_at(records: Records, offset: int | Integers) -> Integers:
    """The stamp at an offset of each message, or at each of several."""
    both: Integers = records.field(offset, "<i8")
    stamps: Integers = ((both << 32) >> 32) * SECOND + ((both >> 32) & 0xFFFFFFFF)
    return stamps
