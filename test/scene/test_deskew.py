import numpy as np
import pytest

from helpers.drafts import XYZI, matrix, ply_points, trajectory
from helpers.judges import cloud_points, stamp
from mimic_ros import bag_to_scene, load_scene

MOUNT = matrix((1, 0.2, 1.8), (0.01, 0.02, 0.3))


def turning(time):
    """30 m/s on a circle of 60 m."""
    angle = (time - 10.5) / 2
    return matrix((60 * np.sin(angle), 60 - 60 * np.cos(angle), 0), (0, 0, angle))


def sweep_of_a_wall(time, direction=-1, start=np.pi):
    """The points of the wall x = 20 as a turning lidar measures them, and their times."""
    shares = np.linspace(-0.5, 0.5, 720, endpoint=False)
    azimuths = start + direction * 2 * np.pi * (shares + 0.5)
    poses = np.array([turning(time + share / 10) @ MOUNT for share in shares])
    rays = np.column_stack([np.cos(azimuths), np.sin(azimuths), np.full(720, 0.05)])
    ranges = (20 - poses[:, 0, 3]) / np.einsum("ij,ij->i", poses[:, 0, :3], rays)
    # Elsewhere it sees something at 5 m, told apart by its intensity.
    on_wall = (ranges > 0) & (ranges < 60)
    points = np.zeros(720, XYZI)
    points["x"], points["y"], points["z"] = rays.T * np.where(on_wall, ranges, 5)
    points["intensity"] = on_wall
    return points, shares / 10


def unevenness(bag):
    cloud = bag["/lidars/top/points"][0]
    points = cloud_points(cloud)[cloud_points(cloud)["intensity"] > 0]
    world = bag.tf().lookup("map", "top", stamp(cloud)) @ [
        points["x"],
        points["y"],
        points["z"],
        np.ones(len(points)),
    ]
    return np.abs(world[0] - 20).max()


@pytest.fixture
def fast(draft):
    draft.ego["trajectory"] = trajectory(np.arange(1000, 1101) / 100, turning)
    return draft


@pytest.mark.parametrize(
    ("name", "kind", "stamp_offset", "written"),
    [
        ("time", "f4", 0.05, lambda t: t - 0.05),
        ("t", "u4", -0.05, lambda t: (t + 0.05) * 1e9),
        ("timestamp", "f8", 0, lambda t: t + 10.5),
    ],
)
def test_a_wall_is_flat_after_deskewing_by_point_times(
    fast, tmp_path, name, kind, stamp_offset, written
):
    plain, times = sweep_of_a_wall(10.5)
    points = np.zeros(720, [*XYZI, (name, kind)])
    points[["x", "y", "z", "intensity"]], points[name] = plain, written(times)
    fast.lidar(
        extrinsics=MOUNT.tolist(),
        lidar_pcds_data=[fast.cloud(10.5, points, stamp_offset=stamp_offset)],
    )
    assert unevenness(fast.bag()) > 0.5
    assert unevenness(fast.bag(deskew=True)) < 0.01
    once = load_scene(bag_to_scene(fast.bag(deskew=True).path, tmp_path / "once").path)
    twice = load_scene(bag_to_scene(once, tmp_path / "twice", deskew=True).path)
    first, second = (each.sensors[0].lidar_pcds_data[0] for each in (once, twice))
    assert (first.egomotion_compensated, first.filepath.read_bytes()) == (
        True,
        second.filepath.read_bytes(),
    )
    np.testing.assert_array_equal(ply_points(first.filepath)[name], points[name])


@pytest.mark.parametrize(
    ("rotation", "start", "shuffled"),
    [("clockwise", np.pi, True), ("counter-clockwise", np.pi, True), ("clockwise", 1.7, False)],
)
def test_a_wall_is_flat_after_deskewing_by_azimuth(fast, rotation, start, shuffled):
    points, _ = sweep_of_a_wall(10.5, -1 if rotation == "clockwise" else 1, start)
    points = np.random.default_rng(0).permutation(points) if shuffled else points
    clouds = [fast.cloud(time, points) for time in (10.5, 10.6)]
    fast.lidar(
        extrinsics=MOUNT.tolist(), intrinsics={"rotation_type": rotation}, lidar_pcds_data=clouds
    )
    assert unevenness(fast.bag(deskew=True)) < 0.01


def test_what_cannot_be_deskewed_is_named_and_not_flagged(fast, tmp_path):
    (
        fast.lidar("timeless", [10.5, 10.6]),
        fast.lidar("late", [20, 20.1], intrinsics={"rotation_type": "clockwise"}),
    )
    summary = bag_to_scene(fast.save(), tmp_path / "out", deskew=True)
    assert [note.split(":")[0] for note in summary.info.notes] == [
        "timeless is not deskewed",
        "late",
    ]
    assert not any(
        frame.egomotion_compensated
        for each in load_scene(summary.path).sensors
        for frame in each.lidar_pcds_data
    )


@pytest.mark.parametrize(("height", "expected"), [(1, [3, 2.5]), (2, [np.nan, 3, np.nan, 2.5])])
def test_cut_ego_drops_near_points_and_an_organised_cloud_keeps_its_shape(draft, height, expected):
    points = np.array([(1, 0, 0, 0), (3, 0, 0, 0), (2, 1, 0, 0), (2.5, 0, 0, 0)], XYZI)
    draft.lidar(min_cut_off_range=2.5, lidar_pcds_data=[draft.cloud(10, points, height=height)])
    (cloud,) = draft.bag(cut_ego=True)["/lidars/top/points"]
    np.testing.assert_array_equal(cloud_points(cloud)["x"], expected)
    assert (cloud.height, cloud.is_dense) == (height, height == 1)
