"""Which cloud topics are lidars or radars of their own, and which are made from those."""

import re
from collections.abc import Sequence
from enum import IntEnum

from mimic_ros.geometry.time import MILLISECOND
from mimic_ros.kinds.cloud.radar_scan import DOPPLER_NAMES
from mimic_ros.kinds.discovery import INCLUDE_ADVICE, Candidate, Choice, word_set
from mimic_ros.scene.labels import words
from mimic_ros.scene.model import SensorType
from mimic_ros.stream.findings import Outcome, Verdict
from mimic_ros.stream.tf_tree import is_world_name

CLOUD_WORDS = word_set(
    "points point pointcloud pointcloud2 cloud cloud2 pcl raw ex scan returns targets packets tracks"
)
# One sensor's cloud after a filter. It is that sensor, unless a plainer topic has the same frame.
_PROCESSED = word_set(
    "filtered filter downsampled downsample voxel cropped deskewed undistorted compensated rectified "
    "corrected sync"
)
_STACK_OUTPUT = word_set(
    "merged concatenated fused combined global ground nonground obstacle obstacles registered "
    "aligned accumulated segmented segmentation cluster clusters debug keypoints features "
    "perception localization planning depth"
)
_VEHICLE_FRAMES = ("base_link", "base_footprint", "")
_LONGEST_SWEEP = 200 * MILLISECOND
_RADAR_FIELDS = {*DOPPLER_NAMES, "rcs", "vx_comp", "velocity", "speed"}


class _Looks(IntEnum):
    SENSOR = 0
    PROCESSED = 1
    STACK_OUTPUT = 2
    MAP = 3


def _looks(cloud: Candidate) -> _Looks:
    said, frame = set(words(cloud.topic)), cloud.shape.frame
    if cloud.forced:
        return _Looks.SENSOR
    if is_world_name(frame) or said & {"map", "submap", "costmap"}:
        return _Looks.MAP
    if said & _STACK_OUTPUT or (
        frame in _VEHICLE_FRAMES and said & {"all", "full", "total", *_PROCESSED}
    ):
        return _Looks.STACK_OUTPUT
    return _Looks.PROCESSED if said & _PROCESSED else _Looks.SENSOR


def _sensor_type(cloud: Candidate) -> SensorType:
    name = f"{cloud.topic} {cloud.shape.frame}".lower()
    if cloud.type.startswith("radar_msgs/") or "radar" in name:
        return "radar"
    # Some lidars measure speed too.
    doppler = _RADAR_FIELDS & {each.lower() for each in cloud.shape.fields}
    return "radar" if doppler and "lidar" not in name else "lidar"


def choose_clouds(clouds: Sequence[Candidate]) -> Choice:
    """One topic for each lidar and radar."""
    choice: Choice = {}
    taken: list[Candidate] = []
    most_frames = max((each.count for each in clouds if not each.is_encoded), default=0)
    for cloud in sorted(
        clouds,
        key=lambda each: (
            not each.forced,
            _looks(each),
            each.is_encoded and each.count < 1.1 * most_frames,
            -each.size,
            "raw" not in words(each.topic),
            -len(each.shape.fields),
            each.topic,
        ),
    ):
        kind, looks = cloud.stated_type or _sensor_type(cloud), _looks(cloud)
        peers = [each for each in taken if choice[each.topic] == kind]
        twin = next((each for each in peers if _same_sensor(each, cloud)), None)
        if looks is _Looks.MAP or (
            looks is _Looks.STACK_OUTPUT and any(_looks(each) < looks for each in peers)
        ):
            choice[cloud.topic] = Verdict(
                Outcome.DERIVED, f"looks like a map or a stack's output; {INCLUDE_ADVICE}"
            )
        elif twin and not cloud.forced:
            choice[cloud.topic] = Verdict(
                Outcome.UNUSED if cloud.is_encoded else Outcome.DERIVED,
                f"the same {kind} as {twin.topic}; {INCLUDE_ADVICE}",
            )
        else:
            taken.append(cloud)
            choice[cloud.topic] = kind
    return choice


def _same_sensor(taken: Candidate, other: Candidate) -> bool:
    """Two lidars may share a frame's name and their stamps, but not their own name too."""
    frames = [re.sub(r"os_lidar$", "os_sensor", each.shape.frame) for each in (taken, other)]
    if frames[0] != frames[1]:
        return False
    one, two = (
        [word for word in words(each.topic) if word not in CLOUD_WORDS] for each in (taken, other)
    )
    if taken.is_encoded != other.is_encoded and not other.type.startswith("radar_msgs/"):
        spaces = [each.topic.rpartition("/")[0] for each in (taken, other)]
        return spaces[0] == spaces[1] and _place(one) == _place(two)
    if _looks(other) is _Looks.PROCESSED:
        places = [_place(each) for each in (one, two)]
        return not all(places) or places[0] == places[1]
    if taken.first_stamp is None or other.first_stamp is None or one != two:
        return False
    # In a lidar's own namespace, a filter may also have restamped the cloud.
    slack = _LONGEST_SWEEP if one and taken.shape.frame not in _VEHICLE_FRAMES else 0
    return abs(taken.first_stamp - other.first_stamp) <= slack


def _place(said: Sequence[str]) -> list[str]:
    """The words that tell one lidar of a vehicle from another."""
    return [
        word
        for word in said
        if word in ("front", "rear", "left", "right", "top") or word[-1].isdigit()
    ]
