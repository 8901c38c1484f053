from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from transforms3d.quaternions import quat2mat

from helpers.drafts import driving, matrix
from helpers.judges import blend
from mimic_ros.geometry import poses
from mimic_ros.geometry.poses import euler_from_matrix, matrix_from_euler
from mimic_ros.geometry.time import to_nanoseconds, to_seconds
from mimic_ros.geometry.track import Track

angles = st.one_of(st.floats(-4, 4), st.sampled_from([0, np.pi, np.pi / 2, -np.pi]))
metres = st.floats(-1e3, 1e3)
matrices = st.builds(matrix, st.tuples(metres, metres, metres), st.tuples(angles, angles, angles))


@given(matrices)
def test_quaternions_are_those_of_scipy(start):
    pose = poses.poses_from_matrices(start)
    np.testing.assert_allclose(quat2mat(pose[[6, 3, 4, 5]]), start[:3, :3], atol=1e-14)
    np.testing.assert_allclose(poses.matrices_from_poses(pose), start, atol=1e-14)


@given(matrices, matrices)
def test_poses_compose_and_invert_as_matrices_do(first, second):
    one, other = poses.poses_from_matrices(np.array([first, second]))
    product = poses.matrices_from_poses(poses.compose(poses.invert(one), other))
    np.testing.assert_allclose(product, np.linalg.inv(first) @ second, atol=1e-10)


@given(matrices, st.tuples(*[st.floats(-1, 1)] * 3), st.floats(0, 1))
def test_interpolation_is_scipys_slerp(start, turn, share):
    end = start @ matrix((1, 2, 3), turn)
    between = poses.interpolate(*poses.poses_from_matrices(np.array([start, end])), np.array(share))
    np.testing.assert_allclose(
        poses.matrices_from_poses(between), blend(start, end, share), atol=1e-10
    )


@given(st.integers(0, 2 * 10**15))
def test_microseconds_typed_as_unix_seconds_come_out_exact(microseconds):
    typed = float(Decimal(microseconds) / 10**6)
    assert to_nanoseconds(typed) == microseconds * 1000
    assert to_seconds(microseconds * 1000) == typed


@given(st.integers(-(10**15), 10**15))
def test_every_nanosecond_of_a_short_time_survives(nanoseconds):
    assert to_nanoseconds(to_seconds(nanoseconds)) == nanoseconds


def track(times):
    return Track(
        to_nanoseconds(times), poses.poses_from_matrices(np.array([driving(t) for t in times]))
    )


@pytest.mark.parametrize(
    ("time", "known"),
    [
        (0.79, False),
        (0.8, True),
        (1.15, True),
        (1.3, True),
        (1.31, False),
        (4.99, False),
        (5, True),
        (5.3, True),
        (5.31, False),
    ],
)
def test_motion_is_continued_briefly_and_a_dropout_is_not_bridged(time, known):
    found, valid = track([1, 1.1, 1.2, 1.3, 5, 5.1]).at(to_nanoseconds([time]))
    assert valid[0] == known
    if known:
        np.testing.assert_allclose(poses.matrices_from_poses(found[0]), driving(time), atol=1e-9)


def test_sparse_but_regular_poses_are_no_dropout():
    assert track([0, 2, 4, 6]).at(to_nanoseconds([1, 5]))[1].all()


def test_one_pose_stands_still():
    found, valid = track([3]).at(to_nanoseconds([0, 100]))
    assert valid.all()
    np.testing.assert_allclose(poses.matrices_from_poses(found), [driving(3)] * 2, atol=1e-12)


def test_velocity_is_not_measured_across_a_dropout():
    jumped = track([1, 1.1, 1.2, 5, 5.1])
    jumped.poses[3:, 1] += 100
    linear, angular = jumped.velocities()
    np.testing.assert_allclose(linear, [[10, 0, 0]] * 5, atol=1e-9)
    np.testing.assert_allclose(angular, [[0, 0, 0.2]] * 5, atol=1e-9)


ANGLES = st.floats(-3.1, 3.1)
UPRIGHT = st.sampled_from([np.pi / 2, -np.pi / 2, np.pi / 2 - 1e-9, np.pi / 2 - 1e-13])


@given(ANGLES, st.floats(-1.5, 1.5) | UPRIGHT, ANGLES)
def test_euler_angles_are_those_of_transforms3d(roll, pitch, yaw):
    rotation = matrix_from_euler((1, 2, 3), (roll, pitch, yaw))
    np.testing.assert_allclose(
        rotation[:3, :3], Rotation.from_euler("xyz", (roll, pitch, yaw)).as_matrix(), atol=1e-15
    )
    angles = euler_from_matrix(rotation)
    np.testing.assert_allclose(
        Rotation.from_euler("xyz", angles).as_matrix(), rotation[:3, :3], atol=1e-11
    )
    if abs(pitch) <= 1.5:
        np.testing.assert_allclose(angles, (roll, pitch, yaw), atol=1e-13)
