"""A whole recording: where it goes, how signals end it, and what becomes of its journals."""

import os
import shlex
import shutil
import signal
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mimic_ros.convert.registry import load_rig
from mimic_ros.jobs.converter import Converter
from mimic_ros.jobs.given_poses import needs_the_scene
from mimic_ros.jobs.info import SourceInfo, source_info
from mimic_ros.jobs.pieces import journal_folders
from mimic_ros.kinds.extras.roles import is_measured
from mimic_ros.nodes.recorder import Recorder
from mimic_ros.nodes.reporter import Reporter
from mimic_ros.options import RecordOptions
from mimic_ros.scene.formats.poses_file import read_poses
from mimic_ros.scene.replacing import why_not_scenes
from mimic_ros.stream.findings import Outcome
from mimic_ros.util.disk import make_folders, sync
from mimic_ros.util.errors import MimicError, counted
from mimic_ros.util.output import must_replace, replace_with, unwritable
from mimic_ros.util.signals import stop_signals

_DRY_RUN_SECONDS = 6.0  # Finding the drivers can take 3 of them.
_ECHO = 0.05  # Seconds. `ros2 launch` passes on the Ctrl-C that the terminal has sent us too.


def record(
    node: Any,
    reporter: Reporter,
    scene: Path,
    options: RecordOptions,
) -> bool:
    """Record into `scene`, and say whether all of it became a scene."""
    rig = load_rig(options.config).rig
    if options.poses and not needs_the_scene(options.poses):
        read_poses(Path(options.poses))
    folder = _folder_for(scene, options.force)
    converter = Converter(options.conversion(), reporter.say)

    def convert(piece: Path) -> None:
        converter.submit(piece)
        # At 4, 8, 16 and so on.
        if (waiting := converter.backlog) >= 4 and waiting.bit_count() == 1:
            reporter.warn(
                f"{waiting} pieces wait to be converted, which is slower than recording; "
                "their journals are safe, and Ctrl-C will take that much longer"
            )

    recorder = Recorder(node, folder, rig, options, convert, reporter)
    with _signals(recorder, converter):
        state = "Waiting for ~/start to record" if options.paused else "Recording"
        reporter.say(f"{state} to {folder}; Ctrl-C finishes the scene")
        recorder.run()
        for line in recorder.summary():
            reporter.say(line)
        if recorder.journal.error:
            converter.abandon()
        elif converter.backlog:
            reporter.say("Finishing the scene; another Ctrl-C leaves the journal for later")
        while converter.backlog:
            time.sleep(0.02)
        succeeded = converter.finish()
    again = f"`mimic-ros to-scene {shlex.join([str(folder), str(folder), *options.conversion().flags()])}`"
    if error := recorder.journal.error:
        raise MimicError(f"{unwritable(folder, error)}; {again} then recovers what was recorded")
    if not recorder.pieces:
        folder.rmdir()
        raise MimicError(
            f"{scene}: nothing was recorded; check that the drivers run, with this ROS_DOMAIN_ID"
        )
    if not succeeded and journal_folders(folder):
        raise MimicError(f"{folder}: the journal is kept; {again} converts it")
    if options.split:
        kept = journal_folders(folder)
        journals = f"; {counted(len(kept), 'journal')} kept, the first in {kept[0]}" if kept else ""
        reporter.say(f"Recorded {counted(recorder.pieces, 'piece')} in {folder}{journals}")
    if folder != scene:
        must_replace(scene, force=True, objection=why_not_scenes)
        sync(folder)
        replace_with(folder, Path(os.path.realpath(scene)))
        reporter.say(f"Replaced {scene}")
    return succeeded


def _folder_for(scene: Path, force: bool) -> Path:
    """`scene`, or a folder beside it while the scene that it will replace is still there."""
    try:
        if journal_folders(scene):
            raise MimicError(
                f"{scene}: holds a journal that is not converted yet; run to-scene on it, or choose another name"
            )
        if must_replace(scene, force=force, objection=why_not_scenes):
            real = Path(os.path.realpath(scene))
            scene = real.with_name(f"{real.name}.recording")
            must_replace(scene, force=False, objection=lambda _: "may hold an unfinished recording")
        make_folders(scene)
    except OSError as error:
        raise unwritable(scene, error) from None
    return scene


@contextmanager
def _signals(recorder: Recorder, converter: Converter | None) -> Iterator[None]:
    first: list[float] = []

    def handle(*_: object) -> None:
        first.append(time.monotonic())
        recorder.stopping = True
        if converter and first[-1] - first[0] > _ECHO:
            converter.abandon()

    before = {number: signal.signal(number, handle) for number in stop_signals()}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def dry_run(
    node: Any, reporter: Reporter, scene: Path, options: RecordOptions
) -> tuple[SourceInfo, float]:
    """Listen for a few seconds. Gives what a recording would hold, and the minutes of disk left."""
    seconds = options.duration or _DRY_RUN_SECONDS
    with tempfile.TemporaryDirectory(prefix="mimic-ros-") as folder:
        recorder = Recorder(
            node,
            Path(folder),
            load_rig(options.config).rig,
            RecordOptions(sensors=options.sensors, extra=options.extra),
            lambda _: None,
            reporter,
        )
        with _signals(recorder, None):
            recorder.run(seconds)
        for line in recorder.summary():
            reporter.say(line)
        if recorder.journal.error:
            raise unwritable(folder, recorder.journal.error)
        if not recorder.pieces:
            raise MimicError(
                f"heard no sensor and no pose in {seconds:g} s; check that the drivers run, with this ROS_DOMAIN_ID"
            )
        info = source_info(folder, config=options.config, extra=options.extra)
    unused = [
        each
        for each in info.topics
        if (each.outcome is Outcome.UNUSED and is_measured(each.topic, each.type))
        or each.unreadable
    ]
    for topic in sorted({*recorder.lost_sensors(), *(each.topic for each in unused)}):
        info.missing.append(
            f"the sensor on {topic}, which the scene would lack; `exclude` in the rig accepts that"
        )
    flow = sum(
        each.size / each.received * each.rate
        for each in recorder.subscriptions.tallies.values()
        if each.received and not each.latched
    )
    free = shutil.disk_usage(
        next(each for each in (scene.absolute(), *scene.absolute().parents) if each.exists())
    ).free
    # A journal and its scene lie side by side until the scene is whole.
    return info, (
        free / max(flow, 1) - options.split if options.split else free / max(flow, 1) / 2
    ) / 60
