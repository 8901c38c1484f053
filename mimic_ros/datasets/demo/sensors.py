"""The demo vehicle's sensors, and what each sees of the street."""

from typing import cast as typed

import cv2
import numpy as np

from mimic_ros.datasets.demo import street
from mimic_ros.datasets.demo.raycast import Sight, cast
from mimic_ros.geometry.arrays import DType, Floats, Pixels, Points
from mimic_ros.geometry.lens import Lens
from mimic_ros.geometry.poses import OPTICAL_TO_BODY, matrix_from_euler
from mimic_ros.scene import model

PERIOD = 0.1
_HAZE, _ZENITH = np.array([214, 226, 238]), np.array([70, 130, 220])
_LIDAR_RANGE, _RADAR_RANGE = 100.0, 90.0
_RADAR_AZIMUTHS, _RADAR_ELEVATIONS = np.radians(np.arange(-50, 50.1, 0.8)), np.radians([-0.4, 0.4])
_LIDAR_POINT = np.dtype(
    [*((name, "<f4") for name in ("x", "y", "z", "intensity", "time")), ("ring", "<u2")]
)
_RADAR_POINT = np.dtype([(name, "<f4") for name in ("x", "y", "z", "doppler_velocity", "rcs")])


def cameras(width: int = 640, height: int = 360) -> list[model.Camera]:
    """A pinhole, a distorted wide angle and a fisheye, without images."""
    barrel = model.DistortionParameters(k1=-0.24, k2=0.07, k3=-0.006, p1=0.001, p2=-0.0006)
    fisheye = model.DistortionParameters(k1=0.035, k2=-0.012, k3=0.003, k4=-0.0004)
    rows: list[
        tuple[str, model.CameraModel, float, model.DistortionParameters | None, float, float]
    ] = [
        ("front", "pinhole", 0.8, None, 0.0, 0.0),
        ("left", "opencv", 0.6, barrel, 0.5, 0.6),
        ("right", "opencv_fisheye", 0.37, fisheye, -0.5, -0.6),
    ]
    return [
        model.Camera(
            id=number,
            name=name,
            camera_model=kind,
            intrinsics=model.CameraIntrinsics(
                fx=focal * width,
                fy=focal * width,
                cx=width / 2 + 1.5,
                cy=height / 2 - 1,
                width=width,
                height=height,
            ),
            distortion_parameters=distortion,
            extrinsics=matrix_from_euler((1.7, y, 1.6), (0, 0.02, yaw)) @ OPTICAL_TO_BODY,
            images_data=[],
        )
        for number, (name, kind, focal, distortion, y, yaw) in enumerate(rows)
    ]


def lidar(rings: int = 32, columns: int = 900) -> model.Lidar:
    """A spinning lidar on the roof, without clouds."""
    elevations = np.radians(np.linspace(-20, 11, rings))
    intrinsics = model.LidarIntrinsics(
        lidar_type="rotating",
        rotation_type="clockwise",
        vertical_fov=float(np.ptp(elevations)),
        horizontal_fov=2 * np.pi,
        horizontal_resolution=2 * np.pi / columns,
        vertical_resolution=model.VerticalResolution(elevation_channel_mapping=elevations.tolist()),
        min_range=0.5,
        max_range=_LIDAR_RANGE,
    )
    mounting = matrix_from_euler((1.2, 0, 1.9))
    return model.Lidar(
        id=3,
        name="top",
        intrinsics=intrinsics,
        extrinsics=mounting,
        min_cut_off_range=2.0,
        lidar_pcds_data=[],
    )


def radar() -> model.Radar:
    """A radar in the front bumper, without scans."""
    intrinsics = model.RadarIntrinsics(
        range=_RADAR_RANGE,
        azimuth_fov=float(np.ptp(_RADAR_AZIMUTHS)),
        elevation_fov=float(np.ptp(_RADAR_ELEVATIONS)),
        azimuth_resolution=float(_RADAR_AZIMUTHS[1] - _RADAR_AZIMUTHS[0]),
    )
    return model.Radar(
        id=4,
        name="bumper",
        intrinsics=intrinsics,
        extrinsics=matrix_from_euler((3.6, 0, 0.6)),
        radar_pcds_data=[],
    )


def _look(extrinsics: Floats | None, rays: Floats, times: Floats) -> tuple[Sight, Floats]:
    """What rays (3, rows, columns) of a sensor see, and their directions in the world."""
    sensor2world = (street.ego_motion(times)[0] @ typed("Floats", extrinsics)).astype(np.float32)
    columns = sensor2world.transpose(1, 2, 0)[:3, :, None]
    directions = columns[:, 0] * rays[0] + columns[:, 1] * rays[1] + columns[:, 2] * rays[2]
    solids = street.solids_at(float(times[len(times) // 2]))
    return cast(solids, columns[:, 3], directions, times.astype(np.float32)), directions


def camera_rays(lens: Lens) -> Floats:
    """The direction (3, height, width) that each pixel sees."""
    directions = lens.unproject(lens.pixel_centres()).directions
    return np.ascontiguousarray(np.moveaxis(directions, -1, 0), np.float32)


def photograph(camera: model.Camera, rays: Floats, time: float) -> Pixels:
    """A BGR image."""
    sight, directions = _look(camera.extrinsics, rays, np.array([time]))
    gradient = (_HAZE + (_ZENITH - _HAZE) * np.linspace(0, 1, 256)[:, None]).astype(np.uint8)
    sky = gradient.take((directions[2] * 480).clip(0, 255).astype(np.uint8), axis=0)
    haze = np.minimum(sight.ranges / 420, 1)
    picture = cv2.blendLinear(sight.colours, sky, 1 - haze, haze)
    return typed("Pixels", cv2.GaussianBlur(cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), (3, 3), 0.55))


def _fan(azimuths: Floats, elevations: Floats) -> Floats:
    azimuth, elevation = np.meshgrid(azimuths, elevations)
    level = np.cos(elevation)
    return np.array(
        [level * np.cos(azimuth), level * np.sin(azimuth), np.sin(elevation)], np.float32
    )


def _returns(dtype: DType, rays: Floats, sight: Sight) -> Points:
    points = np.zeros(sight.ranges.shape, dtype)
    points["x"], points["y"], points["z"] = rays * sight.ranges
    return points


def sweep(sensor: model.Lidar, time: float) -> Points:
    """One turn about `time`, from the rear. Each point is seen from where the lidar then was.

    As drivers do, it times the points from the start of the turn.
    """
    assert sensor.intrinsics
    assert sensor.intrinsics.vertical_resolution
    elevations = np.array(sensor.intrinsics.vertical_resolution.elevation_channel_mapping)
    shares = np.linspace(
        -0.5, 0.5, round(2 * np.pi / (sensor.intrinsics.horizontal_resolution or 1)), endpoint=False
    )
    shares += (shares[1] - shares[0]) / 2
    rays = _fan(-2 * np.pi * shares, elevations)
    sight, _ = _look(sensor.extrinsics, rays, time + shares * PERIOD)
    points = _returns(_LIDAR_POINT, rays, sight)
    points["intensity"] = sight.colours.mean(axis=2) / 255
    points["time"] = (shares + 0.5) * PERIOD
    points["ring"] = np.arange(len(elevations))[:, None]
    return points.T[sight.ranges.T < _LIDAR_RANGE]


def scan(sensor: model.Radar, time: float) -> Points:
    """Returns from all but walls and the ground. Doppler is positive when the range grows."""
    rays, times = _fan(_RADAR_AZIMUTHS, _RADAR_ELEVATIONS), np.array([time])
    sight, directions = _look(sensor.extrinsics, rays, times)
    solids = street.solids_at(time)
    (vehicle,), (linear,), (angular,) = street.ego_motion(times)
    own = linear + np.cross(angular, vehicle[:3, :3] @ typed("Floats", sensor.extrinsics)[:3, 3])
    relative = np.array([solid.velocity for solid in solids])[sight.solids] - own
    points = _returns(_RADAR_POINT, rays, sight)
    points["doppler_velocity"] = np.einsum("rci,irc->rc", relative, directions)
    points["rcs"] = 10 * np.log10([solid.size[1] * solid.size[2] for solid in solids])[sight.solids]
    wall = np.array([solid.look == "building" for solid in solids])[sight.solids]
    return np.asarray(points[(sight.solids >= 0) & ~wall & (sight.ranges < _RADAR_RANGE)])
