"""rosbag2's metadata, in version 8: the newest that Humble reads."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import yaml

from mimic_ros.ros.types import Topic, definition

METADATA_FILE = "metadata.yaml"
METADATA_KEY = "rosbag2_bagfile_information"
VERSION = 8
DISTRO = "mimic_ros"

_KEEP_LAST = _RELIABLE = _TRANSIENT_LOCAL = _AUTOMATIC = 1
_VOLATILE = _BEST_EFFORT = 2
_QOS_NAMES = {
    "history": ("system_default", "keep_last", "keep_all", "unknown"),
    "reliability": ("system_default", "reliable", "best_effort", "unknown"),
    "durability": ("system_default", "transient_local", "volatile", "unknown"),
    "liveliness": ("system_default", "automatic", "manual_by_node", "manual_by_topic", "unknown"),
}
_LATCHED = re.compile(r"durability: (1|transient_local)\b")
_LONGEST_QOS = 100_000
_Dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


def dump_yaml(content: object) -> str:
    """Block-style YAML, keys in order."""
    return yaml.dump(content, Dumper=_Dumper, sort_keys=False, width=1 << 20)


def qos_text(offers: Iterable[tuple[bool, bool]]) -> str:
    """Version 8's QoS of publishers, from whether each is reliable and latched."""
    return dump_yaml([_profile(reliable, latched) for reliable, latched in offers]).strip()


def _profile(reliable: bool, latched: bool) -> dict[str, object]:
    def endless() -> dict[str, int]:
        return {"sec": 9223372036, "nsec": 854775807}

    return {
        "history": _KEEP_LAST,
        "depth": 1 if latched else 100,
        "reliability": _RELIABLE if reliable else _BEST_EFFORT,
        "durability": _TRANSIENT_LOCAL if latched else _VOLATILE,
        "deadline": endless(),
        "lifespan": endless(),
        "liveliness": _AUTOMATIC,
        "liveliness_lease_duration": endless(),
        "avoid_ros_namespace_conventions": False,
    }


@lru_cache(maxsize=256)
def _offered(text: str, latched: bool) -> str:
    profiles: list[dict[str, object]] = []
    with suppress(yaml.YAMLError, RecursionError, AttributeError, TypeError):
        for offer in yaml.load(text, yaml.BaseLoader) if 0 < len(text) < _LONGEST_QOS else ():
            usual = _profile(True, latched)
            profiles.append(
                {key: _numbered(key, offer.get(key), default) for key, default in usual.items()}
            )
    return dump_yaml(profiles or [_profile(True, latched)]).strip()


def _numbered(key: str, value: Any, default: object) -> object:
    """A stored value of any version, with numbers for names."""
    if isinstance(default, dict):
        return {
            part: _numbered(part, (value or {}).get(part), each) for part, each in default.items()
        }
    if isinstance(default, bool):
        return value == "true"
    if value in _QOS_NAMES.get(key, ()):
        return _QOS_NAMES[key].index(value)
    return (
        int(value) if isinstance(value, str) and value.isdecimal() and len(value) < 20 else default
    )


def offered_qos(topic: Topic) -> str:
    """A topic's QoS as version 8 stores it: YAML text with numbers for names."""
    return _offered(topic.qos, topic.latched)


def is_latched(qos: str) -> bool:
    """Whether any publisher in a stored QoS keeps its messages for later subscribers."""
    return bool(_LATCHED.search(qos))


@dataclass
class Contents:
    """What a bag holds. A topic's channel number is its place in `topics`, from 1."""

    topics: list[Topic] = field(default_factory=list)
    counts: list[int] = field(default_factory=list)
    first: int = 0
    last: int = 0

    def metadata(self, storage: str, file: str, message_compression: str = "") -> dict[str, object]:
        """The content of metadata.yaml under its one key."""

        def totals() -> dict[str, object]:
            return {
                "duration": {"nanoseconds": self.last - self.first},
                "starting_time": {"nanoseconds_since_epoch": self.first},
                "message_count": sum(self.counts),
            }

        topics = [
            {
                "topic_metadata": {
                    "name": topic.name,
                    "type": topic.type,
                    "serialization_format": "cdr",
                    "offered_qos_profiles": offered_qos(topic),
                    "type_description_hash": definition(topic).digest,
                },
                "message_count": count,
            }
            for topic, count in zip(self.topics, self.counts, strict=True)
        ]
        return {
            "version": VERSION,
            "storage_identifier": storage,
            **totals(),
            "topics_with_message_count": topics,
            "compression_format": message_compression,
            "compression_mode": "MESSAGE" if message_compression else "",
            "relative_file_paths": [file],
            "files": [{"path": file, **totals()}],
            "custom_data": None,
            "ros_distro": DISTRO,
        }
