"""Starts and stops ROS."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from mimic_ros.nodes.middleware import middleware
from mimic_ros.util.errors import MimicError, UsageError


def require_ros() -> None:
    """Say in one line what to install, if ROS is not here."""
    try:
        import_module("rclpy")
    except ImportError as error:
        cause = (
            "is not installed or not sourced"
            if error.name == "rclpy"
            else f"does not load ({error})".splitlines()[0]
        )
        raise MimicError(
            f"this needs ROS 2, whose rclpy {cause}; install ROS 2 Humble or later, and source its setup.bash"
        ) from None


@contextmanager
def profile_loaded() -> Iterator[None]:
    """A node that is created inside gets our profile for its RMW, unless the user has their own."""
    ours = {} if middleware().user_has_profile() else middleware().profile()
    before = {name: os.environ.pop(name) for name in ours if name in os.environ}
    os.environ.update(ours)
    try:
        yield
    finally:
        for name in ours:
            del os.environ[name]
        os.environ.update(before)


@contextmanager
def ros_node(name: str, arguments: Sequence[str] = ()) -> Iterator[Any]:
    """A node, with our profile, and signals left to Python."""
    require_ros()
    import rclpy
    from rclpy.signals import SignalHandlerOptions

    with profile_loaded():
        try:
            rclpy.init(args=[name, *arguments], signal_handler_options=SignalHandlerOptions.NO)
        except RuntimeError as error:
            raise UsageError(
                f"ROS does not start: {str(error).splitlines()[0]}; check --ros-args"
            ) from None
        node = rclpy.create_node(name)
    try:
        yield node
    finally:
        node.destroy_node()
        rclpy.try_shutdown()


def qos(depth: int | None, *, reliable: bool = True, latched: bool = False) -> Any:
    """A QoS profile. With no `depth` it keeps all messages."""
    from rclpy.qos import DurabilityPolicy, HistoryPolicy, QoSProfile, ReliabilityPolicy

    return QoSProfile(
        history=HistoryPolicy.KEEP_LAST if depth else HistoryPolicy.KEEP_ALL,
        depth=depth or 0,
        reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
    )


def offers(node: Any, topic: str, but: str | None = None) -> list[tuple[str, bool, bool]]:
    """For each publisher of a topic, `but` those of one node: its type, and whether it is reliable and latched."""
    from rclpy.qos import DurabilityPolicy, ReliabilityPolicy

    return [
        (
            each.topic_type,
            each.qos_profile.reliability == ReliabilityPolicy.RELIABLE,
            each.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL,
        )
        for each in node.get_publishers_info_by_topic(topic)
        if each.node_name != but
    ]


def declared_parameters(node: Any, defaults: dict[str, object]) -> dict[str, Any]:
    """Declare parameters that take any type, since `rate:=2` and `rate:=2.0` mean the same."""
    from rcl_interfaces.msg import ParameterDescriptor

    def declare(name: str, default: object) -> Any:
        return node.declare_parameter(
            name, default, ParameterDescriptor(dynamic_typing=True, read_only=True)
        ).value

    return {name: declare(name, default) for name, default in defaults.items()}
