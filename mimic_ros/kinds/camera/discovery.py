"""Which image topics are cameras of their own. The rules read names, and content where there is some."""

import re
from collections.abc import Sequence

from mimic_ros.kinds.camera.encodings import is_camera_encoding
from mimic_ros.kinds.discovery import INCLUDE_ADVICE, Candidate, Choice, without_transport, word_set
from mimic_ros.ros import types
from mimic_ros.scene.labels import words
from mimic_ros.stream.findings import VIDEO, Outcome, Verdict

_RECTIFIED = word_set("rect rectified undistorted undistort")
IMAGE_WORDS = (
    word_set("image images img raw color colour mono rgb compressed video h264 h265 hevc av1")
    | _RECTIFIED
)
_NOT_A_CAMERA = word_set(
    "debug overlay annotated detections mask segmentation disparity confidence visualization viz"
)
_THERMAL = word_set("thermal thermo ir infrared lwir mwir flir boson lepton optris")
_LIDAR_PICTURE = re.compile(r"/(range|noise|intensity|signal|reflec|nearir|ambient)_image\d?(/|$)")
_VIDEO_CODEC = re.compile(r"h\.?26[45]|hevc|av1|vp[89]|video", re.IGNORECASE)


def is_rectified(topic: str) -> bool:
    """Whether a topic is named as rectified images are."""
    return not _RECTIFIED.isdisjoint(words(topic))


def camera_identity(topic: str) -> tuple[str, ...]:
    """The words of an image or CameraInfo topic that all forms of one camera share."""
    space, _, leaf = re.sub(
        r"_?camera_info(?=$|_)|_info$", "", without_transport(topic)
    ).rpartition("/")
    if (
        topic.endswith("/camera_info")
        and IMAGE_WORDS.issuperset(last := words(space.rpartition("/")[2]))
        and "image" in last
    ):
        space = space.rpartition("/")[0]
    ignored = _RECTIFIED | {"raw"}
    return (
        *(w for w in words(space) if w not in ignored),
        *(w for w in words(leaf) if w not in IMAGE_WORDS),
    )


def _why_no_camera(image: Candidate) -> Verdict | None:
    encoding, said = image.shape.encoding, set(words(image.topic))
    is_thermal = encoding.lower() == "16uc1" and image.is_calibrated and _THERMAL & said
    depth = (
        re.match(r"(16[us]|32[fs]|64f)c1", encoding.lower()) and not is_thermal
    ) or "depth" in said
    if "compresseddepth" in f"{image.topic} {encoding}".lower() or (depth and not image.forced):
        return Verdict(Outcome.UNUSED, "a depth image, not a camera")
    if _VIDEO_CODEC.search(encoding) and not image.shape.width:
        return VIDEO
    is_raw = image.type == types.IMAGE
    if encoding and not (is_camera_encoding(encoding) if is_raw else image.shape.width):
        return Verdict(Outcome.UNUSED, f"its encoding {encoding[:40]!r} is not a camera's")
    if not image.forced and (_NOT_A_CAMERA & said or _LIDAR_PICTURE.search(image.topic)):
        return Verdict(Outcome.DERIVED, f"looks derived, not a camera; {INCLUDE_ADVICE}")
    return None


def choose_cameras(images: Sequence[Candidate]) -> Choice:
    """One topic for each camera: the plainest that has nearly all of its frames."""
    choice: Choice = {each.topic: reason for each in images if (reason := _why_no_camera(each))}
    usable = [each for each in images if each.topic not in choice]

    def rank(image: Candidate) -> tuple[object, ...]:
        most = max(each.count for each in usable if _same_camera(each, image))
        said = words(image.topic)
        plain = (
            is_rectified(image.topic),
            image.is_encoded,
            "mono" in said,
            image.type != types.IMAGE,
            "raw" not in said,
        )
        return not image.forced, image.count < 0.9 * most, *plain, image.topic

    taken: list[Candidate] = []
    for image in sorted(usable, key=rank):
        twin = next((each for each in taken if _same_camera(each, image)), None)
        if twin and not image.forced:
            choice[image.topic] = Verdict(Outcome.DERIVED, f"the same camera as {twin.topic}")
        else:
            taken.append(image)
            choice[image.topic] = "camera"
    return choice


def _same_camera(one: Candidate, other: Candidate) -> bool:
    frames = {one.shape.frame, other.shape.frame} - {""}
    return camera_identity(one.topic) == camera_identity(other.topic) and (
        len(frames) < 2 or is_rectified(one.topic) != is_rectified(other.topic)
    )
