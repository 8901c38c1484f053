"""Scene to bag as a competent user would write it: plyfile, message objects, rosbags' writer.

It writes the product's topics for a scene of pinhole cameras, clouds and actors, and checks
nothing. Usage: to_bag.py SCENE BAG [mcap|sqlite3] [none|zstd]
"""

import json
import sys
from collections import defaultdict
from functools import partial
from math import copysign, sqrt
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from plyfile import PlyData
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

store = get_typestore(Stores.ROS2_HUMBLE)
for name, text in {
    "ObjectHypothesis": "string class_id\nfloat64 score",
    "ObjectHypothesisWithPose": "ObjectHypothesis hypothesis\n"
    "geometry_msgs/PoseWithCovariance pose",
    "BoundingBox3D": "geometry_msgs/Pose center\ngeometry_msgs/Vector3 size",
    "Detection3D": "std_msgs/Header header\nObjectHypothesisWithPose[] results\n"
    "BoundingBox3D bbox\nstring id",
    "Detection3DArray": "std_msgs/Header header\nDetection3D[] detections",
}.items():
    store.register(get_types_from_msg(text, f"vision_msgs/msg/{name}"))
m = SimpleNamespace(**{name.rpartition("/")[2]: kind for name, kind in store.types.items()})
NO_BYTES, NO_COVARIANCE = np.empty(0, np.uint8), np.zeros(36)
DATATYPES = {"i1": 1, "u1": 2, "i2": 3, "u2": 4, "i4": 5, "u4": 6, "f4": 7, "f8": 8}

folder = Path(sys.argv[1])
scene = json.loads((folder / "scene.json").read_text())
sensors, ego = scene["ego_vehicle"]["sensors"], scene["ego_vehicle"]["trajectory"]


def header(time, frame):
    return m.Header(m.Time(*divmod(time, 10**9)), frame)


def nanoseconds(seconds):
    return scene["time_origin_ns"] + round(seconds * 1e9)


def pose(matrix):
    # By hand, since a library call for each pose would make this script slower than it need be.
    (xx, xy, xz, x), (yx, yy, yz, y), (zx, zy, zz, z), _ = matrix
    turn = m.Quaternion(
        copysign(sqrt(max(0, 1 + xx - yy - zz)) / 2, zy - yz),
        copysign(sqrt(max(0, 1 - xx + yy - zz)) / 2, xz - zx),
        copysign(sqrt(max(0, 1 - xx - yy + zz)) / 2, yx - xy),
        sqrt(max(0, 1 + xx + yy + zz)) / 2,
    )
    return m.Pose(m.Point(x, y, z), turn)


def transform(time, parent, child, at):
    offset = m.Vector3(at.position.x, at.position.y, at.position.z)
    return m.TransformStamped(header(time, parent), child, m.Transform(offset, at.orientation))


def marker(head, space, number, shape, at, scale, text=""):
    return m.Marker(
        head, space, number, shape, 0, at, scale, m.ColorRGBA(0.2, 0.6, 1, 0.5), m.Duration(0, 0),
        False, [], [], "", m.CompressedImage(head, "", NO_BYTES), [], text, "",
        m.MeshFile("", NO_BYTES), False,
    )  # fmt: skip


def write_constants(time):
    links = [
        transform(time, "base_link", sensor["name"], pose(sensor["extrinsics"]))
        for group in sensors.values()
        for sensor in group or ()
    ]
    write("/tf_static", time, m.TFMessage(links))
    write("/mimic/scene", time, m.String(json.dumps({"time_origin_ns": scene["time_origin_ns"]})))
    names = {actor["id"]: actor["boxtype"] for actor in scene["actors"]}
    write("/mimic/details", time, m.String(json.dumps(names)))
    steps = [m.PoseStamped(header(time, "map"), pose(each)) for each in ego["object2world"][::10]]
    write("/ego/path", time, m.Path(header(time, "map"), steps))


def write_ego(time, matrix):
    at, still = pose(matrix), m.Vector3(0, 0, 0)
    write("/tf", time, m.TFMessage([transform(time, "map", "base_link", at)]))
    twist = m.TwistWithCovariance(m.Twist(still, still), NO_COVARIANCE)
    placed = m.PoseWithCovariance(at, NO_COVARIANCE)
    write("/ego/odometry", time, m.Odometry(header(time, "map"), "base_link", placed, twist))


def write_image(time, camera, path):
    head, size = header(time, camera["name"]), camera["intrinsics"]
    k = np.array([[size["fx"], 0, size["cx"] - 0.5], [0, size["fy"], size["cy"] - 0.5], [0, 0, 1]])
    p, whole = np.hstack([k, np.zeros((3, 1))]).ravel(), m.RegionOfInterest(0, 0, 0, 0, False)
    info = m.CameraInfo(
        head, size["height"], size["width"], "plumb_bob", np.zeros(5), k.ravel(),
        np.eye(3).ravel(), p, 0, 0, whole,
    )  # fmt: skip
    write(f"/cameras/{camera['name']}/camera_info", time, info)
    image = m.CompressedImage(head, "jpeg", np.fromfile(folder / path, np.uint8))
    write(f"/cameras/{camera['name']}/image_raw/compressed", time, image)


def write_cloud(time, topic, frame, path):
    points = PlyData.read(folder / path)["vertex"].data
    fields = [
        m.PointField(name, offset, DATATYPES[kind.str[1:]], 1)
        for name, (kind, offset) in points.dtype.fields.items()
    ]
    data = np.asarray(points).view(np.uint8)
    cloud = m.PointCloud2(
        header(time, frame), 1, len(points), fields, False, points.itemsize, len(data), data, True
    )
    write(topic, time, cloud)


def write_actors(time, present):
    head, links, detections, markers = header(time, "map"), [], [], []
    for number, actor, matrix in present:
        at, size = pose(matrix), m.Vector3(*actor["dimensions"].values())
        links.append(transform(time, "map", f"actor_{actor['id']}", at))
        result = m.ObjectHypothesisWithPose(
            m.ObjectHypothesis(actor["boxtype"], 1.0), m.PoseWithCovariance(at, NO_COVARIANCE)
        )
        detections.append(
            m.Detection3D(head, [result], m.BoundingBox3D(at, size), str(actor["id"]))
        )
        markers.append(marker(head, "boxes", number, 1, at, size))
        markers.append(marker(head, "labels", number, 9, at, size, str(actor["id"])))
    write("/tf", time, m.TFMessage(links))
    write("/actors", time, m.Detection3DArray(head, detections))
    write("/actors/markers", time, m.MarkerArray(markers))


def write(topic, time, message):
    kind = message.__msgtype__
    if topic not in connections:
        connections[topic] = bag.add_connection(topic, kind, typestore=store)
    bag.write(connections[topic], time, store.serialize_cdr(message, kind))


events = [(ego["timestamps"][0], write_constants)]
events += [
    (t, write_ego, each) for t, each in zip(ego["timestamps"], ego["object2world"], strict=True)
]
for camera in sensors["cameras"]:
    events += [
        (each["timestamp"], write_image, camera, each["filepath"]) for each in camera["images_data"]
    ]
for kind in ("lidar", "radar"):
    for sensor in sensors[f"{kind}s"] or ():
        route = (f"/{kind}s/{sensor['name']}/points", sensor["name"])
        events += [
            (each["timestamp"], write_cloud, *route, each["filepath"])
            for each in sensor[f"{kind}_pcds_data"]
        ]
snapshots = defaultdict(list)
for number, actor in enumerate(scene["actors"]):
    track = actor["trajectory"]
    for seconds, matrix in zip(track["timestamps"], track["object2world"], strict=True):
        snapshots[seconds].append((number, actor, matrix))
events += [(seconds, write_actors, present) for seconds, present in snapshots.items()]

storage, compression = [*sys.argv[3:], *["mcap", "none"][len(sys.argv) - 3 :]]
connections, bag = {}, Writer(sys.argv[2], version=8, storage_plugin=StoragePlugin[storage.upper()])
if compression == "zstd":
    bag.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
with bag:
    if compression == "zstd":
        bag.storage.compressor = partial(bag.storage.compressor, level=1)  # As the product does.
    for seconds, function, *arguments in sorted(events, key=lambda event: event[0]):
        function(nanoseconds(seconds), *arguments)
