"""rosbag2's metadata, in version 8: the newest that Humble reads."""

from dataclasses import dataclass, field
from functools import cache

import yaml

from mimic_ros.ros.types import Topic, definition

METADATA_FILE = "metadata.yaml"
METADATA_KEY = "rosbag2_bagfile_information"
VERSION = 8
DISTRO = "mimic_ros"

_KEEP_LAST = _RELIABLE = _TRANSIENT_LOCAL = _AUTOMATIC = 1
_VOLATILE = 2
_Dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


def dump_yaml(content: object) -> str:
    """Block-style YAML, keys in order."""
    return yaml.dump(content, Dumper=_Dumper, sort_keys=False, width=1 << 20)


@cache
def offered_qos(latched: bool) -> str:
    """A topic's QoS as version 8 stores it: YAML text with numbers for names."""

    def endless() -> dict[str, int]:
        return {"sec": 9223372036, "nsec": 854775807}

    profile = {
        "history": _KEEP_LAST,
        "depth": 1 if latched else 100,
        "reliability": _RELIABLE,
        "durability": _TRANSIENT_LOCAL if latched else _VOLATILE,
        "deadline": endless(),
        "lifespan": endless(),
        "liveliness": _AUTOMATIC,
        "liveliness_lease_duration": endless(),
        "avoid_ros_namespace_conventions": False,
    }
    return dump_yaml([profile]).strip()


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
                    "offered_qos_profiles": offered_qos(topic.latched),
                    "type_description_hash": definition(topic)[1],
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
