import json

import numpy as np
import pytest
from nuscenes import NuScenes
from nuscenes.utils.data_classes import LidarPointCloud, RadarPointCloud
from nuscenes.utils.geometry_utils import view_points
from PIL import Image
from scipy.spatial.transform import Rotation

from helpers.drafts import LOOKING_FORWARD, driving, matrix, ply_points, some_pixels
from helpers.judges import Bag, as_matrix, cloud_points, stamp, xyz
from mimic_ros import SceneReader, convert_batch, read_source, save_scene, scene_to_bag
from mimic_ros.datasets import nuscenes_tables

T0 = 1_532_402_927_000_000
RADAR = (
    "x y z dyn_prop id rcs vx vy vx_comp vy_comp is_quality_valid ambig_state "
    "x_rms y_rms invalid_state pdh0 vx_rms vy_rms"
)
SIZES, TYPES = "4 4 4 1 2 4 4 4 4 4 1 1 1 1 1 1 1 1", "F F F I I F F F F F I I I I I I I I"
CHANNELS = {
    "CAM_FRONT": ("camera", LOOKING_FORWARD),
    "LIDAR_TOP": ("lidar", matrix((1, 0, 2), (0, 0, -1.5))),
    "RADAR_FRONT": ("radar", matrix((3, 0, 0.5))),
}


def placed(transform):
    transform = np.asarray(transform, float)
    return {
        "translation": transform[:3, 3].tolist(),
        "rotation": np.roll(Rotation.from_matrix(transform[:3, :3]).as_quat(), 1).tolist(),
    }


def write_file(path, modality, seed):
    random = np.random.default_rng(seed)
    path.parent.mkdir(parents=True, exist_ok=True)
    if modality == "camera":
        Image.fromarray(some_pixels(seed)).save(path)
    elif modality == "lidar":
        random.uniform(0, 30, (9, 5)).astype("f4").tofile(path)
    else:
        points = np.zeros(
            4,
            [
                (n, t.lower() + s)
                for n, t, s in zip(RADAR.split(), TYPES.split(), SIZES.split(), strict=True)
            ],
        )
        for name in RADAR.split():
            points[name] = random.uniform(0, 5, 4)  # The devkit drops an ambig_state over 4.
        head = f"# .PCD\nVERSION 0.7\nFIELDS {RADAR}\nSIZE {SIZES}\nTYPE {TYPES}\n"
        head += (
            f"COUNT{' 1' * 18}\nWIDTH 4\nHEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS 4\nDATA binary\n"
        )
        path.write_bytes(head.encode() + points.tobytes() + b"\n")


@pytest.fixture
def root(tmp_path):
    """Two scenes of three samples, with a sweep between samples and two annotated instances."""
    tables = {
        name: []
        for name in (
            "attribute",
            "visibility",
            "instance",
            "calibrated_sensor",
            "ego_pose",
            "scene",
            "sample",
            "sample_data",
            "sample_annotation",
        )
    }
    tables |= {
        "log": [{"token": "log"}],
        "map": [{"token": "map", "log_tokens": ["log"], "filename": "map.png"}],
    }
    tables["category"] = [
        {"token": "0", "name": "vehicle.truck"},
        {"token": "1", "name": "movable_object.barrier"},
    ]
    tables["sensor"] = [
        {"token": name, "channel": name, "modality": modality}
        for name, (modality, _) in CHANNELS.items()
    ]
    write_file(tmp_path / "set/map.png", "camera", 0)
    for scene in range(2):
        tables["scene"].append(
            {"token": f"s{scene}", "name": f"scene-{scene:04d}", "log_token": "log"}
        )
        tables["instance"] += [
            {"token": f"i{scene}{kind}", "category_token": str(kind)} for kind in range(2)
        ]
        for number, (name, (modality, mount)) in enumerate(CHANNELS.items()):
            intrinsic = [[30, 0, 15], [0, 31, 11], [0, 0, 1]] if modality == "camera" else []
            tables["calibrated_sensor"].append(
                {
                    "token": f"{name}{scene}",
                    "sensor_token": name,
                    "camera_intrinsic": intrinsic,
                    **placed(matrix((0, scene / 10, 0)) @ mount),
                }
            )
            for step in range(5):
                token, time = f"{name}{scene}{step}", 100 * scene + step / 4 + (number - 1) / 100
                file = f"{'sweeps' if step % 2 else 'samples'}/{name}/{token}.{('jpg', 'pcd.bin', 'pcd')[number]}"
                write_file(tmp_path / "set" / file, modality, len(tables["sample_data"]))
                tables["ego_pose"].append({"token": token, **placed(driving(time + 1))})
                links = {
                    "sample_token": f"k{scene}{(step + 1) // 2}",
                    "ego_pose_token": token,
                    "calibrated_sensor_token": f"{name}{scene}",
                }
                tables["sample_data"].insert(
                    0,
                    {
                        "token": token,
                        **links,
                        "timestamp": T0 + round(time * 1e6),
                        "filename": file,
                        "is_key_frame": not step % 2,
                        "width": 32,
                        "height": 24,
                    },
                )
        for key in range(3):
            tables["sample"].append(
                {
                    "token": f"k{scene}{key}",
                    "scene_token": f"s{scene}",
                    "timestamp": T0 + 100_000_000 * scene + 500_000 * key,
                    "prev": "",
                }
            )
            for kind in range(2):
                where = driving(100 * scene + 1 + key / 2 * (1 - kind)) @ matrix(
                    (20, kind, 0.8), (0, 0, 1)
                )
                tables["sample_annotation"].append(
                    {
                        "token": f"a{scene}{key}{kind}",
                        "sample_token": f"k{scene}{key}",
                        "instance_token": f"i{scene}{kind}",
                        "size": [2, 6, 3],
                        **placed(where),
                    }
                )
    (tmp_path / "set/v1.0-mini").mkdir()
    for name, rows in tables.items():
        (tmp_path / f"set/v1.0-mini/{name}.json").write_text(json.dumps(rows))
    return tmp_path / "set"


def test_generated_tables_agree_with_the_devkit(root, tmp_path):
    devkit = NuScenes("v1.0-mini", str(root), verbose=False)
    bag = Bag(scene_to_bag(root, tmp_path / "bag", scene_name="scene-0001").path)
    tf, actors = bag.tf(), {stamp(each): each.detections for each in bag["/actors"]}
    RadarPointCloud.disable_filters()
    for step in range(5):
        path, boxes, _ = devkit.get_sample_data(f"LIDAR_TOP1{step}")
        cloud = bag["/lidars/LIDAR_TOP/points"][step]
        assert stamp(cloud) == devkit.get("sample_data", f"LIDAR_TOP1{step}")["timestamp"] * 1000
        np.testing.assert_array_equal(
            np.transpose(cloud_points(cloud).tolist())[:4], LidarPointCloud.from_file(path).points
        )
        for box, found in zip(boxes, actors[stamp(cloud)], strict=True) if step % 2 == 0 else ():
            seen = tf.lookup("LIDAR_TOP", "map", stamp(cloud)) @ as_matrix(found.bbox.center)
            np.testing.assert_allclose(
                seen[:3], np.column_stack([box.rotation_matrix, box.center]), atol=1e-9
            )
            assert xyz(found.bbox.size).tolist() == box.wlh[[1, 0, 2]].tolist()
        radar = cloud_points(bag["/radars/RADAR_FRONT/points"][step])
        assert " ".join(radar.dtype.names) == RADAR
        np.testing.assert_array_equal(
            np.transpose(radar.tolist()),
            RadarPointCloud.from_file(devkit.get_sample_data_path(f"RADAR_FRONT1{step}")).points,
        )
    _, (_, barrier), intrinsic = devkit.get_sample_data("CAM_FRONT12", box_vis_level=2)
    info = bag["/cameras/CAM_FRONT/camera_info"][2]
    ours = (
        info.p.reshape(3, 4)
        @ tf.lookup("CAM_FRONT_optical", "map", stamp(info))
        @ as_matrix(actors[min(each for each in actors if actors[each])][1].bbox.center)[:, 3]
    )
    np.testing.assert_allclose(
        ours / ours[2],
        view_points(barrier.center[:, None], intrinsic, normalize=True)[:, 0],
        atol=1e-9,
    )
    scene = read_source(root, scene_name="scene-0000")
    assert [(each.boxtype, each.dynamic) for each in scene.actors] == [
        ("vehicle", True),
        ("unknown", False),
    ]


def test_the_tables_are_loaded_once_and_a_batch_takes_every_scene(root, tmp_path):
    assert nuscenes_tables.load_tables(root / "v1.0-mini") is nuscenes_tables.load_tables(
        root / "v1.0-mini"
    )
    results = convert_batch("to-scene", [root], tmp_path / "out", jobs=1)
    assert [(each.status, each.output.rpartition("/")[2]) for each in results] == [
        ("done", "scene-0000"),
        ("done", "scene-0001"),
    ]


def test_a_scene_must_be_chosen_and_files_stay_inside(root, refused):
    assert "--scene scene-0000" in refused("info", root)
    assert "did you mean 'scene-0001'" in refused(
        "info", root / "v1.0-mini", "--scene", "scene_0001"
    )
    table = root / "v1.0-mini/sample_data.json"
    table.write_text(table.read_text().replace("sweeps/", "../"))
    assert "leads outside the data set" in refused("info", root, "--scene", "scene-0000")


def test_the_real_sample_is_the_start_of_the_real_scene(data, tmp_path):
    got = save_scene(read_source(data / "nuscenes/scene0061_one_sample"), tmp_path / "scene")
    expected = read_source(data / "scenes/nuscenes_0061")
    assert len(got.sensors) == 7
    for one, other in zip(got.sensors, expected.sensors, strict=False):
        assert (one.id, one.name, one.intrinsics, got.frame_instants(one)[0]) == (
            other.id,
            other.name,
            other.intrinsics,
            expected.frame_instants(other)[0],
        )
        np.testing.assert_allclose(one.extrinsics, other.extrinsics, atol=1e-9)
    assert (
        got.sensors[3].images_data[0].filepath.read_bytes()
        == expected.sensors[3].images_data[0].filepath.read_bytes()
    )
    np.testing.assert_array_equal(
        *(ply_points(each.sensors[6].lidar_pcds_data[0].filepath) for each in (got, expected))
    )
    np.testing.assert_allclose(
        got.ego_vehicle.trajectory.object2world,
        expected.ego_vehicle.trajectory.object2world[:7],
        atol=1e-9,
    )


def test_real_radar_files_and_tables_without_files(data, refused):
    from mimic_ros.datasets.raw_points import read_pcd

    expected = ply_points(data / "scenes/nuscenes_0061/radars/RADAR_FRONT/000000.ply")
    np.testing.assert_array_equal(read_pcd(data / "nuscenes/radar_pcd/1.pcd"), expected)
    assert "none of the scene's sensor files" in refused("info", data / "nuscenes/lyft_tables_only")


def test_a_readers_boxes_agree_with_the_devkit(root):
    devkit, checked = NuScenes("v1.0-mini", str(root), verbose=False), 0
    scene = devkit.scene[0]
    reader = SceneReader(root, scene_name=scene["name"])
    for row in (each for each in devkit.sample if each["scene_token"] == scene["token"]):
        poses = {
            each.actor.id: each.pose
            for each in reader.at(
                (row["timestamp"] * 1000 - reader.scene.time_origin_ns) / 1e9
            ).actors
        }
        for box in map(devkit.get_box, row["anns"]):
            pose = poses[devkit.get("sample_annotation", box.token)["instance_token"]]
            np.testing.assert_allclose(
                pose[:3], np.column_stack([box.rotation_matrix, box.center]), atol=1e-9
            )
            checked += 1
    assert checked
