"""A subscription whose serialized messages are taken without an executor."""

from typing import Any

from rclpy.callback_groups import CallbackGroup
from rclpy.impl.implementation_singleton import rclpy_implementation

from mimic_ros.nodes.interfaces import interface
from mimic_ros.nodes.middleware import middleware
from mimic_ros.nodes.runtime import qos
from mimic_ros.ros.types import Topic

Taken = tuple[bytes, dict[str, Any]]  # A message, and rclpy's info on it.

_MOST_AT_ONCE = 32 << 20  # Bytes.


class _Polled(CallbackGroup):  # type: ignore[misc]
    """Keeps the executor away: it takes about 1,400 messages a second, and polling far more."""

    def can_execute(self, entity: object) -> bool:
        return False


class RawSubscription:
    """It holds the last `depth` messages until they are taken."""

    def __init__(self, node: Any, topic: Topic, depth: int, *, reliable: bool) -> None:
        self.topic, self.reliable, self.is_behind = topic, reliable, False
        self._node, self.depth, self._type = node, depth, interface(topic.type)
        self._subscription = node.create_subscription(
            self._type,
            topic.name,
            lambda _: None,
            qos(depth, reliable=reliable, latched=topic.latched),
            callback_group=_Polled(),
            raw=True,
        )
        self._take_one = self._subscription.handle.take_message
        self._losses, self._lost = None, 0
        if middleware().reports_losses:
            rcl = rclpy_implementation
            event = getattr(rcl, "EventHandle", None) or rcl.QoSEvent  # Its name on Humble.
            kind = rcl.rcl_subscription_event_type_t.RCL_SUBSCRIPTION_MESSAGE_LOST
            self._losses = event(self._subscription.handle, kind)

    def take(self) -> list[Taken]:
        """What has arrived, or as much of it as is worth holding at once."""
        messages, size, self.is_behind = list[Taken](), 0, False
        while taken := self._take_one(self._type, True):
            messages.append(taken)
            if (size := size + len(taken[0])) > _MOST_AT_ONCE or len(messages) == self.depth:
                self.is_behind = True
                break
        return messages

    def newly_lost(self) -> int:
        """How many messages the RMW has found missing since the last call."""
        before = self._lost
        if self._losses and (status := self._losses.take_event()):
            self._lost = status.total_count
        return self._lost - before

    def close(self) -> None:
        """Unsubscribe."""
        if self._losses:
            self._losses.destroy_when_not_in_use()
        self._node.destroy_subscription(self._subscription)
