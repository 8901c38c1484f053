"""One function per command: call the job, print its result, return the exit status.

Each imports its own job, so that no command waits for another's libraries.
"""

import shlex
from collections import Counter
from pathlib import Path
from typing import Any

from mimic_ros.cli import reports
from mimic_ros.cli.terminal import progress_bar, say


def demo(folder: str, force: bool) -> int:
    """`mimic-ros demo`."""
    from mimic_ros.jobs.demo import make_demo

    with progress_bar("demo") as progress:
        made = make_demo(folder, force=force, progress=progress)
    say(*reports.demo_lines(made))
    return 0


def to_bag(**options: Any) -> int:
    """`mimic-ros to-bag`."""
    from mimic_ros.jobs.to_bag import scene_to_bag

    with progress_bar("to-bag") as progress:
        summary = scene_to_bag(**options, progress=progress)
    say(*reports.bag_lines(summary))
    return 1 if summary.errors else 0


def to_scene(**options: Any) -> int:
    """`mimic-ros to-scene`."""
    from mimic_ros.jobs.to_scene import bag_to_scene

    with progress_bar("to-scene") as progress:
        summary = bag_to_scene(**options, progress=progress)
    say(*reports.scene_lines(summary))
    return 1 if summary.errors else 0


def finish_for_recorder(scene: str, **options: Any) -> int:
    """Convert one journal while the recorder goes on."""
    from mimic_ros.jobs.journals import finish_recording
    from mimic_ros.options import ToSceneOptions

    summary = finish_recording(Path(scene), ToSceneOptions(**options), by_recorder=True)
    say(*reports.scene_lines(summary))
    return 1 if summary.errors else 0


def batch(**options: Any) -> int:
    """`mimic-ros batch`."""
    from mimic_ros.jobs.batch import REPORT_FILE, convert_batch

    with progress_bar("batch") as progress:
        results = convert_batch(**options, progress=progress)
    for each in results:
        if each.error:
            say(f"failed: {Path(each.output).name}: {each.error}")
        elif each.status == "incomplete":
            say(f"incomplete: {Path(each.output).name}: its source ends early or lacks files")
    counts = Counter[str](each.status for each in results)
    statuses = ["done", "skipped", *(["incomplete"] if counts["incomplete"] else []), "failed"]
    totals = ", ".join(f"{counts[status]} {status}" for status in statuses)
    say(f"{totals}; see {Path(options['out'], REPORT_FILE)}")
    return 1 if counts["failed"] else 0


def preview(**options: Any) -> int:
    """`mimic-ros preview`."""
    from mimic_ros.jobs.preview import make_preview

    with progress_bar("preview") as progress:
        path = make_preview(**options, progress=progress)
    say(f"Wrote {path}")
    return 0


def view(**options: Any) -> int:
    """`mimic-ros view`."""
    from mimic_ros.jobs.view import view_source

    with progress_bar("view") as progress:
        path = view_source(**options, progress=progress)
    if path:
        say(f"Wrote {path}; open it with `rerun`")
    return 0


def rviz(**options: Any) -> int:
    """`mimic-ros rviz`."""
    from mimic_ros.jobs.rviz import write_rviz_layout

    file = write_rviz_layout(**options)
    rviz = shlex.join(["rviz2", "-d", str(file), "--ros-args", "-p", "use_sim_time:=true"])
    say(f"Wrote {file}; run `{rviz}`, and `play` with the same options")
    return 0


def play(**options: Any) -> int:
    """`mimic-ros play`."""
    return _live("scene_player", "play", options)


def record(**options: Any) -> int:
    """`mimic-ros record`."""
    return _live("scene_recorder", "record", options)


def _live(name: str, job: str, options: dict[str, Any]) -> int:
    from mimic_ros.cli import node_jobs
    from mimic_ros.nodes.reporter import Reporter
    from mimic_ros.nodes.runtime import ros_node

    arguments = options.pop("ros_args")
    with ros_node(name, ["--ros-args", *arguments] if arguments else []) as node:
        return int(
            getattr(node_jobs, job)(
                node, Reporter(say, lambda line: say(f"note: {line}")), **options
            )
        )


def info(source: str, json: bool, **options: Any) -> int:
    """`mimic-ros info`."""
    from mimic_ros.jobs.info import source_info

    found = source_info(source, **options)
    if json:
        say(*reports.json_lines(found))
    else:
        say(*reports.info_lines(source, found, every_topic=True))
        say(*reports.error_lines(found.errors))
    return 0


def check(scene: str, json: bool, **options: Any) -> int:
    """`mimic-ros check`."""
    from mimic_ros.jobs.check import check_scene

    with progress_bar("check") as progress:
        report = check_scene(scene, **options, progress=progress)
    say(*(reports.check_json(report) if json else reports.check_lines(scene, report)))
    return 1 if report.errors else 0
