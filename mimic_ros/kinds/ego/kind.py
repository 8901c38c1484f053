"""The vehicle's poses as a kind of data."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np

from mimic_ros.geometry.poses import IDENTITY_POSE, compose
from mimic_ros.geometry.track import Track
from mimic_ros.kinds.ego.collect import MOTION_TYPES, MotionCollector
from mimic_ros.kinds.ego.from_manifest import declared_ego
from mimic_ros.kinds.ego.read import find_ego
from mimic_ros.kinds.ego.send import (
    imu_note,
    imu_source,
    motion_sources,
    path_sources,
    transform_sources,
)
from mimic_ros.kinds.interface import Kind, MakeCollector
from mimic_ros.rig.model import is_topic
from mimic_ros.ros import types
from mimic_ros.ros.transforms import link
from mimic_ros.scene.edits.rebase import require_overlap
from mimic_ros.stream.context import Context, Draft, Ego
from mimic_ros.stream.findings import Outcome, Verdict
from mimic_ros.stream.outgoing import Order, Outgoing
from mimic_ros.stream.tf_collector import TfCollector
from mimic_ros.util.errors import MimicError


class EgoPoses(Kind):
    """TF, odometry, pose topics and fixes. It is read first, since all else is placed by it."""

    topic_keys = ("imu",)

    def claims(self) -> Mapping[str, MakeCollector]:
        return {types.TRANSFORMS: TfCollector, **dict.fromkeys(MOTION_TYPES, MotionCollector)}

    def read(self, context: Context, draft: Draft) -> None:
        draft.ego = ego = _ego(context)
        key = {types.ODOMETRY: "odometry", types.FIX: "fix"}.get(
            ego.stream.type if ego.stream else ""
        )
        if key and ego.stream and is_topic(ego.stream.topic):
            draft.topics[key] = ego.stream.topic
        if context.manifest:
            frames = context.manifest.wiring.frames
            draft.held_links.add((frames.world, frames.display))
        from_tf = ego.stream is None or ego.stream.type == types.TRANSFORMS
        if len(ego.track) and from_tf and not context.request.poses:
            draft.held_links.add((ego.world, ego.vehicle))
        if context.request.poses:
            given = _of_the_vehicle(context, context.request.poses, ego)
            context.findings.poses_from = "--poses"
            if len(ego.track):
                draft.given_poses = given
            else:
                draft.ego = Ego("", ego.vehicle, given)

    def send(self, outgoing: Outgoing) -> None:
        plan, frames = outgoing.plan, outgoing.plan.wiring.frames
        if plan.localized:
            pose = np.concatenate([plan.display_origin, IDENTITY_POSE[3:]])
            outgoing.static_links[frames.display] = link(frames.world, frames.display, pose)

    def send_last(self, outgoing: Outgoing) -> None:
        plan, feeds = outgoing.plan, outgoing.feeds
        outgoing.add(Order.TRANSFORMS, transform_sources(plan, feeds, outgoing.pose_instants))
        outgoing.add(Order.POSES, motion_sources(plan, feeds))
        outgoing.reminders.append(partial(path_sources, plan))
        if topic := plan.wiring.topics.optional.get("imu"):
            outgoing.add(Order.POSES, [imu_source(plan, topic)])

    def notes(self, outgoing: Outgoing) -> Iterator[str]:
        topic = outgoing.plan.wiring.topics.optional.get("imu")
        if topic and topic not in outgoing.recorded:
            yield imu_note(outgoing.plan, topic)


def _ego(context: Context) -> Ego:
    frames = [
        context.frame_of(each, each.stream.usual_shape.frame)
        for each in context.bindings
        if each.stream and not each.declared
    ]
    source = (context.rig.poses.source or "").strip()
    if context.manifest is None:
        return find_ego(context, frames, context.rig.frames.vehicle, source)
    source = source or context.chosen_topic("odometry") or ""
    ego, is_chosen = declared_ego(context, context.manifest), source or context.rig.poses.imu
    if context.rig.poses.yaw_offset and not is_chosen and not context.request.sending:
        raise MimicError(
            "poses.yaw_offset: the poses of a bag of ours are not turned; set poses.source too"
        )
    if len(ego.track) and not is_chosen:
        return ego
    if is_chosen:
        odometry = context.manifest.wiring.topics.odometry
        context.findings.withdraw(
            odometry, Verdict(Outcome.EXCLUDED, "the rig chooses other poses")
        )
    # Played as sensors only, a scene may have been localised by the stack that it fed.
    other = find_ego(context, frames, ego.vehicle, source)
    return other if len(other.track) or is_chosen else ego


def _of_the_vehicle(context: Context, poses: Track, ego: Ego) -> Track:
    """The poses of a file, which may be those of a sensor."""
    streams = [
        each.stream for each in context.bindings if each.stream
    ] or context.streams.by_topic.values()
    require_overlap(poses, [*(each.stamps for each in streams), ego.track.instants])
    if (frame := context.rig.poses.frame) is None or frame == ego.vehicle:
        return poses
    if (offset := context.tree.fixed(frame, ego.vehicle)) is None:
        raise MimicError(
            f"poses.frame: TF does not fix {frame} to {ego.vehicle or 'the vehicle'}; correct it, or `frames.vehicle`"
        )
    return Track(poses.instants, compose(poses.poses, offset))
