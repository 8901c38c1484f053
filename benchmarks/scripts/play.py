"""A plain typed rclpy player: build each message, sleep until it is due, publish it.

Usage: play.py SCENE LOG. The log gets each message's topic, due time and publish time.
"""

import array
import json
import sys
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import rclpy
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Pose, Quaternion, Transform, TransformStamped, Vector3
from nav_msgs.msg import Odometry
from plyfile import PlyData
from rosgraph_msgs.msg import Clock
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, CompressedImage, PointCloud2, PointField
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import BoundingBox3D, Detection3D, Detection3DArray, ObjectHypothesisWithPose
from visualization_msgs.msg import Marker, MarkerArray

folder = Path(sys.argv[1])
scene = json.loads((folder / "scene.json").read_text())
sensors = scene["ego_vehicle"]["sensors"]


def poses(trajectory):
    matrices = np.array(trajectory["object2world"])
    rows = np.hstack([matrices[:, :3, 3], Rotation.from_matrix(matrices[:, :3, :3]).as_quat()])
    return zip(trajectory["timestamps"], rows.tolist(), strict=True)


def placed(stamp, child, row):
    x, y, z, qx, qy, qz, qw = row
    turn, header = Quaternion(x=qx, y=qy, z=qz, w=qw), Header(stamp=stamp, frame_id="map")
    link = Transform(translation=Vector3(x=x, y=y, z=z), rotation=turn)
    return TransformStamped(header=header, child_frame_id=child, transform=link), Pose(
        position=Point(x=x, y=y, z=z), orientation=turn
    )


def ego(stamp, row):
    link, pose = placed(stamp, "base_link", row)
    odometry = Odometry(header=link.header, child_frame_id="base_link")
    odometry.pose.pose = pose
    return {"/tf": TFMessage(transforms=[link]), "/ego/odometry": odometry}


def image(stamp, camera, path):
    header = Header(stamp=stamp, frame_id=camera["name"])
    size = camera["intrinsics"]
    space = f"/cameras/{camera['name']}"
    k = [size["fx"], 0.0, size["cx"], 0.0, size["fy"], size["cy"], 0.0, 0.0, 1.0]
    data = array.array("B", (folder / path).read_bytes())
    return {
        f"{space}/camera_info": CameraInfo(
            header=header, width=size["width"], height=size["height"], k=k
        ),
        f"{space}/image_raw/compressed": CompressedImage(header=header, format="jpeg", data=data),
    }


def cloud(stamp, lidar, path):
    points = PlyData.read(folder / path)["vertex"].data
    fields = [
        PointField(name=name, offset=offset, datatype=7, count=1)
        for name, (_, offset) in points.dtype.fields.items()
    ]
    message = PointCloud2(
        header=Header(stamp=stamp, frame_id=lidar["name"]),
        height=1,
        width=len(points),
        fields=fields,
    )
    message.point_step = points.itemsize
    message.row_step = points.nbytes
    message.data = array.array("B", points.tobytes())
    return {f"/lidars/{lidar['name']}/points": message}


def actors(stamp, present):
    links, detections, markers = [], [], []
    for actor, row in present:
        link, pose = placed(stamp, f"actor_{actor['id']}", row)
        size = Vector3(**dict(zip("xyz", actor["dimensions"].values(), strict=True)))
        result = ObjectHypothesisWithPose()
        result.hypothesis.class_id, result.pose.pose = actor["boxtype"], pose
        links.append(link)
        detections.append(
            Detection3D(
                header=link.header,
                results=[result],
                bbox=BoundingBox3D(center=pose, size=size),
                id=str(actor["id"]),
            )
        )
        markers += [
            Marker(header=link.header, ns=space, id=actor["id"], type=shape, pose=pose, scale=size)
            for space, shape in (("boxes", 1), ("labels", 9))
        ]
    return {
        "/tf": TFMessage(transforms=links),
        "/actors": Detection3DArray(detections=detections),
        "/actors/markers": MarkerArray(markers=markers),
    }


events = [(seconds, ego, row) for seconds, row in poses(scene["ego_vehicle"]["trajectory"])]
events += [
    (each["timestamp"], image, camera, each["filepath"])
    for camera in sensors["cameras"]
    for each in camera["images_data"]
]
events += [
    (each["timestamp"], cloud, lidar, each["filepath"])
    for lidar in sensors["lidars"]
    for each in lidar["lidar_pcds_data"]
]
snapshots = defaultdict(list)
for one in scene["actors"]:
    for seconds, row in poses(one["trajectory"]):
        snapshots[seconds].append((one, row))
events += [(seconds, actors, present) for seconds, present in snapshots.items()]
events.sort(key=lambda event: event[0])

rclpy.init()
node, publishers, log = rclpy.create_node("script"), {}, []
clock = node.create_publisher(Clock, "/clock", 10)
for _, build, *arguments in events[:100]:
    for topic, message in build(Time(), *arguments).items():
        publishers[topic] = publishers.get(topic) or node.create_publisher(
            type(message), topic, 400
        )
start = time.time() + 3.5
for seconds, build, *arguments in events:
    whole, rest = divmod(scene["time_origin_ns"] + round(seconds * 1e9), 10**9)
    messages = build(Time(sec=whole, nanosec=rest), *arguments)
    time.sleep(max(start + seconds - time.time(), 0))
    clock.publish(Clock(clock=Time(sec=whole, nanosec=rest)))
    for topic, message in messages.items():
        log.append((topic, start + seconds, time.time()))
        publishers[topic].publish(message)
time.sleep(1)
Path(sys.argv[2]).write_text(json.dumps(log))
