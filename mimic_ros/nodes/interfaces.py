"""The message and service types that are installed here."""

import os
import re
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from mimic_ros.ros.definitions import TYPE_NAME
from mimic_ros.ros.types import Schema

_NESTED = re.compile(r"(\w+)/(\w+)")


@cache
def interface(name: str) -> Any | None:
    """The class of `package/msg/Name` or `package/srv/Name`, or None if it is not installed."""
    if not TYPE_NAME.fullmatch(name):
        return None
    package, folder, kind = name.split("/")
    try:
        # A bag may name any module, and importing one runs it.
        places = getattr(find_spec(package), "submodule_search_locations", None) or ()
        is_interface = any(Path(each, folder).is_dir() for each in places)
        return getattr(import_module(f"{package}.{folder}"), kind) if is_interface else None
    except (ImportError, AttributeError, ValueError):
        return None


def install_hint(name: str) -> str:
    """How to get the package of an interface."""
    package = name.partition("/")[0].replace("_", "-")
    return f"install ros-{os.environ.get('ROS_DISTRO', '$ROS_DISTRO')}-{package}"


@cache
def installed_fields(name: str) -> list[str] | None:
    """The fields of a message type as it is installed here, or None if it is not."""
    kind = interface(name)
    return None if kind is None else list(kind.get_fields_and_field_types())


@cache
def installed_schema(name: str) -> Schema | None:
    """A type's definition from its .msg files, joined as in a bag; None if they are not all there."""
    texts, pending = dict[str, str](), [name]
    while pending:
        if (kind := pending.pop(0)) in texts:
            continue
        files = (
            Path(each, "share", f"{kind}.msg")
            for each in os.environ.get("AMENT_PREFIX_PATH", "").split(":")
        )
        file, cls = next((each for each in files if each.is_file()), None), interface(kind)
        if file is None or cls is None:
            return None
        texts[kind] = file.read_text("utf-8", "replace")
        pending += [
            f"{package}/msg/{each}"
            for package, each in _NESTED.findall(
                " ".join(cls.get_fields_and_field_types().values())
            )
        ]
    own = texts.pop(name)
    return Schema(
        own
        + "".join(
            f"\n{'=' * 80}\nMSG: {kind.replace('/msg/', '/')}\n{text}"
            for kind, text in texts.items()
        )
    )
