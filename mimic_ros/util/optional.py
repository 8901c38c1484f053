"""The libraries that only some features need. Each comes with an extra of the package."""

from functools import cache
from importlib.util import find_spec

_MODULES = {"packets": "velodyne_decoder", "video": "av", "odometry": "kiss_icp", "view": "rerun"}


@cache
def missing_extra(extra: str) -> str | None:
    """What to do if an extra is not installed; None if it is."""
    if find_spec(_MODULES[extra]):
        return None
    return f"install it with `pip install 'mimic_ros[{extra}]'`"
