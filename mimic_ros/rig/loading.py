"""Reads a rig file."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct

from mimic_ros.options import PathLike
from mimic_ros.rig.model import DEFAULT_TOPICS, LoadedRig, Rig
from mimic_ros.scene.model import SensorType
from mimic_ros.util.errors import Fault, FaultsError, suggestion
from mimic_ros.util.shipped import config_folder
from mimic_ros.util.structs import UnfitError, one_of, read_struct
from mimic_ros.util.yaml_text import read_yaml


class Vocabulary(NamedTuple):
    """What kinds of data and profiles add to the rig."""

    topics: Sequence[str]  # Keys under `topics`, beyond those with default names.
    sections: Mapping[str, type[Struct]]
    messages: Mapping[SensorType, Sequence[str]]  # The values of a sensor's `message`.

    def in_order(self, topics: Mapping[str, str | None]) -> dict[str, str]:
        """The known topics among these, in the order in which they are listed everywhere."""
        return {key: name for key in (*DEFAULT_TOPICS, *self.topics) if (name := topics.get(key))}


def read_rig(config: PathLike | None, vocabulary: Vocabulary) -> LoadedRig:
    """Read a rig file, or the shipped one of that name; with none, the defaults."""
    if config is None:
        return LoadedRig(Rig(), Path("rig"))
    path = Path(config)
    if (
        not path.is_file()
        and str(config).isidentifier()
        and (shipped := config_folder() / f"rigs/{config}.yaml").is_file()
    ):
        path = shipped
    content, faults, sections = read_yaml(path), list[Fault](), dict[str, Any]()
    if isinstance(content, dict):
        keys = [*(key for key in Rig.__struct_fields__ if key != "sections"), *vocabulary.sections]
        faults += _unknown_keys("", content, keys)
        content = {key: part for key, part in content.items() if key in keys and part is not None}
        for key in content.keys() & vocabulary.sections.keys():
            sections[key] = read_struct(vocabulary.sections[key], content.pop(key), faults, key)
        if isinstance(topics := content.get("topics"), dict):
            faults += _unknown_keys("topics.", topics, [*DEFAULT_TOPICS, *vocabulary.topics])
            content["topics"] = vocabulary.in_order(topics)
    rig = read_struct(Rig, content, faults)
    rig.sections = sections
    faults += _message_faults(rig, vocabulary)
    if faults:
        raise FaultsError(path, faults)
    for camera in (*rig.cameras.values(), rig.defaults.camera):
        if camera and camera.calibration:
            camera.calibration = _beside(path, camera.calibration)
    for lidar in rig.lidars.values():
        lidar.metadata = lidar.metadata and _beside(path, lidar.metadata)
    return LoadedRig(rig, path)


def _beside(rig: Path, file: Path) -> Path:
    written = str(file).removeprefix("file:").replace("\\", "/")
    return (rig.parent / os.path.expanduser(written)).absolute()


def _unknown_keys(
    prefix: str, content: Mapping[str, object], known: Sequence[str]
) -> Iterator[Fault]:
    for key in content:
        if key not in (*known, "$schema"):
            yield Fault(prefix + key, f"is not a known key; {suggestion(key, known)}")


def _message_faults(rig: Rig, vocabulary: Vocabulary) -> Iterator[Fault]:
    """It also gives each `message` its plain spelling."""
    for kind, choices in vocabulary.messages.items():
        entries: dict[str, Any] = {
            f"{kind}s.{name}": entry for name, entry in rig.sensors(kind).items()
        }
        for place, entry in (entries | {f"defaults.{kind}": getattr(rig.defaults, kind)}).items():
            try:
                if entry and entry.message:
                    entry.message = one_of(entry.message, choices)
            except UnfitError as error:
                yield Fault(f"{place}.message", str(error))
