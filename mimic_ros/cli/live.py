"""`play` and `record`, on a node that a command or a node's executable has started."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mimic_ros.cli import reports
from mimic_ros.nodes.reporter import Reporter
from mimic_ros.stream.options import Live, PlayOptions, RecordOptions, Selection
from mimic_ros.util.errors import UsageError, counted, require_choice


def _listed(values: Sequence[str] | str | None) -> list[str]:
    parts = [values] if isinstance(values, str) else values or []
    return [each.strip() for part in parts for each in part.split(",") if each.strip()]


def play(
    node: Any,
    reporter: Reporter,
    *,
    rate: float | None,
    loop: bool,
    paused: bool,
    wall_time: bool,
    wait_for: Sequence[str] | str | None,
    lockstep: Sequence[str] | str | None,
    timeout: float,
    **sending: Any,
) -> int:
    """Play a source. Ctrl-C is an ordinary end, except in lockstep."""
    from mimic_ros.jobs.sending import prepare_sending
    from mimic_ros.nodes.player import Player
    from mimic_ros.nodes.runtime import has_predictions

    options = PlayOptions(
        rate, loop, paused, wall_time, _listed(wait_for), _listed(lockstep), timeout
    )
    prepared = prepare_sending(**sending, live=Live(wall_time, has_predictions()))
    for note in prepared.notes():
        reporter.warn(note)
    player = Player(node, prepared.timeline, options, reporter)
    try:
        player.run()
    except KeyboardInterrupt:
        if options.lockstep:
            raise
    reporter.say(f"Played {prepared.opened.name}: {counted(player.publishers.messages, 'message')}")
    return 0


def record(
    node: Any,
    reporter: Reporter,
    *,
    scene: str,
    duration: float | None,
    split: float | None,
    sensors: str | None,
    paused: bool,
    dry_run: bool,
    force: bool,
    **conversion: Any,
) -> int:
    """Record a scene, or with `dry_run` say what a recording would hold."""
    from mimic_ros.jobs.to_scene import RawImages
    from mimic_ros.nodes import recording

    # Bad options must be refused now, not when the recording is converted.
    Selection(conversion["start"], duration)
    require_choice("--images", conversion["images"], RawImages)
    if conversion["start"] and split:
        raise UsageError(
            "--start would cut every piece of --split; use --paused and the start service"
        )
    options = RecordOptions(duration, split, _listed(sensors) or None, paused)
    if not dry_run:
        whole = recording.record(
            node, reporter, Path(scene), options, force=force, conversion=conversion
        )
        return 0 if whole else 1
    info, minutes = recording.dry_run(node, reporter, Path(scene), options, conversion["config"])
    for line in (
        *reports.info_lines("A recording would hold", info),
        f"The disk has room for about {max(minutes, 0):,.0f} minutes",
    ):
        reporter.say(line)
    return 1 if conversion["strict"] and info.missing else 0
