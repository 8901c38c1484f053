"""Traffic lights as a kind of data. OSI is imported only for a scene that has some."""

from collections.abc import Iterator, Mapping
from functools import partial

from mimic_ros.kinds.interface import Kind, MakeCollector
from mimic_ros.kinds.lights.read import find_lights
from mimic_ros.rig.model import DEFAULT_TOPICS
from mimic_ros.ros import types
from mimic_ros.stream.collecting import Peek, StartCollector
from mimic_ros.stream.context import Context, Draft
from mimic_ros.stream.outgoing import Order, Outgoing
from mimic_ros.stream.streams import Shape
from mimic_ros.util.errors import counted


class TrafficLights(Kind):
    """An OSI trace."""

    def claims(self) -> Mapping[str, MakeCollector]:
        return {types.BYTE_ARRAY: partial(StartCollector, lambda *_: Peek(Shape()))}

    def read(self, context: Context, draft: Draft) -> None:
        key = "traffic_light_osi"
        topic = context.chosen_topic(key) or context.sent_topic(key) or DEFAULT_TOPICS[key]
        if lights := find_lights(context, topic):
            context.require_stated(key, topic)
            draft.lights = lights

    def send(self, outgoing: Outgoing) -> None:
        if outgoing.plan.lights:
            from mimic_ros.kinds.lights.send import light_sources

            sources = light_sources(outgoing.plan, outgoing.plan.lights)
            outgoing.add(Order.STATE, sources)
            outgoing.pose_instants += [each.due for each in sources]

    def notes(self, outgoing: Outgoing) -> Iterator[str]:
        plan = outgoing.plan
        if plan.lights and len(plan.ego):
            _, known = plan.ego.at(plan.window.inside(plan.lights.instants))
            if not known.all():
                lost = counted(int((~known).sum()), "message")
                yield f"traffic lights: {lost} without a pose; is the trace on the scene's clock?"
