import numpy as np
import pytest

from helpers.drafts import LOOKING_FORWARD, driving, matrix, trajectory
from helpers.judges import TfBuffer, as_matrix, stamp, xyz

MS = 10**6


def pose_when_heard(bag, topic, offset=0, target="map"):
    """Each message's pose, from only the transforms that were sent before it."""
    buffer, poses = TfBuffer(), []
    for entry in bag.entries:
        buffer.hear(entry.topic, entry.message)
        if entry.topic == topic:
            poses.append(
                buffer.lookup(target, entry.message.header.frame_id, stamp(entry.message) + offset)
            )
    return poses


def test_frames_just_outside_the_trajectory_have_their_pose(draft):
    times = [9.85, 10.03, 12.15]
    draft.camera(times=times)
    poses = pose_when_heard(draft.bag(), "/cameras/front/image_raw/compressed")
    np.testing.assert_allclose(poses, [driving(t) @ LOOKING_FORWARD for t in times], atol=1e-9)


@pytest.mark.parametrize("stamp_offset", [0, -0.05, 0.05])
def test_a_cloud_is_sent_at_its_sweeps_end_after_the_transforms_for_all_of_it(draft, stamp_offset):
    times = [10.02, 10.12, 10.22]
    lidar = draft.lidar(lidar_pcds_data=[draft.cloud(t, stamp_offset=stamp_offset) for t in times])
    bag, topic = draft.bag(), "/lidars/top/points"
    assert [entry.time for entry in bag.entries if entry.topic == topic] == [
        10070 * MS,
        10170 * MS,
        10270 * MS,
    ]
    for edge in (-0.05, 0, 0.05):
        poses = pose_when_heard(bag, topic, round((edge - stamp_offset) * 1e9))
        np.testing.assert_allclose(
            poses, [driving(t + edge) @ lidar["extrinsics"] for t in times], atol=1e-9
        )


def test_frames_in_a_dropout_are_sent_without_a_pose_and_counted(draft):
    draft.ego["trajectory"] = trajectory([10, 10.1, 10.2, 14, 14.1])
    draft.camera(times=[10.1, 11, 12, 14.05, 15])
    bag = draft.bag()
    assert len(bag["/cameras/front/camera_info"]) == 5
    assert sorted(bag.tf().moving["base_link"]) == [
        t * MS for t in (10000, 10100, 10200, 14000, 14050, 14100)
    ]
    assert "front: 3 frames without a pose" in bag.notes


@pytest.mark.parametrize(
    ("first", "shift"), [(0, 1), (0.999, 1), (-2.5, 4), (1, 0), (1532402927.604844, 0)]
)
def test_no_stamp_is_zero_and_a_shift_is_whole_seconds(draft, first, shift):
    draft.ego["trajectory"] = trajectory([first])
    draft.lidar(times=[first])
    bag = draft.bag()
    assert (
        bag.stamps("/ego/odometry")
        == bag.stamps("/lidars/top/points")
        == [round(first * 1e6) * 1000 + shift * 10**9]
    )
    assert min(entry.time for entry in bag.entries) > 0
    np.testing.assert_allclose(
        pose_when_heard(bag, "/lidars/top/points", 50 * MS)[0][:3, :3],
        (driving(first) @ draft.sensors["lidars"][0]["extrinsics"])[:3, :3],
        atol=1e-12,
    )


def test_the_origin_adds_exact_nanoseconds(draft):
    draft.json["time_origin_ns"] = 1_700_000_000_000_000_001
    draft.camera(times=[10.123456789])
    assert draft.bag().stamps("/cameras/front/camera_info") == [1_700_000_010_123_456_790]


def test_a_far_world_is_exact_in_map_and_smooth_in_scene_origin(draft):
    times = np.arange(10, 11, 0.1)
    draft.ego["trajectory"] = trajectory(
        times, lambda t: matrix((500000.123 + (t - 10) / 10, 5400000.456, 0))
    )
    draft.actor(
        1,
        [10],
        dynamic=False,
        trajectory=trajectory([10], lambda _: matrix((500010.001, 5400000, 0))),
    )
    bag = draft.bag()
    expected = np.array(draft.ego["trajectory"]["object2world"])[:, :3, 3]
    np.testing.assert_array_equal(
        [xyz(each.pose.pose.position) for each in bag["/ego/odometry"]], expected
    )
    (path,), box = bag["/ego/path"], bag["/actors/markers"][0].markers[1]
    assert path.header.frame_id == box.header.frame_id == "scene_origin"
    drawn = np.array([xyz(each.pose.position) for each in (*path.poses, box)], np.float32)
    origin = bag.tf().lookup("map", "scene_origin", 0)[:3, 3]
    np.testing.assert_allclose(
        drawn + origin, [*expected, (500010.001, 5400000, 0)], atol=1e-5, rtol=0
    )


@pytest.mark.parametrize(
    ("given", "linear", "angular"),
    [
        ({}, (0, -10, 0), (0, 0, 0)),
        (
            {"linear_velocity": [[1, 2, 3]] * 2, "angular_velocity": [[0.5, 0, 0]] * 2},
            (2, -1, 3),
            (0, -0.5, 0),
        ),
    ],
)
def test_twist_is_in_the_vehicle_frame(draft, given, linear, angular):
    draft.ego["trajectory"] = trajectory(
        [10, 11], lambda t: matrix((10 * t, 0, 0), (0, 0, np.pi / 2)), **given
    )
    first = draft.bag()["/ego/odometry"][0]
    assert (first.header.frame_id, first.child_frame_id) == ("map", "base_link")
    np.testing.assert_allclose(
        [xyz(first.twist.twist.linear), xyz(first.twist.twist.angular)],
        [linear, angular],
        atol=1e-12,
    )


@pytest.mark.parametrize(
    ("wobble", "rig", "moves"),
    [
        (matrix((0.0009, 0, 0)), "", False),
        (matrix((0.0011, 0, 0)), "", True),
        (matrix(rpy=(0.00011, 0, 0)), "", True),
        (matrix((0.05, 0, 0)), "cameras: {front: {rigid: true}}", False),
    ],
)
def test_a_sensor_moves_only_if_its_trajectory_departs(draft, wobble, rig, moves):
    def own(time):
        return driving(time) @ LOOKING_FORWARD @ (wobble if time > 10.3 else np.eye(4))

    times = [10.25, 10.55]
    draft.camera(times=times, trajectory=trajectory(times, own))
    bag = draft.bag(config=draft.rig(rig))
    assert ("front_optical" in bag.tf().moving) == moves
    expected = [own(t) if moves else driving(t) @ LOOKING_FORWARD for t in times]
    np.testing.assert_allclose(
        pose_when_heard(bag, "/cameras/front/camera_info"), expected, atol=1e-9
    )
    np.testing.assert_allclose(
        [as_matrix(each.pose) for each in bag["/cameras/front/pose"]],
        [own(t) for t in times],
        atol=1e-9,
    )


def test_a_sensor_with_a_trajectory_and_no_mounting_hangs_from_map(draft):
    draft.radar(extrinsics=None, trajectory=trajectory([10, 11]))
    bag = draft.bag()
    assert bag.tf().parents["bumper"] == "map"
    np.testing.assert_allclose(
        pose_when_heard(bag, "/radars/bumper/points"), [driving(10.5)], atol=1e-9
    )


def test_an_empty_trajectory_gives_mountings_and_no_pose(draft):
    draft.ego["trajectory"] = trajectory([])
    lidar = draft.lidar()
    bag = draft.bag()
    assert not {"/tf", "/ego/odometry"} & set(bag.connections)
    np.testing.assert_allclose(
        pose_when_heard(bag, "/lidars/top/points", target="base_link"),
        [lidar["extrinsics"]],
        atol=1e-12,
    )


def test_the_manifest_and_static_transforms_repeat_every_five_seconds(draft):
    draft.ego["trajectory"] = trajectory(np.arange(10, 22.1, 0.5))
    bag = draft.bag()
    for topic in ("/mimic/scene", "/tf_static"):
        assert [entry.time for entry in bag.entries if entry.topic == topic] == [
            10**10,
            15 * 10**9,
            20 * 10**9,
        ]


def test_streams_decades_apart_do_not_fill_the_time_between(draft):
    draft.camera(times=[1.7e9])
    draft.actor(1, [10], dynamic=False)
    assert len(draft.bag().entries) < 100
