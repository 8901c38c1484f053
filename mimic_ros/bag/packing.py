"""Turns many messages into MCAP's records at once, with no Python step for each."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mimic_ros.bag.mcap_records import MESSAGE_FIELDS, MESSAGE_OP
from mimic_ros.bag.records import Records, runs_of
from mimic_ros.geometry.arrays import Integers

_HEAD = np.dtype(
    [
        ("op", "u1"),
        ("length", "<u8"),
        ("channel", "<u2"),
        ("sequence", "<u4"),
        ("received", "<i8"),
        ("published", "<i8"),
    ]
)


class Packed(NamedTuple):
    """Message records, one after another. Record `i` lies from `offsets[i]` to `offsets[i + 1]`."""

    data: memoryview
    offsets: Integers
    channels: Integers
    received: Integers

    def message(self, row: int) -> memoryview:
        """The bytes of one message."""
        return self.data[self.offsets.item(row) + _HEAD.itemsize : self.offsets.item(row + 1)]


def pack(records: Records, channels: Integers) -> Packed:
    """Whole messages, under a writer's channel numbers."""
    offsets = np.concatenate([[0], np.cumsum(records.sizes + _HEAD.itemsize)])
    data: NDArray[np.uint8] = np.empty(offsets[-1], np.uint8)
    heads = np.zeros(len(records), _HEAD)
    heads["op"] = MESSAGE_OP
    heads["length"] = records.sizes + MESSAGE_FIELDS
    heads["channel"] = channels
    heads["received"], heads["published"] = records.received, records.published
    runs_of(data, _HEAD.itemsize)[offsets[:-1]] = heads.view(f"V{_HEAD.itemsize}")
    order = np.argsort(records.sizes, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(records.sizes[order])) + 1):
        if size := records.sizes.item(rows[0]):
            runs_of(data, size)[offsets[rows] + _HEAD.itemsize] = runs_of(records.data, size)[
                records.starts[rows]
            ]
    return Packed(data.data, offsets, channels, records.received)
