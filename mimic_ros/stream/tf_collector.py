"""Gathers the transforms of a TF topic, link by link."""

from collections import defaultdict

import numpy as np

from mimic_ros.bag.channels import Channel
from mimic_ros.bag.places import stamps_at
from mimic_ros.bag.records import Records
from mimic_ros.ros.transforms import is_static_topic, read_links
from mimic_ros.stream.collecting import Collector, SeriesColumns, Sink


class TfCollector(Collector):
    """One series for each parent and child."""

    def __init__(self, channel: Channel, sink: Sink) -> None:
        super().__init__(channel, sink)
        self._static = is_static_topic(channel.topic)
        self._numbers: dict[tuple[str, str], int] = {}
        self._columns: dict[int, SeriesColumns] = defaultdict(SeriesColumns)

    def add(self, records: Records) -> None:
        parts = []
        for links, rows in self.by_layout(records, lambda layout, _: read_links(layout)):
            if links:
                numbers = [self._numbers.setdefault(link[:2], len(self._numbers)) for link in links]
                alike = records[rows]
                (stamp_offsets, poses_at) = np.array([link[2:] for link in links]).T
                parts.append(
                    (
                        np.tile(numbers, len(rows)),
                        np.repeat(rows, len(links)),
                        stamps_at(alike, stamp_offsets).ravel(),
                        alike.field(poses_at, "<f8", 7).reshape(-1, 7),
                    )
                )
        if not parts:
            return
        owners, rows, stamps, poses = map(np.concatenate, zip(*parts, strict=True))
        received, order = records.received[rows], np.lexsort((rows, owners))
        if not self._static:
            order = order[self.plausible(stamps, received)[order]]
        for link in filter(len, np.split(order, np.flatnonzero(np.diff(owners[order])) + 1)):
            self._columns[owners.item(link[0])].add(stamps[link], received[link], poses[link])

    def close(self) -> None:
        self.sink.streams.links[:0] = [
            series
            for (parent, child), number in self._numbers.items()
            for series in self._columns[number].series(
                self.channel, parent, child, static=self._static
            )
        ]
