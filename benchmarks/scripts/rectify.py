"""Rectifies a scene's JPEG cameras into a bag with `cv2.undistort`. Usage: rectify.py SCENE BAG"""

import json
import sys
from pathlib import Path

import cv2
import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

store, folder = get_typestore(Stores.ROS2_HUMBLE), Path(sys.argv[1])
scene, kind = json.loads((folder / "scene.json").read_text()), "sensor_msgs/msg/CompressedImage"
with Writer(sys.argv[2], version=8, storage_plugin=StoragePlugin.MCAP) as bag:
    for camera in scene["ego_vehicle"]["sensors"]["cameras"]:
        link = bag.add_connection(
            f"/cameras/{camera['name']}/image_rect/compressed", kind, typestore=store
        )
        size, terms = camera["intrinsics"], camera["distortion_parameters"]
        k = np.array(
            [[size["fx"], 0, size["cx"] - 0.5], [0, size["fy"], size["cy"] - 0.5], [0, 0, 1]]
        )
        d = np.array([terms[name] for name in ("k1", "k2", "p1", "p2", "k3")])
        for image in camera["images_data"]:
            time = scene["time_origin_ns"] + round(image["timestamp"] * 1e9)
            data = cv2.imencode(
                ".jpg", cv2.undistort(cv2.imread(str(folder / image["filepath"])), k, d)
            )[1]
            header = store.types["std_msgs/msg/Header"](
                store.types["builtin_interfaces/msg/Time"](*divmod(time, 10**9)), camera["name"]
            )
            bag.write(
                link,
                time,
                store.serialize_cdr(store.types[kind](header, "jpeg", data.ravel()), kind),
            )
