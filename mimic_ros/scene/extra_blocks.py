"""Loads the messages of extra topics thousands at a time, since a drive has millions."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from mimic_ros.bag.messages import Messages
from mimic_ros.bag.records import Records, gather, runs_of
from mimic_ros.bag.store import BagStore
from mimic_ros.geometry.arrays import Integers, distinct
from mimic_ros.geometry.time import FOREVER, ROS_SECONDS, SECOND
from mimic_ros.ros import cdr
from mimic_ros.ros.types import Bytes
from mimic_ros.scene.extra_topics import ExtraTopic
from mimic_ros.util.errors import DamagedError

OnDamage: TypeAlias = Callable[[str, DamagedError], object]

_ROWS_AT_ONCE = 1 << 15
_BYTES_AT_ONCE = 768 << 10
# The rows of a table that has a column for each message.
_TOPIC, _ROW, _TIME, _RECEIVED, _MOVED, _ADDRESS, _SIZE = range(7)


def message_blocks(
    topics: Sequence[ExtraTopic],
    times: Sequence[Integers],
    shift: int = 0,
    on_damage: OnDamage | None = None,
) -> Iterator[Records]:
    """All messages, in the order of one rising time for each, with their stamps `shift` later.

    A record's channel is the index of its topic, and its `published` is that time. With
    `on_damage`, a message that cannot be loaded is left out, and reported there with its topic.
    """
    sample = np.sort(np.concatenate([np.empty(0, np.int64), *(each[::64] for each in times)]))
    edges = [-FOREVER, *distinct(sample[:: _ROWS_AT_ONCE // 64][1:]).tolist(), FOREVER]
    cuts = [np.searchsorted(each, edges).tolist() for each in times]
    for step in range(len(edges) - 1):
        parts = [
            (number, slice(*cut[step : step + 2]))
            for number, cut in enumerate(cuts)
            if cut[step] < cut[step + 1]
        ]
        if parts:
            table = np.concatenate(
                [
                    _table(topics[number], number, rows, times[number], shift)
                    for number, rows in parts
                ],
                axis=1,
            )
            table = table[:, np.argsort(table[_TIME], kind="stable")]
            full = np.cumsum(table[_SIZE] + 32) // _BYTES_AT_ONCE
            blocks = np.split(table, np.flatnonzero(np.diff(full)) + 1, axis=1)
            yield from filter(len, (_loaded(topics, each, on_damage) for each in blocks))


def _table(each: ExtraTopic, number: int, rows: slice, times: Integers, shift: int) -> Integers:
    table = np.empty((7, rows.stop - rows.start), np.int64)
    table[_TOPIC], table[_ROW], table[_TIME] = number, np.arange(rows.start, rows.stop), times[rows]
    table[_RECEIVED] = each.received[rows]
    table[_MOVED] = shift + each.moved_at(rows)
    table[_ADDRESS], table[_SIZE] = -1, 512
    if isinstance(each.messages, Messages):
        table[_ADDRESS], table[_SIZE] = each.messages.addresses[rows], each.messages.sizes[rows]
    return table


def _loaded(topics: Sequence[ExtraTopic], table: Integers, on_damage: OnDamage | None) -> Records:
    numbers, count = table[_TOPIC], table.shape[1]
    present = np.flatnonzero(np.bincount(numbers)).tolist()
    starts = np.zeros(count, np.int64)
    sizes = np.zeros(count, np.int64)
    buffers = list[Bytes]()
    position = 0
    stores: dict[BagStore, list[int]] = defaultdict(list)
    for number in present:
        messages = topics[number].messages
        if isinstance(messages, Messages) and messages.channel.encoding == "cdr":
            stores[messages.store].append(number)
    for store, own in stores.items():
        rows = (
            np.flatnonzero(np.isin(numbers, own)) if len(own) < len(present) else np.arange(count)
        )
        loaded, offsets, sizes[rows] = store.load_many(table[_ADDRESS, rows], table[_SIZE, rows])
        starts[rows], buffers = offsets + position, buffers + loaded
        position += sum(map(len, loaded))
    data = np.frombuffer(bytearray().join([*buffers, bytes(16)]), np.uint8)
    # Most messages are little-endian CDR already, with at most one stamp to move, at their start.
    ready = (sizes >= cdr.PREAMBLE) & (
        gather(data, np.minimum(starts, len(data) - 2), "S2") == cdr.LITTLE_ENDIAN
    )
    if table[_MOVED].any():
        kinds = np.zeros((present[-1] + 1, 2), bool)
        kinds[present] = [
            (topics[each].stamps.plain, topics[each].stamps.leading) for each in present
        ]
        ready &= kinds[numbers, 0]
        rows = np.flatnonzero(ready & kinds[numbers, 1] & (sizes >= cdr.PREAMBLE + cdr.TIME.size))
        _move_stamps(data, starts[rows] + cdr.PREAMBLE, table[_MOVED, rows])
    made, kept = [], ready.copy()
    for row in np.flatnonzero(~ready).tolist():
        try:
            made.append(_one(topics, *table[[_TOPIC, _ROW, _MOVED], row].tolist()))
            kept[row] = True
        except DamagedError as error:
            name = topics[numbers[row]].topic.name
            if on_damage is None:
                raise DamagedError(error.cause, f"a message of {name}") from None
            on_damage(name, error)
    if len(others := np.flatnonzero(kept & ~ready)):
        sizes[others] = np.fromiter(map(len, made), np.int64)
        starts[others] = len(data) + np.cumsum(sizes[others]) - sizes[others]
        data = np.frombuffer(b"".join([data.data, *made]), np.uint8)
    records = Records(
        data, starts, sizes, sizes, numbers, table[_RECEIVED], table[_TIME], table[_ADDRESS], sizes
    )
    return records if kept.all() else records[kept]


def _one(topics: Sequence[ExtraTopic], number: int, row: int, moved: int) -> Bytes:
    each = topics[number]
    shift = moved - int(each.moved_at(row))
    return each.stamps.moved(each.load(row), shift.__add__) if shift else each.load(row)


def _move_stamps(data: NDArray[np.uint8], positions: Integers, shifts: Integers) -> None:
    parts = gather(data, positions, "<i4,<u4")
    stamps = parts["f0"].astype(np.int64) * SECOND + parts["f1"]
    fits = (stamps != 0) & (np.abs(stamps + shifts) < ROS_SECONDS * SECOND)
    parts["f0"], parts["f1"] = np.divmod(np.where(fits, stamps + shifts, stamps), SECOND)
    runs_of(data, 8)[positions[fits]] = parts[fits].view("V8")
