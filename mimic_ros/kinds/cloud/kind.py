"""Lidars and radars as a kind of data."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

import numpy as np
from msgspec.structs import replace

from mimic_ros.kinds.cloud.decoders.point_cloud2 import PointCloud2Decoder
from mimic_ros.kinds.cloud.decoders.radar_scan import RadarScanDecoder
from mimic_ros.kinds.cloud.discovery import CLOUD_WORDS, choose_clouds
from mimic_ros.kinds.cloud.read import Clouds, first_cloud, read_lidar, read_radar
from mimic_ros.kinds.cloud.send import CloudFeed, RadarScanFeed
from mimic_ros.kinds.decoder import frame_list
from mimic_ros.kinds.discovery import Candidate, Choice
from mimic_ros.kinds.placement import placed, placed_as_declared
from mimic_ros.kinds.sensor_kind import SensorKind, declared_entry, declared_frames
from mimic_ros.rig.model import ENTRY_TYPES, is_topic
from mimic_ros.rig.resolver import Route
from mimic_ros.scene.edits.sensors import with_frames
from mimic_ros.scene.model import LidarPointCloudData, RadarPointCloudData, Sensor, SensorType
from mimic_ros.stream.context import Binding, Context, Draft, Found
from mimic_ros.stream.plan import Plan
from mimic_ros.stream.sensor_feed import SensorFeed
from mimic_ros.stream.streams import MessageStream

Feeds: TypeAlias = Mapping[tuple[SensorType, str], type[CloudFeed]]  # By the rig's `message`.

_FEEDS: Feeds = {
    ("lidar", "cloud"): CloudFeed,
    ("radar", "cloud"): CloudFeed,
    ("radar", "radar_scan"): RadarScanFeed,
}


class LidarsAndRadars(SensorKind):
    """Sweeps and scans, as points."""

    sensor_types = ("lidar", "radar")
    generic_words = CLOUD_WORDS

    def __init__(self, more_feeds: Feeds) -> None:
        super().__init__([PointCloud2Decoder(), RadarScanDecoder()])
        self.feeds = {**_FEEDS, **more_feeds}

    def candidate(self, stream: MessageStream) -> Candidate:
        points = first_cloud(self.decoders[stream.type], stream)[1]
        shape = stream.usual_shape._replace(fields=points.dtype.names or ())
        return Candidate(
            stream.topic, stream.type, shape, first_stamp=stream.stamps.item(0), size=points.size
        )

    def choose(self, candidates: Sequence[Candidate]) -> Choice:
        return choose_clouds(candidates)

    def feed(self, plan: Plan, sensor: Sensor, route: Route) -> SensorFeed:
        return self.feeds.get((sensor.kind, route.message), CloudFeed)(plan, sensor, route)

    def build(self, context: Context, binding: Binding, draft: Draft) -> Iterator[Found]:
        stream, kind = binding.stream, binding.kind
        if declared := binding.declared:
            sensor = placed_as_declared(context, draft, binding, declared)
            if stream:
                frame_type = LidarPointCloudData if kind == "lidar" else RadarPointCloudData
                usual, unusual, own_rgb = declared_frames(context, declared, stream, frame_type)
                source = Clouds(
                    self.decoders[stream.type], stream, context.origin, context.shift, own_rgb
                )
                sensor = with_frames(sensor, frame_list(context, source, usual, unusual))
            entry, message = declared_entry(binding, declared), declared.route.message
            topics = [declared.route.topic, declared.route.pose_topic]
        else:
            assert stream
            decoder, frame = (
                self.decoders[stream.type],
                context.frame_of(binding, stream.usual_shape.frame),
            )
            sensor = (read_lidar if kind == "lidar" else read_radar)(context, decoder, stream)
            sensor = placed(
                context, draft, replace(sensor, name=binding.name), binding, frame, np.eye(4)
            )
            entry = ENTRY_TYPES[kind](
                topic=stream.topic if is_topic(stream.topic) else None, frame=frame or None
            )
            message, topics = decoder.message or "cloud", [stream.topic]
        if message != "cloud" and (kind, message) in self.feeds:
            entry = replace(entry, message=message)
        yield Found(sensor, entry, binding, topics)
