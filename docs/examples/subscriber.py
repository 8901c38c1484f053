"""Answers each cloud with its nearest point. It fits `play --lockstep top=/nearest`."""

import numpy as np
import rclpy
from geometry_msgs.msg import Point, PointStamped
from sensor_msgs.msg import PointCloud2
from sensor_msgs_py import point_cloud2

rclpy.init()
node = rclpy.create_node("nearest")
publisher = node.create_publisher(PointStamped, "/nearest", 10)


def answer(cloud: PointCloud2) -> None:
    points = point_cloud2.read_points(cloud, ("x", "y", "z"), skip_nans=True)
    xyz = np.column_stack([points[axis] for axis in "xyz"])
    x, y, z = xyz[np.linalg.norm(xyz, axis=1).argmin()].tolist()
    print(f"{len(points)} points; the nearest is at {x:.1f}, {y:.1f}, {z:.1f}", flush=True)
    publisher.publish(PointStamped(header=cloud.header, point=Point(x=x, y=y, z=z)))


node.create_subscription(PointCloud2, "/lidars/top/points", answer, 10)
rclpy.spin(node)
