"""Finds the files under config/, wherever pip or colcon has put them."""

from pathlib import Path

from mimic_ros.util.errors import MimicError


def config_folder() -> Path:
    """The checkout's config/, or the installed share/mimic_ros/config."""
    here = Path(__file__).absolute()
    for folder in (
        here.parents[2] / "config",
        *(each / "share/mimic_ros/config" for each in here.parents),
    ):
        if (folder / "fastdds.xml").is_file():
            return folder
    raise MimicError(
        f"{here.parent}: its share/mimic_ros/config folder is missing; install mimic_ros again"
    )
