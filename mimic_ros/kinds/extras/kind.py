"""Any other topic as a kind of data. It comes last in the list of kinds."""

from collections.abc import Iterator

from mimic_ros.kinds.ego.send import track_source
from mimic_ros.kinds.extras.links import links_to_send
from mimic_ros.kinds.extras.read import read_extra_topics
from mimic_ros.kinds.extras.send import ExtraFeed
from mimic_ros.kinds.interface import Kind
from mimic_ros.rig.model import DEFAULT_TOPICS
from mimic_ros.rig.resolver import DETAILS, MANIFEST
from mimic_ros.ros.transforms import TF, TF_STATIC, link, transforms_template
from mimic_ros.stream.context import Context, Draft
from mimic_ros.stream.outgoing import MessageBlocks, Order, Outgoing
from mimic_ros.util.errors import listed

_MOST_NAMED = 12
_SPARE_ODOMETRY = (DEFAULT_TOPICS["odometry"], "/mimic/odometry")


class Extras(Kind):
    """An IMU, a fix, CAN, custom messages, and the TF links that place them."""

    def read(self, context: Context, draft: Draft) -> None:
        read_extra_topics(context, draft)

    def prepare(self, outgoing: Outgoing) -> None:
        plan = outgoing.plan
        if not plan.extras:
            return
        reserved = {
            MANIFEST,
            DETAILS,
            TF.name,
            TF_STATIC.name,
            plan.wiring.topics.traffic_light_osi if plan.lights else "",
        }
        reserved |= {"/clock"} if plan.live else set()
        for sensor, route in zip(plan.scene.sensors, plan.wiring.routes, strict=True):
            # A CameraInfo that gave no calibration comes back, unless the camera has got one since.
            reserved |= {
                route.topic,
                route.camera_info or "" if getattr(sensor, "intrinsics", None) else "",
            }
        feed = outgoing.shared[ExtraFeed] = ExtraFeed(plan, plan.extras, reserved)
        outgoing.recorded = {each.topic.name for each in feed.topics}
        if plan.wiring.topics.odometry in outgoing.recorded:
            # A round trip takes the scene's own poses from this topic, so it moves aside.
            plan.wiring.topics.odometry = next(
                (each for each in _SPARE_ODOMETRY if each not in outgoing.recorded), "/mimic/poses"
            )
        outgoing.manifest_values["extra_topics"] = {
            each.topic.name: each.role for each in feed.topics
        }

    def send_last(self, outgoing: Outgoing) -> None:
        plan, feed = outgoing.plan, outgoing.shared.get(ExtraFeed)
        if not (plan.extras and feed):
            return
        outgoing.earliest += filter(None, [feed.earliest()])
        if plan.live:
            outgoing.recorded_sources += feed.sources()
        else:
            outgoing.blocks = MessageBlocks([each.topic for each in feed.topics], feed.blocks)
        placed = {*outgoing.static_links, *outgoing.moving_frames}
        for parent, child, track, static in links_to_send(plan, plan.extras, placed):
            if static:
                outgoing.static_links[child] = link(parent, child, track.poses[0])
            else:
                rows = plan.window.rows(track.instants)
                shown = track[max(rows.start - 1, 0) : rows.stop + 1]
                outgoing.earliest += shown.instants[:1].tolist()
                outgoing.add(
                    Order.TRANSFORMS,
                    [track_source(TF, transforms_template([link(parent, child)]), shown)],
                )

    def notes(self, outgoing: Outgoing) -> Iterator[str]:
        feed: ExtraFeed | None = outgoing.shared.get(ExtraFeed)
        for reason, topics in feed.held_back.items() if feed else ():
            yield f"held back {listed(sorted(set(topics)), _MOST_NAMED)}: {reason}"
