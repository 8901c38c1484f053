"""The command line. It imports nothing slow, so that `--help` answers at once."""

from argparse import REMAINDER, ArgumentParser
from typing import Any, NoReturn

from mimic_ros import __version__, options

_COMMANDS: dict[str, type[options.Options]] = {
    "demo": options.DemoOptions,
    "to-bag": options.ToBagOptions,
    "to-scene": options.ToSceneOptions,
    "info": options.InfoOptions,
    "check": options.CheckOptions,
    "preview": options.PreviewOptions,
    "view": options.ViewOptions,
    "rviz": options.RvizOptions,
    "play": options.PlayOptions,
    "record": options.RecordOptions,
}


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
    commands, added = parser.add_subparsers(dest="command", metavar="COMMAND"), {}
    for name, kind in _COMMANDS.items():
        added[name] = _add_command(commands, name, kind.__doc__ or "", kind)
        for positional, meaning in kind.positionals.items():
            added[name].add_argument(positional, metavar=positional.upper(), help=meaning)
    added["demo"].add_argument(
        "folder", nargs="?", default="demo", metavar="DIR", help="default: demo"
    )
    for name in ("info", "check"):
        added[name].add_argument("--json", action="store_true", help="print JSON")
    for name in ("play", "record"):
        added[name].add_argument(
            "--ros-args",
            nargs=REMAINDER,
            help="all that follows goes to ROS, such as -r /tf:=/other",
        )
    _add_batch(commands.add_parser("batch", help="convert many sources, here or on a Dask cluster"))
    return parser


def _add_batch(batch: ArgumentParser) -> None:
    jobs = batch.add_subparsers(dest="job", metavar="JOB", required=True)
    for job in ("to-bag", "to-scene"):
        command = _add_command(jobs, job, f"Run {job} on each source.", _COMMANDS[job])
        command.add_argument(
            "sources",
            nargs="+",
            metavar="SOURCE",
            help="a nuScenes folder or a KITTI day stands for all in it",
        )
        command.add_argument(
            "--out", required=True, metavar="DIR", help="the folder for the outputs and report.json"
        )
        command.add_argument(
            "--jobs", type=int, metavar="N", help="local processes; default: one a core"
        )
        command.add_argument(
            "--scheduler", metavar="ADDRESS", help="a Dask scheduler on a trusted network"
        )


def _add_command(
    under: Any, name: str, purpose: str, kind: type[options.Options]
) -> ArgumentParser:
    command: ArgumentParser = under.add_parser(
        name, help=purpose[:1].lower() + purpose[1:-1], description=purpose, allow_abbrev=False
    )
    for key, default, option in kind.listed():
        details: dict[str, Any] = {"action": "store_true"}
        if default is not False:
            details = {
                "action": "append" if option.repeatable else "store",
                "type": float if option.accepts else str,
                "choices": option.choices or None,
                "metavar": option.metavar,
                "default": default,
            }
        meaning = f"{option.help}; default: {default}" if default else option.help
        command.add_argument(str(option.flag), dest=key, help=meaning, **details)
    return command
