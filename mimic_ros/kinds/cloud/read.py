"""The frames of lidars and radars in a bag."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import asdict, replace

from mimic_ros.geometry.arrays import Points, at_origin, distinct
from mimic_ros.geometry.time import MILLISECOND, SECOND, to_nanoseconds, to_seconds, usual_step
from mimic_ros.kinds.cloud.point_cloud2 import all_finite, unpacked_colours, unshifted_points
from mimic_ros.kinds.decoder import Decoder, FrameSource, frame_list
from mimic_ros.scene.edits.sensors import with_frames
from mimic_ros.scene.lidar_intrinsics import measure_lidar
from mimic_ros.scene.model import (
    Lidar,
    LidarIntrinsics,
    LidarPointCloudData,
    Radar,
    RadarPointCloudData,
)
from mimic_ros.scene.point_times import find_point_time, time_fields
from mimic_ros.stream.context import Context
from mimic_ros.stream.streams import MessageStream
from mimic_ros.util.errors import DamagedError

_TRIES = 20  # How many clouds are tried for one that is whole and has points.


@dataclass(frozen=True, eq=False)
class Clouds(FrameSource):
    """`origin` and `shift` are the context's. `own_rgb` lists the rows whose `rgb` stays packed."""

    origin: int = 0
    shift: int = 0
    own_rgb: Collection[int] = ()
    measures_sweeps: bool = False  # The manifest does not say when a sweep's middle was.
    period: int = 0  # Between sweeps.

    def content(self, row: int) -> Points:
        points: Points = super().content(row)
        # Absolute per-point times follow the stamp, wherever that has been moved.
        written = self.stream.written_stamps.item(row)
        if written and (moved := written - self._instant(row)):
            points = unshifted_points(points.ravel(), written, moved).reshape(points.shape)
        return points if row in self.own_rgb else unpacked_colours(points)

    def _instant(self, row: int) -> int:
        return int(self.stream.stamps.item(row)) - self.shift

    def measured(self, row: int, frame: Any, content: Any) -> Any:
        if not isinstance(frame, LidarPointCloudData):
            return frame
        frame = replace(frame, height=len(content)) if content.ndim == 2 else frame
        return (
            _with_sweep(frame, content, self._instant(row), self.origin, self.period)
            if self.measures_sweeps
            else frame
        )


def _with_sweep(
    frame: LidarPointCloudData, points: Points, stamp: int, origin: int, period: int
) -> LidarPointCloudData:
    # An organised cloud may also mark a beam that saw nothing with zeros.
    missing = not all_finite(points.ravel()) or (
        points.ndim == 2 and bool(np.any(at_origin(points)))
    )
    # In a scene that was joined from pieces, the frame counts from another origin.
    own_origin = stamp - int(to_nanoseconds([frame.timestamp, frame.stamp_offset]).sum())
    origin = origin if abs(own_origin - origin) < MILLISECOND else own_origin
    timestamp = float(to_seconds(stamp + mid_scan(points, stamp, period) - origin))
    offset = stamp - origin - int(to_nanoseconds(timestamp))
    return replace(
        frame, timestamp=timestamp, stamp_offset=offset / SECOND, has_missing_points=missing
    )


def mid_scan(points: Points, stamp: int, period: int) -> int:
    """Nanoseconds from a cloud's stamp to the middle of its sweep; 0 if its points have no times."""
    flat = points.ravel()
    time = find_point_time(flat, stamp, period)
    ends = time.span(flat, stamp) if time else None
    return round((ends[0] + ends[1]) / 2 * SECOND) if ends else 0


def first_cloud(decoder: Decoder, stream: MessageStream) -> tuple[int, Points]:
    """The first cloud that is whole, with points if any has some."""
    found, problem = None, None
    spread = np.linspace(0, len(stream) - 1, _TRIES).astype(np.int64)
    for row in distinct(np.arange(min(len(stream), 3)), spread).tolist():
        try:
            found = row, decoder.content(stream, row)
        except DamagedError as error:
            problem = problem or error
        if found and found[1].size:
            break
    if found is None:
        raise problem or DamagedError("is empty")
    return found


def read_lidar(context: Context, decoder: Decoder, stream: MessageStream) -> Lidar:
    """Someone else's lidar. Until a cloud is read, the first one's timing stands in for its own."""
    first, points = first_cloud(decoder, stream)
    stamp, period = stream.written_stamps.item(first), usual_step(np.sort(stream.stamps))
    if (fields := time_fields(points.ravel())) and not find_point_time(
        points.ravel(), stamp, period
    ):
        context.findings.note(
            f"{stream.topic}: the unit of its field `{fields[0]}` is not clear, "
            "so the header stamp is taken for mid-scan"
        )
    usual = LidarPointCloudData(
        filepath=Path(), timestamp=0, stamp_offset=-mid_scan(points, stamp, period) / SECOND
    )
    source = Clouds(
        decoder, stream, context.origin, context.shift, measures_sweeps=True, period=period
    )
    lidar = Lidar(
        id=0,
        name="",
        intrinsics=_intrinsics(decoder, points.ravel(), stamp, period),
        lidar_pcds_data=[],
    )
    return with_frames(lidar, frame_list(context, source, usual))


def _intrinsics(
    decoder: Decoder, points: Points, stamp: int, period: int
) -> LidarIntrinsics | None:
    """What the encoding tells, and what a sweep measures of the rest."""
    told: LidarIntrinsics | None = decoder.intrinsics
    is_whole = told and (told.vertical_resolution or told.lidar_type == "solid-state")
    measured = None if is_whole else measure_lidar(points, stamp, period)
    if not (told and measured):
        return measured or (told and replace(told))
    return replace(
        measured, **{key: value for key, value in asdict(told).items() if value is not None}
    )


def read_radar(context: Context, decoder: Decoder, stream: MessageStream) -> Radar:
    """Someone else's radar."""
    source = Clouds(decoder, stream, context.origin, context.shift)
    usual = RadarPointCloudData(filepath=Path(), timestamp=0)
    return with_frames(Radar(id=0, name="", radar_pcds_data=[]), frame_list(context, source, usual))
