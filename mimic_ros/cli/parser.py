"""The command line. It imports nothing slow, so that `--help` answers at once."""

from argparse import ArgumentParser
from typing import Any, NoReturn

from mimic_ros import __version__

_SCENE = "a scene: its folder or its scene.json"
_SOURCE = "a scene, or a bag (folder, .mcap, .db3, ROS 1 .bag)"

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
    "--config": {"metavar": "FILE", "help": "a rig file: topics, frames, and what a source lacks"},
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
    "--root": {"metavar": "DIR", "help": "let the scene's paths lead anywhere under DIR"},
    "--force": {"action": "store_true", "help": "replace an existing bag or scene"},
    "--json": {"action": "store_true", "help": "print JSON"},
    "--strict": {"action": "store_true", "help": "also demand all that MIMIC itself requires"},
}
_WINDOW = "--start --duration --sensors"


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

    def command(name: str, purpose: str, options: str, **positionals: str) -> ArgumentParser:
        sub = commands.add_parser(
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

    command("demo", "make a street scene and its bag", "--force").add_argument(
        "folder", nargs="?", default="demo", metavar="DIR", help="default: demo"
    )
    command(
        "to-bag",
        "convert a scene to a ROS 2 bag",
        f"--storage --compression --images --config {_WINDOW} --publish --root --force",
        source=_SOURCE,
        bag="a rosbag2 folder to make, or one file if it ends in .mcap",
    )
    command(
        "to-scene",
        "convert a bag to a scene",
        f"--images=stored --config {_WINDOW} --split --poses --strict --root --force",
        source=_SOURCE,
        scene="the folder to make",
    )
    command("info", "say what a source holds", "--json --config --root", source=_SOURCE)
    command(
        "check", "report all that is wrong with a scene", "--json --strict --root", scene=_SCENE
    )
    return parser
