"""Rigid transforms, many at a time.

A *matrix* is 4x4. A *pose* is the same transform as ROS sends it: x y z qx qy qz qw.
"""

import math

import numpy as np
from numpy.typing import ArrayLike
from transforms3d.euler import euler2mat, mat2euler

from mimic_ros.geometry.arrays import Flags, Floats

IDENTITY_POSE = np.array([0.0, 0, 0, 0, 0, 0, 1])
# A camera's optical axes (x right, y down, z forward) in x-forward body axes.
OPTICAL_TO_BODY = np.array([[0.0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]])
FARTHEST = 1e9  # Metres. Earth-centred coordinates stay below 1e7.
_BLOCK = 16384  # Keeps temporaries in the cache, and memory flat.


def poses_from_matrices(matrices: Floats) -> Floats:
    """(..., 4, 4) to (..., 7)."""
    flat = matrices.reshape(-1, 4, 4)
    poses = np.empty((len(flat), 7))
    poses[:, :3] = flat[:, :3, 3]
    for start in range(0, len(flat), _BLOCK):
        poses[start : start + _BLOCK, 3:] = _quaternions(flat[start : start + _BLOCK])
    return poses.reshape(*matrices.shape[:-2], 7)


def _quaternions(matrices: Floats) -> Floats:
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = matrices[:, :3, :3].transpose(1, 2, 0)
    # Each row is the quaternion times one of its own parts. The largest part is the most exact.
    rows = np.array(
        [
            [1 + xx - yy - zz, xy + yx, xz + zx, zy - yz],
            [xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx],
            [xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy],
            [zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz],
        ]
    )
    best = rows[np.diagonal(rows).argmax(axis=1), :, np.arange(len(matrices))]
    return _unit(best) * np.where(best[:, 3:] < 0, -1.0, 1.0)


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / _length(vectors))


def _length(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None])


def matrices_from_poses(poses: Floats) -> Floats:
    """(..., 7) to (..., 4, 4). The quaternions need not be of unit length."""
    flat = poses.reshape(-1, 7)
    matrices = np.zeros((len(flat), 4, 4))
    for start in range(0, len(flat), _BLOCK):
        _fill_matrices(matrices[start : start + _BLOCK], flat[start : start + _BLOCK])
    return matrices.reshape(*poses.shape[:-1], 4, 4)


def _fill_matrices(matrices: Floats, poses: Floats) -> None:
    x, y, z, w = _unit(poses[:, 3:]).T
    matrices[:, 0, 0] = 1 - 2 * (y * y + z * z)
    matrices[:, 0, 1] = 2 * (x * y - z * w)
    matrices[:, 0, 2] = 2 * (x * z + y * w)
    matrices[:, 1, 0] = 2 * (x * y + z * w)
    matrices[:, 1, 1] = 1 - 2 * (x * x + z * z)
    matrices[:, 1, 2] = 2 * (y * z - x * w)
    matrices[:, 2, 0] = 2 * (x * z - y * w)
    matrices[:, 2, 1] = 2 * (y * z + x * w)
    matrices[:, 2, 2] = 1 - 2 * (x * x + y * y)
    matrices[:, :3, 3] = poses[:, :3]
    matrices[:, 3, 3] = 1


def matrix_from_euler(xyz: ArrayLike, rpy: ArrayLike = (0, 0, 0)) -> Floats:
    """Roll, pitch and yaw about the fixed x, y and z axes, as in URDF and OSI."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = euler2mat(*np.asarray(rpy).tolist()), xyz
    return matrix


def euler_from_matrix(matrix: Floats) -> tuple[float, float, float]:
    """The roll, pitch and yaw that `matrix_from_euler` takes. Pitched straight up, yaw is 0."""
    rotation = matrix[:3, :3]
    yaw = mat2euler(np.where(np.abs(rotation) < 1e-12, 0, rotation))[2]
    # Near that pitch, yaw is mostly noise. The roll that remains once it is undone makes up for that.
    roll, _, pitch = mat2euler(euler2mat(0, 0, -yaw) @ rotation, "sxzy")
    return roll, pitch, yaw


def camera_yaw(extrinsics: Floats) -> float:
    """The angle of a camera's optical axis, from the vehicle's x axis to the left."""
    return math.atan2(extrinsics[1, 2], extrinsics[0, 2])


def rotate(poses: Floats, vectors: Floats) -> Floats:
    """Turn vectors from each pose's child frame into its parent frame."""
    axis, scalar = poses[..., 3:6], poses[..., 6:]
    twice = 2 * np.cross(axis, vectors)
    return np.asarray(vectors + scalar * twice + np.cross(axis, twice))


def compose(outer: Floats, inner: Floats) -> Floats:
    """`b2c` and `a2b` give `a2c`."""
    position = outer[..., :3] + rotate(outer, inner[..., :3])
    return np.concatenate([position, _multiply(outer[..., 3:], inner[..., 3:])], axis=-1)


def invert(poses: Floats) -> Floats:
    """`a2b` gives `b2a`."""
    inverse = poses * np.array([1.0, 1, 1, -1, -1, -1, 1])
    inverse[..., :3] = -rotate(inverse, poses[..., :3])
    return np.asarray(inverse)


def _multiply(left: Floats, right: Floats) -> Floats:
    ax, ay, az, aw = np.moveaxis(left, -1, 0)
    bx, by, bz, bw = np.moveaxis(right, -1, 0)
    product = [
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
        aw * bw - ax * bx - ay * by - az * bz,
    ]
    return np.stack(product, axis=-1)


def turn_between(start: Floats, end: Floats) -> Floats:
    """The shortest rotation from one pose to another, as axis times angle in the parent frame."""
    turn = _multiply(end[..., 3:], start[..., 3:] * np.array([-1.0, -1, -1, 1]))
    sine = _length(turn[..., :3])
    angle = 2 * np.arctan2(sine, np.abs(turn[..., 3:]))
    return np.asarray(turn[..., :3] * np.copysign(angle / np.maximum(sine, 1e-300), turn[..., 3:]))


def interpolate(start: Floats, end: Floats, fraction: Floats) -> Floats:
    """Move and turn at a constant rate, as tf2 does. A fraction outside 0..1 carries on."""
    share = fraction[..., None]
    half_turn = turn_between(start, end) * (share / 2)
    half_angle = _length(half_turn)
    step = np.concatenate([half_turn * np.sinc(half_angle / np.pi), np.cos(half_angle)], axis=-1)
    position = start[..., :3] + share * (end[..., :3] - start[..., :3])
    return np.concatenate([position, _multiply(step, start[..., 3:])], axis=-1)


def agree(first: Floats, second: Floats) -> Flags:
    """Whether poses are within 1 mm and 0.1 mrad: too close for a sensor to count as moving."""
    near = _length(first[..., :3] - second[..., :3]) <= 1e-3
    return np.asarray((near & (_length(turn_between(first, second)) <= 1e-4))[..., 0])


def usable(poses: Floats) -> Flags:
    """Which poses are finite, on Earth, and turned by a quaternion of about unit length."""
    with np.errstate(all="ignore"):
        good = np.abs(_length(poses[:, 3:])[:, 0] - 1) < 0.05
        for axis in range(3):
            good &= np.abs(poses[:, axis]) < FARTHEST
    return np.asarray(good)


def normalised(poses: Floats, *, in_place: bool = False) -> Floats:
    """The poses with quaternions of exactly unit length."""
    result = poses if in_place else poses.astype(np.float64)
    result[..., 3:] /= _length(result[..., 3:])
    return result


def inverse(matrix: Floats) -> Floats:
    """Of a matrix."""
    return np.asarray(np.linalg.inv(matrix), np.float64)


def transformed(matrix: Floats, points: Floats) -> Floats:
    """Points (N, 3) through a matrix. Each coordinate of the result lies together in memory."""
    with np.errstate(all="ignore"):
        columns = matrix[:3, :3] @ points.T
        columns += matrix[:3, 3:]
    return columns.T
