"""The rig that sends an assembled scene: as the user's rig says, and else as it came."""

from msgspec.structs import asdict, replace

from mimic_ros.convert.registry import VOCABULARY
from mimic_ros.rig.model import (
    CameraRig,
    Defaults,
    FrameChoice,
    Rig,
    SensorRig,
    overlaid,
    topic_names,
)
from mimic_ros.rig.resolver import COMPRESSED, FrameOwners, info_topic_beside, rig_keys
from mimic_ros.scene.model import Scene
from mimic_ros.stream.context import Context, Draft, Found


def found_rig(context: Context, draft: Draft, scene: Scene) -> Rig:
    """It has one entry for each sensor, in order."""
    given, manifest, ego = context.rig, context.manifest, draft.ego
    if context.request.sending and given.defaults != Defaults():
        return given  # A rig for every sensor overrules all of the bag's own names.
    if manifest:
        frames = FrameChoice(**asdict(manifest.wiring.frames))
        topics = asdict(manifest.wiring.topics)
    else:
        world, vehicle = (
            name if _is_frame(name) and not ego.links else None for name in (ego.world, ego.vehicle)
        )
        frames, topics = FrameChoice(world=world if world != vehicle else None, vehicle=vehicle), {}
    # A topic of tracks that `actors` chose stands under the key of its own type.
    stated = {
        key: name
        for key, name in given.topics.items()
        if key in draft.topics or name not in draft.topics.values()
    }
    sent_axle = manifest.rear_axle if manifest else [0.0] * 3
    moves_origin = context.request.sending and any(given.rear_axle)
    rig = replace(
        given,
        frames=replace(frames, **{key: name for key, name in asdict(given.frames).items() if name}),
        topics=VOCABULARY.in_order(topics | draft.topics | stated),
        rear_axle=given.rear_axle if moves_origin else sent_axle,
        sections=given.sections | draft.sections,
        defaults=Defaults(),
        cameras={},
        lidars={},
        radars={},
    )
    owners, used = FrameOwners(rig.frames.names()), set(topic_names(rig.topics).by_key().values())
    for found, sensor, key in zip(draft.sensors, scene.sensors, rig_keys(scene), strict=True):
        entry = _entry(found, found.binding.stated)
        # One frame cannot be in two places, nor two cameras share a CameraInfo topic.
        if not (
            _is_frame(entry.frame or "")
            and owners.claim(entry.frame or "", sensor, rigid=bool(entry.rigid))
        ):
            entry.frame = None
        if isinstance(entry, CameraRig) and entry.topic:
            if (entry.camera_info or info_topic_beside(entry.topic)) in used:
                entry.camera_info = f"{entry.topic.removesuffix(COMPRESSED)}/camera_info"
            used.add(entry.camera_info or info_topic_beside(entry.topic))
        getattr(rig, f"{sensor.kind}s")[key] = entry
    return rig


def _entry(found: Found, stated: SensorRig) -> SensorRig:
    entry = overlaid(found.entry, stated)
    if stated.topic and stated.topic in (
        found.entry.packets,
        found.entry.topic,
        (found.entry.topic or "").removesuffix(COMPRESSED),
    ):
        entry.topic = found.entry.topic
    elif stated.topic and isinstance(entry, CameraRig) and isinstance(stated, CameraRig):
        # Under a new name, its CameraInfo lies beside that.
        entry.camera_info = stated.camera_info
    return entry


def _is_frame(name: str) -> bool:
    return bool(name.strip()) and name.isprintable()
