"""The options of each job.

One field here gives a command's flag, a node's parameter, its entry in config/ and a function's
keyword argument. This imports nothing slow, so that `--help` answers at once.
"""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, NamedTuple, TypeAlias

from mimic_ros.util.errors import UsageError, suggestion

PathLike: TypeAlias = str | os.PathLike[str]
Names: TypeAlias = Sequence[str] | str

ESTIMATES = ("lidar", "gnss")  # What `--poses` may be in place of a file.
ROLES = ("sensors", "localization", "all")  # What `--publish` may be. Each adds to the one before.
_LONGEST = 2**31  # Seconds. A ROS stamp holds fewer.
_SOURCE = (
    "a scene, a bag (folder, .mcap, .db3, ROS 1 .bag), a KITTI drive, nuScenes or an OSI trace"
)


class Option(NamedTuple):
    """How an option is typed and checked."""

    help: str
    metavar: str | None = None
    choices: tuple[str, ...] = ()
    accepts: Callable[[float], bool] | None = None  # Given for a number, and only for one.
    remedy: str = ""  # For a number that is not accepted.
    unset: float = 0.0  # ROS has no null, so a node takes this number for "not set".
    repeatable: bool = False
    flag: str | None = None  # Where it is not the field's name.


def _option(default: object, *words: Any, **details: Any) -> Any:
    return field(default=default, metadata={"option": Option(*words, **details)})


@dataclass(frozen=True, kw_only=True)
class Options:
    """A bad value is refused before any work starts."""

    positionals: ClassVar[dict[str, str]] = {"source": _SOURCE}

    def __post_init__(self) -> None:
        for name, _, option in self.listed():
            value = getattr(self, name)
            if value is None:
                continue
            if option.choices and value not in option.choices:
                hint = suggestion(str(value), option.choices)
                raise UsageError(f"{option.flag} is {value!r}; {hint}")
            if option.accepts and not option.accepts(value):
                raise UsageError(f"{option.flag} is {value}; {option.remedy}")

    @classmethod
    def listed(cls) -> Iterator[tuple[str, Any, Option]]:
        """The name, the default and the description of each option."""
        for each in fields(cls):
            option: Option = each.metadata["option"]
            flag = option.flag or f"--{each.name.replace('_', '-')}"
            yield each.name, each.default, option._replace(flag=flag)

    def values(self) -> dict[str, Any]:
        """The options as keyword arguments."""
        return dict(vars(self))

    def flags(self) -> list[str]:
        """The command-line arguments that give these options."""
        arguments = []
        for name, default, option in self.listed():
            if (value := getattr(self, name)) != default:
                for each in split_names(value) if option.repeatable else [value]:
                    text = ",".join(each) if isinstance(each, list | tuple) else each
                    arguments.append(f"{option.flag}" if each is True else f"{option.flag}={text}")
        return arguments


def split_names(names: Names | None) -> list[str]:
    """Names that were given one by one, or with commas between."""
    parts = [names] if isinstance(names, str) else names or []
    return [each.strip() for part in parts for each in part.split(",") if each.strip()]


@dataclass(frozen=True, kw_only=True)
class _Root(Options):
    root: PathLike | None = _option(None, "let the scene's paths lead anywhere under DIR", "DIR")


@dataclass(frozen=True, kw_only=True)
class _Rig(Options):
    config: PathLike | None = _option(
        None,
        "a rig file, or the name of a shipped one: topics, frames, and what a source lacks",
        "FILE|NAME",
    )


@dataclass(frozen=True, kw_only=True)
class SourceOptions(_Root, _Rig):
    """How to open a source."""

    scene_name: str | None = _option(
        None, "which scene of a nuScenes folder", "NAME", flag="--scene"
    )


@dataclass(frozen=True, kw_only=True)
class WindowOptions(Options):
    """Which part of the time to take."""

    start: float = _option(
        0.0,
        "skip S seconds from the first instant",
        "S",
        accepts=lambda value: 0 <= value < _LONGEST,
        remedy="give seconds from the first instant, 0 or more",
    )
    duration: float | None = _option(
        None,
        "take only S seconds",
        "S",
        accepts=lambda value: value > 0,
        remedy="give more than 0 seconds",
    )

    @property
    def is_window(self) -> bool:
        """Whether they ask for only part of the time."""
        return bool(self.start) or self.duration is not None


@dataclass(frozen=True, kw_only=True)
class _Sensors(Options):
    sensors: Names | None = _option(None, "take only these sensors", "A,B")


@dataclass(frozen=True, kw_only=True)
class _Extra(Options):
    extra: Names | None = _option(
        None,
        "also keep these topics as they are, and let `play` publish them; '*' for all",
        "PATTERN",
        repeatable=True,
    )


@dataclass(frozen=True, kw_only=True)
class _Rectify(Options):
    rectify: bool = _option(False, "give true pinhole images")


@dataclass(frozen=True, kw_only=True)
class EditOptions(_Rectify):
    """How to change images and clouds."""

    deskew: bool = _option(False, "compensate each sweep for the vehicle's motion")
    cut_ego: bool = _option(False, "drop points nearer than min_cut_off_range")


@dataclass(frozen=True, kw_only=True)
class _Force(Options):
    force: bool = _option(False, "replace an output that an earlier run wrote")


@dataclass(frozen=True, kw_only=True)
class _Strict(Options):
    strict: bool = _option(False, "also demand all that MIMIC itself requires")


@dataclass(frozen=True, kw_only=True)
class _Publish(Options):
    publish: str = _option(
        "all",
        "sensors only, also the vehicle's pose, or also actors and lights",
        choices=ROLES,
    )


@dataclass(frozen=True, kw_only=True)
class _Paused(Options):
    paused: bool = _option(False, "wait for the ~/resume or ~/start service")


@dataclass(frozen=True, kw_only=True)
class SendOptions(SourceOptions, EditOptions, _Extra, _Sensors, WindowOptions, _Publish):
    """Everything that shapes the messages of a scene, for a bag or a live graph alike."""

    images: str | None = _option(
        None,
        "the files as they are, unless the rig says raw; or decoded pixels",
        choices=("compressed", "raw"),
    )


@dataclass(frozen=True, kw_only=True)
class ToBagOptions(_Force, SendOptions):
    """Convert a scene to a ROS 2 bag."""

    positionals: ClassVar = {
        "source": _SOURCE,
        "bag": "a rosbag2 folder to make, or one file if it ends in .mcap or .db3",
    }

    storage: str | None = _option(
        None, "mcap, unless the bag's name ends in .db3", choices=("mcap", "sqlite3")
    )
    compression: str = _option("none", "lz4 needs MCAP", choices=("none", "zstd", "lz4"))


@dataclass(frozen=True, kw_only=True)
class PlayOptions(_Force, _Paused, SendOptions):
    """Replay a source into ROS 2."""

    rate: float | None = _option(
        None,
        "the speed: 1 unless in lockstep, and 0 for as fast as subscribers acknowledge",
        "R",
        accepts=lambda value: value == 0 or 1e-6 <= value < math.inf,
        remedy="give a speed, or 0 for as fast as subscribers take it",
        unset=-1.0,
    )
    loop: bool = _option(False, "begin again at the end, with rising stamps")
    wall_time: bool = _option(False, "restamp to the wall clock, and send no /clock")
    wait_for: Names | None = _option(
        None, "wait until TOPIC has a subscriber", "TOPIC", repeatable=True
    )
    lockstep: Names | None = _option(
        None,
        "after each frame of SENSOR, wait for an answer with its stamp on TOPIC",
        "SENSOR=TOPIC",
        repeatable=True,
    )
    capture: PathLike | None = _option(None, "write the answers of --lockstep to this bag", "BAG")
    timeout: float = _option(
        30.0,
        "fail after waiting this long for a subscriber, an acknowledgement or an answer",
        "S",
        accepts=lambda value: 0 < value < 1e9,
        remedy="give more than 0 seconds",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.capture and not self.lockstep:
            raise UsageError("--capture writes the answers of --lockstep; give that too")


@dataclass(frozen=True, kw_only=True)
class StoreOptions(_Force, _Rig, EditOptions, _Extra, _Sensors, WindowOptions, _Strict):
    """Everything that shapes a scene that is written, from a bag or a live graph alike."""

    images: str | None = _option(
        None,
        "how to store pixels; by default, raw images as lossless png and video as jpeg",
        choices=("png", "jpeg"),
    )
    split: float | None = _option(
        None,
        "write a numbered scene for every S seconds",
        "S",
        accepts=lambda value: 0.001 <= value < _LONGEST,
        remedy="give the seconds that each scene should last",
    )
    poses: PathLike | None = _option(
        None,
        "ego poses in place of the source's: a file, or an estimate from the lidar or the fix",
        "FILE|lidar|gnss",
    )


@dataclass(frozen=True, kw_only=True)
class ToSceneOptions(SourceOptions, StoreOptions):
    """Convert a bag to a scene."""

    positionals: ClassVar = {"source": _SOURCE, "scene": "the folder to make"}


@dataclass(frozen=True, kw_only=True)
class RecordOptions(_Paused, StoreOptions):
    """Record ROS 2 topics as a scene."""

    positionals: ClassVar = {"scene": "the folder to make"}

    dry_run: bool = _option(False, "only listen, and say what a recording would hold")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.split is not None and self.split < 1:
            raise UsageError(f"--split is {self.split}; give at least 1 second for each scene")
        if self.poses == "lidar" and self.split:
            raise UsageError(
                "--poses lidar would give each piece its own world; run to-scene on the recording"
            )
        if self.start and self.split:
            raise UsageError(
                "--start would cut every piece of --split; use --paused and the start service"
            )

    def conversion(self) -> ToSceneOptions:
        """The options that are left for converting a journal."""
        while_recording = {"duration", "split", "sensors", "force", "paused", "dry_run"}
        return ToSceneOptions(
            **{name: value for name, value in self.values().items() if name not in while_recording}
        )


@dataclass(frozen=True, kw_only=True)
class InfoOptions(SourceOptions, _Extra, WindowOptions):
    """Say what a source holds."""


@dataclass(frozen=True, kw_only=True)
class CheckOptions(_Root, _Strict):
    """Report all that is wrong with a scene."""

    positionals: ClassVar = {"scene": "a scene: its folder or its scene.json"}


@dataclass(frozen=True, kw_only=True)
class PreviewOptions(_Force, SourceOptions, _Rectify, _Sensors, WindowOptions):
    """Draw lidar, actors and lights over each camera."""

    positionals: ClassVar = {
        "source": _SOURCE,
        "picture": "a .png for one instant, or a .webp for the drive",
    }

    time: float | None = _option(
        None,
        "the instant to show, in seconds from the first",
        "S",
        accepts=lambda value: 0 <= value < _LONGEST,
        remedy="give seconds from the first instant, 0 or more",
    )


@dataclass(frozen=True, kw_only=True)
class ViewOptions(_Force, SourceOptions, _Sensors, WindowOptions):
    """Look at a source in Rerun, with no ROS."""

    save: PathLike | None = _option(
        None, "write a recording for Rerun instead of opening it", "FILE.rrd"
    )


@dataclass(frozen=True, kw_only=True)
class RvizOptions(_Force, SourceOptions, _Rectify, _Sensors, _Publish):
    """Write an RViz 2 layout for a source."""

    positionals: ClassVar = {"source": _SOURCE, "file": "the .rviz file to make"}


@dataclass(frozen=True, kw_only=True)
class DemoOptions(_Force):
    """Make a street scene, its bag and its preview."""

    positionals: ClassVar = {}
