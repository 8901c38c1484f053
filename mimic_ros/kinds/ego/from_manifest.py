"""The vehicle's poses in a bag of ours."""

import numpy as np

from mimic_ros.geometry.arrays import distinct
from mimic_ros.geometry.poses import agree, rotate
from mimic_ros.geometry.track import Track
from mimic_ros.ros import types
from mimic_ros.stream.context import Context, Ego
from mimic_ros.stream.manifest_v2 import Manifest


def declared_ego(context: Context, manifest: Manifest) -> Ego:
    """Odometry, and TF wherever cutting or filtering has left frames without that."""
    frames, constants = manifest.wiring.frames, manifest.scene.ego_vehicle.trajectory
    ego = Ego(frames.world, frames.vehicle, geodetic_origin=manifest.scene.geodetic_origin)
    velocities = np.empty((2, 0, 3))
    series = context.streams.busiest(manifest.wiring.topics.odometry)
    if series and series.type == types.ODOMETRY:
        context.findings.take(series.topic, "ego poses")
        context.tree.used.add(series)
        ego.track = series.track()
        twists = np.nan_to_num(series.values[series.pose_rows(), 7:]).clip(-1e300, 1e300)
        velocities = np.array(
            [rotate(ego.track.poses, part) for part in (twists[:, :3], twists[:, 3:])]
        )
    edge, own = context.tree.edges.get(frames.vehicle), ego.track
    if edge and edge.link.frame == frames.world and not edge.link.static:
        context.tree.used.add(edge.link)
        poses, known = own.at(edge.track.instants)
        extra = edge.track[~known | (len(own) == 1 and ~agree(poses, edge.track.poses))]
        if len(extra):
            instants = distinct(own.instants, extra.instants)
            ego.track = Track(instants, np.empty((len(instants), 7)))
            kept = np.isin(instants, own.instants)
            ego.track.poses[kept] = own.poses
            ego.track.poses[~kept] = extra.poses[~np.isin(extra.instants, own.instants)]
            sent, velocities = velocities, np.array(ego.track.velocities())
            velocities[:, kept] = sent
    if len(own) or not len(ego.track):
        ego.linear = None if constants.linear_velocity is None else velocities[0]
        ego.angular = None if constants.angular_velocity is None else velocities[1]
    return ego
