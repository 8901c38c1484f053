"""Traffic lights as detections, as markers and as OSI."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from mimic_ros.geometry.arrays import Floats
from mimic_ros.geometry.poses import IDENTITY_POSE, poses_from_matrices
from mimic_ros.ros import cdr, markers, types
from mimic_ros.ros.templates import Template
from mimic_ros.ros.types import Bytes
from mimic_ros.scene.bulbs import Disc, bulb_to_vehicle, class_name
from mimic_ros.scene.formats.osi import placement

# A cylinder's axis is its z, and a bulb's view normal is its x.
_CYLINDER_TO_BULB = np.array([[0.0, 0, 1, 0], [1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, 1]])
_NOWHERE = IDENTITY_POSE + np.array([np.nan] * 3 + [0] * 4)


def encode_osi(data: bytes) -> list[Bytes]:
    """A `UInt8MultiArray` around a serialized `SensorData`."""
    return [_osi_prefix(), cdr.LENGTH.pack(len(data)), data]


@cache
def _osi_prefix() -> bytes:
    return cdr.encode(types.BYTE_ARRAY, {})[: -cdr.LENGTH.size]


def encode_detections(vehicle: str, stamp: int, data: Any) -> bytes:
    """A `SensorData`'s bulbs in the vehicle frame. One with no position lies at NaN."""
    header, sensor2vehicle = cdr.header(vehicle, stamp), placement(data.mounting_position)
    detections = []
    for light in data.traffic_light:
        matrix = bulb_to_vehicle(light, sensor2vehicle)
        pose = cdr.pose((_NOWHERE if matrix is None else poses_from_matrices(matrix)).tolist())
        placed = (pose, _covariance(light.base_rmse, sensor2vehicle[:3, :3]))
        results = [
            ((class_name(each.classification), each.probability), placed)
            for each in light.candidate
        ]
        size, track = light.base.dimension, light.header.tracking_id
        box = (pose, (size.length, size.width, size.height))
        detections.append(
            (header, results, box, str(track.value) if track.HasField("value") else "")
        )
    return cdr.encode(types.DETECTIONS, (header, detections))


def _covariance(rmse: Any, rotation: Floats) -> Floats:
    position, turn = rmse.position, rmse.orientation
    covariance = np.zeros((6, 6))
    for at, errors in (
        (0, (position.x, position.y, position.z)),
        (3, (turn.roll, turn.pitch, turn.yaw)),
    ):
        if any(errors):
            # An error of the largest double, for "unknown", must not square to infinity.
            variances = np.square(np.minimum(np.abs(errors), 1e100))
            covariance[at : at + 3, at : at + 3] = rotation * variances @ rotation.T
    return covariance


def encode_discs(frame: str, stamp: int, discs: Sequence[Disc]) -> bytes:
    """A `MarkerArray` of discs that face along their view normals."""
    bulbs = np.array([disc.matrix for disc in discs]).reshape(-1, 4, 4)
    poses = poses_from_matrices(bulbs @ _CYLINDER_TO_BULB).tolist()
    drawn = [
        markers.marker(
            frame,
            "bulbs",
            number,
            markers.CYLINDER,
            pose=cdr.pose(pose),
            scale=(disc.width, disc.height, disc.depth),
            color=(*disc.colour, 1),
        )
        for number, (disc, pose) in enumerate(zip(discs, poses, strict=True))
    ]
    return Template(markers.picture(frame, drawn)).fill(stamp, ())
