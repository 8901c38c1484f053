import shutil

import cv2
import numpy as np
import pykitti
import pytest

from helpers.drafts import ply_points
from helpers.judges import Bag, cloud_points
from mimic_ros import read_source, save_scene, scene_to_bag, source_info

DAY, DRIVE = "2011_09_26", "2011_09_26_drive_0001_sync"


@pytest.fixture
def drive(data):
    return data / "kitti" / DAY / DRIVE


@pytest.fixture
def own_copy(data, tmp_path):
    shutil.copytree(data / "kitti" / DAY, tmp_path / DAY, copy_function=shutil.copyfile)
    for path in (tmp_path / DAY, *(tmp_path / DAY).rglob("*")):
        path.chmod(0o755)
    return tmp_path / DAY / DRIVE


def test_the_drive_is_the_kitti_scene(data, drive, tmp_path):
    got = save_scene(read_source(drive), tmp_path / "scene")
    expected = read_source(data / "scenes/kitti_0001")
    for one, other in zip(got.sensors, expected.sensors, strict=True):
        assert (one.id, one.name, repr(one.intrinsics)[:90]) == (
            other.id,
            other.name,
            repr(other.intrinsics)[:90],
        )
        np.testing.assert_allclose(one.extrinsics, other.extrinsics, atol=1e-6)
        np.testing.assert_array_equal(got.frame_instants(one), expected.frame_instants(other))
    np.testing.assert_array_equal(
        *(ply_points(each.sensors[4].lidar_pcds_data[4].filepath) for each in (got, expected))
    )
    assert got.geodetic_origin.latitude == pytest.approx(49.015003823272)
    # That scene's world is a spherical Mercator, which is 0.3% off in scale here. It turns
    # labels by the nearest OXTS reading, 13 ms late, which moves one that is 88 m away by 5 cm.
    shift = expected.ego_vehicle.trajectory.object2world[0, :3, 3]
    for one, other in zip(
        (got.ego_vehicle, *got.actors), (expected.ego_vehicle, *expected.actors), strict=True
    ):
        np.testing.assert_allclose(
            one.trajectory.object2world[:, :3, :3],
            other.trajectory.object2world[:, :3, :3],
            atol=1e-3,
        )
        np.testing.assert_allclose(
            one.trajectory.object2world[:, :3, 3],
            other.trajectory.object2world[:, :3, 3] - shift,
            atol=0.02 + 4e-4 * np.linalg.norm(one.trajectory.object2world[0, :3, 3]),
        )
    for name in ("linear_velocity", "angular_velocity"):
        np.testing.assert_allclose(
            *(getattr(each.ego_vehicle.trajectory, name) for each in (got, expected)), atol=1e-3
        )
    assert [(a.dimensions, a.boxtype, a.original_boxtype, a.dynamic) for a in got.actors] == [
        (a.dimensions, a.boxtype, a.original_boxtype, a.dynamic) for a in expected.actors
    ]


def test_its_bag_agrees_with_pykitti(data, drive, tmp_path):
    theirs = pykitti.raw(str(data / "kitti"), DAY, "0001")
    bag = Bag(scene_to_bag(drive, tmp_path / "bag").path)
    tf = bag.tf()
    for number, name in enumerate(("gray_left", "gray_right", "color_left", "color_right")):
        # pykitti leaves out the few millimetres that P moves a camera in y and z.
        np.testing.assert_allclose(
            tf.lookup(f"{name}_optical", "velodyne", 0),
            getattr(theirs.calib, f"T_cam{number}_velo"),
            atol=3.5e-3,
        )
        info = bag[f"/cameras/{name}/camera_info"][0]
        np.testing.assert_allclose(info.k.reshape(3, 3), getattr(theirs.calib, f"K_cam{number}"))
        exact = (
            getattr(theirs.calib, f"P_rect_{number}0")
            @ theirs.calib.R_rect_00
            @ theirs.calib.T_cam0_velo_unrect
        )
        np.testing.assert_allclose(
            info.p.reshape(3, 4) @ tf.lookup(f"{name}_optical", "velodyne", 0), exact, atol=1e-3
        )
    for time, record in zip(bag.stamps("/ego/odometry"), theirs.oxts, strict=True):
        np.testing.assert_allclose(tf.lookup("map", "base_link", time), record.T_w_imu, atol=0.02)
    np.testing.assert_allclose(
        [each.latitude for each in bag["/ego/fix"]],
        [each.packet.lat for each in theirs.oxts],
        rtol=0,
        atol=1e-11,
    )
    np.testing.assert_array_equal(
        cloud_points(bag["/lidars/velodyne/points"][2]).tolist(), theirs.get_velo(2)
    )


def test_a_partial_download_gives_the_frames_that_are_there(own_copy):
    shutil.rmtree(own_copy / "image_01")
    (own_copy / "image_02/data/0000000001.png").unlink()
    (own_copy / "velodyne_points/data/0000000004.bin").write_bytes(b"")
    stamps = own_copy / "image_00/timestamps.txt"
    stamps.write_bytes(b"\r\n" + stamps.read_bytes().partition(b"\n")[2].replace(b"\n", b"\r\n"))
    info = source_info(own_copy.parent)
    assert {each.name: each.frames for each in info.sensors} == {
        "gray_left": 4,
        "color_left": 4,
        "color_right": 5,
        "velodyne": 4,
    }
    assert len(info.notes) == 3
    (own_copy.parent / "calib_cam_to_cam.txt").unlink()
    assert "calib_cam_to_cam.txt is missing" in "".join(source_info(own_copy).notes)


def test_an_unsynced_drive_has_raw_cameras_and_text_sweeps(own_copy, tmp_path):
    drive = own_copy.rename(own_copy.with_name(DRIVE.replace("sync", "extract")))
    for path in drive.glob("image_0?/data/*.png"):
        cv2.imwrite(str(path), np.zeros((512, 1392), np.uint8))
    for path in drive.glob("velodyne_points/data/*.bin"):
        path.with_suffix(".txt").write_text("1.5 2 3 0.25\n4 5 6 0.5\n")
        path.unlink()
    bag = Bag(scene_to_bag(drive, tmp_path / "bag").path)
    numbers = pykitti.utils.read_calib_file(drive.parent / "calib_cam_to_cam.txt")
    info = bag["/cameras/color_right/camera_info"][0]
    np.testing.assert_allclose([*info.k, *info.d], [*numbers["K_03"], *numbers["D_03"]])
    between = bag.tf().lookup("color_right_optical", "gray_left_optical", 0)
    np.testing.assert_allclose(
        between[:3], np.column_stack([numbers["R_03"].reshape(3, 3), numbers["T_03"]]), atol=1e-6
    )
    assert cloud_points(bag["/lidars/velodyne/points"][0]).tolist() == [
        (1.5, 2, 3, 0.25),
        (4, 5, 6, 0.5),
    ]


@pytest.mark.parametrize(
    "name",
    [
        "oxts/data/0000000002.txt",
        "velodyne_points/data/0000000002.bin",
        "oxts/timestamps.txt",
        "tracklet_labels.xml",
        "../calib_imu_to_velo.txt",
    ],
)
def test_a_broken_file_is_named(own_copy, refused, tmp_path, name):
    (own_copy / name).write_text("broken")
    assert name.rpartition("/")[2] in refused("to-bag", own_copy, tmp_path / "bag")
