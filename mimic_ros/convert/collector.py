"""Scans a bag once, and gathers a few bytes of each message that a kind of data claims."""

import dataclasses
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from mimic_ros.bag.channels import PEEK_SIZE, Channel, Need
from mimic_ros.bag.files import NEIGHBOURS
from mimic_ros.bag.messages import as_cdr
from mimic_ros.bag.places import Places, leading_stamps
from mimic_ros.bag.reader import BagReader, Spool
from mimic_ros.bag.records import Records, RecordsBuilder, Selection, gather
from mimic_ros.convert.registry import collector_for, need_of, sensor_kind_of
from mimic_ros.geometry.time import ALWAYS, Window
from mimic_ros.kinds.extras.roles import is_noise
from mimic_ros.ros import cdr
from mimic_ros.ros.types import Bytes
from mimic_ros.stream.collecting import LAST_STAMP, Collector, Sink
from mimic_ros.stream.context import Request
from mimic_ros.stream.findings import MOST_DAMAGE, Findings
from mimic_ros.stream.streams import Streams
from mimic_ros.util.errors import DamagedError, Fault
from mimic_ros.util.files import LARGEST_FRAME
from mimic_ros.util.threads import batched_map

_WORTH_A_THREAD = 50_000  # Bytes a message.


class BagScanner:
    """One bag, which is scanned whole or in any number of selections."""

    def __init__(self, path: Path, files: Sequence[Path], request: Request) -> None:
        self._request = request
        spool = Spool(request.scratch, _has_no_frames) if request.scratch else None
        self.reader = BagReader(path, files, self._need_of, skims=request.skims, spool=spool)

    def _need_of(self, channel: Channel) -> Need:
        topic, request = channel.topic, self._request
        if request.rig.excludes(topic):
            return Need.NOTHING
        if (need := need_of(topic, channel.type)) and channel.is_standard:
            return need
        is_wanted = not is_noise(topic, channel.type) or request.rig.names_extra(
            topic, request.extra
        )
        return Need.PLACE if is_wanted else Need.NOTHING

    def gather(
        self, selection: Selection | None = None, counted: Window = ALWAYS
    ) -> tuple[Streams, Findings]:
        """The streams, and the damage among the messages that were received inside `counted`."""
        catalogue, findings = self.reader.catalogue, Findings()
        findings.channels = catalogue.channels
        sink = Sink(
            self.reader.store,
            Streams(catalogue.channels, self.reader.store.name, is_part=bool(selection)),
            findings,
            counted,
        )
        collectors: dict[Channel, Collector] = {}
        for channel, records in self.reader.batches(selection):
            records.received[(records.received < 0) | (records.received > LAST_STAMP)] = 0
            findings.read[channel.topic] += int(counted.holds(records.received).sum())
            self._note_places(channel, records, sink.streams)
            if channel.need > Need.PLACE:
                if (collector := collectors.get(channel)) is None:
                    make = collector_for(channel.topic, channel.type)
                    assert make
                    collector = collectors[channel] = make(channel, sink)
                for usable in _as_needed(collector, records):
                    collector.add(usable)
        while collectors:
            collectors.pop(next(iter(collectors))).close()
        for note in catalogue.notes:
            findings.note(note)
        findings.incomplete, findings.damaged_parts = catalogue.incomplete, catalogue.damaged
        if lost := catalogue.unreadable_bytes:
            size = sum(each.stat().st_size for each in self.reader.store.files)
            if lost > MOST_DAMAGE * size:
                problem = f"{min(lost / size, 1):.0%} of it is damaged; restore it from a copy"
                findings.failures.append(Fault(self.reader.store.name, problem))
        return sink.streams, findings

    def _note_places(self, channel: Channel, records: Records, streams: Streams) -> None:
        """Whether a topic is kept as it is shows only at the end."""
        if self._request.live and not channel.latched:
            # A journal marks what it holds only as the edge of a neighbouring piece.
            records = records[records.published != NEIGHBOURS]
        if len(records):
            if channel not in streams.places:
                streams.places[channel] = Places(
                    self.reader.store, channel, brief=self._request.brief
                )
            streams.places[channel].add(records, leading_stamps)


def _has_no_frames(channel: Channel) -> bool:
    return sensor_kind_of(channel.type) is None


def _as_needed(collector: Collector, records: Records) -> Iterator[Records]:
    """The messages as little-endian CDR, with as much of each as the collector needs."""
    channel, whole = collector.channel, collector.need is Need.WHOLE
    plain = np.zeros(len(records), bool)
    if channel.encoding == "cdr" and (rows := records.held >= cdr.PREAMBLE).any():
        plain[rows] = gather(records.data, records.starts[rows], "S2") == cdr.LITTLE_ENDIAN
    if (ready := plain & (records.held == records.sizes) if whole else plain).all():
        yield records
        return

    def converted(row: int) -> tuple[Bytes, int] | DamagedError:
        if ready[row]:
            return records.start_of(row), records.sizes.item(row)
        try:
            data = _as_cdr(collector, records, row)
        except DamagedError as error:
            return error.with_traceback(None)
        return data if whole else bytes(data[:PEEK_SIZE]), len(data)

    # Threads pay where large messages must be unpacked.
    unpacks = channel.encoding == "cdr" and records.sizes[~ready].mean() > _WORTH_A_THREAD
    builder, kept = RecordsBuilder(), []
    for row, result in enumerate((batched_map if unpacks else map)(converted, range(len(records)))):
        if isinstance(result, DamagedError):
            collector.damaged(records.received[row : row + 1], result)
            continue
        kept.append(row)
        if builder.add(
            *result, channel.number, records.received.item(row), records.addresses.item(row)
        ):
            yield dataclasses.replace(builder.take(), stored_sizes=records.stored_sizes[kept])
            kept = []
    if kept:
        yield dataclasses.replace(builder.take(), stored_sizes=records.stored_sizes[kept])


def _as_cdr(collector: Collector, records: Records, row: int) -> Bytes:
    """One message. Where only its start is needed, the rest may be zeros."""
    channel, start, size = collector.channel, records.start_of(row), records.sizes.item(row)
    if len(start) == size:
        return as_cdr(channel, start)
    if channel.encoding == "ros1" and sensor_kind_of(channel.type) and size <= LARGEST_FRAME:
        # An image or a cloud has all its lengths at its start, so it converts without being loaded.
        with suppress(DamagedError):
            return as_cdr(channel, bytes(start).ljust(size, b"\0"))
    return collector.load(records, row)
