"""The events of lidars and radars."""

from collections.abc import Sequence
from functools import partial

from mimic_ros.geometry.arrays import Points
from mimic_ros.kinds.cloud.point_cloud2 import (
    all_finite,
    encode_cloud,
    fits_float32,
    shifted_points,
    wire_points,
)
from mimic_ros.kinds.cloud.radar_scan import encode_radar_scan
from mimic_ros.ros import types
from mimic_ros.ros.types import Message, Topic
from mimic_ros.scene.formats.ply import read_ply, read_rows
from mimic_ros.stream.events import EventSource, TimeMap
from mimic_ros.stream.manifest import DETAILS
from mimic_ros.stream.sensor_feed import SensorFeed


class CloudFeed(SensorFeed):
    """Sends PointCloud2. Other layouts and types derive from it."""

    message_type = types.CLOUD

    def sources(self, number: int) -> list[EventSource]:
        topic = Topic(self.route.topic, self.message_type)
        render = partial(self.render, topic)
        return [
            EventSource(
                [topic, DETAILS], self.sweeps.ends, render, decodes=self.slow, sensor=number
            )
        ]

    def render(self, topic: Topic, index: int, clock: TimeMap) -> Sequence[Message]:
        """The messages of one frame."""
        frame, instant = self.frames[index], int(self.sweeps.stamps[index])
        stamp, rows = clock(instant), read_rows(frame.filepath, getattr(frame, "height", 1))
        stored, height = rows.ravel(), len(rows) if rows.ndim == 2 else 1
        points = wire_points(stored)
        if points.dtype["x"] == "<f8":
            note = "x, y and z stay float64, which RViz cannot draw, since float32 would move points by over 1 mm"
            self.late_notes[note] = None
        dense = not getattr(frame, "has_missing_points", False) and all_finite(points)
        points = shifted_points(points, instant, stamp - instant)
        own_rgb = "rgb" in (stored.dtype.names or ())
        cloud = encode_cloud(self.route.frame, stamp, points, height, dense)
        return [*self.details(index, stamp, own_rgb=own_rgb), Message(topic, cloud)]

    def narrowed(self, points: Points) -> Points:
        """Points for a type that has only float32, with a note if that moves them."""
        if not fits_float32(points):
            self.late_notes[
                "its message type has only float32, which moves points by over 1 mm; send `message: cloud`"
            ] = None
        return points


class RadarScanFeed(CloudFeed):
    """Sends RadarScan."""

    message_type = types.RADAR_SCAN

    def render(self, topic: Topic, index: int, clock: TimeMap) -> Sequence[Message]:
        stamp = clock(int(self.sweeps.stamps[index]))
        points = self.narrowed(read_ply(self.frames[index].filepath))
        return [Message(topic, encode_radar_scan(self.route.frame, stamp, points))]
