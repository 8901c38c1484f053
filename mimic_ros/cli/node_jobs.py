"""What runs on a node that a command or an executable has started. Each returns the exit status."""

from pathlib import Path
from typing import Any

from mimic_ros.cli import reports
from mimic_ros.nodes.discovery import Discovery
from mimic_ros.nodes.middleware import middleware
from mimic_ros.nodes.reporter import Reporter
from mimic_ros.options import PlayOptions, RecordOptions
from mimic_ros.util.errors import counted


def _join(node: Any, reporter: Reporter) -> Discovery:
    """It comes before the slow imports, so that discovery goes on meanwhile."""
    for line in middleware().shortages():
        reporter.warn(line)
    return Discovery(node)


def play(node: Any, reporter: Reporter, *, source: str, **values: Any) -> int:
    """Play a source. Ctrl-C is an ordinary end, except in lockstep."""
    discovery = _join(node, reporter)
    from mimic_ros.jobs.capture import capturing
    from mimic_ros.jobs.sending import prepare_sending
    from mimic_ros.nodes.interfaces import installed_fields
    from mimic_ros.nodes.player import Player
    from mimic_ros.stream.plan import Live

    options = PlayOptions(**values)
    prepared = prepare_sending(source, options, Live(options.wall_time, installed_fields))
    for note in (told := prepared.notes()):
        reporter.warn(note)
    with capturing(options.capture, source, force=options.force) as capture:
        player = Player(node, discovery, prepared.timeline, options, reporter, capture)
        try:
            player.run()
        except KeyboardInterrupt:
            if options.lockstep:
                raise
    if capture:
        reporter.say(f"Wrote {options.capture}: {counted(sum(capture.contents.counts), 'answer')}")
    for note in prepared.notes():
        if note not in told:
            reporter.warn(note)
    reporter.say(f"Played {prepared.opened.name}: {counted(player.publishers.messages, 'message')}")
    return 0


def record(node: Any, reporter: Reporter, *, scene: str, **values: Any) -> int:
    """Record a scene, or with `dry_run` say what a recording would hold."""
    _join(node, reporter)
    from mimic_ros.nodes import recording

    options = RecordOptions(**values)
    if not options.dry_run:
        return 0 if recording.record(node, reporter, Path(scene), options) else 1
    info, minutes = recording.dry_run(node, reporter, Path(scene), options)
    for line in (
        *reports.info_lines("A recording would hold", info),
        f"The disk has room for about {max(minutes, 0):,.0f} minutes",
    ):
        reporter.say(line)
    return 1 if options.strict and info.missing else 0


def to_bag(_: object, reporter: Reporter, **values: Any) -> int:
    """Convert a scene to a bag."""
    from mimic_ros.jobs.to_bag import scene_to_bag

    summary = scene_to_bag(**values, progress=reporter.progress)
    for line in reports.bag_lines(summary):
        reporter.say(line)
    return 1 if summary.errors else 0


def to_scene(_: object, reporter: Reporter, **values: Any) -> int:
    """Convert a bag to a scene."""
    from mimic_ros.jobs.to_scene import bag_to_scene

    summary = bag_to_scene(**values, progress=reporter.progress)
    for line in reports.scene_lines(summary):
        reporter.say(line)
    return 1 if summary.errors else 0
