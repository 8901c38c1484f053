"""Autoware as a profile. It sends a topic only where the rig names it."""

from collections.abc import Iterator, Mapping
from functools import partial
from types import MappingProxyType

from msgspec.structs import asdict

from mimic_ros.kinds.actors.read import ActorDecoder
from mimic_ros.kinds.actors.send import ActorFeed
from mimic_ros.kinds.cloud.kind import Feeds
from mimic_ros.kinds.cloud.send import CloudFeed
from mimic_ros.kinds.interface import MakeCollector
from mimic_ros.profiles.autoware.clouds import AutowareFeed, AutowareLidar, merged_source
from mimic_ros.profiles.autoware.definitions import SIGNALS, TRACKED_OBJECTS
from mimic_ros.profiles.autoware.localization import imu_notes, localization_inputs
from mimic_ros.profiles.autoware.objects import decode_tracked_objects
from mimic_ros.profiles.autoware.read import peek_signals, read_signals
from mimic_ros.profiles.autoware.rig import SECTION, Signals, signals_of
from mimic_ros.profiles.autoware.send import object_sources, signal_sources, vehicle_sources
from mimic_ros.profiles.interface import Profile
from mimic_ros.stream.collecting import StartCollector
from mimic_ros.stream.context import Context, Draft
from mimic_ros.stream.manifest_v1 import SentSignals
from mimic_ros.stream.outgoing import Order, Outgoing
from mimic_ros.util.errors import counted, listed


class Autoware(Profile):
    """Its clouds, vehicle state, objects and traffic signals."""

    topic_keys = (
        "acceleration",
        "velocity_report",
        "merged_cloud",
        "detected_objects",
        "tracked_objects",
        SECTION,
        "imu_data",
        "twist",
    )
    sections = MappingProxyType({SECTION: Signals})
    cloud_feeds: Feeds = MappingProxyType({("lidar", "autoware"): AutowareFeed})
    actor_decoders = (ActorDecoder(TRACKED_OBJECTS, decode_tracked_objects, "tracked_objects"),)

    def claims(self) -> Mapping[str, MakeCollector]:
        return {SIGNALS: partial(StartCollector, peek_signals)}

    def read(self, context: Context, draft: Draft) -> None:
        if context.manifest and SECTION not in context.rig.sections:
            draft.sections[SECTION] = Signals(**asdict(context.manifest.traffic_signals))
        read_signals(context, draft)

    def send(self, outgoing: Outgoing) -> None:
        plan = outgoing.plan
        outgoing.manifest_values[SECTION] = SentSignals(**asdict(signals_of(plan.rig)))
        outgoing.add(Order.STATE, vehicle_sources(plan))
        outgoing.add(Order.STATE, localization_inputs(outgoing))
        outgoing.add(Order.STATE, object_sources(plan, outgoing.shared[ActorFeed]))
        outgoing.add(Order.STATE, signal_sources(plan))
        if topic := plan.wiring.topics.optional.get("merged_cloud"):
            lidars = [
                getattr(each, "lidar", None) or AutowareLidar(each)
                for each in _lidar_feeds(outgoing)
            ]
            outgoing.add(Order.FRAMES, filter(None, [merged_source(plan, topic, lidars)]))

    def notes(self, outgoing: Outgoing) -> Iterator[str]:
        plan, topics = outgoing.plan, outgoing.plan.wiring.topics.optional
        for feed in _lidar_feeds(outgoing) if "merged_cloud" in topics else ():
            if feed.mount.fixed is None:
                yield f"{feed.sensor.name}: it has no extrinsics, so it is not in the merged cloud"
        yield from imu_notes(outgoing)
        bulbs = sorted(plan.lights.bulb_ids) if plan.lights and SECTION in topics else []
        if loose := [str(each) for each in bulbs if str(each) not in signals_of(plan.rig).groups]:
            remedy = f"list {listed(loose, 8)} under {SECTION}.groups in the rig"
            yield f"{counted(len(loose), 'bulb')} without a group, and so not sent to Autoware; {remedy}"


def _lidar_feeds(outgoing: Outgoing) -> list[CloudFeed]:
    return [
        each
        for each in outgoing.feeds
        if isinstance(each, CloudFeed) and each.sensor.kind == "lidar"
    ]
