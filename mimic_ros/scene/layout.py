"""Puts a scene's images, clouds, traffic lights and extra topics into a folder."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from mimic_ros.bag.files import EXTRAS_FILE
from mimic_ros.scene.edits.sensors import map_sensors, with_frames
from mimic_ros.scene.formats.extras_file import extra_topics_of, write_extra_topics
from mimic_ros.scene.formats.images import ImageFile, image_suffix
from mimic_ros.scene.formats.ply import ply_parts
from mimic_ros.scene.model import File, Frame, ImageData, Scene, frames_of
from mimic_ros.scene.names import sensor_tokens
from mimic_ros.scene.payload import Payload, is_slow
from mimic_ros.util.disk import write_file
from mimic_ros.util.errors import DamagedError
from mimic_ros.util.files import read_file
from mimic_ros.util.threads import batched_map

SCENE_FILE, RIG_FILE = "scene.json", "rig.yaml"
LIGHTS_FILE, LIGHTS_MCAP = "traffic_lights.osi", "traffic_lights.mcap"

_WORTH_A_THREAD = 20_000  # Bytes a frame. With less, threads mostly wait for the GIL.


class _Task(NamedTuple):
    sensor: int
    stem: str
    frame: Frame


def lay_out(
    scene: Scene,
    folder: Path,
    advance: Callable[[], object] = lambda: None,
    on_damage: Callable[[int | str, DamagedError], object] | None = None,
) -> Scene:
    """Write every file, and return the scene that refers to them.

    With `on_damage`, a frame that turns out damaged is left out, and reported there with the
    index of its sensor. So is a message of an extra topic, with that topic's name.
    """
    folder.mkdir(parents=True, exist_ok=True)
    tasks = sorted(_tasks(scene, folder), key=_rank)
    stored: list[list[tuple[float, int, str, Frame]]] = [[] for _ in scene.sensors]
    for task, result in zip(tasks, _stored(tasks), strict=True):
        if not isinstance(result, DamagedError):
            stored[task.sensor].append((result.timestamp, len(task.stem), task.stem, result))
        elif on_damage:
            on_damage(task.sensor, result)
        else:
            raise result
        advance()
    groups = iter(stored)
    result_scene = map_sensors(
        scene, lambda sensor: with_frames(sensor, [row[-1] for row in sorted(next(groups))])
    )
    result_scene.traffic_lights = scene.traffic_lights and _store_lights(
        scene.traffic_lights, folder
    )
    result_scene.extra_topics = None
    if (extras := extra_topics_of(scene)) and extras.topics:
        write_extra_topics(extras, folder / EXTRAS_FILE, on_damage)
        result_scene.extra_topics = folder / EXTRAS_FILE
    return result_scene


def _rank(task: _Task) -> int:
    return getattr(task.frame.filepath, "rank", 0)


def _tasks(scene: Scene, folder: Path) -> Iterator[_Task]:
    for number, (sensor, token) in enumerate(zip(scene.sensors, sensor_tokens(scene), strict=True)):
        parent = folder / f"{sensor.kind}s" / token
        if frames_of(sensor):
            parent.mkdir(parents=True)
        for index, frame in enumerate(frames_of(sensor)):
            yield _Task(number, f"{parent}/{index:06d}", frame)


def _stored(tasks: Sequence[_Task]) -> Iterator[Frame | DamagedError]:
    """Each task's result, in turn. Threads take over once frames turn out large or slow."""
    done = surplus = 0
    for task in tasks:
        if surplus > 8 * _WORTH_A_THREAD or is_slow(task.frame.filepath):
            break
        result, size = _store(task)
        done, surplus = done + 1, max(surplus + size - _WORTH_A_THREAD, 0)
        yield result
    yield from batched_map(lambda task: _store(task)[0], tasks[done:], _rank)


def _store(task: _Task) -> tuple[Frame | DamagedError, int]:
    """The frame as stored, and the size of its file."""
    frame, source = task.frame, task.frame.filepath
    parts: Sequence[bytes | memoryview]
    try:
        if not isinstance(source, Payload):
            parts = [data := read_file(source)]
            suffix = image_suffix(data) if isinstance(frame, ImageData) else ".ply"
        elif isinstance(frame, ImageData):
            image = ImageFile(source)
            parts, suffix = [image.encoded()], image.header.suffix
        else:
            points = source.make()
            frame = source.measured(frame, points)
            parts, suffix = ply_parts(points.ravel()), ".ply"
    except DamagedError as error:
        return error.with_traceback(None), 0
    write_file(path := task.stem + suffix, parts)
    return replace(frame, filepath=Path(path)), sum(map(len, parts))


def _store_lights(source: File, folder: Path) -> Path:
    from mimic_ros.scene.formats.osi_files import append_to_trace, read_trace

    if isinstance(source, Payload):
        with (folder / LIGHTS_FILE).open("wb") as file:
            append_to_trace(file, source.make())
        return folder / LIGHTS_FILE
    next(read_trace(source), None)  # Names a file that is missing or is no trace.
    name = LIGHTS_MCAP if source.suffix.lower() == ".mcap" else LIGHTS_FILE
    return Path(shutil.copyfile(source, folder / name))
