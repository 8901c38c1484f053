"""What version 2 adds to the JSON on /mimic/scene and /mimic/details. No key may be renamed or removed.

A bag states this version only if it needs it, so that older releases refuse it instead of misreading it.
"""

from msgspec import field

from mimic_ros.stream import manifest_v1


class Manifest(manifest_v1.Manifest, kw_only=True):
    """A camera of its scene may also have a `rectification`."""

    # Each with the least `--publish` that sends it, if that is stated.
    extra_topics: dict[str, str] = field(default_factory=dict)
    stereo_left: dict[str, str] = field(default_factory=dict)  # By the right camera's topic.


class Details(manifest_v1.Details, kw_only=True):
    """Facts about what was sent with `stamp`."""

    moved_ns: int = 0  # How much later than its own instant the frame was stamped.


NEW_KEYS = ("extra_topics", "stereo_left")
