"""Version 1 of the JSON on /mimic/scene and /mimic/details.

Stored bags hold exactly these keys, so none may be renamed or removed. No struct here is shared
with the rig, which is free to change.
"""

from typing import Any

from msgspec import Struct

from mimic_ros.scene.model import Scene


class SentFrames(Struct, kw_only=True):
    """The TF frames that belong to no sensor."""

    world: str = "map"
    vehicle: str = "base_link"
    display: str = "scene_origin"


class SentTopics(Struct, kw_only=True):
    """The topics that belong to no sensor. Those that may be null come from a profile."""

    odometry: str = "/ego/odometry"
    fix: str = "/ego/fix"
    path: str = "/ego/path"
    actors: str = "/actors"
    actor_markers: str = "/actors/markers"
    traffic_lights: str = "/traffic_lights"
    traffic_light_markers: str = "/traffic_lights/markers"
    traffic_light_osi: str = "/traffic_lights/osi"
    acceleration: str | None = None
    velocity_report: str | None = None
    merged_cloud: str | None = None
    detected_objects: str | None = None
    tracked_objects: str | None = None
    traffic_signals: str | None = None


class SentRoute(Struct, kw_only=True, omit_defaults=True):
    """Where one sensor's data went."""

    topic: str
    frame: str
    pose_topic: str
    camera_info: str | None = None
    raw: bool = False
    rigid: bool = False
    message: str = "cloud"
    intensity_scale: float | None = None


class SentWiring(Struct, kw_only=True):
    """`routes` has one entry for each of the scene's sensors, in order."""

    frames: SentFrames
    topics: SentTopics
    routes: list[SentRoute]


class SentSignals(Struct, kw_only=True):
    """The map's traffic light groups of each bulb, by its OSI tracking id."""

    groups: dict[str, list[int]] = {}
    predictions: bool = True


class Manifest(Struct, kw_only=True):
    """The constants of a scene. The lists run parallel to `scene.sensors`.

    `scene` has no frames, poses or actors. An empty list of velocities says that there were some.
    """

    format_version: int = 1
    shift_ns: int  # Added to every instant, to keep stamps away from 0.
    scene: Scene
    wiring: SentWiring
    has_actors: bool
    repeated: list[str]  # Topics that only say again what others do.
    rear_axle: list[float]  # Where the vehicle frame that was sent lies in the scene's own.
    traffic_signals: SentSignals
    usual_flags: list[dict[str, Any]]
    frameless: list[bool]  # Tells a sensor that never had a frame from one that was filtered out.


class ActorRecord(Struct, kw_only=True, omit_defaults=True):
    """An actor without its poses."""

    index: int
    frame: str
    id_text: str  # As in its detections.
    actor: Any  # An `Actor`; it is checked once, however often it is sent.
    timestamp: float | None = None  # Of the one pose of an actor that exists throughout.
    posed: bool = True


class Details(Struct, kw_only=True, omit_defaults=True):
    """Facts about what was sent with `stamp`."""

    stamp: int
    topic: str | None = None  # The sensor that the next three are about.
    repeat: int = 0  # How many earlier frames of that sensor had the same stamp.
    flags: dict[str, Any] = {}  # Where the frame differs from the sensor's usual flags.
    own_rgb: bool = False  # The file itself had an `rgb` property, so it is not ours to unpack.
    actors: list[ActorRecord] = []
    linear_velocity: dict[str, list[float]] = {}  # By actor frame or pose topic.
    angular_velocity: dict[str, list[float]] = {}
