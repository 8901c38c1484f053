"""Everything that `from mimic_ros import ...` gives."""

from mimic_ros.geometry.lens import Lens
from mimic_ros.jobs.batch import BatchResult, convert_batch
from mimic_ros.jobs.check import CheckReport, check_scene
from mimic_ros.jobs.info import SourceInfo, source_info
from mimic_ros.jobs.scene_reader import SceneReader
from mimic_ros.jobs.scene_writer import SceneSummary
from mimic_ros.jobs.sources import read_source
from mimic_ros.jobs.to_bag import BagSummary, scene_to_bag
from mimic_ros.jobs.to_scene import bag_to_scene
from mimic_ros.reader.samples import Sample
from mimic_ros.scene.model import (
    Actor,
    ActorDimensions,
    Camera,
    CameraIntrinsics,
    DistortionParameters,
    EgoVehicle,
    GeodeticOrigin,
    ImageData,
    Lidar,
    LidarIntrinsics,
    LidarPointCloudData,
    Radar,
    RadarIntrinsics,
    RadarPointCloudData,
    Rectification,
    Scene,
    Sensors,
    VerticalResolution,
    WorldTrajectory,
)
from mimic_ros.scene.storage import load_scene, save_scene
from mimic_ros.util.errors import Fault, FaultsError, MimicError, UsageError

__all__ = [
    "Actor",
    "ActorDimensions",
    "BagSummary",
    "BatchResult",
    "Camera",
    "CameraIntrinsics",
    "CheckReport",
    "DistortionParameters",
    "EgoVehicle",
    "Fault",
    "FaultsError",
    "GeodeticOrigin",
    "ImageData",
    "Lens",
    "Lidar",
    "LidarIntrinsics",
    "LidarPointCloudData",
    "MimicError",
    "Radar",
    "RadarIntrinsics",
    "RadarPointCloudData",
    "Rectification",
    "Sample",
    "Scene",
    "SceneReader",
    "SceneSummary",
    "Sensors",
    "SourceInfo",
    "UsageError",
    "VerticalResolution",
    "WorldTrajectory",
    "bag_to_scene",
    "check_scene",
    "convert_batch",
    "load_scene",
    "read_source",
    "save_scene",
    "scene_to_bag",
    "source_info",
]
