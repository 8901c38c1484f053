"""The MIMIC data model. docs/scene-format.md gives the meaning of every attribute."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, TypeAlias

import msgspec
import numpy as np
from msgspec import Meta, Struct
from numpy.typing import ArrayLike

from mimic_ros.geometry.arrays import Floats, Integers
from mimic_ros.geometry.lens import Lens
from mimic_ros.geometry.poses import matrices_from_poses, poses_from_matrices
from mimic_ros.geometry.time import to_nanoseconds, to_seconds
from mimic_ros.geometry.track import Track
from mimic_ros.scene import arrays
from mimic_ros.scene.frame_list import FrameList
from mimic_ros.scene.from_arrays import pixels_payload, points_payload
from mimic_ros.scene.payload import Payload
from mimic_ros.util.structs import UnfitError, path_from, text

FORMAT_VERSION = 2  # The newest that is read. A scene is written in the oldest that can hold it.
# Keys that stand in a file only where they are set, so that other scenes open in older releases.
KEYS_LEFT_OUT_WHEN_NULL = ("time_unit", "extra_topics", "rectification", "pose_estimate")


def _array(read: Callable[[object], Floats], *shape: int | None) -> Meta:
    schema: dict[str, object] = {"type": "number"}
    for size in reversed(shape):
        bounds = {"minItems": size, "maxItems": size} if size else {}
        schema = {"type": "array", "items": schema, **bounds}
    return Meta(extra={"read": read, "array": True}, extra_json_schema=schema)


def _list_of(count: int) -> Meta:
    def read(value: object) -> list[float]:
        if len(numbers := arrays.read_numbers(value)) != count:
            raise UnfitError(f"has {len(numbers)} numbers; write {count}, row by row")
        return list(numbers.tolist())

    return Meta(min_length=count, max_length=count, extra={"read": read})


def _read_id(value: object) -> int | str:
    if isinstance(value, int | np.integer) and not isinstance(value, bool):
        return int(value)
    return int(value) if isinstance(value, float) and value.is_integer() else text(value)


def _read_file(value: object) -> Path | Payload:
    return value if isinstance(value, Payload) else path_from(value)


Numbers: TypeAlias = Annotated[Floats, _array(arrays.read_numbers, None)]
Vectors: TypeAlias = Annotated[Floats, _array(arrays.read_vectors, None, 3)]
Matrix: TypeAlias = Annotated[Floats, _array(arrays.read_matrix, 4, 4)]
Matrices: TypeAlias = Annotated[Floats, _array(arrays.read_matrices, None, 4, 4)]
if TYPE_CHECKING:
    File: TypeAlias = Path | Payload
else:  # msgspec cannot describe that union, and scene.json holds only paths.
    File = Annotated[Path, Meta(extra={"read": _read_file}, extra_json_schema={"type": "string"})]
Id: TypeAlias = Annotated[int | str, Meta(extra={"read": _read_id})]
Positive: TypeAlias = Annotated[float, Meta(gt=0)]
Size: TypeAlias = Annotated[float, Meta(ge=0)]
Count: TypeAlias = Annotated[int, Meta(ge=1, le=2**31 - 1)]

CameraModel: TypeAlias = Literal[
    "simple_pinhole",
    "pinhole",
    "simple_radial",
    "radial",
    "opencv",
    "opencv_fisheye",
    "equirectangular",
    "omnidirectionalstereo_l",
    "omnidirectionalstereo_r",
    "vr180_l",
    "vr180_r",
    "orthophoto",
    "fisheye624",
]
BoxType: TypeAlias = Literal["vehicle", "pedestrian", "bicycle", "sign", "unknown"]
SensorType: TypeAlias = Literal["camera", "lidar", "radar"]


class _Part(Struct, kw_only=True, forbid_unknown_fields=True):
    pass


class WorldTrajectory(_Part, kw_only=True, eq=False):
    """Poses in the world over time. Velocities are in the world frame."""

    timestamps: Numbers
    object2world: Matrices
    linear_velocity: Vectors | None = None
    angular_velocity: Vectors | None = None

    def rows(self, index: Any) -> "WorldTrajectory":
        """The poses that a numpy index selects, with their velocities."""
        columns = msgspec.structs.asdict(self).items()
        return WorldTrajectory(**{key: each[index] for key, each in columns if each is not None})


class CameraIntrinsics(_Part, kw_only=True):
    """In pixels. The centre of the first pixel is (0.5, 0.5)."""

    fx: Positive
    fy: Positive
    cx: float
    cy: float
    skew: float = 0.0
    width: Count
    height: Count


class DistortionParameters(_Part, kw_only=True):
    """Radial (k), tangential (p) and thin prism (s) terms."""

    k1: float = 0.0
    k2: float = 0.0
    k3: float = 0.0
    k4: float = 0.0
    p1: float = 0.0
    p2: float = 0.0
    k5: float | None = None
    k6: float | None = None
    s1: float | None = None
    s2: float | None = None
    s3: float | None = None
    s4: float | None = None

    def nonzero(self) -> dict[str, float]:
        """The terms that have an effect."""
        return {name: value for name, value in msgspec.structs.asdict(self).items() if value}


class Rectification(_Part, kw_only=True):
    """R and P as a CameraInfo had them, by rows. As in ROS, P's first pixel is centred on (0, 0)."""

    rotation: Annotated[list[float], _list_of(9)]
    projection: Annotated[list[float], _list_of(12)]


class ImageData(_Part, kw_only=True):
    """A PNG or JPEG file, and when it was captured."""

    filepath: File
    timestamp: float
    undistorded: Annotated[bool, Meta(extra={"alias": "undistorted"})] = False
    rolling_shutter: Any = None

    @classmethod
    def from_array(cls, pixels: ArrayLike, timestamp: float, **flags: Any) -> "ImageData":
        """From grey, RGB or RGBA pixels of 8 or 16 bits. It is saved as PNG."""
        return cls(filepath=pixels_payload(pixels), timestamp=timestamp, **flags)


class Camera(_Part, kw_only=True, eq=False):
    """Axes are x right, y down, z forward. `extrinsics` is sensor to vehicle."""

    kind: ClassVar[SensorType] = "camera"
    frames_key: ClassVar[str] = "images_data"

    id: Id
    name: str
    camera_model: CameraModel | None = None
    intrinsics: CameraIntrinsics | None = None
    distortion_parameters: DistortionParameters | None = None
    rectification: Rectification | None = None
    extrinsics: Matrix | None = None
    trajectory: WorldTrajectory | None = None
    images_data: list[ImageData]

    def lens(self, *, undistorted: bool = False) -> Lens | None:
        """The lens that took an image with that `undistorded` flag, or None if it is unknown."""
        if self.camera_model is None or self.intrinsics is None:
            return None
        numbers = msgspec.structs.asdict(self.intrinsics)
        terms = self.distortion_parameters.nonzero() if self.distortion_parameters else {}
        lens = Lens(self.camera_model, **numbers, coefficients=terms)
        return Lens("pinhole", **numbers) if undistorted and lens.distortion else lens


class VerticalResolution(_Part, kw_only=True):
    """Exactly one of: radians per point, or an angle per channel."""

    vertical_resolution: float | None = None
    elevation_channel_mapping: Any = None


class LidarIntrinsics(_Part, kw_only=True):
    """Angles in radians, resolutions in radians per point, ranges in metres."""

    lidar_type: Literal["rotating", "solid-state"] | None = None
    rotation_type: Literal["clockwise", "counter-clockwise"] | None = None
    vertical_fov: float | None = None
    horizontal_fov: float | None = None
    horizontal_resolution: float | None = None
    vertical_resolution: VerticalResolution | None = None
    max_range: float | None = None
    min_range: float | None = None


class LidarPointCloudData(_Part, kw_only=True):
    """A PLY file of one sweep. `timestamp` is mid-scan; the ROS stamp is `stamp_offset` later."""

    filepath: File
    timestamp: float
    egomotion_compensated: bool | None = None
    has_missing_points: bool | None = None
    stamp_offset: Annotated[float, Meta(ge=-10, le=10)] = 0.0
    height: Count = 1

    @classmethod
    def from_array(cls, points: ArrayLike, timestamp: float, **flags: Any) -> "LidarPointCloudData":
        """From a structured array, which may be organised, or from rows of x, y, z and perhaps intensity."""
        payload = points_payload(points)
        rows = len(payload.make()) if payload.make().ndim == 2 else 1
        return cls(filepath=payload, timestamp=timestamp, height=rows, **flags)


class Lidar(_Part, kw_only=True, eq=False):
    """Axes are x forward, y left, z up. `extrinsics` is sensor to vehicle."""

    kind: ClassVar[SensorType] = "lidar"
    frames_key: ClassVar[str] = "lidar_pcds_data"

    id: Id
    name: str
    intrinsics: LidarIntrinsics | None = None
    extrinsics: Matrix | None = None
    min_cut_off_range: Size | None = None
    trajectory: WorldTrajectory | None = None
    lidar_pcds_data: list[LidarPointCloudData]


class RadarIntrinsics(_Part, kw_only=True):
    """Angles in radians, the range in metres, speeds in metres a second."""

    range: float | None = None
    azimuth_fov: float | None = None
    elevation_fov: float | None = None
    azimuth_resolution: Any = None
    elevation_resolution: float | None = None
    min_speed_resolution: float | None = None
    max_speed_resolution: float | None = None


class RadarPointCloudData(_Part, kw_only=True):
    """A PLY file of one scan."""

    filepath: File
    timestamp: float

    @classmethod
    def from_array(cls, points: ArrayLike, timestamp: float) -> "RadarPointCloudData":
        """From a structured array, or from rows of x, y, z and perhaps intensity."""
        return cls(filepath=points_payload(points), timestamp=timestamp)


class Radar(_Part, kw_only=True, eq=False):
    """Axes are x forward, y left, z up. `extrinsics` is sensor to vehicle."""

    kind: ClassVar[SensorType] = "radar"
    frames_key: ClassVar[str] = "radar_pcds_data"

    id: Id
    name: str
    intrinsics: RadarIntrinsics | None = None
    extrinsics: Matrix | None = None
    trajectory: WorldTrajectory | None = None
    radar_pcds_data: list[RadarPointCloudData]


Sensor: TypeAlias = Camera | Lidar | Radar
Frame: TypeAlias = ImageData | LidarPointCloudData | RadarPointCloudData


class Sensors(_Part, kw_only=True, eq=False):
    """The ego vehicle's sensors."""

    cameras: list[Camera]
    lidars: list[Lidar] | None = None
    radars: list[Radar] | None = None


class EgoVehicle(_Part, kw_only=True, eq=False):
    """The vehicle that carries the sensors. Axes are x forward, y left, z up."""

    trajectory: WorldTrajectory
    sensors: Sensors


class ActorDimensions(_Part, kw_only=True):
    """In metres: forward, lateral, vertical."""

    length: Size
    width: Size
    height: Size


class Actor(_Part, kw_only=True, eq=False):
    """A box that exists from its first pose to its last. A pose is the box's centre."""

    id: Id
    name: str | None = None
    dimensions: ActorDimensions
    boxtype: BoxType
    original_boxtype: str | None = None
    dynamic: bool
    description: str | None = None
    trajectory: WorldTrajectory

    @property
    def permanent(self) -> bool:
        """Whether it exists throughout the scene."""
        return not self.dynamic and len(self.trajectory.timestamps) == 1


class GeodeticOrigin(_Part, kw_only=True):
    """The WGS 84 point about which the world is east-north-up, in degrees and metres."""

    latitude: Annotated[float, Meta(ge=-90, le=90)]
    longitude: Annotated[float, Meta(ge=-180, le=360)]
    altitude: Annotated[float, Meta(ge=-1e5, le=1e5)]


class Scene(_Part, kw_only=True, eq=False):
    """A drive. An instant is `time_origin_ns` plus a timestamp in seconds."""

    format_version: int = 1
    time_origin_ns: Annotated[int, Meta(ge=-(2**62), le=2**62)] = 0
    time_unit: Literal["seconds"] | None = None
    geodetic_origin: GeodeticOrigin | None = None
    pose_estimate: Literal["lidar", "gnss"] | None = None  # Where the poses were not recorded.
    traffic_lights: File | None = None
    extra_topics: File | None = None
    ego_vehicle: EgoVehicle
    actors: list[Actor]

    @property
    def sensors(self) -> list[Sensor]:
        """Cameras, then lidars, then radars."""
        sensors = self.ego_vehicle.sensors
        return [*sensors.cameras, *(sensors.lidars or ()), *(sensors.radars or ())]

    @property
    def needed_version(self) -> int:
        """The oldest format version that has all the keys that it uses."""
        rectifies = any(camera.rectification for camera in self.ego_vehicle.sensors.cameras)
        return 2 if self.extra_topics or self.pose_estimate or rectifies else 1

    @property
    def frame_count(self) -> int:
        """How many images and clouds it has."""
        return sum(len(frames_of(sensor)) for sensor in self.sensors)

    def instants(self, timestamps: Floats | Sequence[float]) -> Integers:
        """Timestamps of this scene as nanoseconds, origin included."""
        return to_nanoseconds(timestamps) + self.time_origin_ns

    def frame_instants(self, sensor: Sensor) -> Integers:
        """The instant of each of a sensor's frames."""
        return self.instants(timestamps_of(sensor))

    def track(self, trajectory: WorldTrajectory) -> Track:
        """A trajectory of this scene, ready to be interpolated."""
        poses = poses_from_matrices(trajectory.object2world)
        return Track(self.instants(trajectory.timestamps), poses)


def trajectory_of(
    track: Track, origin: int, linear: Floats | None = None, angular: Floats | None = None
) -> WorldTrajectory:
    """A track as a trajectory of a scene whose `time_origin_ns` is `origin`."""
    return WorldTrajectory(
        timestamps=to_seconds(track.instants - origin),
        object2world=matrices_from_poses(track.poses),
        linear_velocity=linear,
        angular_velocity=angular,
    )


def origin_at(place: Floats) -> GeodeticOrigin:
    """From a latitude, a longitude and an altitude."""
    latitude, longitude, altitude = place.tolist()
    return GeodeticOrigin(latitude=latitude, longitude=longitude, altitude=altitude)


def frames_of(sensor: Sensor) -> Sequence[Frame]:
    """A sensor's images or clouds."""
    frames: Sequence[Frame] = getattr(sensor, sensor.frames_key)
    return frames


def timestamps_of(sensor: Sensor) -> Floats:
    """The timestamp of each of a sensor's frames; NaN where a faulty scene has none."""
    frames = frames_of(sensor)
    if isinstance(frames, FrameList):
        return frames.timestamps
    return np.array([frame.timestamp for frame in frames], np.float64)


def json_schema() -> str:
    """The JSON Schema of scene.json."""
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    schema |= msgspec.json.schema(Scene)
    definitions: Any = schema["$defs"]
    definitions["Scene"]["properties"]["$schema"] = {"type": "string"}
    return msgspec.json.format(msgspec.json.encode(schema), indent=1).decode()
