"""Gives a scene the mountings, calibrations and intrinsics that the rig holds."""

from collections.abc import Collection
from functools import partial

from msgspec.structs import asdict, replace

from mimic_ros.geometry.arrays import Floats
from mimic_ros.geometry.poses import OPTICAL_TO_BODY, matrix_from_euler
from mimic_ros.geometry.track import NO_TRACK
from mimic_ros.rig.model import CameraRig, LidarRig, LoadedRig, RadarRig, SensorRig
from mimic_ros.rig.resolver import rig_entries, rig_keys
from mimic_ros.scene.edits.sensors import map_frames, map_sensors
from mimic_ros.scene.formats.calibration import UnusableError, read_calibration
from mimic_ros.scene.formats.images import ImageFile
from mimic_ros.scene.model import Camera, Lidar, LidarPointCloudData, Scene, Sensor, trajectory_of
from mimic_ros.util.errors import MimicError


def override(scene: Scene, loaded: LoadedRig, applied: Collection[str]) -> Scene:
    """What the rig states overrules the scene. `applied` lists the keys that the scene has had."""
    entries, keys = iter(rig_entries(scene, loaded)), iter(rig_keys(scene))

    def edit(sensor: Sensor) -> Sensor:
        return override_sensor(
            sensor, next(entries), turned=f"cameras.{next(keys)}.axes" in applied
        )

    result = map_sensors(scene, edit)
    result.geodetic_origin = loaded.rig.geodetic_origin or scene.geodetic_origin
    if loaded.rig.poses.source == "none" and "poses.source" not in applied:
        result.ego_vehicle.trajectory = trajectory_of(NO_TRACK, 0)
    return result


def override_sensor(sensor: Sensor, entry: SensorRig, *, turned: bool) -> Sensor:
    """One sensor with what its entry states. `turned` says that its `axes` are dealt with."""
    sensor = replace(sensor)
    if (
        isinstance(entry, CameraRig)
        and entry.axes == "body"
        and not turned
        and _has_x_forward(sensor)
    ):
        if sensor.extrinsics is not None:
            sensor.extrinsics = sensor.extrinsics @ OPTICAL_TO_BODY
        if sensor.trajectory is not None:
            poses = sensor.trajectory.object2world @ OPTICAL_TO_BODY
            sensor.trajectory = replace(sensor.trajectory, object2world=poses)
    if isinstance(entry, CameraRig) and entry.rectified is not None:
        sensor = map_frames(sensor, partial(replace, undistorded=entry.rectified))
    if entry.mounting:
        sensor.extrinsics = in_sensor_axes(
            matrix_from_euler(entry.mounting.xyz, entry.mounting.rpy), entry
        )
    if isinstance(entry, LidarRig | RadarRig) and entry.intrinsics:
        stated = {
            name: value for name, value in asdict(entry.intrinsics).items() if value is not None
        }
        sensor = replace(
            sensor, intrinsics=replace(sensor.intrinsics or entry.intrinsics, **stated)
        )
    if isinstance(sensor, Lidar) and isinstance(entry, LidarRig):
        if entry.min_cut_off_range is not None:
            sensor.min_cut_off_range = entry.min_cut_off_range
        if entry.egomotion_compensated is not None:
            sensor = map_frames(sensor, partial(_compensated, entry.egomotion_compensated))
    if isinstance(sensor, Camera) and isinstance(entry, CameraRig) and entry.calibration:
        calibration, images = read_calibration(entry.calibration), sensor.images_data
        size = (
            ImageFile(images[0].filepath).header[1:3]
            if images
            else (calibration.width, calibration.height)
        )
        rectified = bool(images) and all(image.undistorded for image in images)
        try:
            return calibration.applied(sensor, size, rectified=rectified)
        except UnusableError as error:
            raise MimicError(
                f"{entry.calibration}: {error}; give {sensor.name}'s own calibration"
            ) from None
    return sensor


def in_sensor_axes(matrix: Floats, entry: SensorRig) -> Floats:
    """The pose of a sensor's frame, turned to optical axes if the rig says that it has body axes."""
    return (
        matrix @ OPTICAL_TO_BODY
        if isinstance(entry, CameraRig) and entry.axes == "body"
        else matrix
    )


def _compensated(flag: bool, frame: LidarPointCloudData) -> LidarPointCloudData:
    # A frame that knows is not overruled: it may have been deskewed since.
    return (
        replace(frame, egomotion_compensated=flag) if frame.egomotion_compensated is None else frame
    )


def _has_x_forward(camera: Sensor) -> bool:
    """Whether z points up more than y points down, so that the axes cannot be optical already."""
    pose = camera.extrinsics
    if pose is None and camera.trajectory:
        pose = next(iter(camera.trajectory.object2world), None)
    return pose is not None and bool(pose[2, 2] > -pose[2, 1])
