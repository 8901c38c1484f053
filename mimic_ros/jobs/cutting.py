"""Cuts `--start`, `--duration` and `--split` out of a source."""

from collections.abc import Iterator

from mimic_ros.geometry.time import Window, to_nanoseconds
from mimic_ros.jobs.opened import Opened
from mimic_ros.options import WindowOptions
from mimic_ros.scene.edits.crop import Cropper
from mimic_ros.scene.model import Scene
from mimic_ros.stream.selection import window_of


def cut(opened: Opened, options: WindowOptions, split: float | None = None) -> Iterator[Scene]:
    """The window as one scene, or as pieces of `split` seconds."""
    if split is None and not options.is_window:
        yield opened.scene
        return
    cropper = Cropper(opened.scene, opened.clock_offsets)
    window = opened.window or window_of(options, opened.name, *cropper.span())
    windows = (
        [window] if split is None else list(cropper.pieces(window, int(to_nanoseconds(split))))
    )
    if not windows and cropper.has_extras(window):
        windows = [window]
    # Extra topics may go on where nothing else does, and each of their messages needs a piece.
    edges = [window.start, *(each.start for each in windows[1:]), window.end]
    yield from map(cropper.crop, windows, map(Window, edges, edges[1:]))
