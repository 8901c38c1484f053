"""The rig's keys that say how a bag is read, and which of them a scene has had applied.

One rig serves every direction, so such a key may come along when the scene is sent. It must neither
be applied twice nor be ignored if it is new. The scene's rig.yaml records them in a comment.
"""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from mimic_ros.rig.model import ENTRY_TYPES, CameraRig, LoadedRig, Rig
from mimic_ros.util.errors import MimicError

_PREFIX = "# Applied when this scene was made: "
_LINE = re.compile(rf"^{_PREFIX}(\{{.*\}})\s*$", re.MULTILINE)


def reading_keys(rig: Rig) -> dict[str, object]:
    """Those that the rig states, by their places in it."""
    keys: dict[str, object] = {"poses.source": rig.poses.source, "poses.imu": rig.poses.imu}
    keys |= {"poses.yaw_offset": rig.poses.yaw_offset, "namespace": rig.namespace}
    for kind in ENTRY_TYPES:
        for name, entry in rig.sensors(kind).items():
            keys[f"{kind}s.{name}.time_offset"] = entry.time_offset
            if isinstance(entry, CameraRig) and entry.axes == "body":
                keys[f"cameras.{name}.axes"] = entry.axes
    return {place: value for place, value in keys.items() if value}


def applied_line(rig: Rig) -> str:
    """The comment for a scene that was made with this rig."""
    return _PREFIX + json.dumps(reading_keys(rig))


def applied_keys(file: Path, load: Callable[[Path], LoadedRig]) -> dict[str, object]:
    """What a scene's rig.yaml records. One without that comment had all that it states applied."""
    with suppress(OSError, ValueError, MimicError):
        line = _LINE.search(file.read_text("utf-8-sig"))
        return dict(json.loads(line[1])) if line else reading_keys(load(file).rig)
    return {}
