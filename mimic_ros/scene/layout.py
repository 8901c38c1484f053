"""Puts a scene's images, clouds and traffic lights into a folder."""

import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from mimic_ros.errors import DamagedError
from mimic_ros.parallel import ordered_map
from mimic_ros.scene.edits import map_sensors, with_frames
from mimic_ros.scene.files import Derived, read_file, write_file
from mimic_ros.scene.images import ImageFile, image_suffix
from mimic_ros.scene.model import Frame, ImageData, Scene, frames_of
from mimic_ros.scene.names import sensor_tokens
from mimic_ros.scene.ply import write_ply

LIGHTS_FILE = "traffic_lights.osi"

_FRAMES_A_TASK = 8  # Enough to make a thread's hand-over cheap, also for tiny frames.


class _Task(NamedTuple):
    sensor: int
    stem: str
    frame: Frame


def lay_out(
    scene: Scene,
    folder: Path,
    advance: Callable[[int], object] = lambda frames: None,
    on_damage: Callable[[int, DamagedError], object] | None = None,
) -> Scene:
    """Write every file, and return the scene that refers to them.

    With `on_damage`, a frame that turns out damaged is left out, and reported there with the
    index of its sensor.
    """
    folder.mkdir(parents=True, exist_ok=True)
    tasks = sorted(_tasks(scene, folder), key=lambda task: getattr(task.frame.filepath, "rank", 0))
    batches = [
        tasks[start : start + _FRAMES_A_TASK] for start in range(0, len(tasks), _FRAMES_A_TASK)
    ]
    stored: list[list[tuple[float, int, str, Frame]]] = [[] for _ in scene.sensors]
    for batch, results in zip(
        batches, ordered_map(lambda batch: list(map(_store, batch)), batches), strict=True
    ):
        for task, result in zip(batch, results, strict=True):
            if not isinstance(result, DamagedError):
                stored[task.sensor].append((result.timestamp, len(task.stem), task.stem, result))
            elif on_damage:
                on_damage(task.sensor, result)
            else:
                raise result
        advance(len(batch))
    groups = iter(stored)
    result_scene = map_sensors(
        scene, lambda sensor: with_frames(sensor, [row[-1] for row in sorted(next(groups))])
    )
    result_scene.traffic_lights = scene.traffic_lights and _store_lights(
        scene.traffic_lights, folder
    )
    return result_scene


def _tasks(scene: Scene, folder: Path) -> Iterator[_Task]:
    for number, (sensor, token) in enumerate(zip(scene.sensors, sensor_tokens(scene), strict=True)):
        parent = folder / f"{sensor.kind}s" / token
        if frames_of(sensor):
            parent.mkdir(parents=True)
        for index, frame in enumerate(frames_of(sensor)):
            yield _Task(number, f"{parent}/{index:06d}", frame)


def _store(task: _Task) -> Frame | DamagedError:
    frame, source = task.frame, task.frame.filepath
    try:
        if not isinstance(source, Derived):
            path = Path(
                task.stem + (image_suffix(source) if isinstance(frame, ImageData) else ".ply")
            )
            write_file(path, [read_file(source)])
        elif isinstance(frame, ImageData):
            image = ImageFile(source)
            write_file(path := Path(task.stem + image.header.suffix), [image.encoded()])
        else:
            points = source.make()
            frame = source.measure(frame, points) if source.measure else frame
            write_ply(path := Path(task.stem + ".ply"), points.ravel())
    except DamagedError as error:
        return error.with_traceback(None)
    return replace(frame, filepath=path)


def _store_lights(source: Path, folder: Path) -> Path:
    from mimic_ros.scene.osi_files import append_to_trace, read_trace

    if isinstance(source, Derived):
        with (folder / LIGHTS_FILE).open("wb") as file:
            append_to_trace(file, source.make())
        return folder / LIGHTS_FILE
    next(read_trace(source), None)  # Names a file that is missing or is no trace.
    name = "traffic_lights.mcap" if source.suffix.lower() == ".mcap" else LIGHTS_FILE
    return Path(shutil.copyfile(source, folder / name))
