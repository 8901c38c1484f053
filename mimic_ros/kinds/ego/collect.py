"""Gathers odometry, poses, fixes and an IMU's orientation as rows of numbers."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from mimic_ros.bag.channels import Channel
from mimic_ros.bag.places import stamps_at
from mimic_ros.bag.records import Records
from mimic_ros.ros import types
from mimic_ros.ros.layout import Layout
from mimic_ros.stream.collecting import Collector, Load, SeriesColumns, Sink

POSE_TYPES = (types.ODOMETRY, types.POSE, types.POSE_WITH_COVARIANCE)
MOTION_TYPES = (*POSE_TYPES, types.FIX, types.IMU)
_COVARIANCE = 36 * 8


class _Places(NamedTuple):
    frame: str
    child: str
    stamp_at: int
    numbers: list[tuple[int, int]]  # The offset and the length of each run of float64.
    has_values: bool = True


class MotionCollector(Collector):
    """One series for each frame and child frame of a topic.

    A row is a pose and any twist; or latitude, longitude and altitude, which are NaN without a fix;
    or an orientation and the first entry of its covariance.
    """

    def __init__(self, channel: Channel, sink: Sink) -> None:
        super().__init__(channel, sink)
        self._columns: dict[tuple[str, str], SeriesColumns] = defaultdict(SeriesColumns)

    def _learn(self, layout: Layout, _: Load) -> _Places:
        kind, (stamp_at, frame) = self.channel.type, layout.header()
        if kind == types.ODOMETRY:
            child, pose_at = layout.text().lstrip("/"), layout.field(56 + _COVARIANCE, 8)
            return _Places(frame, child, stamp_at, [(pose_at, 7), (layout.field(48, 8), 6)])
        if kind == types.FIX:
            status = layout.constant("b")
            layout.field(2)  # service
            return _Places(frame, "", stamp_at, [(layout.field(24, 8), 3)], status >= 0)
        count = 5 if kind == types.IMU else 7
        return _Places(frame, "", stamp_at, [(layout.field(8 * count, 8), count)])

    def add(self, records: Records) -> None:
        parts = defaultdict(list)
        for places, rows in self.by_layout(records, self._learn):
            alike = records[rows]
            values = np.hstack(
                [alike.field(offset, "<f8", count) for offset, count in places.numbers]
            )
            values = values if places.has_values else np.full_like(values, np.nan)
            parts[places.frame, places.child].append(
                (rows, stamps_at(alike, places.stamp_at), values)
            )
        for key, groups in parts.items():
            rows, stamps, values = map(np.concatenate, zip(*groups, strict=True))
            order, received = np.argsort(rows), records.received[rows]
            order = order[self.plausible(stamps, received)[order]]
            self._columns[key].add(stamps[order], received[order], values[order])

    def close(self) -> None:
        for (frame, child), columns in self._columns.items():
            self.sink.streams.series += columns.series(self.channel, frame, child)
