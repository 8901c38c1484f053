"""What a kind of data must say for the timeline, the assembler and the recorder to handle it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeAlias

from mimic_ros.bag.channels import Channel
from mimic_ros.stream.collecting import Collector, Sink
from mimic_ros.stream.context import Context, Draft
from mimic_ros.stream.outgoing import Outgoing

MakeCollector: TypeAlias = Callable[[Channel, Sink], Collector]


class Kind:
    """Kinds are asked in the order of their list. Each step may do nothing."""

    # Under the rig's `topics`, for what is sent only if it is named.
    topic_keys: Sequence[str] = ()

    def claims(self) -> Mapping[str, MakeCollector]:
        """How to gather the messages of each type that it reads."""
        return {}

    def read(self, context: Context, draft: Draft) -> None:
        """Add its part of a scene from the gathered streams."""

    def prepare(self, outgoing: Outgoing) -> None:
        """Settle what the other kinds must know before they add their events."""

    def send(self, outgoing: Outgoing) -> None:
        """Add the events of its part of a scene."""

    def send_last(self, outgoing: Outgoing) -> None:
        """Add the events that depend on what all kinds have added."""

    def notes(self, outgoing: Outgoing) -> Iterable[str]:
        """What a user should know about what it sends."""
        return ()
