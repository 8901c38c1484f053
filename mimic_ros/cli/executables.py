"""The four ROS executables: the commands, with parameters for options and the log for a terminal."""

import sys
from collections.abc import Callable
from typing import Any, NoReturn

from mimic_ros.cli import live, reports
from mimic_ros.cli.main import guarded, run_process
from mimic_ros.cli.terminal import printable
from mimic_ros.nodes.parameters import PARAMETERS, options_from
from mimic_ros.nodes.reporter import Reporter
from mimic_ros.nodes.runtime import declared_parameters, ros_node


def _run(name: str, job: Callable[..., int]) -> NoReturn:
    def work() -> int:
        with ros_node(name, sys.argv[1:]) as node:
            log = node.get_logger()
            # rclpy ties a severity to each calling line, so each needs a line of its own.
            reporter = Reporter(
                lambda line: log.info(printable(line)),
                lambda line: log.warning(printable(line)),
            )
            return guarded(
                lambda: job(
                    node,
                    reporter,
                    **options_from(name, declared_parameters(node, PARAMETERS[name])),
                ),
                lambda line: log.error(printable(line)),
            )

    run_process(lambda: guarded(work))


def scene_player() -> NoReturn:
    """`mimic-ros play` as a node."""
    _run("scene_player", live.play)


def scene_recorder() -> NoReturn:
    """`mimic-ros record` as a node."""
    _run("scene_recorder", live.record)


def scene_to_bag() -> NoReturn:
    """`mimic-ros to-bag` as a node."""

    def job(_: object, reporter: Reporter, **options: Any) -> int:
        from mimic_ros.jobs.to_bag import scene_to_bag as convert

        for line in reports.bag_lines(convert(**options, progress=reporter.progress)):
            reporter.say(line)
        return 0

    _run("scene_to_bag", job)


def bag_to_scene() -> NoReturn:
    """`mimic-ros to-scene` as a node."""

    def job(_: object, reporter: Reporter, **options: Any) -> int:
        from mimic_ros.jobs.to_scene import bag_to_scene as convert

        summary = convert(**options, progress=reporter.progress)
        for line in reports.scene_lines(summary):
            reporter.say(line)
        return 1 if summary.errors else 0

    _run("bag_to_scene", job)
