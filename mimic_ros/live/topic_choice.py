"""Which topics of a live graph to record, by the rules that `to-scene` uses for a bag."""

from collections.abc import Collection, Mapping

from mimic_ros.bag.received import NEEDS
from mimic_ros.kinds import discovery
from mimic_ros.rig.model import Rig
from mimic_ros.rig.resolver import COMPRESSED, DETAILS, MANIFEST
from mimic_ros.ros import types
from mimic_ros.scene.names import sensor_tokens
from mimic_ros.stream.findings import DERIVED, EXCLUDED, UNSELECTED
from mimic_ros.stream.manifest_v1 import Manifest


def topics_to_record(
    offered: Mapping[str, str],
    taken: Collection[str],
    rig: Rig,
    manifest: Manifest | None,
    sensors: Collection[str] | None,
) -> dict[str, str | None]:
    """For each offered topic that a scene could use: None to record it, or the reason not to.

    What is `taken` already stays, so that a camera does not change its form midway.
    """
    osi = (manifest.wiring if manifest else rig).topics.traffic_light_osi
    only = {types.STRING: (MANIFEST, DETAILS), types.BYTE_ARRAY: (osi,)}
    usable = {
        topic: kind
        for topic, kind in offered.items()
        if kind in NEEDS and topic in only.get(kind, (topic,))
    }
    verdicts: dict[str, str | None] = {topic: EXCLUDED for topic in usable if rig.excludes(topic)}
    if manifest:
        verdicts = {
            topic: reason
            for topic, reason in _own_verdicts(manifest, sensors).items()
            if topic in usable
        } | verdicts
    candidates = [
        discovery.Candidate(topic, kind) for topic, kind in usable.items() if topic not in verdicts
    ]
    cameras = {
        each.topic
        for each in candidates
        if each.topic in taken and each.type in discovery.IMAGE_TYPES
    }
    choice = discovery.choose_sensors(candidates, rig, keep=cameras)
    for topic, kind in choice.sensors.items():
        names = {
            name
            for name, entry in rig.sensors(kind).items()
            if topic in discovery.rig_topics(entry.topic, candidates)
        }
        known_as = names or {discovery.sensor_name(topic, kind)}
        verdicts[topic] = None if sensors is None or known_as & set(sensors) else UNSELECTED
    return dict.fromkeys(usable) | choice.skipped | verdicts


def _own_verdicts(manifest: Manifest, sensors: Collection[str] | None) -> dict[str, str | None]:
    verdicts: dict[str, str | None] = dict.fromkeys(manifest.repeated, DERIVED)
    for sensor, token, route in zip(
        manifest.scene.sensors, sensor_tokens(manifest.scene), manifest.wiring.routes, strict=True
    ):
        wanted = sensors is None or sensor.name in sensors or token in sensors
        verdicts[route.topic.removesuffix(COMPRESSED)] = f"the same camera as {route.topic}"
        verdicts[route.topic] = verdicts[route.pose_topic] = None if wanted else UNSELECTED
    return verdicts
