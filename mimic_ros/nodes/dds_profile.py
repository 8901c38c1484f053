"""The Fast DDS profile for large messages."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path

from mimic_ros.util.shipped import config_folder

_FIRST_WITH_FAST_DDS_3 = 9  # Kilted's rclpy.
_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
# Subscribers acknowledge when asked, which by default is every 3 s. Asking more often than this
# shows in the player's CPU time. Fast DDS 3 renamed the setting.
_PROMPT_ACKNOWLEDGEMENT = """<data_writer profile_name="prompt" is_default_profile="true">
<times><{0}><sec>0</sec><nanosec>25000000</nanosec></{0}></times></data_writer></profiles>"""
# So that a node which starts later need not wait 3 s to hear of ours.
_FREQUENT_ANNOUNCEMENTS = """<builtin><discovery_config><leaseAnnouncement>
<sec>0</sec><nanosec>500000000</nanosec></leaseAnnouncement></discovery_config></builtin></rtps>"""


def shipped_profile() -> Path:
    """The file to give to drivers. It stays on this host if ROS is told to."""
    local = os.environ.get("ROS_LOCALHOST_ONLY") == "1" or (
        os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE", "").upper() in ("LOCALHOST", "OFF")
        and not os.environ.get("ROS_STATIC_PEERS")
    )
    return config_folder() / ("fastdds_localhost.xml" if local else "fastdds.xml")


def _is_fast_dds_3() -> bool:
    try:
        return int(metadata.version("rclpy").partition(".")[0]) >= _FIRST_WITH_FAST_DDS_3
    except metadata.PackageNotFoundError:
        return os.environ.get("ROS_DISTRO", "") >= "k"


def profile_variable() -> str:
    """The environment variable that this release reads."""
    return _VARIABLES[_is_fast_dds_3()]


def _user_has_settings() -> bool:
    named = [Path(path).parent for path in map(os.environ.get, _VARIABLES) if path]
    theirs = any(folder.resolve() != config_folder().resolve() for folder in named)
    return (
        theirs
        or "FASTDDS_BUILTIN_TRANSPORTS" in os.environ
        or any(Path().glob("DEFAULT_FAST*_PROFILES.xml"))
    )


@contextmanager
def profile_loaded() -> Iterator[None]:
    """A node that is created inside gets our profile, unless the user has their own."""
    if _user_has_settings():
        yield
        return
    setting = "heartbeat_period" if _is_fast_dds_3() else "heartbeatPeriod"
    before = {name: os.environ.pop(name) for name in _VARIABLES if name in os.environ}
    with tempfile.NamedTemporaryFile("w", suffix=".xml") as file:
        text = shipped_profile().read_text().replace("</rtps>", _FREQUENT_ANNOUNCEMENTS)
        file.write(text.replace("</profiles>", _PROMPT_ACKNOWLEDGEMENT.format(setting)))
        file.flush()
        os.environ[profile_variable()] = file.name
        try:
            yield
        finally:
            del os.environ[profile_variable()]
            os.environ.update(before)
