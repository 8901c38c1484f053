"""The four ROS executables: the commands, with parameters for options and the log for a terminal.

Libraries are imported only under `guarded`, which names a missing one in a line.
"""

import sys
from typing import NoReturn

from mimic_ros.cli.main import guarded, run_process
from mimic_ros.cli.terminal import printable
from mimic_ros.nodes.reporter import Reporter


def _run(name: str, job_name: str) -> NoReturn:
    def work() -> int:
        from mimic_ros.cli import node_jobs
        from mimic_ros.nodes.parameters import defaults_of, options_from
        from mimic_ros.nodes.runtime import declared_parameters, ros_node

        with ros_node(name, sys.argv[1:]) as node:
            log = node.get_logger()
            # rclpy ties a severity to each calling line, so each needs a line of its own.
            reporter = Reporter(
                lambda line: log.info(printable(line)),
                lambda line: log.warning(printable(line)),
            )

            def job() -> int:
                values = declared_parameters(node, defaults_of(name))
                options = options_from(name, values, sys.argv[1:])
                return int(getattr(node_jobs, job_name)(node, reporter, **options))

            return guarded(job, lambda line: log.error(printable(line)))

    run_process(lambda: guarded(work))


def scene_player() -> NoReturn:
    """`mimic-ros play` as a node."""
    _run("scene_player", "play")


def scene_recorder() -> NoReturn:
    """`mimic-ros record` as a node."""
    _run("scene_recorder", "record")


def scene_to_bag() -> NoReturn:
    """`mimic-ros to-bag` as a node."""
    _run("scene_to_bag", "to_bag")


def bag_to_scene() -> NoReturn:
    """`mimic-ros to-scene` as a node."""
    _run("bag_to_scene", "to_scene")
