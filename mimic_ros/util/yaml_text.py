"""Reads the YAML files that people edit."""

from pathlib import Path
from typing import Any

import yaml

from mimic_ros.util.errors import MimicError, reading

_LARGEST = 1 << 20
_NULLS = ("", "~", "null", "Null", "NULL")


class _TextLoader(yaml.BaseLoader):
    """Leaves every value as text, so that a sensor named `007` or `on` keeps its name."""

    def construct_scalar(self, node: Any) -> Any:
        return None if node.style is None and node.value in _NULLS else node.value

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        mapping: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        for key_node, value_node in node.value:
            key, value = str(key_node.value), self.construct_object(value_node, deep=True)
            if key in mapping:
                raise yaml.MarkedYAMLError(None, None, f"{key!r} stands twice", key_node.start_mark)
            if key == "<<" and key_node.style is None and isinstance(value, dict):
                inherited = value
            else:
                mapping[key] = value
        return inherited | mapping


def read_yaml(path: Path) -> object:
    """The file's content, with text for every number and truth value."""
    with reading(path), path.open("rb") as file:
        text = file.read(_LARGEST + 1)
    if len(text) > _LARGEST:
        raise MimicError(f"{path}: is over 1 MiB, too large for a settings file; check the path")
    try:
        return yaml.load(text, _TextLoader) or {}
    except yaml.MarkedYAMLError as error:
        where = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        remedy = "indent with spaces" if "'\\t'" in str(error.problem) else "correct it there"
        raise MimicError(f"{path}: is not valid YAML{where}: {error.problem}; {remedy}") from None
    except yaml.YAMLError:
        raise MimicError(f"{path}: is not UTF-8 text; save it as UTF-8") from None
    except RecursionError:
        raise MimicError(f"{path}: is nested too deeply; check the path") from None
