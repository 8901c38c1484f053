"""What the recorder says of each topic on /diagnostics."""

from collections.abc import Mapping
from typing import Any

from mimic_ros.live.losses import Tally
from mimic_ros.nodes.interfaces import interface

DIAGNOSTICS = "diagnostic_msgs/msg/DiagnosticArray"


def diagnostic_array(node: Any, tallies: Mapping[str, Tally], now: float) -> Any:
    """A status for each topic. `now` is on the clock of the tallies."""
    message = _type("DiagnosticArray")()
    message.header.stamp = node.get_clock().now().to_msg()
    message.status = [
        _status(f"{node.get_name()}: {topic}", tally, now) for topic, tally in tallies.items()
    ]
    return message


def _status(name: str, tally: Tally, now: float) -> Any:
    status, troubles = _type("DiagnosticStatus"), tally.troubles(now)
    values = {
        "rate": f"{tally.rate:.1f}",
        "received": tally.received,
        "lost": tally.lost + tally.estimated + tally.dropped,
        "estimated": tally.estimated > 0,
    }
    level = status.WARN if troubles else status.OK
    return status(
        level=status.STALE if tally.silent(now) else level,
        name=name,
        message="; ".join(troubles) or "ok",
        values=[_type("KeyValue")(key=key, value=str(value)) for key, value in values.items()],
    )


def _type(name: str) -> Any:
    return interface(f"diagnostic_msgs/msg/{name}")
