import json
from decimal import Decimal

import numpy as np
import pytest
from mcap.reader import NonSeekingReader, SeekingReader
from mcap_ros2.decoder import DecoderFactory
from scipy.spatial.transform import Rotation

from helpers.drafts import ply_points
from helpers.judges import Bag, TfBuffer, cloud_points, stamp
from mimic_ros import check_scene, scene_to_bag


@pytest.fixture
def converted(real_scene, tmp_path):
    return json.loads((real_scene / "scene.json").read_text()), Bag(
        scene_to_bag(real_scene, tmp_path / "bag").path
    )


def test_check_is_content(real_scene):
    assert check_scene(real_scene).errors == []


@pytest.mark.parametrize(("reader", "by_index"), [(SeekingReader, True), (NonSeekingReader, False)])
def test_the_official_reader_decodes_all_and_payloads_are_the_files(
    real_scene, converted, reader, by_index
):
    scene, bag = converted
    with next(bag.path.glob("*.mcap")).open("rb") as file:
        messages = reader(file, decoder_factories=[DecoderFactory()]).iter_decoded_messages(
            log_time_order=by_index
        )
        official = [(channel.topic, decoded) for _, channel, _, decoded in messages]
    assert [topic for topic, _ in official] == [entry.topic for entry in bag.entries]
    for kind, sensors in scene["ego_vehicle"]["sensors"].items():
        for sensor in sensors:
            leaf = "image_raw/compressed" if kind == "cameras" else "points"
            topic = f"/{kind}/{sensor['name']}/{leaf}"
            (frames,) = (value for key, value in sensor.items() if key.endswith("_data"))
            for messages in (bag[topic], [message for name, message in official if name == topic]):
                for frame, message in zip(frames, messages, strict=True):
                    assert stamp(message) == scene.get("time_origin_ns", 0) + int(
                        Decimal(repr(frame["timestamp"])) * 10**9
                    )
                    path = real_scene / frame["filepath"]
                    if kind == "cameras":
                        assert bytes(message.data) == path.read_bytes()
                    else:
                        np.testing.assert_array_equal(cloud_points(message), ply_points(path))


def ego_pose(trajectory, time):
    """Constant motion through the two nearest poses, from the scene's own matrices."""
    times, poses = trajectory["timestamps"], np.array(trajectory["object2world"])
    after = np.clip(np.searchsorted(times, time), 1, len(times) - 1)
    start, end = poses[after - 1], poses[after]
    share = (time - times[after - 1]) / (times[after] - times[after - 1])
    result = start + share * (end - start)
    turn = Rotation.from_matrix(start[:3, :3].T @ end[:3, :3]).as_rotvec()
    result[:3, :3] = start[:3, :3] @ Rotation.from_rotvec(share * turn).as_matrix()
    return result


def test_lidar_lands_on_the_same_pixels_through_the_bag_alone(converted):
    scene, bag = converted
    ego, sensors = scene["ego_vehicle"]["trajectory"], scene["ego_vehicle"]["sensors"]
    buffer, poses = TfBuffer(), {}
    for entry in bag.entries:
        buffer.hear(entry.topic, entry.message)
        if entry.topic.endswith(("/points", "/camera_info", "/compressed")):
            pose = buffer.lookup("map", entry.message.header.frame_id, stamp(entry.message))
            poses.setdefault(entry.topic, []).append(pose)
    (lidar,) = sensors["lidars"]
    topic = f"/lidars/{lidar['name']}/points"
    for index, (sweep, cloud) in enumerate(zip(lidar["lidar_pcds_data"], bag[topic], strict=True)):
        points = cloud_points(cloud)
        points = np.array([points["x"], points["y"], points["z"], np.ones(len(points))])
        for camera in sensors["cameras"]:
            camera2world = (
                ego_pose(ego, camera["images_data"][index]["timestamp"]) @ camera["extrinsics"]
            )
            x, y, z, _ = (
                np.linalg.solve(
                    camera2world, ego_pose(ego, sweep["timestamp"]) @ lidar["extrinsics"]
                )
                @ points
            )
            k = camera["intrinsics"]
            expected = np.array([k["fx"] * x / z + k["cx"], k["fy"] * y / z + k["cy"]])
            seen = (
                (z > 1)
                & (expected > 0).all(0)
                & (expected[0] < k["width"])
                & (expected[1] < k["height"])
            )
            info = f"/cameras/{camera['name']}/camera_info"
            got = (
                bag[info][index].p.reshape(3, 4)
                @ np.linalg.solve(poses[info][index], poses[topic][index])
                @ points
            )
            assert seen.sum() > 1000
            assert np.abs(got[:2] / got[2] + 0.5 - expected)[:, seen].max() < 0.01
