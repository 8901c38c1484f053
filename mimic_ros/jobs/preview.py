"""A picture or an animation that shows whether a source's calibration is right."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from mimic_ros.geometry.time import SECOND, Window, usual_step
from mimic_ros.jobs.editing import edited
from mimic_ros.jobs.progress import Progress, silent
from mimic_ros.jobs.sources import Reading, open_source
from mimic_ros.options import EditOptions, PathLike, PreviewOptions, WindowOptions
from mimic_ros.reader.posed_scene import PosedScene
from mimic_ros.scene.edits.sensors import keep_sensors
from mimic_ros.scene.formats.png import PNG_MAGIC, encode_png
from mimic_ros.scene.span import shown_span
from mimic_ros.scene.storage import files_of
from mimic_ros.stream.selection import chosen_sensors, window_of
from mimic_ros.util.errors import MimicError, UsageError
from mimic_ros.util.output import staged
from mimic_ros.util.threads import ordered_map
from mimic_ros.views.drawing import Picture
from mimic_ros.views.preview import Previewer
from mimic_ros.views.webp import write_animation

_WIDTHS = {".png": 1920, ".webp": 1120}
_PNG_FRAMING = 57  # Bytes around the one chunk of pixels that we write.
_MOST_FRAMES = 150  # A longer drive is shown faster.
_SHORTEST_STEP = SECOND // 10


def make_preview(
    source: object, picture: PathLike, *, progress: Progress = silent, **values: Any
) -> Path:
    """Write a .png of the instant `time` seconds in, or an animated .webp of the drive."""
    path, options = Path(picture), PreviewOptions(**values)
    if (suffix := path.suffix.lower()) not in _WIDTHS:
        raise UsageError(f"{path}: name a .png for one instant, or a .webp for the drive")
    time = options.time
    selection = WindowOptions(
        start=options.start if time is None else time, duration=options.duration
    )
    near = selection if time is None or suffix != ".png" else WindowOptions(start=time, duration=1)
    opened = open_source(source, Reading(options, near, sending=True, brief=True))
    scene = edited(opened, EditOptions(rectify=options.rectify), sending=False).scene
    posed = PosedScene(keep_sensors(scene, chosen_sensors(options.sensors, opened.name, scene)))
    first, last = shown_span(scene)
    if time is not None and first + time * SECOND > last + 1000:
        raise MimicError(
            f"{opened.name}: lasts {(last - first) / SECOND:.3f} s; give a --time within that"
        )
    window = window_of(selection, opened.name, first, last + 1000)
    window = Window(max(window.start, first), min(window.end, last + 1))
    previewer = Previewer(posed, _WIDTHS[suffix])

    def draw(instant: int) -> Picture:
        return previewer.draw(instant, f"{(instant - first) / SECOND:.2f} s")

    def encode(instant: int) -> bytes:
        return cv2.imencode(".webp", draw(instant), [cv2.IMWRITE_WEBP_QUALITY, 70])[1].tobytes()

    def stills(shown: list[int]) -> Iterator[bytes]:
        for done, still in enumerate(ordered_map(encode, shown), 1):
            progress(done, len(shown))
            yield still

    with staged(
        path, force=options.force, objection=why_not_a_picture, sources=files_of(opened.scene)
    ) as draft:
        shown = _instants_shown(posed, window)
        if suffix == ".png":
            draft.write_bytes(
                encode_png(draw(window.start if time is not None else _fullest(posed, shown)))
            )
        else:
            step = min(
                usual_step(np.array(shown)) or SECOND,
                SECOND // 2 if len(shown) < _MOST_FRAMES // 2 else _SHORTEST_STEP,
            )
            with draft.open("wb") as file:
                write_animation(file, stills(shown), previewer.size, step // 10**6)
    return path


def _instants_shown(posed: PosedScene, window: Window) -> list[int]:
    """Those of the busiest camera, or else of the busiest sensor, at up to 10 a second."""
    inside = [
        (sensor.kind == "camera", window.inside(own))
        for sensor, own in zip(posed.sensors, posed.frame_instants, strict=True)
    ]
    usable = [(is_camera, own) for is_camera, own in inside if len(own)]
    if not usable:
        count = min((window.end - window.start) // _SHORTEST_STEP + 1, _MOST_FRAMES)
        return [
            window.start + (window.end - 1 - window.start) * step // max(count - 1, 1)
            for step in range(count)
        ]
    own = max(usable, key=lambda each: (each[0], len(each[1])))[1]
    stride = max(
        round(_SHORTEST_STEP / (usual_step(own) or SECOND)), -(-len(own) // _MOST_FRAMES), 1
    )
    return list(own[::stride].tolist())


def _fullest(posed: PosedScene, instants: list[int]) -> int:
    """The instant at which the most sensors have a frame; of those, the most central."""
    middle = instants[len(instants) // 2]
    few = [instants[0], *instants[:: len(instants) // 8 + 1], middle]
    return max(
        few,
        key=lambda each: (
            sum(posed.nearest(sensor, each) is not None for sensor in range(len(posed.sensors))),
            -abs(each - middle) if len(instants) > 8 else 0,
        ),
    )


def why_not_a_picture(path: Path) -> str | None:
    """Why `path` is not a preview of ours, or None if it is: by its width and its chunks."""
    start = b""
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(48)
    if start.startswith(PNG_MAGIC) and start[37:41] == b"IDAT":
        width, length = struct.unpack_from(">I13xI", start, 16)
        if width == _WIDTHS[".png"] and path.stat().st_size == length + _PNG_FRAMING:
            return None
    is_animation = start[8:16] == b"WEBPVP8X" and start[30:34] == b"ANIM"
    if is_animation and int.from_bytes(start[24:27], "little") + 1 == _WIDTHS[".webp"]:
        return None
    return "is not a picture that mimic_ros drew"
