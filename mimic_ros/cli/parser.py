"""The command line. It imports nothing slow, so that `--help` answers at once."""

from argparse import REMAINDER, ArgumentParser
from typing import Any, NoReturn

from mimic_ros import __version__

_SCENE = "a scene: its folder or its scene.json"
_SOURCE = "a scene, a bag (folder, .mcap, .db3, ROS 1 .bag), a KITTI drive or a nuScenes folder"

# Each option is named as the parameter of the job that takes it.
_OPTIONS: dict[str, dict[str, Any]] = {
    "--storage": {"choices": ["mcap", "sqlite3"], "default": "mcap", "help": "default: mcap"},
    "--compression": {
        "choices": ["none", "zstd", "lz4"],
        "default": "none",
        "help": "default: none; lz4 needs MCAP",
    },
    "--images": {
        "choices": ["compressed", "raw"],
        "help": "the files as they are (default), or decoded pixels",
    },
    "--images=stored": {
        "choices": ["png", "jpeg"],
        "default": "png",
        "help": "how to store raw images; default: png, which is lossless",
    },
    "--split": {
        "type": float,
        "metavar": "S",
        "help": "write a numbered scene for every S seconds",
    },
    "--poses": {"metavar": "FILE", "help": "ego poses in TUM format, in place of the source's"},
    "--config": {
        "metavar": "FILE|NAME",
        "help": "a rig: topics, frames, and what a source lacks; `autoware` is shipped",
    },
    "--start": {
        "type": float,
        "default": 0.0,
        "metavar": "S",
        "help": "skip S seconds from the first instant",
    },
    "--duration": {"type": float, "metavar": "S", "help": "take only S seconds"},
    "--sensors": {"metavar": "A,B", "help": "take only these sensors"},
    "--publish": {
        "choices": ["sensors", "localization", "all"],
        "default": "all",
        "help": "sensors only, also the vehicle's pose, or also actors and lights (default)",
    },
    "--rectify": {"action": "store_true", "help": "give true pinhole images"},
    "--deskew": {"action": "store_true", "help": "compensate each sweep for the vehicle's motion"},
    "--cut-ego": {"action": "store_true", "help": "drop points nearer than min_cut_off_range"},
    "--time": {"type": float, "metavar": "S", "help": "the instant to show, from the first"},
    "--rate": {
        "type": float,
        "help": "the speed; 0 for as fast as subscribers acknowledge; default: 1, or 0 in lockstep",
    },
    "--loop": {"action": "store_true", "help": "begin again at the end, with rising stamps"},
    "--paused": {"action": "store_true", "help": "wait for the ~/resume or ~/start service"},
    "--wall-time": {
        "action": "store_true",
        "help": "restamp to the wall clock, and send no /clock",
    },
    "--wait-for": {
        "action": "append",
        "metavar": "TOPIC",
        "help": "wait until TOPIC has a subscriber",
    },
    "--lockstep": {
        "action": "append",
        "metavar": "SENSOR=TOPIC",
        "help": "after each frame of SENSOR, wait for an answer with its stamp on TOPIC",
    },
    "--timeout": {
        "type": float,
        "default": 30.0,
        "metavar": "S",
        "help": "fail after waiting this long; default: 30",
    },
    "--dry-run": {
        "action": "store_true",
        "help": "only listen, and say what a recording would hold",
    },
    "--out": {
        "required": True,
        "metavar": "DIR",
        "help": "the folder for the outputs and report.json",
    },
    "--jobs": {"type": int, "metavar": "N", "help": "local processes; default: one a core"},
    "--scheduler": {"metavar": "ADDRESS", "help": "a Dask scheduler on a trusted network"},
    "--ros-args": {
        "nargs": REMAINDER,
        "help": "all that follows goes to ROS, such as -r /tf:=/other",
    },
    "--scene": {
        "dest": "scene_name",
        "metavar": "NAME",
        "help": "which scene of a nuScenes folder",
    },
    "--root": {"metavar": "DIR", "help": "let the scene's paths lead anywhere under DIR"},
    "--force": {"action": "store_true", "help": "replace an existing output of the same kind"},
    "--json": {"action": "store_true", "help": "print JSON"},
    "--strict": {"action": "store_true", "help": "also demand all that MIMIC itself requires"},
}
_READING = "--config --scene --root"
_WINDOW = "--start --duration --sensors"
_EDITS = "--rectify --deskew --cut-ego"
_SENDING = f"--images --publish {_WINDOW} {_EDITS} {_READING}"
_STORING = f"--images=stored --split --poses --strict {_WINDOW} {_EDITS}"


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}; see `{self.prog} --help`\n")


def build_parser() -> ArgumentParser:
    """The parser. `command` names the function in `commands` that takes the other values."""
    parser = _Parser(
        prog="mimic-ros",
        description="Converts, replays and records MIMIC driving scenes with ROS 2.",
        epilog="New here? Try `mimic-ros demo`.",
    )
    parser.add_argument("--version", action="version", version=f"mimic-ros {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(
        name: str, purpose: str, options: str, under: Any = commands, **positionals: str
    ) -> ArgumentParser:
        sub: ArgumentParser = under.add_parser(
            name,
            help=purpose,
            description=f"{purpose[0].upper()}{purpose[1:]}.",
            allow_abbrev=False,
        )
        for positional, meaning in positionals.items():
            sub.add_argument(positional, metavar=positional.upper(), help=meaning)
        for option in options.split():
            sub.add_argument(option.partition("=")[0], **_OPTIONS[option])
        return sub

    command("demo", "make a street scene, its bag and its preview", "--force").add_argument(
        "folder", nargs="?", default="demo", metavar="DIR", help="default: demo"
    )
    command(
        "to-bag",
        "convert a scene to a ROS 2 bag",
        f"--storage --compression {_SENDING} --force",
        source=_SOURCE,
        bag="a rosbag2 folder to make, or one file if it ends in .mcap",
    )
    command(
        "to-scene",
        "convert a bag to a scene",
        f"{_STORING} {_READING} --force",
        source=_SOURCE,
        scene="the folder to make",
    )
    command("info", "say what a source holds", f"--json {_READING}", source=_SOURCE)
    command(
        "check", "report all that is wrong with a scene", "--json --strict --root", scene=_SCENE
    )
    command(
        "preview",
        "draw lidar, actors and lights over each camera",
        f"--time {_WINDOW} --rectify {_READING} --force",
        source=_SOURCE,
        picture="a .png for one instant, or a .webp for the drive",
    )
    command(
        "rviz",
        "write an RViz 2 layout for a source",
        f"--sensors --publish --rectify {_READING} --force",
        source=_SOURCE,
        file="the .rviz file to make",
    )
    pacing = "--rate --loop --paused --wall-time --wait-for --lockstep --timeout"
    command("play", "replay a source into ROS 2", f"{pacing} {_SENDING} --ros-args", source=_SOURCE)
    command(
        "record",
        "record ROS 2 topics as a scene",
        f"--dry-run --paused {_STORING} --config --force --ros-args",
        scene="the folder to make",
    )
    batch = commands.add_parser("batch", help="convert many sources, here or on a Dask cluster")
    jobs = batch.add_subparsers(dest="job", metavar="JOB", required=True)
    for job, options in (
        ("to-bag", f"--storage --compression {_SENDING}"),
        ("to-scene", f"{_STORING} {_READING}"),
    ):
        sub = command(
            job, f"run {job} on each source", f"--out --jobs --scheduler {options} --force", jobs
        )
        sub.add_argument(
            "sources",
            nargs="+",
            metavar="SOURCE",
            help="a nuScenes folder or a KITTI day stands for all in it",
        )
    return parser
