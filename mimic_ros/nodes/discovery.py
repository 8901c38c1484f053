"""Tells when a new node has heard of all those that were running before it."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from mimic_ros.live.roll_call import roll_call
from mimic_ros.nodes.middleware import middleware, stays_on_this_host

_ROLL_CALL = 0.3  # Seconds.
_UNNAMED = "_NODE_NAME_UNKNOWN_"
_GUID_PREFIX = 12


class Discovery:
    """Create it right after the node."""

    def __init__(self, node: Any) -> None:
        self._node, self._started = node, time.monotonic()
        self._is_local = stays_on_this_host()
        # A secured graph would take the roll call for an intruder.
        wanted = middleware().needs_roll_call and not (
            os.environ.get("ROS_SECURITY_ENABLE") == "true"
            or os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE", "").upper() == "OFF"
        )
        self._present = (
            ThreadPoolExecutor(1).submit(roll_call, node.context.get_domain_id(), _ROLL_CALL)
            if wanted
            else None
        )

    def is_complete(self) -> bool:
        """Whether all who answered the roll call are known, or any node has had the time to be."""
        if time.monotonic() - self._started >= middleware().discovery_time:
            return True
        present = self._present
        # Nodes on other hosts do not hear the roll call.
        if not (present and present.done() and not present.exception() and self._is_local):
            return False
        # A node's name comes last, when each side knows the other's endpoints.
        known = {
            bytes(each.endpoint_gid[:_GUID_PREFIX])
            for topic in ("/parameter_events", "/rosout")
            for each in self._node.get_publishers_info_by_topic(topic)
            if each.node_name != _UNNAMED
        }
        # Our own node answers too, unless a profile has moved the ports.
        return bool(present.result()) and present.result() <= known
