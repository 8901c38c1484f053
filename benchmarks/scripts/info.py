"""What a bag holds, as a competent user would find out with rosbags: rates, distance and actors.

Usage: info.py BAG
"""

import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from rosbags.highlevel import AnyReader

KINDS = ("Image", "CompressedImage", "PointCloud2", "Odometry", "Detection3DArray")
stamps, positions, actors = defaultdict(list), [], {}

with AnyReader([Path(sys.argv[1])]) as bag:
    links = [each for each in bag.connections if each.msgtype.rpartition("/")[2] in KINDS]
    for link, _, data in bag.messages(links):
        message = bag.deserialize(data, link.msgtype)
        stamps[link.topic].append(message.header.stamp.sec + message.header.stamp.nanosec / 1e9)
        if link.msgtype.endswith("Odometry"):
            at = message.pose.pose.position
            positions.append((at.x, at.y, at.z))
        for found in getattr(message, "detections", ()):
            actors[found.id] = found.results[0].hypothesis.class_id

for topic, times in stamps.items():
    print(topic, len(times), 1 / np.median(np.diff(times)))
print(np.linalg.norm(np.diff(positions, axis=0), axis=1).sum(), Counter(actors.values()))
