"""`--poses lidar`, `--poses gnss`, and a file with a matrix for each sweep."""

import numpy as np
import pymap3d
import pytest
from msgspec.structs import replace
from scipy.spatial.transform import Rotation

from helpers.drafts import matrix, some_points
from helpers.foreign import LIDAR_MOUNT
from helpers.judges import blend
from mimic_ros import MimicError, bag_to_scene, load_scene, scene_to_bag
from mimic_ros.datasets.demo.generate import write_demo
from mimic_ros.ros import types


def without_poses(folder):
    scene = load_scene(folder)
    truth, scene.actors, scene.traffic_lights, scene.extra_topics = (
        scene.ego_vehicle.trajectory,
        [],
        None,
        None,
    )
    lidar = replace(scene.ego_vehicle.sensors.lidars[0], trajectory=None)
    scene.ego_vehicle.sensors = replace(
        scene.ego_vehicle.sensors, cameras=[], lidars=[lidar], radars=None
    )
    scene.ego_vehicle.trajectory = truth.rows(slice(0))
    return scene, truth


def errors_and_distances(got, truth):
    times, rows = (
        truth.timestamps,
        (np.searchsorted(truth.timestamps, got.timestamps) - 1).clip(0, len(truth.timestamps) - 2),
    )
    shares = ((got.timestamps - times[rows]) / np.diff(times)[rows]).clip(0, 1)
    true = np.array(
        [
            blend(*truth.object2world[row : row + 2], share)
            for row, share in zip(rows, shares, strict=True)
        ]
    )
    places = np.linalg.solve(true[0], true)[:, :3, 3]
    return np.linalg.norm(got.object2world[:, :3, 3] - places, axis=1), np.linalg.norm(
        places, axis=1
    )


def assert_found_again(folder, out):
    scene, truth = without_poses(folder)
    got = load_scene(bag_to_scene(scene, out, poses="lidar").path)
    assert len(got.ego_vehicle.trajectory.timestamps) == got.frame_count
    errors, distances = errors_and_distances(got.ego_vehicle.trajectory, truth)
    assert (errors < 0.2 + 0.02 * distances).all()
    return got


@pytest.fixture(scope="module")
def street(tmp_path_factory):
    write_demo(folder := tmp_path_factory.mktemp("street") / "scene", seconds=4.0)
    return folder


def test_lidar_odometry_of_the_demo_which_starts_in_motion(street, tmp_path):
    got = assert_found_again(street, tmp_path / "out")
    back = load_scene(
        bag_to_scene(scene_to_bag(got, tmp_path / "bag").path, tmp_path / "back").path
    )
    assert got.pose_estimate == back.pose_estimate == "lidar"


def test_lidar_odometry_of_kitti(data, tmp_path):
    assert_found_again(data / "scenes/kitti_0001", tmp_path / "out")


def test_a_lost_track_is_reported_and_not_invented(street, draft, tmp_path):
    scene, _ = without_poses(street)
    clouds = scene.sensors[0].lidar_pcds_data
    for number, cloud in enumerate(clouds[15:]):
        cloud.filepath = draft.folder / draft.cloud(0, some_points(3000, seed=number))["filepath"]
    info = bag_to_scene(scene, tmp_path / "out", poses="lidar").info
    assert info.poses == 15
    assert any("lost track after" in each for each in info.notes)


def turning(at):
    """Forward along an arc, then back along it."""
    angle = 0.4 * (at if at < 6 else 6 - (at - 6) / 2)
    return matrix((20 * np.sin(angle), 20 - 20 * np.cos(angle), 0), (0, 0, angle))


def test_gnss_takes_the_heading_from_the_travel_also_in_reverse(foreign, tmp_path):
    foreign.tf("base_link", "lidar", LIDAR_MOUNT), foreign.tf("base_link", "gps", matrix((0, 0, 2)))
    times = np.arange(100) / 10
    for at in times:
        place = pymap3d.enu2geodetic(*turning(at)[:3, 3], 48, 11, 100)
        foreign.add(
            "/fix",
            types.FIX,
            at,
            "gps",
            **dict(zip(("latitude", "longitude", "altitude"), place, strict=True)),
        )
        (
            foreign.cloud(at=at),
            foreign.detections(at, [("car", "car", matrix((5, 0, 0)))], frame="base_link"),
        )
    assert not foreign.convert().actors
    assert "--poses gnss" in foreign.said
    for source in (foreign.out, tmp_path / "bag_1"):
        scene = load_scene(bag_to_scene(source, tmp_path / "out", poses="gnss", force=True).path)
        errors = np.linalg.solve(
            [turning(at) for at in times], scene.ego_vehicle.trajectory.object2world
        )
        np.testing.assert_allclose(errors[:, :3, 3], [[0, 0, -2]] * 100, atol=0.01)
        assert np.degrees(Rotation.from_matrix(errors[:, :3, :3]).magnitude()).max() < 8
        assert (scene.pose_estimate, scene.geodetic_origin.latitude) == ("gnss", pytest.approx(48))
    assert len(scene.actors) == 1


def test_kittis_matrices_place_the_lidar_at_each_sweep(foreign, tmp_path):
    foreign.tf("base_link", "lidar", LIDAR_MOUNT)
    for at in range(3):
        foreign.cloud(at=at)
    moves = [np.linalg.inv(LIDAR_MOUNT) @ turning(at) @ LIDAR_MOUNT for at in range(3)]
    np.savetxt(tmp_path / "poses.txt", np.reshape(moves, (3, 16))[:, :12])
    got = foreign.convert(poses=tmp_path / "poses.txt").ego_vehicle.trajectory.object2world
    np.testing.assert_allclose(got, [turning(at) for at in range(3)], atol=1e-9)
    foreign.cloud(at=3)
    with pytest.raises(MimicError, match="has 3 poses for 4 sweeps"):
        foreign.convert(poses=tmp_path / "poses.txt")
