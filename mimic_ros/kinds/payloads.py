"""Frames whose content stays in the bag until it is used."""

import struct
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from msgspec.structs import replace

from mimic_ros.geometry.arrays import Points
from mimic_ros.geometry.time import SECOND, to_nanoseconds, to_seconds
from mimic_ros.kinds.camera.messages import decode_image
from mimic_ros.kinds.cloud import point_cloud2
from mimic_ros.kinds.cloud.radar_scan import decode_radar_scan
from mimic_ros.ros import types
from mimic_ros.ros.types import Bytes
from mimic_ros.scene.files import Derived, derived
from mimic_ros.scene.formats.images import Lossy
from mimic_ros.scene.model import LidarPointCloudData
from mimic_ros.scene.point_times import find_point_time
from mimic_ros.stream.streams import Bulk
from mimic_ros.util.errors import DamagedError


class Payloads:
    """Makes lazy paths into the bag called `name`. `lossy` stores raw images as JPEG."""

    def __init__(self, name: str, *, lossy: bool) -> None:
        self.name, self._lossy = name, lossy

    def image(self, bulk: Bulk, row: int) -> Derived:
        """The path of one image."""
        raw = bulk.type == types.IMAGE
        return self._path(bulk, row, partial(_image, bulk, row, self._lossy and raw), slow=raw)

    def cloud(
        self, bulk: Bulk, row: int, shift: int, *, own_rgb: bool = False, measure: object = None
    ) -> Derived:
        """The path of one cloud. `shift` is taken off absolute per-point times."""
        return self._path(bulk, row, partial(_points, bulk, row, shift, own_rgb), measure=measure)

    def _path(self, bulk: Bulk, row: int, make: Callable[[], Any], **attributes: object) -> Derived:
        return derived(
            f"{self.name}/{bulk.topic} message {row}", make, rank=bulk.ranks.item(row), **attributes
        )


def read_message(bulk: Bulk, row: int, decode: Callable[[Bytes], Any]) -> Any:
    """One whole message, decoded."""
    try:
        return decode(bulk.loads[row]())
    except struct.error:
        raise DamagedError(f"is not a whole {bulk.type}") from None


def read_points(bulk: Bulk, row: int) -> Points:
    """One cloud or radar scan. An organised cloud has rows and columns."""
    points: Points = read_message(
        bulk, row, decode_radar_scan if bulk.type == types.RADAR_SCAN else point_cloud2.decode_cloud
    )
    return points


def _image(bulk: Bulk, row: int, lossy: bool) -> object:
    content = read_message(bulk, row, partial(decode_image, bulk.type))
    return Lossy(content) if lossy else content


def _points(bulk: Bulk, row: int, shift: int, own_rgb: bool) -> Points:
    points = read_points(bulk, row)
    if shift:
        points = point_cloud2.unshifted_points(
            points.ravel(), bulk.written_stamps.item(row), shift
        ).reshape(points.shape)
    return points if own_rgb else point_cloud2.unpacked_colours(points)


def mid_scan(points: Points, stamp: int) -> int:
    """Nanoseconds from a cloud's stamp to the middle of its sweep; 0 if its points have no times."""
    flat = points.ravel()
    time = find_point_time(flat, stamp)
    ends = time.span(flat, stamp) if time else None
    return round((ends[0] + ends[1]) / 2 * SECOND) if ends else 0


def with_height(frame: LidarPointCloudData, points: Points) -> LidarPointCloudData:
    """The frame with the number of rows that its cloud has."""
    return replace(frame, height=len(points)) if points.ndim == 2 else frame


def measured(
    origin: int, stamp: int, frame: LidarPointCloudData, points: Points
) -> LidarPointCloudData:
    """The frame with all that the points of a cloud sent with `stamp` say about it."""
    middle = mid_scan(points, stamp)
    # An organised cloud may also mark a beam that saw nothing with zeros.
    missing = not point_cloud2.all_finite(points.ravel()) or (
        points.ndim == 2
        and bool(np.any((points["x"] == 0) & (points["y"] == 0) & (points["z"] == 0)))
    )
    timestamp = float(to_seconds(stamp + middle - origin))
    offset = stamp - origin - int(to_nanoseconds(timestamp))
    return replace(
        with_height(frame, points),
        timestamp=timestamp,
        stamp_offset=offset / SECOND,
        has_missing_points=missing,
    )
