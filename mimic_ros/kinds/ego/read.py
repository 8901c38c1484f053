"""Finds the vehicle's frame and its poses in someone else's bag."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from mimic_ros.geometry.time import SECOND, usual_step
from mimic_ros.kinds.ego.collect import POSE_TYPES
from mimic_ros.kinds.ego.evidence import Motion, Objection, weigh
from mimic_ros.kinds.ego.frames import vehicle_frame, world_above, worlds_below
from mimic_ros.kinds.ego.gnss import fix_motion, from_fixes
from mimic_ros.kinds.ego.proposals import Proposal, from_tf, from_topic, stated_twists
from mimic_ros.kinds.ego.upright import make_upright
from mimic_ros.ros import types
from mimic_ros.ros.transforms import TF_STATIC
from mimic_ros.scene.labels import words
from mimic_ros.stream.clocks import note_disorder
from mimic_ros.stream.context import Context, Ego
from mimic_ros.stream.findings import Findings
from mimic_ros.stream.streams import Series
from mimic_ros.util.errors import MimicError, listed, suggestion

_NOT_THE_VEHICLE = {
    "goal",
    "initialpose",
    "initialpose3d",
    "initial",
    "target",
    "waypoint",
    "setpoint",
    "object",
    "marker",
    "tag",
    "lead",
    "leader",
}
_MOST_NAMED = 3
_TRUSTED = {"kinematic", "truth", "gt", "ego", "localization", "filtered", "fused"}


def find_ego(
    context: Context, sensor_frames: Sequence[str], vehicle: str | None, source: str
) -> Ego:
    """The rig's source; else the first that the data bears out of TF, odometry, a pose topic and GNSS."""
    findings, imu = context.findings, context.rig.poses.imu
    if imu and not any(
        each.topic == imu and each.type == types.IMU for each in context.streams.series
    ):
        hint = suggestion(
            imu, (each.topic for each in context.streams.series if each.type == types.IMU)
        )
        raise MimicError(f"poses.imu: there is no Imu on {imu}; {hint}")
    topics = sorted(
        (each for each in context.streams.series if each.type in (*POSE_TYPES, types.FIX)),
        key=lambda each: (
            each.topic != context.rig.topics.get("odometry"),
            *_rank(each, context.streams.count(each)),
        ),
    )
    chosen = _sources(topics, source, findings)
    if imu and not source:  # An IMU's orientation serves only a fix.
        chosen, source = [each for each in chosen if each.type == types.FIX], f"a fix with {imu}"
    frames = sorted(
        (context.tree.frames() | {*sensor_frames, *(each.child for each in chosen)}) - {""}
    )
    if context.request.sending and context.tree.edges and vehicle not in frames:
        vehicle = None
    elif context.rig.frames.vehicle and context.tree.edges and vehicle not in frames:
        hint = suggestion(vehicle or "", frames)
        raise MimicError(f"frames.vehicle: the bag has no frame {vehicle}; {hint}")
    vehicle = vehicle or vehicle_frame(context, frames, sensor_frames, chosen)
    world, worlds = context.rig.frames.world, {*frames, *(each.frame for each in chosen)}
    has_world = vehicle in context.tree.edges or any(each.type != types.FIX for each in chosen)
    if world and world not in worlds and has_world and source != "none":
        if not (context.request.sending or context.request.live or context.manifest):
            raise MimicError(
                f"frames.world: the bag has no frame {world}; {suggestion(world, sorted(worlds))}"
            )
        if not context.request.live:
            context = _without_world(context)
    proposals = _proposals(context, vehicle, chosen, with_tf=source in ("", "tf"))
    is_stated = bool(source) or context.rig.poses.yaw_offset is not None
    best, rejected = _choose(
        context, proposals, _witnesses(context, topics, vehicle), is_stated=is_stated
    )
    if best is None and source not in ("", "none"):
        where = f"{vehicle or 'the vehicle'} in {context.rig.frames.world or 'a world'}"
        raise MimicError(
            f"poses.source: {source} does not place {where}; check `frames` in the rig"
        )
    for proposal, objection in rejected:
        for topic in proposal.uses:
            findings.skip(topic, objection.problem)
    for series in topics:
        findings.skip(
            series.topic, "not the source of the ego poses; poses.source in the rig chooses"
        )
    if best is None:
        if not context.request.poses:
            findings.contradictions = [_contradiction(*each) for each in rejected[:_MOST_NAMED]]
            findings.missing += findings.contradictions
        return Ego(vehicle=vehicle)
    rivals = [each.topic for each in chosen if each.topic not in best.uses]
    reasons = [
        f"{each.motion.name} {objection.problem}" for each, objection in rejected[:_MOST_NAMED]
    ]
    why = ""
    if source:
        why = "as the rig says"
    elif reasons:
        why = f"since {'; '.join(reasons)}"
    elif rivals:
        why = f"which nothing contradicts and which ranks above {listed(sorted(set(rivals)), _MOST_NAMED)}"
    findings.poses_from = ", ".join(filter(None, (best.motion.name, why)))
    return _accepted(context, best)


def _proposals(
    context: Context, vehicle: str, topics: Sequence[Series], *, with_tf: bool
) -> Iterator[Proposal | None]:
    """In the order of their names' rank. Each is worked out only if it is needed."""
    if with_tf:
        for world in (world_above(context, vehicle, vehicle), *worlds_below(context, vehicle)):
            yield from_tf(context, world, vehicle, topics)
    for series in topics:
        if series.type == types.FIX:
            yield from from_fixes(context, series, vehicle)
        else:
            yield from_topic(context, series, vehicle)


def _witnesses(context: Context, topics: Sequence[Series], vehicle: str) -> list[Motion]:
    """Every account of the vehicle's motion, thinned out."""
    found = []
    for series in topics:
        is_other = series.child and vehicle and context.tree.fixed(vehicle, series.child) is None
        if is_other or not _NOT_THE_VEHICLE.isdisjoint(words(series.topic)):
            continue
        rows = slice(None, None, max(SECOND // 10 // max(usual_step(series.stamps[:1000]), 1), 1))
        thin = dataclasses.replace(series, stamps=series.stamps[rows], values=series.values[rows])
        if series.type == types.FIX:
            found.append(fix_motion(thin))
        else:
            twists = stated_twists(thin, thin.pose_rows()) if series.child == vehicle else None
            found.append(
                Motion(series.topic, thin.track(), twists=None if twists is None else twists[:, :3])
            )
    return [each for each in found if len(each.track)]


def _choose(
    context: Context,
    proposals: Iterable[Proposal | None],
    witnesses: Sequence[Motion],
    *,
    is_stated: bool,
) -> tuple[Proposal | None, list[tuple[Proposal, Objection]]]:
    """The first that nothing speaks against, or else the least bad; and the others that were weighed."""
    weighed: list[tuple[Proposal, Objection]] = []
    for proposal in filter(None, proposals):
        make_upright(context, proposal)
        others = [each for each in witnesses if each.name != proposal.motion.name]
        if (objection := weigh(proposal.motion, others)) is None:
            # Another part of the bag may well contradict the proposals that this part does not.
            context.findings.needs_whole_bag |= bool(weighed)
            return proposal, weighed
        weighed.append((proposal, objection))
    context.findings.needs_whole_bag |= bool(weighed) and not is_stated
    least = min(weighed, key=lambda each: each[1].fatal, default=None)
    if least is None or (least[1].fatal and not is_stated):
        return None, weighed
    proposal, objection = least
    if objection.fatal or objection.remedy:
        obeyed = "; it is used since the rig says so" if objection.fatal else ""
        proposal.notes.append(
            "; ".join(
                filter(
                    None, (f"{proposal.motion.name} {objection.problem}{obeyed}", objection.remedy)
                )
            )
        )
    return proposal, [each for each in weighed if each is not least and each[1].fatal]


def _contradiction(proposal: Proposal, objection: Objection) -> str:
    source = (
        next(iter(proposal.uses))
        if proposal.ego.stream and proposal.ego.stream.type != types.TRANSFORMS
        else "tf"
    )
    remedy = objection.remedy or f"`poses: {{source: {source}}}` takes it all the same"
    return f"poses from {proposal.motion.name}, which {objection.problem}; {remedy}"


def _accepted(context: Context, proposal: Proposal) -> Ego:
    findings, ego = context.findings, proposal.ego
    for topic, use in proposal.uses.items():
        findings.take(topic, use, whole=False)
    for note in proposal.notes:
        findings.note(note)
    for parent, child, pose in ego.links:
        times = np.array([context.zero])
        link = Series(
            TF_STATIC.name, types.TRANSFORMS, times, times, parent, child, pose[None], static=True
        )
        context.streams.links.append(link)
        context.tree.add(link, findings)
    if ego.stream:
        note_disorder(ego.stream, findings)
    return ego


def _without_world(context: Context) -> Context:
    """The context for a rig whose world is only a name to send under."""
    rig = replace(context.rig, frames=replace(context.rig.frames, world=None))
    return dataclasses.replace(context, request=context.request._replace(rig=rig))


def _sources(topics: Sequence[Series], stated: str, findings: Findings) -> list[Series]:
    if not stated:
        return [
            each
            for each in topics
            if _NOT_THE_VEHICLE.isdisjoint(words(each.topic)) and not findings.decided(each.topic)
        ]
    chosen = [each for each in topics if each.topic == "/" + stated.lstrip("/")]
    if not chosen and stated not in ("tf", "none"):
        hint = suggestion(stated, ["tf", "none", *(each.topic for each in topics)])
        raise MimicError(f"poses.source: there are no poses on {stated}; {hint}")
    return chosen


def _rank(series: Series, count: int) -> tuple[object, ...]:
    kinds = (series.type == types.FIX, count < 2, series.type != types.ODOMETRY)
    return (
        *kinds,
        _TRUSTED.isdisjoint(words(series.topic)),
        series.frame != "map",
        -count,
        series.topic,
    )
