"""What differs between RMWs: their profiles for large messages, and what they can tell us."""

import os
import shlex
import shutil
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

from mimic_ros.util.shipped import config_folder

_HUMBLE, _IRON, _JAZZY, _KILTED = 3, 4, 7, 9  # rclpy's major version.


class Middleware:
    """An RMW that we know nothing of."""

    # Seconds after which a new node has heard of all that run.
    discovery_time = 3.3
    needs_roll_call = False
    # Whether its message-lost event counts what went missing on the way.
    reports_losses = False
    # Whether it stamps a message as it arrives, and not when we take it.
    stamps_arrivals = False
    # Whether a reliable publisher drops under load unless its history is KEEP_ALL.
    must_keep_all = False

    def profile(self) -> dict[str, str]:
        """The environment that loads our settings for large messages."""
        return {}

    def user_has_profile(self) -> bool:
        """Whether the user has settings of their own, which we then leave alone."""
        return False

    def shortages(self) -> Iterator[str]:
        """What this host lacks for large messages, and how to get it."""
        yield from ()

    def advice(self) -> str:
        """What to do when messages are lost."""
        exports = " ".join(f"{name}={shlex.quote(path)}" for name, path in self.profile().items())
        return f"Start the drivers with {exports}" if exports else "Make the drivers reliable"


class FastDds(Middleware):
    """ROS's default."""

    needs_roll_call = reports_losses = stamps_arrivals = True
    _VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
    _NODE_SIZE = 18 << 20  # The profile's segment, and the ports.

    def profile(self) -> dict[str, str]:
        # Fast DDS 3 renamed a setting, and each version refuses the other's name for it.
        is_version_3 = _release() >= _KILTED
        local = stays_on_this_host() or any("localhost" in each.name for each in self._exported())
        name = f"fastdds{'3' if is_version_3 else ''}{'_localhost' if local else ''}.xml"
        return {self._VARIABLES[1 if is_version_3 else 0]: str(config_folder() / name)}

    def _exported(self) -> list[Path]:
        return [Path(path) for path in map(os.environ.get, self._VARIABLES) if path]

    def user_has_profile(self) -> bool:
        return (
            not all(map(_is_shipped, self._exported()))
            or "FASTDDS_BUILTIN_TRANSPORTS" in os.environ
            or any(Path().glob("DEFAULT_FAST*_PROFILES.xml"))
        )

    def shortages(self) -> Iterator[str]:
        with suppress(OSError):
            if (free := shutil.disk_usage("/dev/shm").free) < self._NODE_SIZE:
                yield (
                    f"/dev/shm has {free >> 20} MB free, and each node needs {self._NODE_SIZE >> 20} "
                    "to carry large messages; enlarge it, as with `docker run --shm-size=1g`"
                )


class Cyclone(Middleware):
    """Its message-lost event counts only messages that came out of order."""

    discovery_time = 0.8
    _LEAST_BUFFER = 4 << 20

    def profile(self) -> dict[str, str]:
        return {"CYCLONEDDS_URI": str(config_folder() / "cyclonedds.xml")}

    def user_has_profile(self) -> bool:
        return bool(os.environ.get("CYCLONEDDS_URI"))

    def shortages(self) -> Iterator[str]:
        with suppress(OSError):
            if (size := int(Path("/proc/sys/net/core/rmem_max").read_text())) < self._LEAST_BUFFER:
                yield (
                    f"a socket may buffer only {size >> 10} kB, so Cyclone DDS loses large messages; "
                    "run `sudo sysctl -w net.core.rmem_max=67108864`"
                )


class Zenoh(Middleware):
    """It has no acknowledgements: `wait_for_all_acked` always says yes."""

    must_keep_all = True

    def advice(self) -> str:
        return "Zenoh drops under load unless a publisher is reliable, with the history KEEP_ALL"


_BY_NAME = {"fastrtps": FastDds, "cyclonedds": Cyclone, "zenoh": Zenoh}


@cache
def middleware() -> Middleware:
    """The one that rclpy has loaded."""
    from rclpy.utilities import get_rmw_implementation_identifier

    identifier = get_rmw_implementation_identifier()
    return next((kind for name, kind in _BY_NAME.items() if name in identifier), Middleware)()


def _release() -> int:
    try:
        return int(metadata.version("rclpy").partition(".")[0])
    except metadata.PackageNotFoundError:
        named = {"humble": _HUMBLE, "iron": _IRON, "jazzy": _JAZZY}
        return named.get(os.environ.get("ROS_DISTRO", ""), _KILTED)


def stays_on_this_host() -> bool:
    """Whether ROS is told so, by a variable that this release reads."""
    if _release() < _KILTED and os.environ.get("ROS_LOCALHOST_ONLY") == "1":
        return True
    return (
        _release() >= _IRON
        and os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE", "").upper() in ("LOCALHOST", "OFF")
        and not os.environ.get("ROS_STATIC_PEERS")
    )


def _is_shipped(file: Path) -> bool:
    """Whether a profile is one of ours, wherever it was copied to."""
    try:
        return file.read_bytes() == (config_folder() / file.name).read_bytes()
    except OSError:
        return False
