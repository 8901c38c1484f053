import numpy as np
import pytest

from helpers.drafts import driving, matrix, trajectory
from mimic_ros import check_scene

TIMES = np.arange(100, 121) / 10


def warnings(draft):
    return [fault.problem for fault in check_scene(draft.save()).warnings]


def test_the_demo_is_healthy(demo_scene):
    assert check_scene(demo_scene).warnings == []


def test_the_real_scenes_are_healthy(real_scene):
    assert check_scene(real_scene).warnings == []


def test_dropped_frames_are_counted(draft):
    draft.lidar(times=np.delete(TIMES, [3, 10, 11, 12]))
    assert warnings(draft) == [
        "top lacks about 4 frames in 2 gaps; the longest, of 0.400 s, follows 10.9 s"
    ]


def test_a_dropout_and_its_frames(draft):
    draft.ego["trajectory"] = trajectory([10, 10.1, 10.2, 12, 12.1])
    draft.radar(times=[11, 11.5, 12])
    assert warnings(draft) == [
        "has 1 dropout; the longest, of 1.8 s, follows 10.2 s",
        "bumper has 2 frames without a pose, from 11 s",
    ]


@pytest.mark.parametrize("jump", [matrix((0, 2, 0)), matrix((500, 0, 0)), matrix(rpy=(0, 0, 3))])
def test_a_pose_jump(draft, jump):
    draft.ego["trajectory"] = trajectory(
        TIMES, lambda time: driving(time) @ (jump if time > 11.05 else np.eye(4))
    )
    (problem,) = warnings(draft)
    assert problem.startswith("jumps 1 time; first after 11 s")


def test_a_sensor_on_another_clock(draft):
    draft.lidar(times=[1.7e9])
    assert "as if on another clock" in warnings(draft)[0]


@pytest.mark.parametrize("rpy", [(0, 0, 0), (0, 0.3, 2)])
def test_a_camera_with_body_axes(draft, rpy):
    (
        draft.camera(extrinsics=matrix(rpy=rpy).tolist()),
        draft.camera("down", extrinsics=matrix(rpy=(np.pi, 0, 0)).tolist()),
    )
    (problem,) = warnings(draft)
    assert problem.startswith("front points its optical axis straight up")
