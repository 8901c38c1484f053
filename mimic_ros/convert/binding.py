"""Binds each sensor of a bag to its topic: by the user's rig, then the manifest, then discovery."""

import dataclasses
from collections.abc import Collection, Iterator, Mapping, Sequence

from mimic_ros.convert.registry import SENSOR_KINDS, sensor_kind_of
from mimic_ros.kinds.decoder import UndecodedError
from mimic_ros.kinds.discovery import Choice, sensor_name, stated_topic, with_rig
from mimic_ros.rig.model import ENTRY_TYPES, Rig, SensorRig
from mimic_ros.rig.resolver import COMPRESSED, DETAILS, MANIFEST, rig_keys
from mimic_ros.scene.model import SensorType
from mimic_ros.scene.names import sensor_tokens, tokens
from mimic_ros.stream.context import Binding, Declared, Request
from mimic_ros.stream.findings import REPEATED, Findings, Outcome, Verdict
from mimic_ros.stream.manifest_v2 import Manifest
from mimic_ros.stream.streams import Streams
from mimic_ros.util.errors import DamagedError, MimicError, suggestion


def bind_sensors(
    streams: Streams, request: Request, manifest: Manifest | None, findings: Findings
) -> list[Binding]:
    """Every sensor. Of the topics that are none, the findings say why."""
    _decode_frames(streams, request, manifest.extra_topics if manifest else (), findings)
    unused = {kind: request.rig.sensors(kind) for kind in ENTRY_TYPES}
    bindings = list(_declared(streams, manifest, unused, findings)) if manifest else []
    choice = _discovered(streams, request.rig, findings)
    for kind, entries in unused.items():
        topics = sorted(topic for topic, found in choice.items() if found == kind)
        names = _names(kind, topics, entries, [each.name for each in bindings if each.kind == kind])
        guessed = [topic for topic in topics if names[topic] not in entries]
        for topic in topics:
            entry = entries.pop(names[topic], None) or ENTRY_TYPES[kind]()
            bindings.append(Binding(kind, names[topic], entry, streams.by_topic[topic]))
        known = [each.name for each in bindings if each.kind == kind]
        for name, entry in entries.items():
            _report_unbound(f"{kind}s.{name}", kind, entry, known, guessed, request, findings)
    return bindings


def _decode_frames(
    streams: Streams, request: Request, kept: Collection[str], findings: Findings
) -> None:
    """Give each sensor's stream one row for each frame. Topics that were `kept` before stay as they are."""
    for topic, stream in list(streams.by_topic.items()):
        if (kind := sensor_kind_of(stream.type)) is None or topic in kept:
            continue
        decoder, frames = kind.decoders[stream.type], None
        try:
            frames = decoder.frames(stream, streams, request, findings)
        except UndecodedError as error:
            findings.skip(topic, str(error))
            findings.missing.append(f"the frames of {topic}, which is kept as it is: {error}")
        if frames:
            streams.by_topic[topic] = frames
        else:
            del streams.by_topic[topic]


def _declared(
    streams: Streams,
    manifest: Manifest,
    unused: dict[SensorType, dict[str, SensorRig]],
    findings: Findings,
) -> Iterator[Binding]:
    """The manifest's sensors, but for those that the rig takes from another topic of the bag."""
    for topic in (MANIFEST, DETAILS):
        findings.take(topic, "names, calibrations and flags")
    scene = manifest.scene
    facts = map(
        Declared, scene.sensors, manifest.wiring.routes, manifest.usual_flags, manifest.frameless
    )
    for declared, key, token in zip(facts, rig_keys(scene), sensor_tokens(scene), strict=True):
        kind, route, name = declared.sensor.kind, declared.route, declared.sensor.name
        base, entries = route.topic.removesuffix(COMPRESSED), unused[kind]
        forms = [route.topic, base, base + COMPRESSED] if kind == "camera" else [route.topic]
        by_topic = [each for each, entry in entries.items() if entry.topic in forms]
        found = next((each for each in (*by_topic, key, token) if each in entries), None)
        stated = entries[found] if found else ENTRY_TYPES[kind]()
        if (other := stated_topic(stated, streams.by_topic)) and other not in forms:
            for topic in forms:
                findings.skip(
                    topic, Verdict(Outcome.EXCLUDED, f"the rig takes {name} from {other}")
                )
            continue
        entries.pop(found or "", None)
        present = (streams.by_topic[topic] for topic in forms if topic in streams.by_topic)
        stream = next(
            (
                each
                for each in present
                if kind in getattr(sensor_kind_of(each.type), "sensor_types", ())
            ),
            None,
        )
        for topic in {*forms, route.camera_info or ""} - manifest.extra_topics.keys():
            findings.skip(topic, REPEATED)
        yield Binding(
            kind, found if found and found not in (key, token) else name, stated, stream, declared
        )
    for topic in manifest.extra_topics:
        findings.skip(topic, "it was an extra topic")
    stated_topics = {entry.topic for entries in unused.values() for entry in entries.values()}
    for topic in set(manifest.repeated) - stated_topics:
        findings.skip(topic, REPEATED)


def _discovered(streams: Streams, rig: Rig, findings: Findings) -> Choice:
    """The sensors among the topics that nothing has claimed."""
    choice: Choice = {}
    for kind in SENSOR_KINDS:
        candidates = []
        for stream in streams.by_topic.values():
            if stream.type in kind.decoders and not findings.decided(stream.topic):
                try:
                    candidates.append(
                        dataclasses.replace(
                            kind.candidate(stream, streams), count=streams.count(stream)
                        )
                    )
                except DamagedError as error:
                    findings.damaged(stream.topic, error, len(stream))
        choice |= kind.choose(with_rig(candidates, rig))
    for topic, verdict in choice.items():
        if isinstance(verdict, Verdict):
            findings.skip(topic, verdict)
    return choice


def _names(
    kind: SensorType, topics: Sequence[str], entries: Mapping[str, SensorRig], taken: Sequence[str]
) -> dict[str, str]:
    """The rig's name for each topic, or else one that is made from the topic."""
    names = {
        topic: name for name, entry in entries.items() if (topic := stated_topic(entry, topics))
    }
    nameless = [topic for topic in topics if topic not in names]
    generic = next(each.generic_words for each in SENSOR_KINDS if kind in each.sensor_types)
    made = tokens(
        [sensor_name(topic, kind, generic) for topic in nameless], kind, [*names.values(), *taken]
    )
    return names | dict(zip(nameless, made, strict=True))


def _report_unbound(
    place: str,
    kind: SensorType,
    entry: SensorRig,
    known: Sequence[str],
    guessed: Sequence[str],
    request: Request,
    findings: Findings,
) -> None:
    """An entry that leads to no sensor is a mistake, unless that sensor is simply not there."""
    name = place.partition(".")[2]
    if (topic := entry.packets or entry.topic) is None:
        # `front_2` is the camera that `front` becomes where its topic changes midway.
        if name.rpartition("_")[0] not in known and not request.live:
            raise MimicError(
                f"{place}: the bag has no such {kind}; give its `topic`, or {suggestion(name, known)}"
            )
    elif not request.rig.excludes(topic):
        if guessed and not request.live and not findings.decided(topic):
            remedy = f"{suggestion(topic, guessed)}"
            raise MimicError(f"{place}.topic: the bag has no {kind} on {topic}; {remedy}")
        findings.missing.append(f"{place}: the bag has no {kind} on {topic}")
