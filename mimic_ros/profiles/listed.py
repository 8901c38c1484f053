"""The list of profiles."""

from mimic_ros.profiles.autoware.profile import Autoware
from mimic_ros.profiles.interface import Profile

PROFILES: list[Profile] = [Autoware()]
