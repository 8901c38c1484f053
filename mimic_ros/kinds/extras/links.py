"""The TF links that a scene does not hold: kept as messages, and fitted into the tree that is sent."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from mimic_ros.bag.channels import Channel
from mimic_ros.bag.store import BagStore
from mimic_ros.geometry.arrays import Floats, Integers
from mimic_ros.geometry.poses import IDENTITY_POSE, compose, invert
from mimic_ros.geometry.time import FOREVER
from mimic_ros.geometry.track import Track, pose_rows
from mimic_ros.ros import types
from mimic_ros.ros.templates import Template
from mimic_ros.ros.transforms import TF, TF_STATIC, link, transforms_template
from mimic_ros.ros.types import Topic
from mimic_ros.scene.extra_blocks import message_blocks
from mimic_ros.scene.extra_topics import ExtraTopic, ExtraTopics, Generated
from mimic_ros.stream.collecting import Sink
from mimic_ros.stream.context import Context
from mimic_ros.stream.findings import Findings
from mimic_ros.stream.plan import Plan
from mimic_ros.stream.streams import Series, Streams
from mimic_ros.stream.tf_collector import TfCollector
from mimic_ros.stream.tf_tree import is_world_name


def kept_links(
    context: Context, static: Sequence[Series], moving: Sequence[Series]
) -> list[ExtraTopic]:
    """/tf_static with each value that its links took, and /tf with all of theirs."""
    changes = [
        np.flatnonzero(np.diff(each.values, axis=0, prepend=np.nan).any(axis=1)) for each in static
    ]
    every = [np.arange(len(each)) for each in moving]
    return [
        _topic(context, *group)
        for group in ((TF_STATIC, static, changes), (TF, moving, every))
        if group[1]
    ]


def _topic(
    context: Context, topic: Topic, links: Sequence[Series], rows: Sequence[Integers]
) -> ExtraTopic:
    columns = [
        (np.full(len(own), number), each.stamps[own], each.received[own], each.values[own])
        for number, (each, own) in enumerate(zip(links, rows, strict=True))
    ]
    owners, stamps, received, poses = map(np.concatenate, zip(*columns, strict=True))
    order = np.lexsort((stamps, received))
    owners = owners[order]
    stamps = stamps[order]
    received = received[order] - context.shift
    poses = poses[order]
    stamps = np.where(stamps != 0, stamps - context.shift, 0)
    # Links that arrived together with one stamp are one message again.
    starts = np.flatnonzero(
        (np.diff(stamps, prepend=-FOREVER) != 0) | (np.diff(received, prepend=-FOREVER) != 0)
    )
    make = partial(
        _message,
        [(each.frame, each.child) for each in links],
        np.append(starts, len(order)),
        owners,
        stamps,
        poses,
    )
    instants = (
        np.full(len(starts), context.origin)
        if topic.latched
        else np.maximum.accumulate(stamps[starts])
    )
    return ExtraTopic(topic, instants, received[starts], Generated(make, np.arange(len(starts))))


def _message(
    names: Sequence[tuple[str, str]],
    bounds: Integers,
    owners: Integers,
    stamps: Integers,
    poses: Floats,
    row: int,
) -> bytes:
    rows = slice(bounds.item(row), bounds.item(row + 1))
    template = _template(tuple(names[each] for each in owners[rows].tolist()))
    return template.fill(max(stamps.item(rows.start), 0), poses[rows].ravel())


@lru_cache(maxsize=256)
def _template(names: tuple[tuple[str, str], ...]) -> Template:
    return transforms_template(link(*each) for each in names)


class SentLink(NamedTuple):
    """A link as it goes out. A static one has one pose."""

    parent: str
    child: str
    track: Track
    static: bool


def links_to_send(plan: Plan, extras: ExtraTopics, placed: Collection[str]) -> list[SentLink]:
    """The kept links, such that no frame gets two parents. `placed` are the frames that have one already."""
    frames, (world, vehicle) = plan.wiring.frames, extras.frames
    links = {each.child: each for each in _read(extras) if len(each.track)}
    has_poses = plan.localized and len(plan.ego) > 0
    above = list(_chain(links, vehicle))
    rigid = list(
        takewhile(lambda each: not each.track.moves and not is_world_name(each.parent), above)
    )
    # The scene places the vehicle itself, so frames such as base_footprint now hang below it.
    if has_poses or any(each.parent in placed for each in rigid):
        for each in (*rigid, *above[len(rigid) :][:1]):
            del links[each.child]
        for each in rigid:
            links[each.parent] = SentLink(
                each.child,
                each.parent,
                Track(each.track.instants, invert(each.track.poses)),
                each.static,
            )
    if not (has_poses and world):  # They say where the vehicle is, or was thought to be.
        for each in above[len(rigid) :]:
            links.pop(each.child, None)
        links = (
            {child: each for child, each in links.items() if not is_world_name(each.parent)}
            if not plan.localized
            else links
        )
    offset = IDENTITY_POSE - np.array([*plan.rig.rear_axle, 0, 0, 0, 0])
    if vehicle == frames.vehicle and any(plan.rig.rear_axle):
        for each in [each for each in links.values() if each.parent == vehicle]:
            links[each.child] = each._replace(
                track=Track(each.track.instants, compose(offset, each.track.poses))
            )
    aliases = [
        (frames.vehicle, vehicle, offset),
        *([(frames.world, world, IDENTITY_POSE)] if has_poses else []),
    ]
    for parent, child, pose in aliases:
        if (
            child
            and child != parent
            and parent not in {each.parent for each in _chain(links, child)}
        ):
            links[child] = SentLink(parent, child, Track(np.zeros(1, np.int64), pose[None]), True)
    sent: dict[str, SentLink] = {}
    taken = {*placed, *([frames.vehicle] if has_poses else [])}
    for child, each in links.items():
        ancestors = {each.parent, *(link.parent for link in _chain(sent, each.parent))}
        if (
            child not in taken
            and child not in ancestors
            and not (child in (frames.world, frames.vehicle) and ancestors & taken)
        ):
            sent[child] = each
    return list(sent.values())


def fixed_in_vehicle(extras: ExtraTopics, frame: str) -> Floats | None:
    """A frame's pose on the vehicle, if the kept links fix it there."""
    links = {each.child: each for each in _read(extras) if len(each.track) and not each.track.moves}
    ends = []
    for start in (extras.frames.vehicle or frame, frame):
        pose, top = IDENTITY_POSE, start
        for each in _chain(links, start):
            pose, top = compose(each.track.poses[0], pose), each.parent
        ends.append((top, pose))
    return compose(invert(ends[0][1]), ends[1][1]) if ends[0][0] == ends[1][0] else None


def _chain(links: Mapping[str, SentLink], frame: str) -> Iterator[SentLink]:
    """The links from a frame upwards."""
    seen = set()
    while frame in links and frame not in seen:
        seen.add(frame)
        yield links[frame]
        frame = links[frame].parent


def _read(extras: ExtraTopics) -> Iterator[SentLink]:
    """Of several links to one child, the one that the scene was made with comes last."""
    streams = Streams([])
    for name in (TF.name, TF_STATIC.name):
        topics = [each for each in extras.topics if is_tf(each.topic) and each.topic.name == name]
        collector = TfCollector(
            Channel(name, types.TRANSFORMS, "cdr", 0), Sink(BagStore("", []), streams, Findings())
        )
        for records in message_blocks(topics, [each.instants for each in topics]):
            collector.add(records)
        collector.close()
    for each in sorted(streams.links, key=lambda each: (not each.constant, each.static, len(each))):
        if each.frame and each.child:
            stamps = np.arange(len(each)) if each.static else each.stamps
            track = Track(stamps, each.values)[pose_rows(stamps, each.values)]
            yield SentLink(
                each.frame, each.child, track[-1:] if each.static else track, each.static
            )


def is_tf(topic: Topic) -> bool:
    """Whether it is /tf or /tf_static, which the scene shares."""
    return topic.name in (TF.name, TF_STATIC.name) and topic.type == types.TRANSFORMS
