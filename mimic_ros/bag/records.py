"""What the readers of all containers give: many messages at a time, as columns."""

from array import array
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from mimic_ros.bag.channels import Channel
from mimic_ros.geometry.arrays import Flags, Integers
from mimic_ros.geometry.time import Window
from mimic_ros.ros.types import Bytes

BATCH_BYTES = 4 << 20


@dataclass(eq=False)
class Records:
    """Messages in the order of their file. `data` holds the first `held` bytes of each."""

    data: NDArray[np.uint8]
    starts: Integers
    held: Integers
    sizes: Integers
    channels: Integers  # Numbers in the catalogue.
    received: Integers
    published: Integers  # MCAP's second time. Elsewhere it is the receive time.
    addresses: Integers  # In the bag's store.
    stored_sizes: Integers  # There. They differ from `sizes` once messages are converted to CDR.

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: Integers | Flags | slice) -> "Records":
        data, *columns = vars(self).values()
        return Records(data, *(column[rows] for column in columns))

    def start_of(self, row: int) -> memoryview:
        """As much of one message as is held."""
        start = self.starts.item(row)
        return self.data[start : start + self.held.item(row)].data

    def field(self, offset: int | Integers, dtype: Any, count: int = 1) -> NDArray[Any]:
        """`count` values at an offset of each message, or at each of several offsets."""
        return gather(self.data, np.add.outer(self.starts, offset), dtype, count)


def runs_of(data: NDArray[np.uint8], size: int) -> NDArray[Any]:
    """A view whose element `i` is the `size` bytes from byte `i` on."""
    return np.ndarray(max(len(data) - size + 1, 0), f"V{size}", data, strides=(1,))


def gather(
    data: NDArray[np.uint8], positions: Integers, dtype: Any, count: int = 1
) -> NDArray[Any]:
    """`count` values at each of the positions, whatever their alignment."""
    values: NDArray[Any] = runs_of(data, np.dtype(dtype).itemsize * count)[positions.ravel()].view(
        dtype
    )
    return values.reshape(positions.shape + ((count,) if count > 1 else ()))


class RecordsBuilder:
    """Gathers messages one by one."""

    def __init__(self) -> None:
        self._data, self._rows = bytearray(), array("q")

    def add(self, start: Bytes, size: int, channel: int, received: int, address: int) -> bool:
        """Add the start of a message, and say whether it is time to `take`."""
        self._rows.extend((len(self._data), len(start), size, channel, received, address))
        self._data += start
        return len(self._data) + 8 * len(self._rows) > BATCH_BYTES

    def take(self) -> Records:
        """What was added since the last time."""
        data, rows, self._data, self._rows = self._data, self._rows, bytearray(), array("q")
        starts, held, sizes, channels, received, addresses = (
            np.array(rows, np.int64).reshape(-1, 6).T
        )
        return Records(
            np.frombuffer(data, np.uint8),
            starts,
            held,
            sizes,
            channels,
            received,
            received,
            addresses,
            sizes,
        )


class Survey(NamedTuple):
    """When a file's messages were received, and how many each channel has."""

    span: Window
    counts: Mapping[Channel, int]


@dataclass(frozen=True)
class Selection:
    """Part of a bag: all of the `whole` channels, and spans of receive time of some others."""

    whole: set[Channel] = field(default_factory=set)
    spans: Mapping[Channel, Sequence[Window]] = field(default_factory=dict)

    def windows(self, channels: Collection[Channel]) -> list[Window]:
        """The spans of any of these channels."""
        return sorted(
            {span for each, spans in self.spans.items() if each in channels for span in spans}
        )

    def admits(self, channel: Channel, received: Integers) -> Flags:
        """Which of a channel's messages belong to it."""
        inside = np.full(len(received), channel in self.whole)
        for span in self.spans.get(channel, ()):
            inside |= span.holds(received)
        return inside


class Container(Protocol):
    """One file of a bag."""

    def survey(self) -> Survey | None:
        """What its index says; None if it has none."""

    def first_spans(self, channels: Iterable[Channel]) -> Iterator[Window]:
        """After a survey: for each channel, receive times among which its first message lies."""

    def records(self, selection: Selection | None) -> Iterator[Records]:
        """Its messages. After a survey, it may leave out what the selection does not want."""


class Column:
    """An array that grows in place."""

    def __init__(self, dtype: Any) -> None:
        self._dtype, self._data = dtype, bytearray()

    def add(self, values: NDArray[Any]) -> None:
        """Append values, of any shape."""
        self._data += np.ascontiguousarray(values, self._dtype).tobytes()

    def array(self) -> NDArray[Any]:
        """All values, with no copy."""
        return np.frombuffer(self._data, self._dtype)
