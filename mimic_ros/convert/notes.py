"""What a user should know about the messages of a timeline."""

from collections.abc import Iterator

from mimic_ros.convert.timeline import Timeline
from mimic_ros.geometry.time import SECOND
from mimic_ros.kinds.camera.camera_info import ros_model
from mimic_ros.kinds.sensor_feed import SensorFeed
from mimic_ros.scene.checks.faults import unknowns, unused_terms
from mimic_ros.scene.model import Camera
from mimic_ros.stream.plan import Plan
from mimic_ros.util.errors import counted


def sending_notes(timeline: Timeline) -> Iterator[str]:
    """One line for each thing that is shifted, unknown or inexact."""
    plan = timeline.plan
    if timeline.shift:
        yield f"stamps are shifted by {timeline.shift // SECOND} s, since tf2 reads 0 as 'latest'"
    yield from map(str, (*unknowns(plan.scene), *unused_terms(plan.scene)))
    for feed in timeline.feeds:
        yield from (f"{feed.sensor.name}: {note}" for note in _sensor_notes(plan, feed))
    bulbs = (
        sorted(plan.lights.bulb_ids) if plan.lights and plan.wiring.topics.traffic_signals else []
    )
    if loose := [str(each) for each in bulbs if str(each) not in plan.rig.traffic_signals.groups]:
        remedy = f"list {', '.join(loose[:8])}{', ...' * (len(loose) > 8)} under traffic_signals.groups in the rig"
        yield f"{counted(len(loose), 'bulb')} without a group, and so not sent to Autoware; {remedy}"
    if plan.lights and len(plan.ego):
        _, known = plan.ego.at(plan.window.inside(plan.lights.instants))
        if not known.all():
            lost = counted(int((~known).sum()), "message")
            yield f"traffic lights: {lost} without a pose; is the trace on the scene's clock?"


def _sensor_notes(plan: Plan, feed: SensorFeed) -> Iterator[str]:
    mount = feed.mount
    yield from feed.notes
    if plan.localized and (mount.in_world or (mount.fixed is not None and len(plan.ego))):
        _, known = mount.to_world(feed.sweeps.stamps)
        if not known.all():
            lost = counted(int((~known).sum()), "frame")
            yield f"{lost} without a pose, in a dropout or beyond the trajectory"
    if feed.autoware and plan.wiring.topics.merged_cloud and mount.fixed is None:
        yield "it has no mounting, so it is not in the merged cloud"
    if isinstance(feed.sensor, Camera):
        flags = {getattr(frame, "undistorded", False) for frame in feed.frames}
        lenses = [feed.sensor.lens(undistorted=flag) for flag in sorted(flags)]
        if lens := next((each for each in lenses if each and not ros_model(each)), None):
            model = lens.model + " with skew" * bool(lens.skew)
            yield f"ROS has no exact model of this {model}, so its CameraInfo is uncalibrated"
