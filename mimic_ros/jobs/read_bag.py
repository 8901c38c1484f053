"""Reads a bag as a scene whose images and clouds stay in the bag until they are used."""

import dataclasses
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from mimic_ros.convert.assembler import Assembly, assemble, prepare, read_kinds
from mimic_ros.convert.collector import BagScanner
from mimic_ros.convert.window_read import MARGIN, WindowRead
from mimic_ros.geometry.time import FOREVER, SECOND, Window
from mimic_ros.geometry.track import REACH
from mimic_ros.jobs.opened import Opened
from mimic_ros.rig.model import LoadedRig
from mimic_ros.scene.edits.crop import Cropper
from mimic_ros.scene.edits.sensors import map_sensors, with_frames
from mimic_ros.scene.frame_list import FrameList
from mimic_ros.scene.model import Scene, Sensor, frames_of
from mimic_ros.stream.context import Request
from mimic_ros.stream.findings import Findings
from mimic_ros.util.errors import MimicError

_MOST_LISTED = 30
_MESSAGES_A_PART = 200_000
_SHORTEST_PART = 60 * SECOND


class NothingToConvertError(MimicError):
    """A bag that holds nothing that a scene can."""

    def __init__(self, opened: Opened) -> None:
        topics = opened.findings.topics()
        listed = [f"{each.topic} ({each.type}: {each.detail})" for each in topics[:_MOST_LISTED]]
        listed += [f"and {len(topics) - _MOST_LISTED} more"] if len(topics) > _MOST_LISTED else []
        notes = "".join(f" Also, {note}." for note in opened.findings.notes()[:3])
        super().__init__(
            f"{opened.name}: holds no sensor and no pose. Its topics: {'; '.join(listed) or 'none'}.{notes} "
            "A scene needs a sensor's data, or poses"
        )
        self.holds_nothing = not (
            opened.findings.damaged_parts or any(each.messages for each in topics)
        )


class BagSource:
    """A bag that is read whole, or by its index in windows."""

    def __init__(self, path: Path, files: Sequence[Path], request: Request, rig_path: Path) -> None:
        self._path, self._files, self._request, self._rig_path = path, files, request, rig_path

    def whole(self) -> Opened:
        """Go through the bag once, and decide what it holds."""
        try:
            streams, findings = BagScanner(self._path, self._files, self._request).gather()
            context = prepare(streams, self._request, findings)
            return self._opened(assemble(context, read_kinds(context)), findings)
        except MimicError as error:
            if str(error).startswith(("/", str(self._path))):
                raise
            raise MimicError(f"{self._path}: {error}") from None

    def _opened(self, assembly: Assembly, findings: Findings) -> Opened:
        rig = LoadedRig(assembly.rig, self._rig_path)
        return Opened(
            assembly.scene,
            rig,
            str(self._path),
            list(self._files),
            findings,
            assembly.topics,
            assembly.clock_offsets,
        )

    @cached_property
    def _surveyed(self) -> tuple[BagScanner, Window | None]:
        scanner = BagScanner(self._path, self._files, self._request)
        return scanner, scanner.reader.survey()

    def parts(self, wanted: Window, piece: int) -> list[Window]:
        """Windows of whole pieces that cover `wanted` and are each cheap to read; none for a short bag."""
        with suppress(MimicError):
            scanner, received = self._surveyed
            messages = sum(each.count for each in scanner.reader.catalogue.channels if each.need)
            if received and messages:
                length, start = received.end - received.start, max(wanted.start, 0)
                step = (
                    -(-max(length * _MESSAGES_A_PART // messages, _SHORTEST_PART) // piece) * piece
                )
                if 4 * step < length and (end := min(wanted.end, length - MARGIN)) - start > step:
                    edges = [wanted.start, *range(start + step, end, step), wanted.end]
                    return [Window(*pair) for pair in pairwise(edges)]
        return []

    def window(self, wanted: Window) -> Opened | None:
        """The part that lies `wanted` after the first instant; None if the whole bag might give something else."""
        with suppress(MimicError):  # The whole bag may have what is missed, or else says so too.
            return self._window(wanted)
        return None

    def _window(self, wanted: Window) -> Opened | None:
        scanner, received = self._surveyed
        if (
            received is None
            or not (read := WindowRead(scanner.reader, received, wanted)).worthwhile
        ):
            return None
        streams, findings = scanner.gather(read.selection, wanted.moved(received.start))
        if findings.damaged_parts:
            return None
        read.note_delays(streams)
        context = prepare(streams, self._request, findings, partial(read.roughly_complete, streams))
        draft = read_kinds(context)
        complete = read.complete(context).moved(-context.shift)
        assembly = assemble(context, draft)
        scene = assembly.scene
        first, last = Cropper(scene, {}).span()
        window = wanted.moved(first)
        if (
            assembly.clock_offsets
            or findings.needs_whole_bag
            or window.start > last
            or max(window.start - REACH, -FOREVER) < complete.start
            or min(window.end + REACH, FOREVER) > complete.end
            or read.may_lack_more(scene, assembly.topics, first)
        ):
            return None
        trimmed = map_sensors(scene, partial(_trimmed, scene, complete))
        return dataclasses.replace(self._opened(assembly, findings), scene=trimmed, window=window)


def _trimmed(scene: Scene, complete: Window, sensor: Sensor) -> Sensor:
    """Without the frames whose poses may not have been read, which edits would complain of.

    The first stays, since the scene's first instant and a lidar's intensity scale may hang on it.
    """
    if not isinstance(frames := frames_of(sensor), FrameList):
        return sensor
    kept = complete.holds(scene.frame_instants(sensor))
    kept[:1] = True
    return with_frames(sensor, frames[np.flatnonzero(kept)])
