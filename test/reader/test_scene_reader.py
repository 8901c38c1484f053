"""Samples, judged by nuscenes-devkit, by OpenCV and by hand."""

import json
import multiprocessing
import os
import pickle
import shutil
from concurrent.futures import ProcessPoolExecutor
from operator import methodcaller

import cv2
import numpy as np
import pytest
from nuscenes import NuScenes
from nuscenes.utils.data_classes import LidarPointCloud

from helpers.drafts import (
    LOOKING_FORWARD,
    XYZI,
    driving,
    matrix,
    some_pixels,
    some_points,
    trajectory,
)
from mimic_ros import (
    Camera,
    EgoVehicle,
    ImageData,
    Lidar,
    LidarPointCloudData,
    MimicError,
    Radar,
    RadarPointCloudData,
    Scene,
    SceneReader,
    Sensors,
    save_scene,
    scene_to_bag,
)


def test_projections_agree_with_the_devkit(data, tmp_path, monkeypatch):
    root = data / "nuscenes/scene0061_one_sample"
    # The devkit demands tables and a map that this sample lacks.
    whole = shutil.copytree(root, tmp_path / "whole", copy_function=os.symlink)
    lacking = {
        "instance": [],
        "sample_annotation": [],
        "log": [],
        "map": [{"token": "", "filename": "map.png", "log_tokens": []}],
    }
    whole.chmod(0o755), (whole / "v1.0-test").chmod(0o755), (whole / "map.png").touch()
    for name, rows in lacking.items():
        (whole / f"v1.0-test/{name}.json").write_text(json.dumps(rows))
    kit, reader = NuScenes("v1.0-test", str(whole), verbose=False), SceneReader(root)
    tokens, sample = kit.sample[0]["data"], reader.samples("LIDAR_TOP")[0]
    read = LidarPointCloud.from_file
    # In float32, the devkit's own world coordinates are too coarse to judge by.
    monkeypatch.setattr(
        LidarPointCloud, "from_file", lambda path: LidarPointCloud(read(path).points.astype(float))
    )
    for name in (each for each in tokens if each.startswith("CAM")):
        pixels, depths, _ = kit.explorer.map_pointcloud_to_image(tokens["LIDAR_TOP"], tokens[name])
        ours = sample.project("LIDAR_TOP", name)
        kept = (ours.depths > 1) & (
            (ours.pixels - 0.5 > 1) & (ours.pixels - 0.5 < (1599, 899))
        ).all(axis=1)
        np.testing.assert_allclose(ours.pixels[kept] - 0.5, pixels[:2].T, atol=0.01, rtol=0)
        np.testing.assert_allclose(ours.depths[kept], depths, atol=1e-4)


def test_a_scene_its_bag_and_a_pickled_reader_agree_also_in_workers(demo_scene, tmp_path):
    expected = SceneReader(demo_scene).samples("top")[4]
    reader = SceneReader(scene_to_bag(demo_scene, tmp_path / "bag").path)
    questions = [
        methodcaller("image", "left"),
        methodcaller("points", "bumper"),
        methodcaller("xyz", "top"),
        methodcaller("project", "top", "right"),
    ]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        for sample in (
            reader.samples("top")[4],
            pickle.loads(pickle.dumps(reader)).samples("top")[2:][2],
        ):
            assert sample.timestamp == expected.timestamp
            for ask in questions:
                for got in (ask(sample), pool.submit(ask, sample).result()):
                    if isinstance(got, tuple):
                        np.testing.assert_allclose(got.pixels, ask(expected).pixels, atol=1e-3)
                    elif got.dtype == float:
                        np.testing.assert_allclose(got, ask(expected), atol=1e-4)
                    else:
                        np.testing.assert_array_equal(got, ask(expected))
            np.testing.assert_allclose(
                [each.pose for each in sample.actors],
                [each.pose for each in expected.actors],
                atol=1e-6,
            )
            assert (
                [each[2:] for each in sample.traffic_lights]
                == [each[2:] for each in expected.traffic_lights]
                != []
            )
    (time, imu), *_ = reader.messages("/imu/data")
    assert (time, imu.linear_acceleration.z) == (0, pytest.approx(9.80665))


def test_points_in_every_frame_are_deskewed(draft):
    world, mount, times = (
        np.array([[30.0, 5, 1, 1], [5, -20, 2, 1]]),
        matrix((1, 0, 2), (0, 0, 0.3)),
        [-0.04, 0.04],
    )
    seen = [
        (*np.linalg.solve(driving(10.5 + time) @ mount, point)[:3], 0, time)
        for time, point in zip(times, world, strict=True)
    ]
    draft.lidar(
        extrinsics=mount.tolist(),
        lidar_pcds_data=[draft.cloud(10.5, np.array([*seen, (0,) * 5], [*XYZI, ("time", "f4")]))],
    )
    draft.camera(times=[10.6])
    (sample,) = SceneReader(draft.save()).samples("top")
    frames = {
        "world": np.eye(4),
        "vehicle": driving(10.5),
        "sensor": driving(10.5) @ mount,
        "front": driving(10.6) @ LOOKING_FORWARD,
    }
    for name, pose in frames.items():
        np.testing.assert_allclose(
            sample.xyz("top", name),
            [*np.linalg.solve(pose, world.T).T[:, :3], [np.nan] * 3],
            atol=2e-3,
        )
    np.testing.assert_array_equal(sample.image("front"), some_pixels(3))


@pytest.mark.parametrize(
    "direction", ["top_to_bottom", "bottom_to_top", "left_to_right", "right_to_left"]
)
def test_a_pole_at_30_metres_a_second_lands_where_its_row_saw_it(draft, direction):
    def pose(time):
        return matrix((30 * (time - 10.5), 0, 0), (0, 0, 0.3 * (time - 10.5)))

    k, distortion = (
        np.array([[900, 0, 799.5], [0, 900, 449.5], [0, 0, 1]]),
        np.array([-0.1, 0, 0, 0]),
    )
    pole = np.array([(7.5, -3.5, z, 0) for z in np.linspace(-1, 3.5, 10)], XYZI)
    draft.ego["trajectory"] = trajectory(np.arange(1000, 1101) / 100, pose)
    draft.lidar(extrinsics=np.eye(4).tolist(), lidar_pcds_data=[draft.cloud(10.5, pole)])
    draft.camera(
        camera_model="opencv",
        distortion_parameters={"k1": -0.1},
        intrinsics={"fx": 900, "fy": 900, "cx": 800, "cy": 450, "width": 1600, "height": 900},
        images_data=[
            draft.image(10.5, rolling_shutter={"readout_time": 0.03, "direction": direction})
        ],
    )
    got = SceneReader(draft.save()).samples("top")[0].project("top", "front")
    axis, points = (
        int("top" in direction),
        np.column_stack([pole[each] for each in "xyz"]).astype(float),
    )
    size = (1600, 900)[axis]
    lines, seen = np.arange(size) + 0.5, []
    for share in (lines / size - 0.5) * (1 if direction.startswith(("top", "left")) else -1):
        world2camera = np.linalg.inv(pose(10.5 + 0.03 * share) @ LOOKING_FORWARD)
        seen.append(
            cv2.projectPoints(
                points, cv2.Rodrigues(world2camera[:3, :3])[0], world2camera[:3, 3], k, distortion
            )[0][:, 0]
            + 0.5
        )
    seen = np.array(seen)
    expected = [
        [np.interp(0, lines - seen[:, n, axis], seen[:, n, each]) for each in (0, 1)]
        for n in range(10)
    ]
    np.testing.assert_allclose(got.pixels, expected, atol=0.1, rtol=0)
    assert np.abs(seen[size // 2] - expected).max() > 5


def test_what_is_unknown_is_none_and_a_wrong_name_is_an_error(draft):
    (
        draft.camera(times=[10.5], intrinsics=None),
        draft.lidar(times=[10.5, 20]),
        draft.actor("gone", [10, 10.2]),
    )
    draft.actor("hidden", [10, 10.1, 10.2, 10.3, 15, 15.1]), draft.actor("there", [10, 11])
    reader = SceneReader(draft.save())
    early, late = reader.samples("top")
    assert (
        early.project("top", "front"),
        late.image("front"),
        late.xyz("top"),
        reader.pose(20),
    ) == (None,) * 4
    assert late.xyz("top", "sensor").shape == late.xyz("top", "vehicle").shape == (20, 3)
    assert [each.actor.id for each in early.actors] == ["there"]
    np.testing.assert_allclose(
        reader.at(10.25).actors[-1].pose, matrix((0, 6, 0)) @ driving(10.25), atol=1e-9
    )
    for ask in (
        lambda: reader.samples("tob"),
        lambda: early.image("top"),
        lambda: reader.messages("/imu"),
    ):
        with pytest.raises(MimicError, match="no such|no extra topic"):
            ask()


@pytest.mark.parametrize(
    "pixels", [some_pixels(), some_pixels(0, (5, 6), np.uint16), some_pixels(0, (5, 6, 4))]
)
def test_a_scene_from_arrays(tmp_path, pixels):
    rows, points = (
        np.random.default_rng(0).random((7, 4), np.float32),
        some_points(12).reshape(3, 4),
    )
    sensors = Sensors(
        cameras=[Camera(id=0, name="front", images_data=[ImageData.from_array(pixels, 1.0)])],
        lidars=[
            Lidar(id=1, name="top", lidar_pcds_data=[LidarPointCloudData.from_array(points, 1.0)])
        ],
        radars=[
            Radar(id=2, name="bumper", radar_pcds_data=[RadarPointCloudData.from_array(rows, 1.0)])
        ],
    )
    scene = Scene(ego_vehicle=EgoVehicle(trajectory=trajectory([1]), sensors=sensors), actors=[])
    assert save_scene(scene, tmp_path / "scene").sensors[1].lidar_pcds_data[0].height == 3
    for source in (scene, tmp_path / "scene", scene_to_bag(scene, tmp_path / "bag").path):
        (sample,) = SceneReader(source).samples("top")
        np.testing.assert_array_equal(
            sample.image("front"),
            np.broadcast_to(np.atleast_3d(pixels)[..., :3], (*pixels.shape[:2], 3)),
        )
        assert (sample.points("top").tolist(), sample.points("bumper")["intensity"].tolist()) == (
            points.ravel().tolist(),
            rows[:, 3].tolist(),
        )
    for make, array in ((ImageData, np.zeros((4, 4))), (LidarPointCloudData, np.zeros((4, 2)))):
        with pytest.raises(MimicError, match="from_array: got float64"):
            make.from_array(array, 0)
