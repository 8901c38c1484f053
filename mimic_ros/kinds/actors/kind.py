"""Actors as a kind of data."""

from collections.abc import Mapping, Sequence
from functools import partial

from mimic_ros.kinds.actors.from_manifest import declared_actors
from mimic_ros.kinds.actors.messages import decode_detections
from mimic_ros.kinds.actors.read import ActorDecoder, find_actors
from mimic_ros.kinds.actors.send import ActorFeed
from mimic_ros.kinds.interface import Kind, MakeCollector
from mimic_ros.rig.resolver import DETAILS
from mimic_ros.ros import types
from mimic_ros.stream.collecting import StartCollector, peek_header
from mimic_ros.stream.context import Context, Draft
from mimic_ros.stream.findings import Outcome, Verdict
from mimic_ros.stream.outgoing import Order, Outgoing


class Actors(Kind):
    """Tracked boxes."""

    def __init__(self, more_decoders: Sequence[ActorDecoder]) -> None:
        decoders = [ActorDecoder(types.DETECTIONS, decode_detections, "actors"), *more_decoders]
        self._decoders = {decoder.type: decoder for decoder in decoders}

    def claims(self) -> Mapping[str, MakeCollector]:
        return dict.fromkeys(self._decoders, partial(StartCollector, peek_header))

    def read(self, context: Context, draft: Draft) -> None:
        keys = [decoder.topic_key for decoder in self._decoders.values()]
        # `actors` chooses among topics of any type, and so comes before a profile's key.
        chosen = list(filter(None, map(context.chosen_topic, keys)))[:1]
        source, manifest = None, context.manifest
        if manifest:
            draft.held_links |= {
                (manifest.wiring.frames.world, frame) for frame in context.streams.actors
            }
            if chosen and context.streams.actors:
                reason = f"its actors give way to those on {chosen[0]}"
                context.findings.withdraw(DETAILS, Verdict(Outcome.EXCLUDED, reason))
            elif not chosen and (actors := declared_actors(context, manifest, draft.ego)):
                draft.actors, source = actors, manifest.wiring.topics.actors
        if source := source or find_actors(context, draft, self._decoders, chosen):
            context.require_stated("actors", source)

    def send(self, outgoing: Outgoing) -> None:
        feed = outgoing.shared[ActorFeed] = ActorFeed(outgoing.plan)
        outgoing.add(Order.STATE, feed.sources())
        outgoing.static_links |= feed.static_links()
        outgoing.moving_frames.update(feed.frames)
        outgoing.pose_instants.append(feed.snapshots)
        outgoing.reminders.append(lambda due: [feed.reminder_source(due)])
