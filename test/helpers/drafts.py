"""Scenes written as a user would: json, Pillow and plyfile, and none of our code."""

import json

import numpy as np
from PIL import Image
from plyfile import PlyData, PlyElement
from scipy.spatial.transform import Rotation

from mimic_ros import scene_to_bag

from .judges import Bag

LOOKING_FORWARD = [[0, 0, 1, 1.5], [-1, 0, 0, 0], [0, -1, 0, 1.2], [0, 0, 0, 1]]
XYZI = [("x", "<f4"), ("y", "<f4"), ("z", "<f4"), ("intensity", "<f4")]


def matrix(xyz=(0, 0, 0), rpy=(0, 0, 0)):
    result = np.eye(4)
    result[:3, :3], result[:3, 3] = Rotation.from_euler("xyz", rpy).as_matrix(), xyz
    return result


def driving(time):
    """10 m/s along x, turning at 0.2 rad/s; counted within each 1000 s, for Unix times."""
    return matrix((10 * (time % 1000), 1, 0), (0, 0, 0.2 * (time % 1000)))


def trajectory(times, pose=driving, **velocities):
    times = [float(time) for time in times]
    return {"timestamps": times, "object2world": [pose(t).tolist() for t in times], **velocities}


def some_points(count=20, dtype=XYZI, seed=0):
    random, points = np.random.default_rng(seed), np.zeros(count, dtype)
    for name in points.dtype.names:
        points[name] = random.uniform(1, 100, points[name].shape)
    return points


def some_pixels(seed=0, shape=(24, 32, 3), dtype=np.uint8):
    return np.random.default_rng(seed).integers(0, np.iinfo(dtype).max, shape, dtype)


def ply_points(path):
    return np.array(PlyData.read(path)["vertex"].data)


class Draft:
    def __init__(self, folder):
        self.folder, self.files, self.bags = folder, 0, 0
        folder.mkdir(parents=True)
        self.sensors = {"cameras": []}
        self.ego = {"trajectory": trajectory(np.arange(100, 121) / 10), "sensors": self.sensors}
        self.json = {"format_version": 1, "ego_vehicle": self.ego, "actors": []}

    def _name(self, suffix):
        self.files += 1
        (self.folder / "data").mkdir(exist_ok=True)
        return f"data/{self.files}.{suffix}"

    def image(self, time, suffix="png", **flags):
        name = self._name(suffix)
        Image.fromarray(some_pixels(self.files)).save(self.folder / name)
        return {"filepath": name, "timestamp": float(time), **flags}

    def cloud(self, time, points=None, **flags):
        name = self._name("ply")
        points = some_points(seed=self.files) if points is None else points
        PlyData([PlyElement.describe(points, "vertex")]).write(self.folder / name)
        return {"filepath": name, "timestamp": float(time), **flags}

    def _add(self, kind, name, attributes):
        group = self.sensors.setdefault(kind, [])
        group.append({"id": len(group), "name": name, **attributes})
        return group[-1]

    def camera(self, name="front", times=(10.5,), **attributes):
        usual = {
            "camera_model": "pinhole",
            "intrinsics": {"fx": 30, "fy": 31, "cx": 16.5, "cy": 12.25, "width": 32, "height": 24},
            "extrinsics": LOOKING_FORWARD,
            "images_data": [self.image(time) for time in times],
        }
        return self._add("cameras", name, usual | attributes)

    def lidar(self, name="top", times=(10.5,), **attributes):
        usual = {
            "extrinsics": matrix((1, 0, 2), (0.01, 0.02, 0.03)).tolist(),
            "lidar_pcds_data": [self.cloud(time) for time in times],
        }
        return self._add("lidars", name, usual | attributes)

    def radar(self, name="bumper", times=(10.5,), **attributes):
        usual = {
            "extrinsics": matrix((3, 0, 0.5)).tolist(),
            "radar_pcds_data": [self.cloud(time) for time in times],
        }
        return self._add("radars", name, usual | attributes)

    def actor(self, name, times, /, **attributes):
        lane = 3 * len(self.json["actors"])
        usual = {
            "id": name,
            "dimensions": {"length": 4, "width": 2, "height": 1.5},
            "boxtype": "vehicle",
            "dynamic": True,
            "trajectory": trajectory(times, lambda time: matrix((0, lane, 0)) @ driving(time)),
        }
        self.json["actors"].append(usual | attributes)
        return self.json["actors"][-1]

    def lights(self, messages, name="lights.osi"):
        serialized = [message.SerializeToString() for message in messages]
        trace = b"".join(len(each).to_bytes(4, "little") + each for each in serialized)
        (self.folder / name).write_bytes(trace)
        self.json["traffic_lights"] = name

    def rig(self, text):
        (path := self.folder.parent / "my_rig.yaml").write_text(text, "utf-8")
        return path

    def save(self):
        (self.folder / "scene.json").write_text(json.dumps(self.json))
        return self.folder

    def bag(self, **options):
        self.bags += 1
        summary = scene_to_bag(self.save(), self.folder.parent / f"bag_{self.bags}", **options)
        bag = Bag(summary.path)
        bag.notes = "\n".join(summary.notes)
        return bag
