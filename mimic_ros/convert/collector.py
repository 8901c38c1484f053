"""Scans a bag once, and gathers a few bytes of each message that a kind of data claims."""

import dataclasses
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from mimic_ros.bag.channels import PEEK_SIZE, Channel, Need
from mimic_ros.bag.files import NEIGHBOURS
from mimic_ros.bag.messages import as_cdr
from mimic_ros.bag.places import Places, leading_stamps
from mimic_ros.bag.reader import BagReader
from mimic_ros.bag.records import Records, RecordsBuilder, Selection, gather
from mimic_ros.convert.registry import collector_for, need_of
from mimic_ros.geometry.time import ALWAYS, Window
from mimic_ros.kinds.extras.roles import is_noise
from mimic_ros.ros import cdr
from mimic_ros.ros.types import Bytes
from mimic_ros.stream.collecting import LAST_STAMP, Collector, Sink
from mimic_ros.stream.context import Request
from mimic_ros.stream.findings import MOST_DAMAGE, Findings
from mimic_ros.stream.streams import Streams
from mimic_ros.util.errors import DamagedError, Fault


class BagScanner:
    """One bag, which is scanned whole or in any number of selections."""

    def __init__(self, path: Path, files: Sequence[Path], request: Request) -> None:
        self._request = request
        self.reader = BagReader(path, files, self._need_of, skims=request.skims)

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


def _as_needed(collector: Collector, records: Records) -> Iterator[Records]:
    """The messages as little-endian CDR, with as much of each as the collector needs."""
    channel, whole = collector.channel, collector.need is Need.WHOLE
    plain = np.zeros(len(records), bool)
    if channel.encoding == "cdr" and (rows := records.held >= cdr.PREAMBLE).any():
        plain[rows] = gather(records.data, records.starts[rows], "S2") == cdr.LITTLE_ENDIAN
    if (ready := plain & (records.held == records.sizes) if whole else plain).all():
        yield records
        return
    builder, kept = RecordsBuilder(), []
    for row in range(len(records)):
        data: Bytes = records.start_of(row)
        size = records.sizes.item(row)
        try:
            if not ready[row]:
                data = as_cdr(channel, data) if len(data) == size else collector.load(records, row)
                size = len(data)
        except DamagedError as error:
            collector.damaged(records.received[row : row + 1], error)
            continue
        kept.append(row)
        start = data if whole else data[:PEEK_SIZE]
        if builder.add(
            start, size, channel.number, records.received.item(row), records.addresses.item(row)
        ):
            yield dataclasses.replace(builder.take(), stored_sizes=records.stored_sizes[kept])
            kept = []
    if kept:
        yield dataclasses.replace(builder.take(), stored_sizes=records.stored_sizes[kept])
