"""Shows a source in Rerun, or saves it as a recording for Rerun."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from mimic_ros.geometry.time import SECOND, Window
from mimic_ros.jobs.progress import Progress, silent
from mimic_ros.jobs.sources import Reading, open_source
from mimic_ros.options import ViewOptions
from mimic_ros.reader.posed_scene import PosedScene
from mimic_ros.scene.edits.sensors import keep_sensors
from mimic_ros.scene.span import shown_span
from mimic_ros.stream.selection import chosen_sensors, window_of
from mimic_ros.util.errors import MimicError, UsageError
from mimic_ros.util.optional import missing_extra
from mimic_ros.util.output import staged
from mimic_ros.util.threads import ordered_map

_APPLICATION = "mimic_ros"
_VIEWER_MEMORY = "2GB"  # Beyond this, the viewer forgets the oldest frames.
_HEAD_START = 1 << 30  # Bytes that are sent at once. The rest follows at the pace of the drive.
_LOOPBACK = "127.0.0.1"


def view_source(source: object, *, progress: Progress = silent, **values: Any) -> Path | None:
    """Returns when the viewer is closed, or with the path of `save` once that is written."""
    options = ViewOptions(**values)
    if remedy := missing_extra("view"):
        raise MimicError(f"`view` needs Rerun; {remedy}")
    # Rerun sends no analytics where this is set, and has no other switch that spares the user's own settings.
    os.environ["CI"] = "1"
    os.environ.pop("FORCE_RERUN_ANALYTICS", None)
    if options.save:
        path = Path(options.save)
        if path.suffix.lower() != ".rrd":
            raise UsageError(f"{path}: name a file that ends in .rrd")
        with staged(path, force=options.force, objection=_why_not_a_recording) as draft:
            _send(source, options, lambda stream: stream.save(draft), progress)
        return path
    with _viewer() as (viewer, port):
        _send(
            source,
            options,
            lambda stream: stream.connect_grpc(f"rerun+http://{_LOOPBACK}:{port}/relay"),
            progress,
            viewer,
        )
        if viewer.wait():
            raise MimicError("Rerun's viewer failed; without a screen, use --save FILE.rrd")
    return None


def _send(
    source: object,
    options: ViewOptions,
    connect: Callable[[Any], object],
    progress: Progress,
    viewer: "subprocess.Popen[bytes] | None" = None,
) -> None:
    import rerun as rr

    from mimic_ros.views.viewer.entities import Entities
    from mimic_ros.views.viewer.layout import TIMELINE, layout
    from mimic_ros.views.viewer.plots import plots_of, send_plots

    opened = open_source(source, Reading(options, options, images="jpeg", skims=True))
    scene, (first, last) = opened.scene, shown_span(opened.scene)
    posed = PosedScene(keep_sensors(scene, chosen_sensors(options.sensors, opened.name, scene)))
    window = opened.window or window_of(options, opened.name, first, last)
    window = Window(max(window.start, first), min(window.end, last + 1))
    entities, plots = Entities(posed, window), plots_of(posed, window)
    stream = rr.RecordingStream(_APPLICATION)
    connect(stream)
    try:
        stream.send_recording_name(Path(opened.name).absolute().name)
        stream.send_blueprint(
            layout(posed, {name: each.title for name, each in plots.items()}, entities.route)
        )
        entities.send_constants(stream)
        send_plots(stream, plots, window.start)
        events, sent, lead, began = entities.events(), 0, 0.0, time.monotonic()
        for done, ((instant, *_), parts) in enumerate(
            zip(events, ordered_map(entities.render, events), strict=True), 1
        ):
            stream.set_time(TIMELINE, duration=np.timedelta64(instant - window.start, "ns"))
            for each in parts:
                stream.log(each.path, each.archetype, static=each.static)
            progress(done, len(events))
            if viewer:
                sent += sum(each.size for each in parts)
                ahead = (instant - window.start) / SECOND - (time.monotonic() - began)
                lead = ahead if sent < _HEAD_START else lead
                with suppress(subprocess.TimeoutExpired):
                    viewer.wait(min(max(ahead - max(lead, 0), 0), 1))
                    return
        stream.flush(timeout_sec=600)
    except RuntimeError as error:
        if not viewer:
            raise MimicError(
                f"{options.save}: cannot be written ({error}); free some space"
            ) from None
    finally:
        stream.disconnect()


@contextmanager
def _viewer() -> Iterator[tuple["subprocess.Popen[bytes]", int]]:
    """One of our own, since a viewer that is running already may listen to the network."""
    if sys.platform == "linux" and not (
        os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    ):
        raise MimicError(
            "there is no screen to show it on; use --save FILE.rrd, and open that with `rerun`"
        )
    with socket.create_server((_LOOPBACK, 0)) as probe:
        port = probe.getsockname()[1]
    command = [
        sys.executable,
        "-m",
        "rerun_cli",
        "--bind",
        _LOOPBACK,
        "--port",
        str(port),
        "--hide-welcome-screen",
    ]
    command += ["--memory-limit", _VIEWER_MEMORY, "--server-memory-limit", "256MB"]
    viewer = subprocess.Popen(
        command, env={"RUST_LOG": "error", **os.environ}, start_new_session=True
    )
    try:
        yield viewer, port
    finally:
        with suppress(ProcessLookupError):
            os.killpg(viewer.pid, signal.SIGTERM)
        viewer.wait()


def _why_not_a_recording(path: Path) -> str | None:
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(1024)
        if start.startswith(b"RRF") and _APPLICATION.encode() in start:
            return None
    return "is not a recording that mimic_ros wrote"
