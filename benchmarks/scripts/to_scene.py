"""Bag to scene as a competent user would write it: rosbags, plyfile and OpenCV.

It reads only the topics that it needs, and checks nothing.
Usage: to_scene.py BAG SCENE [START DURATION]
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from numpy.lib.recfunctions import repack_fields
from plyfile import PlyData, PlyElement
from rosbags.highlevel import AnyReader

CODES = dict(enumerate(["i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"], 1))
folder = Path(sys.argv[2])
frames, calibrations, mountings, actors = defaultdict(list), {}, {}, {}
ego = {"timestamps": [], "object2world": []}


def seconds(header):
    return header.stamp.sec + header.stamp.nanosec / 1e9


def matrix(at, turn):
    x, y, z, w = turn.x, turn.y, turn.z, turn.w
    return [
        [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w), at.x],
        [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w), at.y],
        [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y), at.z],
        [0, 0, 0, 1],
    ]


def extend(trajectory, header, at, turn):
    trajectory["timestamps"].append(seconds(header))
    trajectory["object2world"].append(matrix(at, turn))


def new_file(kind, header, suffix):
    listed = frames[kind, header.frame_id]
    if not listed:
        (folder / kind / header.frame_id).mkdir(parents=True)
    listed.append(
        {
            "filepath": f"{kind}/{header.frame_id}/{len(listed):06d}.{suffix}",
            "timestamp": seconds(header),
        }
    )
    return folder / listed[-1]["filepath"]


def take(topic, kind, message):
    if kind == "CompressedImage":
        new_file("cameras", message.header, "jpg").write_bytes(message.data)
    elif kind == "Image":
        cv2.imwrite(
            str(new_file("cameras", message.header, "png")),
            message.data.reshape(message.height, message.width, 3),
        )
    elif kind == "CameraInfo":
        fx, _, cx, _, fy, cy = message.k[:6].tolist()
        size = {"width": message.width, "height": message.height}
        calibrations[message.header.frame_id] = {
            "fx": fx,
            "fy": fy,
            "cx": cx + 0.5,
            "cy": cy + 0.5,
            **size,
        }
    elif kind == "PointCloud2":
        layout = {
            "names": [field.name for field in message.fields],
            "formats": [CODES[field.datatype] for field in message.fields],
            "offsets": [field.offset for field in message.fields],
            "itemsize": message.point_step,
        }
        points = repack_fields(np.frombuffer(message.data, np.dtype(layout)))
        PlyData([PlyElement.describe(points, "vertex")]).write(
            new_file("lidars", message.header, "ply")
        )
    elif kind == "Odometry":
        extend(ego, message.header, message.pose.pose.position, message.pose.pose.orientation)
    elif kind == "Detection3DArray":
        for found in message.detections:
            if found.id not in actors:
                size = found.bbox.size
                actors[found.id] = {
                    "id": found.id,
                    "dimensions": {"length": size.x, "width": size.y, "height": size.z},
                    "boxtype": found.results[0].hypothesis.class_id,
                    "dynamic": True,
                    "trajectory": {"timestamps": [], "object2world": []},
                }
            extend(
                actors[found.id]["trajectory"],
                message.header,
                found.bbox.center.position,
                found.bbox.center.orientation,
            )
    else:
        for link in message.transforms:
            if topic == "/tf_static":
                mountings[link.child_frame_id] = matrix(
                    link.transform.translation, link.transform.rotation
                )
            elif link.child_frame_id == "base_link":
                extend(ego, link.header, link.transform.translation, link.transform.rotation)


with AnyReader([Path(sys.argv[1])]) as bag:
    unused = (
        "/ego/path",
        "/actors/markers",
        "/mimic/scene",
        "/mimic/details",
        *["/tf"] * ("/ego/odometry" in bag.topics),
    )
    start = bag.start_time + int(float(sys.argv[3]) * 1e9) if sys.argv[3:] else None
    stop = start + int(float(sys.argv[4]) * 1e9) if sys.argv[3:] else None
    for link, _, data in bag.messages(
        [each for each in bag.connections if each.topic not in unused], start, stop
    ):
        take(link.topic, link.msgtype.rpartition("/")[2], bag.deserialize(data, link.msgtype))

sensors = {"cameras": [], "lidars": []}
for number, ((kind, name), listed) in enumerate(frames.items()):
    lens = {"camera_model": "pinhole", "intrinsics": calibrations.get(name), "images_data": listed}
    rest = lens if kind == "cameras" else {"lidar_pcds_data": listed}
    sensors[kind].append({"id": number, "name": name, "extrinsics": mountings.get(name), **rest})
folder.mkdir(exist_ok=True)
scene = {
    "format_version": 1,
    "ego_vehicle": {"trajectory": ego, "sensors": sensors},
    "actors": list(actors.values()),
}
(folder / "scene.json").write_text(json.dumps(scene))
