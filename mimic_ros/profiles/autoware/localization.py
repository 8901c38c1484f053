"""What Autoware's localization needs besides the lidar: an IMU, and the vehicle's speed as a twist."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from mimic_ros.geometry.track import Track
from mimic_ros.kinds.ego.send import imu_note, imu_source, track_source
from mimic_ros.kinds.extras.send import ExtraFeed
from mimic_ros.ros import cdr, types
from mimic_ros.ros.templates import STAMP, VALUE, Template
from mimic_ros.ros.types import Topic
from mimic_ros.scene.extra_topics import busiest_topic
from mimic_ros.scene.twists import body_twists
from mimic_ros.stream.events import EventSource
from mimic_ros.stream.outgoing import Outgoing

_TWIST = "geometry_msgs/msg/TwistWithCovarianceStamped"
# The defaults of Autoware's imu_corrector and vehicle_velocity_converter. Its filter needs them above 0.
_GYRO_DEVIATION = 0.03
_UNKNOWN = 10_000.0
_TWIST_VARIANCES = (0.2**2, _UNKNOWN, _UNKNOWN, _UNKNOWN, _UNKNOWN, 0.1**2)


def localization_inputs(outgoing: Outgoing) -> Iterator[EventSource]:
    """The scene's own IMU under Autoware's name, or else a derived one; and the twist."""
    plan, names = outgoing.plan, outgoing.plan.wiring.topics.optional
    if name := names.get("imu_data"):
        real = _real_imu(outgoing)
        yield from real(name) if real else [imu_source(plan, name, _GYRO_DEVIATION)]
    if name := names.get("twist"):
        speeds = {"linear": {"x": VALUE}, "angular": {"z": VALUE}}
        fields = ((STAMP, plan.wiring.frames.vehicle), (speeds, np.diag(_TWIST_VARIANCES)))
        twists = body_twists(plan.scene.ego_vehicle.trajectory, plan.ego)[:, [0, 5]]
        track = Track(plan.ego.instants, twists)[plan.window.rows(plan.ego.instants)]
        yield track_source(Topic(name, _TWIST), Template(cdr.encode(_TWIST, fields)), track)


def _real_imu(outgoing: Outgoing) -> Callable[[str], Iterator[EventSource]] | None:
    feed: ExtraFeed | None = outgoing.shared.get(ExtraFeed)
    if feed and (name := busiest_topic(feed.topics, types.IMU)):
        return partial(feed.renamed, name)
    return None


def imu_notes(outgoing: Outgoing) -> Iterator[str]:
    """Says so if the IMU is derived."""
    name = outgoing.plan.wiring.topics.optional.get("imu_data")
    if name and not _real_imu(outgoing):
        yield imu_note(outgoing.plan, name)
