"""Gives a scene the mountings, calibrations and intrinsics that the rig holds."""

from msgspec.structs import asdict, replace

from mimic_ros.geometry.arrays import Floats
from mimic_ros.geometry.poses import OPTICAL_TO_BODY, matrix_from_euler
from mimic_ros.rig.model import CameraRig, LidarRig, LoadedRig, RadarRig, SensorRig
from mimic_ros.rig.resolver import rig_entries
from mimic_ros.scene.edits.sensors import map_sensors
from mimic_ros.scene.formats.calibration import UnusableError, read_calibration
from mimic_ros.scene.formats.images import ImageFile
from mimic_ros.scene.model import Camera, Lidar, Scene, Sensor
from mimic_ros.util.errors import MimicError


def override(scene: Scene, loaded: LoadedRig) -> Scene:
    """What the rig states overrules the scene. Supplying twice changes nothing more."""
    entries = iter(rig_entries(scene, loaded))
    supplied = map_sensors(scene, lambda sensor: override_sensor(sensor, next(entries)))
    supplied.geodetic_origin = loaded.rig.geodetic_origin or scene.geodetic_origin
    return supplied


def override_sensor(sensor: Sensor, entry: SensorRig) -> Sensor:
    """One sensor with what its entry states."""
    sensor = replace(sensor)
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
        # A frame that knows is not overruled: it may have been deskewed since.
        if (flag := entry.egomotion_compensated) is not None:
            sensor.lidar_pcds_data = [
                replace(frame, egomotion_compensated=flag)
                if frame.egomotion_compensated is None
                else frame
                for frame in sensor.lidar_pcds_data
            ]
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
