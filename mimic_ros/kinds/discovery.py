"""Which topics are sensors of their own. The rules read names, and content where there is some."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from mimic_ros.kinds.camera.encodings import is_camera_encoding
from mimic_ros.kinds.cloud.radar_scan import DOPPLER_NAMES
from mimic_ros.rig.model import ENTRY_TYPES, Rig
from mimic_ros.rig.resolver import COMPRESSED
from mimic_ros.ros import types
from mimic_ros.scene.labels import words
from mimic_ros.scene.model import Kind
from mimic_ros.stream.findings import EXCLUDED, VIDEO
from mimic_ros.stream.tf_tree import is_world_name

IMAGE_TYPES = (types.IMAGE, types.COMPRESSED_IMAGE)
CLOUD_TYPES = (types.CLOUD, types.RADAR_SCAN)


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_RECTIFIED = _set("rect rectified undistorted undistort")
_IMAGE_WORDS = _set("image images img raw color colour mono rgb compressed") | _RECTIFIED
_CLOUD_WORDS = _set(
    "points point pointcloud pointcloud2 cloud cloud2 pcl raw ex scan returns targets"
)
_FILLER_WORDS = _set("sensing sensors sensor cameras camera lidars lidar radars radar")
_NOT_A_CAMERA = _set(
    "debug overlay annotated detections mask segmentation disparity confidence visualization viz"
)
_LIDAR_PICTURE = re.compile(r"/(range|noise|intensity|signal|reflec|nearir|ambient)_image\d?(/|$)")
_DERIVED_CLOUD = _set(
    "merged concatenated fused combined filtered filter map submap costmap global downsampled "
    "downsample voxel cropped ground nonground obstacle obstacles registered aligned accumulated "
    "segmented segmentation cluster clusters debug deskewed undistorted compensated rectified "
    "keypoints features perception localization planning depth"
)
_RADAR_FIELDS = {*DOPPLER_NAMES, "rcs", "vx_comp", "velocity", "speed"}
_VIDEO_CODEC = re.compile(r"h\.?26[45]|hevc|av1|vp[89]", re.IGNORECASE)
_ADVICE = "add it to `include` to take it"


@dataclass(frozen=True)
class Candidate:
    """A topic of images or clouds. Before any message has come, only its name and type are known."""

    topic: str
    type: str
    count: int = 1
    frame: str = ""
    encoding: str = ""
    decodable: bool = True
    fields: tuple[str, ...] = ()
    first_stamp: int | None = None
    points: int = 0


@dataclass
class Choice:
    """The sensors, each with its kind, and a reason for every other candidate."""

    sensors: dict[str, Kind]
    skipped: dict[str, str]


def is_rectified(topic: str) -> bool:
    """Whether a topic is named as rectified images are."""
    return not _RECTIFIED.isdisjoint(words(topic))


def camera_identity(topic: str) -> tuple[str, ...]:
    """The words of an image or CameraInfo topic that all forms of one camera share."""
    space, _, leaf = re.sub(r"/compressed$|_?camera_info(?=$|_)|_info$", "", topic).rpartition("/")
    if (
        topic.endswith("/camera_info")
        and _IMAGE_WORDS.issuperset(last := words(space.rpartition("/")[2]))
        and "image" in last
    ):
        space = space.rpartition("/")[0]
    ignored = _RECTIFIED | {"raw"}
    return (
        *(w for w in words(space) if w not in ignored),
        *(w for w in words(leaf) if w not in _IMAGE_WORDS),
    )


def sensor_name(topic: str, kind: Kind) -> str:
    """A short name, such as `front` for /sensing/camera/front/image_raw."""
    *spaces, leaf = topic.removesuffix(COMPRESSED).strip("/").split("/")
    generic = _IMAGE_WORDS if kind == "camera" else _CLOUD_WORDS
    parts = [*spaces, "_".join(part for part in leaf.split("_") if part.lower() not in generic)]
    telling = [part for part in parts if part and part.lower() not in _FILLER_WORDS]
    return "_".join(telling) or kind


def choose_sensors(candidates: Sequence[Candidate], rig: Rig, keep: Collection[str] = ()) -> Choice:
    """One topic for each real sensor. What the rig names or includes, and `keep`, is always taken."""
    named = {
        topic: kind
        for kind in ENTRY_TYPES
        for entry in rig.sensors(kind).values()
        for topic in rig_topics(entry.topic, candidates)
    }
    choice = Choice({}, {each.topic: EXCLUDED for each in candidates if rig.excludes(each.topic)})
    open_ = [each for each in candidates if each.topic not in choice.skipped]
    forced = {
        each.topic
        for each in open_
        if each.topic in named or each.topic in keep or rig.includes(each.topic)
    }
    _choose_cameras([each for each in open_ if each.type in IMAGE_TYPES], forced, choice)
    _choose_clouds([each for each in open_ if each.type in CLOUD_TYPES], forced, named, choice)
    return choice


def rig_topics(stated: str | None, candidates: Iterable[Candidate]) -> list[str]:
    """The topic that a rig entry stands for: itself or, as in image_transport, its compressed form."""
    there = {each.topic for each in candidates}
    return [topic for topic in (stated, f"{stated}{COMPRESSED}") if topic in there][:1]


def _why_no_camera(image: Candidate, forced: bool) -> str | None:
    depth = re.match(r"(16[us]|32[fs]|64f)c1", image.encoding.lower()) or "depth" in words(
        image.topic
    )
    if "compresseddepth" in f"{image.topic} {image.encoding}".lower() or (depth and not forced):
        return "a depth image, not a camera"
    if _VIDEO_CODEC.search(image.encoding) or _VIDEO_CODEC.fullmatch(
        image.topic.rpartition("/")[2]
    ):
        return VIDEO
    if not image.decodable or (
        image.type == types.IMAGE and image.encoding and not is_camera_encoding(image.encoding)
    ):
        return f"its encoding {image.encoding[:40]!r} is not a camera's"
    if not forced and (
        _NOT_A_CAMERA & set(words(image.topic)) or _LIDAR_PICTURE.search(image.topic)
    ):
        return f"looks derived, not a camera; {_ADVICE}"
    return None


def _choose_cameras(images: Sequence[Candidate], forced: set[str], choice: Choice) -> None:
    usable = []
    for image in images:
        if reason := _why_no_camera(image, image.topic in forced):
            choice.skipped[image.topic] = reason
        else:
            usable.append(image)

    def rank(image: Candidate) -> tuple[object, ...]:
        most = max(each.count for each in usable if _same_camera(each, image))
        said = words(image.topic)
        plain = (
            is_rectified(image.topic),
            "mono" in said,
            image.type != types.IMAGE,
            "raw" not in said,
        )
        return image.topic not in forced, image.count < 0.9 * most, *plain, image.topic

    taken: list[Candidate] = []
    for image in sorted(usable, key=rank):
        twin = next((each for each in taken if _same_camera(each, image)), None)
        if twin and image.topic not in forced:
            choice.skipped[image.topic] = f"the same camera as {twin.topic}"
        else:
            taken.append(image)
            choice.sensors[image.topic] = "camera"


def _same_camera(one: Candidate, other: Candidate) -> bool:
    if camera_identity(one.topic) != camera_identity(other.topic):
        return False
    return (
        one.frame == other.frame
        or not (one.frame and other.frame)
        or is_rectified(one.topic) != is_rectified(other.topic)
    )


def _cloud_kind(cloud: Candidate) -> Kind:
    name = f"{cloud.topic} {cloud.frame}".lower()
    if cloud.type == types.RADAR_SCAN or "radar" in name:
        return "radar"
    # Some lidars measure speed too.
    doppler = _RADAR_FIELDS & {each.lower() for each in cloud.fields}
    return "radar" if doppler and "lidar" not in name else "lidar"


def _choose_clouds(
    clouds: Sequence[Candidate], forced: set[str], named: dict[str, Kind], choice: Choice
) -> None:
    kinds = {each.topic: named.get(each.topic) or _cloud_kind(each) for each in clouds}

    def suspicion(cloud: Candidate) -> int:
        if cloud.topic in forced:
            return 0
        said = set(words(cloud.topic))
        if is_world_name(cloud.frame) or said & {"map", "submap", "costmap"}:
            return 3
        merged = cloud.frame in ("base_link", "base_footprint") and said & {"all", "full", "total"}
        return 2 if said & _DERIVED_CLOUD or merged else 0

    taken: list[Candidate] = []
    for cloud in sorted(
        clouds,
        key=lambda each: (
            each.topic not in forced,
            suspicion(each),
            -each.points,
            -len(each.fields),
            each.topic,
        ),
    ):
        kind = kinds[cloud.topic]
        peers = [each for each in taken if kinds[each.topic] == kind]
        twin = next((each for each in peers if _same_cloud(each, cloud)), None)
        if suspicion(cloud) == 3 or (
            suspicion(cloud) and any(not suspicion(each) for each in peers)
        ):
            choice.skipped[cloud.topic] = f"looks like a map or a stack's output; {_ADVICE}"
        elif twin and cloud.topic not in forced:
            choice.skipped[cloud.topic] = f"the same {kind} as {twin.topic}; {_ADVICE}"
        else:
            taken.append(cloud)
            choice.sensors[cloud.topic] = kind


def _same_cloud(one: Candidate, other: Candidate) -> bool:
    """Two lidars may share a frame's name and their stamps, but not their own name too."""
    names = [[w for w in words(each.topic) if w not in _CLOUD_WORDS] for each in (one, other)]
    in_step = one.first_stamp is not None and one.first_stamp == other.first_stamp
    return in_step and one.frame == other.frame and names[0] == names[1]
