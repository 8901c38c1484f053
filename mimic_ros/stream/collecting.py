"""Keeps a few bytes of each message of a channel, many messages at a time."""

import struct
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from mimic_ros.bag.channels import Channel, Need
from mimic_ros.bag.messages import Messages, as_cdr
from mimic_ros.bag.places import stamps_at
from mimic_ros.bag.records import Column, Records, gather
from mimic_ros.bag.store import BagStore
from mimic_ros.geometry.arrays import Flags, Floats, Integers
from mimic_ros.geometry.time import ALWAYS, ROS_SECONDS, SECOND, Window, format_instant
from mimic_ros.ros.layout import Layout
from mimic_ros.ros.types import Bytes
from mimic_ros.stream.findings import Findings
from mimic_ros.stream.streams import MessageStream, Series, Shape, Streams
from mimic_ros.util.errors import DamagedError

T = TypeVar("T")
Load: TypeAlias = Callable[[], Bytes]

LAST_STAMP = (ROS_SECONDS - 1) * SECOND - 1
_FIRST_STAMP = -86_400 * SECOND  # A simulation may stamp a little before its 0.
_FEWEST_COMPARED = 8


class Sink(NamedTuple):
    """Where collectors put what they find."""

    store: BagStore
    streams: Streams
    findings: Findings
    counted: Window = ALWAYS  # The receive times whose damage counts.


class Collector(ABC):
    """Takes the messages of one channel, as little-endian CDR, and then adds to the streams."""

    need = Need.WHOLE

    def __init__(self, channel: Channel, sink: Sink) -> None:
        self.channel, self.sink = channel, sink

    @abstractmethod
    def add(self, records: Records) -> None:
        """Note some messages. Damaged ones are counted in the findings."""

    def close(self) -> None:  # noqa: B027
        """Put what was gathered into the streams."""

    def damaged(self, received: Integers, error: DamagedError | struct.error | str) -> None:
        """Count messages that cannot be read."""
        cause = f"is not a whole {self.channel.type}" if isinstance(error, struct.error) else error
        self.sink.findings.damaged(
            self.channel.topic, cause, int(self.sink.counted.holds(received).sum())
        )

    def load(self, records: Records, row: int) -> Bytes:
        """The whole of one message."""
        return as_cdr(
            self.channel,
            self.sink.store.load(records.addresses.item(row), records.stored_sizes.item(row)),
        )

    def by_layout(
        self, records: Records, learn: Callable[[Layout, Load], T]
    ) -> Iterator[tuple[T, Integers]]:
        """What `learn` makes of one message, with the rows of all that are laid out like it."""
        pending, reach = np.ones(len(records), bool), len(records)
        for row in iter(_FirstTrue(pending), None):
            layout, pending[row] = Layout(records.start_of(row)), False
            try:
                learnt = learn(layout, partial(self.load, records, row))
            except (DamagedError, struct.error) as error:
                self.damaged(records.received[row : row + 1], error)
                continue
            others = row + np.flatnonzero(pending[row : row + reach])
            others = (
                _alike(records, row, others, layout)
                if len(others) and not layout.unique
                else others[:0]
            )
            pending[others] = False
            # Where every message differs, comparing each with all the rest would take quadratic time.
            reach = (
                min(4 * reach, len(records)) if len(others) else max(reach // 2, _FEWEST_COMPARED)
            )
            yield learnt, np.concatenate([[row], others])

    def plausible(self, stamps: Integers, received: Integers) -> Flags:
        """Which stamps ROS time can hold. The others count as damage."""
        good = (stamps >= _FIRST_STAMP) & (stamps <= LAST_STAMP)
        if not good.all():
            first = format_instant(int(stamps[~good][0]))
            self.damaged(received[~good], f"is stamped {first} s, outside 1970 to 2038")
        return good


class _FirstTrue:
    """Gives the first true row of flags that only ever turn false."""

    def __init__(self, flags: Flags) -> None:
        self._flags, self._row = flags, 0

    def __call__(self) -> int | None:
        self._row += int(self._flags[self._row :].argmax())
        return self._row if self._flags[self._row] else None


def _alike(records: Records, row: int, others: Integers, layout: Layout) -> Integers:
    """Those of the other rows that have the layout of `row`."""
    offsets = defaultdict(list)
    for start, end in layout.constants:
        offsets[end - start].append(start)
    rows = np.concatenate([[row], others[records.held[others] >= layout.position]])
    for size, starts in offsets.items():
        if len(rows) > 1:
            values = gather(records.data, np.add.outer(records.starts[rows], starts), f"S{size}")
            rows = rows[(values == values[0]).all(axis=1)]
    return rows[1:]


class Body(NamedTuple):
    """The array that makes up most of a message, and the fewest bytes that it must have."""

    length_at: int
    item_size: int = 1
    least: int = 0
    factors_at: tuple[int, ...] = ()  # Fields of uint32 that multiply `least`.
    trailing: int = 0  # Bytes that follow it; negative where its last element lacks padding.


class Peek(NamedTuple):
    """What the start of a message says. Without `stamp_at`, the receive time is its stamp."""

    shape: Shape
    stamp_at: int | None = None
    body: Body | None = None
    marks_at: tuple[int, ...] = ()  # Offsets of 8 bytes each, to note as the stream's `marks`.


def peek_header(layout: Layout, _: Load) -> Peek:
    """Of a message that starts with a header."""
    stamp_at, frame = layout.header()
    return Peek(Shape(frame), stamp_at)


class StartCollector(Collector):
    """Notes the stamp, the shape and the place of messages that are loaded later, if at all."""

    need = Need.START

    def __init__(self, peek: Callable[[Layout, Load], Peek], channel: Channel, sink: Sink) -> None:
        super().__init__(channel, sink)
        self._peek, self._shapes = peek, dict[Shape, int]()
        self._columns = [
            Column(each) for each in (np.int64, np.int64, np.int64, np.uint32, np.uint32)
        ]
        self._marks = Column(np.int64)

    def add(self, records: Records) -> None:
        stamps, shapes = records.received.copy(), np.full(len(records), -1)
        marks = None
        for peek, rows in self.by_layout(records, self._peek):
            alike = records if len(rows) == len(records) else records[rows]
            if peek.stamp_at is not None:
                stamps[rows] = stamps_at(alike, peek.stamp_at)
            if peek.marks_at:
                marks = (
                    np.zeros((len(records), len(peek.marks_at)), np.int64)
                    if marks is None
                    else marks
                )
                marks[rows] = alike.field(np.array(peek.marks_at), "<i8")
            rows = rows[self._whole(alike, peek.body)] if peek.body else rows
            if len(rows):
                shapes[rows] = self._shapes.setdefault(peek.shape, len(self._shapes))
        rows = np.flatnonzero(shapes >= 0)
        rows = rows[self.plausible(stamps[rows], records.received[rows])]
        values = (stamps, records.received, records.addresses, records.stored_sizes, shapes)
        for column, each in zip(self._columns, values, strict=True):
            column.add(each[rows])
        if marks is not None:
            self._marks.add(marks[rows])

    def _whole(self, records: Records, body: Body) -> Flags:
        claimed = records.field(body.length_at, "<u4").astype(np.int64) * body.item_size
        held = np.minimum(claimed, records.sizes - body.length_at - 4 - body.trailing)
        needed = np.full(len(records), float(body.least))
        for offset in body.factors_at:
            needed *= records.field(offset, "<u4")
        needed = np.maximum(needed, claimed)
        if (short := held < needed).any():
            problem = f"claims {needed[short][0]:,.0f} bytes of data, but holds {max(held[short][0], 0):,}"
            self.damaged(records.received[short], problem)
        return np.asarray(~short)

    def close(self) -> None:
        stamps, received, addresses, sizes, shapes = (each.array() for each in self._columns)
        channel, streams = self.channel, self.sink.streams.by_topic
        if len(stamps) and channel.topic in streams:
            old, taken = channel.topic, {each.topic for each in self.sink.streams.channels}
            channel.topic = next(
                name for number in count(2) if (name := f"{old}_{number}") not in taken
            )
            self.sink.findings.note(
                f"{old} changes its type, so its {channel.type} messages are read as {channel.topic}"
            )
        if len(stamps):
            streams[channel.topic] = MessageStream(
                topic=channel.topic,
                type=channel.type,
                stamps=stamps,
                received=received,
                messages=Messages(self.sink.store, channel, received, addresses, sizes),
                shapes=list(self._shapes),
                shape_numbers=shapes.astype(np.min_scalar_type(len(self._shapes))),
                written_stamps=stamps,
                marks=marks.reshape(len(stamps), -1) if len(marks := self._marks.array()) else None,
            )


class SeriesColumns:
    """The rows of one `Series`, as they are gathered."""

    def __init__(self) -> None:
        self._stamps = Column(np.int64)
        self._received = Column(np.int64)
        self._values = Column(np.float64)

    def add(self, stamps: Integers, received: Integers, values: Floats) -> None:
        """Append rows."""
        self._stamps.add(stamps)
        self._received.add(received)
        self._values.add(values)

    def series(
        self, channel: Channel, frame: str, child: str, *, static: bool = False
    ) -> list[Series]:
        """The series, or none if it has no rows."""
        if not len(stamps := self._stamps.array()):
            return []
        values = self._values.array().reshape(len(stamps), -1)
        return [
            Series(
                channel.topic,
                channel.type,
                stamps,
                self._received.array(),
                frame,
                child,
                values,
                static,
            )
        ]
