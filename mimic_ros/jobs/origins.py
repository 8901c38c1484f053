"""What each output of a batch was made from, so that a second run knows what is still current."""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from mimic_ros.convert.registry import load_rig
from mimic_ros.options import ESTIMATES, PathLike
from mimic_ros.util.errors import reading


class Fingerprint(msgspec.Struct, frozen=True):
    """The names, sizes and times of some files, and the size of the data among them."""

    digest: str
    data_size: int


class Origin(msgspec.Struct, kw_only=True):
    """One conversion. `output` is None until it has ended."""

    request: str  # The job, the source and the options.
    source: Fingerprint
    settings: str  # A digest of the rig, its calibrations and the pose file.
    output: Fingerprint | None = None
    incomplete: bool = False
    error: str | None = None
    notes: list[str] = []


def fingerprint(files: Iterable[Path]) -> Fingerprint:
    """Of files that may be missing."""
    digest, size = hashlib.sha256(), 0
    for file in sorted(map(os.fspath, files)):
        with suppress(OSError):
            status = os.stat(file)
            digest.update(ascii((file, status.st_size, status.st_mtime_ns)).encode())
            size += 0 if file.endswith((".json", ".yaml", ".txt", ".xml")) else status.st_size
    return Fingerprint(digest.hexdigest(), size)


def output_fingerprint(output: Path) -> Fingerprint:
    """Of the files of an output that people edit."""
    return fingerprint([*output.glob("*.*"), *output.glob("[0-9]*/*.*")])


def settings_digest(config: PathLike | None, poses: PathLike | None) -> str:
    """Changes with the content of a rig, the calibrations that it names, or a pose file."""
    loaded = load_rig(config)
    cameras = [*loaded.rig.cameras.values(), loaded.rig.defaults.camera]
    digest = hashlib.sha256(repr(loaded.rig).encode())
    for file in (
        None if poses in ESTIMATES else poses,
        *(each.metadata for each in loaded.rig.lidars.values()),
        *(camera and camera.calibration for camera in cameras),
    ):
        if file:
            with reading(file):
                digest.update(Path(file).read_bytes())
    return digest.hexdigest()


def read_origin(path: Path) -> Origin | None:
    """None if there is no such record, or it is not whole."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=Origin)
    except (OSError, ValueError):
        return None


def write_origin(path: Path, origin: Origin) -> None:
    """Replace a record."""
    path.write_bytes(msgspec.json.encode(origin))
