import cv2
import numpy as np
import pytest

from helpers.drafts import ply_points
from helpers.judges import Bag, cloud_points
from mimic_ros import bag_to_scene, check_scene, load_scene, scene_to_bag, source_info


@pytest.mark.parametrize(
    ("name", "frames", "poses"),
    [
        ("mcap_pointcloudset", [2], 0),
        ("ros1_ctu_image_codecs/raw.bag", [1, 1, 1], 0),
        ("ros1_ctu_image_codecs/compressed.bag", [1, 1, 1], 0),
        ("ros1_embark_truck", [5], 5),
        ("ros1_fiducials_camera", [1], 0),
        ("ros1_turtlesim_tf_lz4", [], 1344),
        ("ros2_amber_soccer_split_tail", [2], 0),
        ("ros2_autoware_ego", [], 2130),
        ("ros2_jazzy_kitti", [5, 5], 5),
    ],
)
def test_other_peoples_bags_convert_and_convert_back(data, tmp_path, name, frames, poses):
    bag, out = data / "bags" / name, tmp_path / "scene"
    info = bag_to_scene(bag, out).info
    assert ([sensor.frames for sensor in info.sensors], info.poses) == (frames, poses)
    assert check_scene(out).errors == []
    told = source_info(bag)
    assert (told.topics, told.missing, told.notes) == (info.topics, info.missing, info.notes)
    assert {each.topic for each in info.sensors} <= set(
        scene_to_bag(out, tmp_path / "bag", config=out / "rig.yaml").topics
    )
    bag_to_scene(bag, tmp_path / "again", config=out / "rig.yaml")
    assert (tmp_path / "again/scene.json").read_text() == (out / "scene.json").read_text()


@pytest.mark.parametrize(
    ("name", "topic"),
    [
        ("ros2_split_db3", "/HHH"),
        ("ros2_zstd_file_mcap", "/rosout"),
    ],
)
def test_a_bag_with_nothing_for_a_scene_is_refused_with_its_topics(
    data, tmp_path, refused, name, topic
):
    line = refused("to-scene", data / "bags" / name, tmp_path / "scene")
    assert topic in line
    assert "A scene needs" in line
    assert not list(tmp_path.iterdir())


def test_the_jazzy_recording_of_kitti_is_the_kitti_scene(data, tmp_path):
    bag = data / "bags/ros2_jazzy_kitti"
    got = load_scene(bag_to_scene(bag, tmp_path / "scene").path)
    reference = load_scene(data / "scenes/kitti_0001")
    pixels = []
    for camera, lidar in (got.sensors, reference.sensors[2::2]):
        points = ply_points(lidar.lidar_pcds_data[0].filepath)
        x, y, z, _ = np.linalg.solve(camera.extrinsics, lidar.extrinsics) @ [
            points["x"],
            points["y"],
            points["z"],
            np.ones(len(points)),
        ]
        k, ahead = camera.intrinsics, points["x"] > np.abs(points["y"]) + 2
        pixels.append(np.array([k.fx * x / z + k.cx, k.fy * y / z + k.cy])[:, ahead])
    assert np.abs(pixels[0] - pixels[1]).max() < 1
    for pair in zip(got.sensors[0].images_data, reference.sensors[2].images_data, strict=True):
        np.testing.assert_array_equal(*(cv2.imread(str(each.filepath)) for each in pair))

    original = Bag(bag)
    again = Bag(scene_to_bag(got, tmp_path / "bag", config=tmp_path / "scene/rig.yaml").path)
    for topic in (
        "/kitti/velodyne_points",
        "/kitti/camera_color_left/image_raw",
        "/kitti/camera_color_left/camera_info",
    ):
        assert again.stamps(topic) == original.stamps(topic)
        assert again[topic][0].header.frame_id == original[topic][0].header.frame_id
    np.testing.assert_array_equal(
        *(cloud_points(each["/kitti/velodyne_points"][4]) for each in (original, again))
    )
