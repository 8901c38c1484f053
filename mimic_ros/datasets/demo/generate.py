"""Writes the demo street as a scene."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from msgspec.structs import astuple
from osi3.osi_sensordata_pb2 import SensorData

from mimic_ros.bag.files import EXTRAS_FILE
from mimic_ros.datasets.demo import sensors, street
from mimic_ros.datasets.navigation import fix_topic, imu_topic
from mimic_ros.geometry.arrays import Floats
from mimic_ros.geometry.geodesy import to_geodetic
from mimic_ros.geometry.poses import invert, matrix_from_euler, poses_from_matrices, rotate
from mimic_ros.geometry.time import SECOND, to_nanoseconds
from mimic_ros.ros.motion import GRAVITY
from mimic_ros.scene import model
from mimic_ros.scene.extra_topics import ExtraTopics, RecordedFrames
from mimic_ros.scene.formats.extras_file import write_extra_topics
from mimic_ros.scene.formats.osi import place
from mimic_ros.scene.formats.osi_files import append_to_trace
from mimic_ros.scene.formats.ply import write_ply
from mimic_ros.scene.formats.scene_json import write_json
from mimic_ros.scene.layout import LIGHTS_FILE, SCENE_FILE
from mimic_ros.util.threads import ordered_map

TIME_ORIGIN = 1_750_000_000 * SECOND
_POSE_RATE, _IMU_RATE = 50, 200
_ORIGIN = model.GeodeticOrigin(latitude=48.1, longitude=11.6, altitude=560.0)


def write_demo(
    folder: Path, seconds: float = 6.0, progress: Callable[[int, int], object] = lambda *_: None
) -> None:
    """Render `seconds` of the drive into a new folder."""
    ticks = np.round(np.arange(round(seconds / sensors.PERIOD) + 1) * sensors.PERIOD, 9)
    middles = np.round(ticks[:-1] + sensors.PERIOD / 2, 9)
    cameras, lidar, radar = sensors.cameras(), sensors.lidar(), sensors.radar()
    shots: list[Callable[[], object]] = []

    def path(sensor: model.Sensor, index: int, suffix: str) -> Path:
        (parent := folder / f"{sensor.kind}s" / sensor.name).mkdir(parents=True, exist_ok=True)
        return parent / f"{index:06d}.{suffix}"

    for camera, delay in zip(cameras, (0, -0.01, 0.01), strict=True):
        # Each camera fires as the lidar's beam passes it.
        rays = sensors.camera_rays(camera.lens())  # type: ignore[arg-type]
        for index, time in enumerate(np.round(middles + delay, 9).tolist()):
            image = model.ImageData(filepath=path(camera, index, "jpg"), timestamp=time)
            camera.images_data.append(image)
            shots.append(partial(_save_image, camera, rays, image))
    for index, time in enumerate(middles.tolist()):
        cloud = model.LidarPointCloudData(
            filepath=path(lidar, index, "ply"),
            timestamp=time,
            egomotion_compensated=False,
            has_missing_points=False,
            stamp_offset=-sensors.PERIOD / 2,
        )
        scan = model.RadarPointCloudData(filepath=path(radar, index, "ply"), timestamp=time)
        lidar.lidar_pcds_data.append(cloud)
        radar.radar_pcds_data.append(scan)
        shots.append(partial(_save_clouds, lidar, radar, index))
    for done, _ in enumerate(ordered_map(lambda shoot: shoot(), shots), 1):
        progress(done, len(shots))

    with (folder / LIGHTS_FILE).open("wb") as file:
        append_to_trace(file, _light_detections(cameras[0], middles))
    write_extra_topics(_navigation(seconds, ticks), folder / EXTRAS_FILE)
    times = np.arange(round(seconds * _POSE_RATE) + 1) / _POSE_RATE
    matrices, linear, angular = street.ego_motion(times)
    trajectory = model.WorldTrajectory(
        timestamps=times, object2world=matrices, linear_velocity=linear, angular_velocity=angular
    )
    scene = model.Scene(
        time_origin_ns=TIME_ORIGIN,
        geodetic_origin=_ORIGIN,
        extra_topics=folder / EXTRAS_FILE,
        traffic_lights=folder / LIGHTS_FILE,
        ego_vehicle=model.EgoVehicle(
            trajectory=trajectory,
            sensors=model.Sensors(cameras=cameras, lidars=[lidar], radars=[radar]),
        ),
        actors=[_actor(number, body, ticks) for number, body in enumerate(street.BODIES)],
    )
    write_json(scene, folder / SCENE_FILE, folder)


def _navigation(seconds: float, ticks: Floats) -> ExtraTopics:
    """An IMU and a GNSS receiver with no noise, both at the vehicle's origin."""
    times, step = np.arange(round(seconds * _IMU_RATE) + 1) / _IMU_RATE, 1e-4
    matrices, _, angular = street.ego_motion(times)
    acceleration = (street.ego_motion(times + step)[1] - street.ego_motion(times - step)[1]) / (
        2 * step
    )
    poses = poses_from_matrices(matrices)
    force = rotate(invert(poses), acceleration + np.array([0, 0, GRAVITY]))
    places = to_geodetic(street.ego_motion(ticks)[0][:, :3, 3], astuple(_ORIGIN))
    topics = [
        imu_topic(
            "/imu/data",
            "base_link",
            TIME_ORIGIN + to_nanoseconds(times),
            np.hstack([poses[:, 3:], angular, force]),
        ),
        fix_topic("/gnss/fix", "base_link", TIME_ORIGIN + to_nanoseconds(ticks), places),
    ]
    return ExtraTopics("demo", topics, RecordedFrames("map", "base_link"))


def _save_image(camera: model.Camera, rays: Floats, image: model.ImageData) -> None:
    pixels = sensors.photograph(camera, rays, image.timestamp)
    Path(str(image.filepath)).write_bytes(
        cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 92])[1].tobytes()
    )


def _save_clouds(lidar: model.Lidar, radar: model.Radar, index: int) -> None:
    cloud, scan = lidar.lidar_pcds_data[index], radar.radar_pcds_data[index]
    write_ply(Path(str(cloud.filepath)), sensors.sweep(lidar, cloud.timestamp))
    write_ply(Path(str(scan.filepath)), sensors.scan(radar, scan.timestamp))


def _actor(number: int, body: street.Body, ticks: Floats) -> model.Actor:
    times = ticks if body.speed else ticks[:1]
    matrices = np.tile(np.eye(4), (len(times), 1, 1))
    matrices[:, :3, :3] = body.rotation
    matrices[:, :3, 3] = body.centre + times[:, None] * body.velocity
    length, width, height = body.size
    return model.Actor(
        id=number,
        name=body.name,
        dimensions=model.ActorDimensions(length=length, width=width, height=height),
        boxtype=body.boxtype,
        original_boxtype=body.label,
        dynamic=bool(body.speed),
        trajectory=model.WorldTrajectory(timestamps=times, object2world=matrices),
    )


def _light_detections(camera: model.Camera, times: Floats) -> Iterator[bytes]:
    """What a detector beside the front camera would report."""
    assert camera.extrinsics is not None
    mounting = matrix_from_euler(camera.extrinsics[:3, 3], (0, 0.02, 0))
    for time, vehicle in zip(times.tolist(), street.ego_motion(times)[0], strict=True):
        data = SensorData()
        data.version.version_major, data.version.version_minor, data.version.version_patch = 3, 8, 0
        data.timestamp.seconds, data.timestamp.nanos = divmod(
            TIME_ORIGIN + int(to_nanoseconds(time)), SECOND
        )
        data.sensor_id.value = 1
        place(data.mounting_position, mounting)
        for number, (colour, centre) in enumerate(street.BULBS.items(), 1):
            light = data.traffic_light.add()
            light.header.tracking_id.value, light.header.existence_probability = number, 1.0
            light.header.measurement_state = light.header.MEASUREMENT_STATE_MEASURED
            place(
                light.base,
                np.linalg.solve(vehicle @ mounting, matrix_from_euler(centre, (0, 0, np.pi))),
            )
            size, error = light.base.dimension, light.base_rmse.position
            size.length = 0.1
            size.width = 2 * street.BULB_RADIUS
            size.height = 2 * street.BULB_RADIUS
            error.x, error.y, error.z = 0.3, 0.05, 0.05
            state = light.candidate.add(probability=1.0).classification
            state.color, state.icon = getattr(state, f"COLOR_{colour.upper()}"), state.ICON_NONE
            state.mode = state.MODE_CONSTANT if colour in street.lit_bulbs(time) else state.MODE_OFF
        yield data.SerializeToString()
