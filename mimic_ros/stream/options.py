"""Which part of a scene to send, and in what form."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from mimic_ros.geometry.time import FOREVER, ROS_SECONDS, Window, format_instant, to_nanoseconds
from mimic_ros.rig.model import ImageForm
from mimic_ros.scene.model import Scene
from mimic_ros.scene.names import sensor_tokens
from mimic_ros.util.errors import MimicError, UsageError, require_choice, suggestion

Publish: TypeAlias = Literal["sensors", "localization", "all"]


@dataclass(frozen=True)
class Selection:
    """`--start`, `--duration` and `--sensors`."""

    start: float = 0.0
    duration: float | None = None
    sensors: Sequence[str] | str | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.start < ROS_SECONDS:
            raise UsageError(
                f"--start is {self.start}; give seconds from the first instant, 0 or more"
            )
        if self.duration is not None and not 0 < self.duration <= math.inf:
            raise UsageError(f"--duration is {self.duration}; give more than 0 seconds")

    @property
    def is_window(self) -> bool:
        """Whether it asks for only part of the time."""
        return bool(self.start) or self.duration is not None

    def window(self, source: object, first: int, last: int) -> Window:
        """The window for a source that lasts from `first` to `last`."""
        start = first + int(to_nanoseconds(self.start))
        if start > last:
            problem = f"lasts {format_instant(last - first)} s, so nothing follows --start"
            raise MimicError(f"{source}: {problem}; give seconds from the first instant")
        endless = self.duration is None or self.duration >= ROS_SECONDS
        end = FOREVER if endless else start + int(to_nanoseconds(self.duration or 0))
        return Window(start if self.start else -FOREVER, min(end, FOREVER))

    def chosen(self, source: object, scene: Scene) -> list[bool]:
        """For each sensor, whether it is wanted, by its name or by the token made of that."""
        names = list(zip([each.name for each in scene.sensors], sensor_tokens(scene), strict=True))
        if self.sensors is None:
            return [True] * len(names)
        known = {name for aliases in names for name in aliases}
        wanted = self.sensors
        if isinstance(wanted, str):
            wanted = [wanted] if wanted in known else [each.strip() for each in wanted.split(",")]
        for name in wanted:
            if name and name not in known:
                hint = suggestion(name, [aliases[0] for aliases in names])
                raise MimicError(f"{source}: has no sensor {name!r}; {hint}")
        # A name that is one sensor's own is not also another's token.
        own = {aliases[0] for aliases in names}
        return [
            aliases[0] in wanted or any(each in wanted and each not in own for each in aliases)
            for aliases in names
        ]


class Live(NamedTuple):
    """What differs on a live graph. `predictions` is as in the installed autoware_msgs, if any."""

    wall_time: bool = False
    predictions: bool | None = None


@dataclass(frozen=True)
class SendOptions:
    """Everything that shapes the messages of a scene, for a bag or a live graph alike."""

    selection: Selection = Selection()
    images: ImageForm | None = None
    publish: Publish = "all"
    live: Live | None = None

    def __post_init__(self) -> None:
        require_choice("--publish", self.publish, Publish)
        require_choice("--images", self.images or "raw", ImageForm)


@dataclass(frozen=True)
class PlayOptions:
    """How to pace a playback. Without a `rate`, it is 1, or 0 in lockstep."""

    rate: float | None = None
    loop: bool = False
    paused: bool = False
    wall_time: bool = False
    wait_for: Sequence[str] = ()
    lockstep: Sequence[str] = ()
    timeout: float = 30.0

    def __post_init__(self) -> None:
        if self.rate is not None and not (self.rate == 0 or 1e-6 <= self.rate < math.inf):
            raise UsageError(
                f"--rate is {self.rate}; give a speed, or 0 for as fast as subscribers take it"
            )
        if not 0 < self.timeout < 1e9:
            raise UsageError(f"--timeout is {self.timeout}; give more than 0 seconds")


@dataclass(frozen=True)
class RecordOptions:
    """How long to record, in what pieces, and what."""

    duration: float | None = None
    split: float | None = None
    sensors: Sequence[str] | None = None
    paused: bool = False

    def __post_init__(self) -> None:
        if self.split is not None and not self.split >= 1:
            raise UsageError(f"--split is {self.split}; give at least 1 second for each scene")
