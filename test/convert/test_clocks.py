import numpy as np
import pytest

from helpers.drafts import driving, matrix, ply_points, some_points
from helpers.foreign import LIDAR_MOUNT, ns
from mimic_ros import read_source, scene_to_bag


def stamps(scene, index=0):
    return scene.frame_instants(scene.sensors[index]).tolist()


def test_header_stamps_count_also_for_the_start(foreign):
    for step in range(10):
        foreign.cloud(at=step / 10, received=ns(1e8 + step))
        foreign.tf("map", "base_link", driving(step / 10), step / 10, received=ns(1e8 + step + 0.5))
    assert stamps(foreign.convert(start=0.25, duration=0.2)) == [ns(0.3), ns(0.4)]
    assert "clock" not in foreign.said


def test_receive_times_that_differ_by_topic_are_not_another_clock(foreign):
    foreign.vehicle()
    for at in (0.5, 1, 1.5):
        foreign.cloud(at=at, received=ns(at + 1000))
    assert foreign.convert().sensors[0].extrinsics is not None
    assert foreign.said == ""


def test_a_stream_stamped_zero_uses_receive_time(foreign):
    foreign.cloud(at=1, stamp=0), foreign.cloud(at=1.1, stamp=0)
    assert stamps(foreign.convert()) == [ns(1), ns(1.1)]
    assert "stamped 0, so receive time is used" in foreign.said


def test_a_lidar_on_its_own_clock_is_named_and_gets_no_pose(foreign, tmp_path):
    foreign.vehicle()
    for at in (0.5, 1, 1.5):
        foreign.image(at=at), foreign.cloud(at=at, stamp=round((at + 500) * 1e9))
    scene = foreign.convert(start=0.7)
    assert "/lidar/points is on another clock" in foreign.said
    np.testing.assert_allclose(stamps(scene, 1), [501e9, 501.5e9], rtol=0, atol=1)
    assert any(
        "lidar: 2 frames without a pose" in note
        for note in scene_to_bag(scene, tmp_path / "again").notes
    )


def test_a_clock_37_seconds_ahead_is_not_given_later_poses_until_the_rig_moves_it(foreign):
    foreign.vehicle(60)
    for at in range(60):
        foreign.image(at=at), foreign.cloud(at=at, stamp=ns(at + 37))
    assert foreign.convert().sensors[1].extrinsics is None
    assert "time_offset: -37.000" in foreign.said
    scene = foreign.convert("lidars: {lidar: {time_offset: -37}}")
    assert stamps(scene, 1) == stamps(scene, 0)
    np.testing.assert_allclose(scene.sensors[1].extrinsics, LIDAR_MOUNT, atol=1e-12)


def test_stamps_out_of_order_or_repeated_are_sorted_and_all_kept(foreign):
    order = [1, 1.2, 1.1, 1.2, 1.3]
    for index, at in enumerate(order):
        foreign.cloud(at=at, points=some_points(seed=index), received=ns(2 + index))
    frames = foreign.convert().sensors[0].lidar_pcds_data
    for frame, index in zip(frames, (0, 2, 1, 3, 4), strict=True):
        assert frame.timestamp == pytest.approx(order[index] - 1)
        np.testing.assert_array_equal(ply_points(frame.filepath), some_points(seed=index))
    assert "1 stamp out of order" in foreign.said
    assert "1 stamp repeated" in foreign.said


def test_runs_of_a_source_that_loops_are_not_mixed(foreign):
    for run in range(3):
        for step in range(11):
            at, received = step / 10, ns(run * 1.1 + step / 10)
            foreign.tf("map", "base_link", matrix((at, run, 0)), at, received=received)
            foreign.cloud(at=at, points=some_points(run + 1), received=received + 120_000_000)
    scene = foreign.convert()
    ego, frames = scene.ego_vehicle.trajectory, scene.sensors[0].lidar_pcds_data
    assert [frame.timestamp for frame in frames] == ego.timestamps.tolist()
    assert (
        [len(ply_points(frame.filepath)) - 1 for frame in frames]
        == ego.object2world[:, 1, 3].tolist()
        == sorted([0, 1, 2] * 11)
    )
    assert "the clock jumps back 2 times" in foreign.said


def test_a_time_lapse_gives_a_scene_that_loads(foreign, tmp_path):
    for at in (0, 60, 120):
        foreign.cloud(at=at)
    assert stamps(foreign.convert()) == [ns(0), ns(60), ns(120)]
    assert scene_to_bag(read_source(foreign.write()), tmp_path / "again").duration >= 120


def test_a_stamp_that_is_no_time_is_damage(foreign):
    foreign.vehicle()
    for stamp in (ns(1), -2 * 10**18):
        foreign.cloud(stamp=stamp)
        foreign.odometry("/odom", 1, LIDAR_MOUNT, stamp=stamp)
        foreign.tf("map", f"other_{stamp}", LIDAR_MOUNT, 1, stamp=stamp)
    assert stamps(foreign.convert()) == [ns(1)]
    assert foreign.said.count("1 damaged message skipped; the first is stamped -2000000000 s") == 3
