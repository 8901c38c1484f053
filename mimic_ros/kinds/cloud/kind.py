"""Lidars and radars as a kind of data."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

import numpy as np
from msgspec.structs import replace

from mimic_ros.kinds.cloud.decoders.livox import CUSTOM_TYPES, LivoxDecoder
from mimic_ros.kinds.cloud.decoders.ouster import PACKET_TYPES, OusterDecoder
from mimic_ros.kinds.cloud.decoders.point_cloud2 import PointCloud2Decoder
from mimic_ros.kinds.cloud.decoders.radar_scan import RadarScanDecoder
from mimic_ros.kinds.cloud.decoders.radar_tracks import RadarTracksDecoder
from mimic_ros.kinds.cloud.decoders.velodyne import VelodyneDecoder
from mimic_ros.kinds.cloud.discovery import CLOUD_WORDS, choose_clouds
from mimic_ros.kinds.cloud.read import Clouds, first_cloud, read_lidar, read_radar
from mimic_ros.kinds.cloud.send import CloudFeed, RadarScanFeed
from mimic_ros.kinds.decoder import frame_list
from mimic_ros.kinds.discovery import Candidate, Choice
from mimic_ros.kinds.placement import placed, placed_as_declared
from mimic_ros.kinds.sensor_kind import SensorKind, declared_entry, declared_frames, decoded_topic
from mimic_ros.rig.model import ENTRY_TYPES, SensorRig, is_topic
from mimic_ros.rig.resolver import Route
from mimic_ros.scene.edits.sensors import with_frames
from mimic_ros.scene.model import LidarPointCloudData, RadarPointCloudData, Sensor, SensorType
from mimic_ros.stream.context import Binding, Context, Declared, Draft, Found
from mimic_ros.stream.plan import Plan
from mimic_ros.stream.sensor_feed import SensorFeed
from mimic_ros.stream.streams import MessageStream, Streams
from mimic_ros.util.errors import counted, listed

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
        super().__init__(
            [
                PointCloud2Decoder(),
                RadarScanDecoder(),
                RadarTracksDecoder(),
                VelodyneDecoder(),
                *map(OusterDecoder, PACKET_TYPES),
                *map(LivoxDecoder, CUSTOM_TYPES),
            ]
        )
        self.feeds = {**_FEEDS, **more_feeds}

    def candidate(self, stream: MessageStream, streams: Streams) -> Candidate:
        points = first_cloud(decoder := self.decoder_of(stream), stream)[1]
        shape = stream.usual_shape._replace(fields=points.dtype.names or ())
        return Candidate(
            stream.topic,
            stream.type,
            shape,
            first_stamp=stream.stamps.item(0),
            size=points.size,
            is_encoded=decoder.is_encoded,
        )

    def choose(self, candidates: Sequence[Candidate]) -> Choice:
        return choose_clouds(candidates)

    def feed(self, plan: Plan, sensor: Sensor, route: Route) -> SensorFeed:
        return self.feeds.get((sensor.kind, route.message), CloudFeed)(plan, sensor, route)

    def build(self, context: Context, binding: Binding, draft: Draft) -> Iterator[Found]:
        if binding.declared:
            yield self._declared(context, binding, binding.declared, draft)
            return
        assert binding.stream
        parts = binding.stream.by_frame()
        kind = binding.kind
        decoder = self.decoder_of(binding.stream)
        if len(parts) > 1:
            frames = listed([each.usual_shape.frame for each in parts], 5)
            context.findings.note(
                f"{binding.stream.topic} has the frames {frames}, so it gives {counted(len(parts), kind)}"
            )
        for number, stream in enumerate(parts, 1):
            part = context.part_of(binding, number, stream)
            frame = context.frame_of(part, stream.usual_shape.frame)
            sensor = (read_lidar if kind == "lidar" else read_radar)(context, decoder, stream)
            sensor = placed(context, draft, replace(sensor, name=part.name), part, frame, np.eye(4))
            entry = self._entry(ENTRY_TYPES[kind](frame=frame or None), kind, decoder.message)
            if number == 1 and is_topic(stream.topic) and decoder.is_encoded:
                entry.packets = stream.topic
                entry.topic = decoded_topic(context, _points_topic(stream.topic))
            elif number == 1 and is_topic(stream.topic):
                entry.topic = stream.topic
            yield Found(sensor, entry, part, [stream.topic])

    def _declared(
        self, context: Context, binding: Binding, declared: Declared, draft: Draft
    ) -> Found:
        sensor, route = placed_as_declared(context, draft, binding, declared), declared.route
        if stream := binding.stream:
            frame_type = LidarPointCloudData if binding.kind == "lidar" else RadarPointCloudData
            usual, unusual, own_rgb = declared_frames(context, declared, stream, frame_type)
            source = Clouds(
                self.decoders[stream.type], stream, context.origin, context.shift, own_rgb
            )
            sensor = with_frames(sensor, frame_list(context, source, usual, unusual))
        entry = self._entry(declared_entry(binding, declared), binding.kind, route.message)
        return Found(sensor, entry, binding, [route.topic, route.pose_topic])

    def _entry(self, entry: SensorRig, kind: SensorType, message: str | None) -> SensorRig:
        return (
            replace(entry, message=message)
            if message != "cloud" and (kind, message) in self.feeds
            else entry
        )


def _points_topic(packets: str) -> str:
    """As the drivers name it: /velodyne_points for /velodyne_packets."""
    name = re.sub(r"(?<=/)lidar_packets$|packets$", "points", packets)
    return name if name != packets else f"{packets}/points"
