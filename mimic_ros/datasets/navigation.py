"""An IMU's readings and GNSS fixes as extra topics."""

from collections.abc import Callable
from functools import cache, partial

from mimic_ros.geometry.arrays import Floats, Integers
from mimic_ros.ros import motion, types
from mimic_ros.ros.templates import Template
from mimic_ros.ros.types import Topic
from mimic_ros.scene.extra_topics import ExtraTopic, generated_topic


def imu_topic(name: str, frame: str, instants: Integers, readings: Floats) -> ExtraTopic:
    """Each reading is a quaternion, an angular velocity and a linear acceleration."""
    return generated_topic(
        Topic(name, types.IMU),
        instants,
        partial(_filled, motion.imu_template, frame, instants, readings),
    )


def fix_topic(name: str, frame: str, instants: Integers, places: Floats) -> ExtraTopic:
    """Each place is a latitude, a longitude and an altitude."""
    return generated_topic(
        Topic(name, types.FIX),
        instants,
        partial(_filled, motion.fix_template, frame, instants, places),
    )


def _filled(
    make: Callable[[str], Template], frame: str, instants: Integers, values: Floats, row: int
) -> bytes:
    return _template(make, frame).fill(instants.item(row), values[row])


@cache
def _template(make: Callable[[str], Template], frame: str) -> Template:
    return make(frame)
