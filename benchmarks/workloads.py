"""Large scenes made from the demo street. Each is made once and kept for the run."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
from msgspec.structs import replace
from numpy.lib.recfunctions import repack_fields, require_fields
from rosbags.rosbag2 import StoragePlugin, Writer

from mimic_ros import scene_to_bag
from mimic_ros.datasets.demo import sensors, street
from mimic_ros.datasets.demo.generate import TIME_ORIGIN
from mimic_ros.geometry.arrays import Floats, Pixels, Points
from mimic_ros.geometry.poses import matrices_from_poses, poses_from_matrices
from mimic_ros.kinds.camera.camera_info import encode_camera_info
from mimic_ros.kinds.camera.messages import encode_raw
from mimic_ros.kinds.cloud.point_cloud2 import encode_cloud
from mimic_ros.ros import cdr, types
from mimic_ros.scene import model
from mimic_ros.scene.formats.ply import ply_parts
from mimic_ros.scene.formats.scene_json import write_json

_VIEWS = 8  # Rendered once, and then written again and again as distinct files.


@cache
def pictures() -> list[Pixels]:
    """1600x900 views with sensor noise, so that they compress like photographs."""
    camera, random = sensors.cameras(1600, 900)[0], np.random.default_rng(0)
    rays = sensors.camera_rays(camera.lens())
    views = [sensors.photograph(camera, rays, index * 0.7) for index in range(_VIEWS)]
    grain = [cv2.GaussianBlur(random.normal(0, 6, view.shape), (3, 3), 0.6) for view in views]
    return [
        (view + noise).clip(0, 255).astype(np.uint8)
        for view, noise in zip(views, grain, strict=True)
    ]


@cache
def sweeps() -> list[Points]:
    """Sweeps of 120,000 points, with time and ring."""
    return [
        sensors.sweep(sensors.lidar(64, 2000), index * 0.7)[:120_000] for index in range(_VIEWS)
    ]


def trajectory(times: Floats, number: int = 0) -> model.WorldTrajectory:
    """A gentle curve in three dimensions, different for each number."""
    angle = 0.02 * times + number
    radius = 300 + number % 200
    position = [radius * np.sin(angle), -radius * np.cos(angle), np.sin(0.3 * angle)]
    turn = [0.01 * np.sin(times), 0.01 * np.cos(times), np.sin(angle / 2), np.cos(angle / 2)]
    return model.WorldTrajectory(
        timestamps=times, object2world=matrices_from_poses(np.stack(position + turn, 1))
    )


def actor(number: int, times: Floats) -> model.Actor:
    """One of the demo's actors on a curve of its own."""
    body = street.BODIES[number % len(street.BODIES)]
    size = model.ActorDimensions(length=body.size[0], width=body.size[1], height=body.size[2])
    return model.Actor(
        id=number,
        dimensions=size,
        boxtype=body.boxtype,
        dynamic=True,
        trajectory=trajectory(times, number + 1),
    )


def save(
    folder: Path, ego: Floats, actors: list[model.Actor], **groups: list[model.Sensor]
) -> Path:
    """Write scene.json for files that are in place."""
    vehicle = model.EgoVehicle(
        trajectory=trajectory(ego), sensors=model.Sensors(**{"cameras": []} | groups)
    )
    folder.mkdir(exist_ok=True)
    write_json(
        model.Scene(time_origin_ns=TIME_ORIGIN, ego_vehicle=vehicle, actors=actors),
        folder / "scene.json",
        folder,
    )
    return folder


def files(
    folder: Path, suffix: str, contents: list[bytes], times: Floats
) -> list[dict[str, object]]:
    """Write a file for each time, and give the attributes of its frame."""
    folder.mkdir(parents=True)
    frames = []
    for index, time in enumerate(times.round(9).tolist()):
        (path := folder / f"{index:06d}.{suffix}").write_bytes(contents[index % len(contents)])
        frames.append({"filepath": path, "timestamp": time})
    return frames


def jpeg_cameras(
    folder: Path, count: int, times: Floats, views: list[Pixels], lens: int = 0
) -> list[model.Camera]:
    """Copies of one of the demo's cameras, firing one after another."""
    jpegs = [
        cv2.imencode(".jpg", view, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes() for view in views
    ]
    camera = sensors.cameras(*views[0].shape[1::-1])[lens]
    return [
        replace(
            camera,
            id=number,
            name=f"camera_{number}",
            images_data=[
                model.ImageData(**frame)
                for frame in files(
                    folder / f"cameras/camera_{number}", "jpg", jpegs, times + 0.09 * number / count
                )
            ],
        )
        for number in range(count)
    ]


@cache
def sensor_heavy(work: Path, seconds: int) -> Path:
    """Six 1600x900 JPEG cameras and a 120,000-point lidar at 10 Hz, poses at 100 Hz, 60 actors."""
    folder, ticks = work / f"sensors_{seconds}", np.arange(seconds * 10) / 10
    clouds = [
        b"".join(ply_parts(repack_fields(each[["x", "y", "z", "intensity"]]))) for each in sweeps()
    ]
    frames = files(folder / "lidars/top", "ply", clouds, ticks + 0.05)
    lidar = replace(
        sensors.lidar(64, 2000),
        lidar_pcds_data=[model.LidarPointCloudData(**each) for each in frames],
    )
    return save(
        folder,
        np.arange(seconds * 100 + 1) / 100,
        [actor(number, ticks) for number in range(60)],
        cameras=jpeg_cameras(folder, 6, ticks, pictures()),
        lidars=[lidar],
    )


@cache
def actor_heavy(work: Path, seconds: int) -> Path:
    """200 actors and the ego vehicle at 10 Hz."""
    ticks = np.arange(seconds * 10) / 10
    return save(work / f"actors_{seconds}", ticks, [actor(number, ticks) for number in range(200)])


POSES_A_SECOND = {sensor_heavy: 700, actor_heavy: 2010}


def bag_of(scene: Path, storage: str = "mcap", compression: str = "none") -> Path:
    """The product's bag of a scene."""
    path = scene.with_name(f"{scene.name}_{storage}_{compression}")
    return (
        path
        if path.exists()
        else scene_to_bag(scene, path, storage=storage, compression=compression).path
    )


@cache
def drivers_bag(work: Path, seconds: int) -> Path:
    """Someone else's bag: two raw 1600x900 cameras and padded clouds at 10 Hz, TF at 100 Hz."""
    path, links = work / f"drivers_{seconds}", {}
    padded = {
        "names": ["x", "y", "z", "intensity", "ring", "time"],
        "offsets": [0, 4, 8, 16, 20, 24],
    }
    layout = np.dtype(padded | {"formats": ["f4", "f4", "f4", "f4", "u2", "f4"], "itemsize": 32})
    clouds = [require_fields(each, layout) for each in sweeps()]
    lens = sensors.cameras(1600, 900)[0].lens()
    poses = poses_from_matrices(trajectory(np.arange(seconds * 100 + 1) / 100).object2world)

    def write(topic: str, kind: str, time: int, *parts: bytes) -> None:
        if topic not in links:
            links[topic] = bag.add_connection(topic, kind, typestore=types.typestore(kind))
        bag.write(links[topic], time, b"".join(parts))

    def transforms(time: int, parent: str, children: list[str], pose: Floats) -> bytes:
        return cdr.encode(
            types.TRANSFORMS,
            [[(cdr.header(parent, time), each, cdr.pose(pose)) for each in children]],
        )

    with Writer(path, version=8, storage_plugin=StoragePlugin.MCAP) as bag:
        mounted = transforms(
            TIME_ORIGIN, "base_link", ["left", "right", "lidar"], np.array([1, 0, 2, 0, 0, 0, 1])
        )
        write("/tf_static", types.TRANSFORMS, TIME_ORIGIN, mounted)
        for step, pose in enumerate(poses):
            time, view = TIME_ORIGIN + step * 10**7, step // 10 % _VIEWS
            write("/tf", types.TRANSFORMS, time, transforms(time, "odom", ["base_link"], pose))
            if step % 10 == 5:
                write(
                    "/lidar/points",
                    types.CLOUD,
                    time,
                    *encode_cloud("lidar", time, clouds[view], 1, True),
                )
                for side in ("left", "right"):
                    info = cdr.restamped(encode_camera_info(side, lens, 1600, 900), time)
                    write(f"/{side}/camera_info", types.CAMERA_INFO, time, info)
                    write(
                        f"/{side}/image_raw",
                        types.IMAGE,
                        time,
                        *encode_raw(side, time, pictures()[view]),
                    )
    return path
