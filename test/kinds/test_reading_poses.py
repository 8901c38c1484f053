import numpy as np
import pytest

from helpers.drafts import LOOKING_FORWARD, driving, matrix
from helpers.foreign import LIDAR_MOUNT, T0, ns, pose_fields
from helpers.judges import Bag
from mimic_ros import MimicError, scene_to_bag
from mimic_ros.ros import types

TIMES = np.arange(21) / 10


def assert_ego(scene, pose=driving, times=TIMES, atol=1e-9):
    ego = scene.ego_vehicle.trajectory
    assert scene.instants(ego.timestamps).tolist() == [ns(at) for at in times]
    np.testing.assert_allclose(ego.object2world, [pose(at) for at in times], atol=atol)


def test_a_long_chain_with_slashes_repeats_and_two_static_publishers(foreign):
    drift = matrix((5, 6, 0), (0, 0, 1))
    height = matrix((0, 0, 0.3))
    mount = matrix((1, 0, 1), (0, 0.1, 0))
    foreign.drive(parent="/odom", child="/base_footprint")
    for at in (0, 1, 2):
        foreign.tf("map", "odom", matrix((at, 0, 0)) @ drift, at)
    foreign.tf("base_link", "mount", mount, 0.5), foreign.tf("base_link", "mount", mount, 0.6)
    foreign.tf("base_footprint", "base_link", height)
    foreign.tf("mount", "lidar", LIDAR_MOUNT, received=ns(5))
    foreign.cloud(frame="/lidar"), foreign.cloud("/other/points", frame="")
    scene = foreign.convert()
    assert_ego(scene, lambda at: matrix((at, 0, 0)) @ drift @ driving(at) @ height)
    np.testing.assert_allclose(scene.sensors[0].extrinsics, mount @ LIDAR_MOUNT, atol=1e-12)
    assert scene.sensors[1].extrinsics is None
    assert "lidars.other.mounting" in foreign.said
    assert_ego(foreign.convert("frames: {world: odom, vehicle: base_footprint}"))


def test_odometry_gives_poses_and_world_velocities(foreign):
    for at in TIMES:
        foreign.odometry(
            "/odom", at, matrix((0, at, 0), (0, 0, np.pi / 2)), twist=((1, 0, 0), (0.5, 0, 0))
        )
        foreign.add("/goal_pose", types.POSE, at, "map", pose=pose_fields(np.eye(4)))
    foreign.cloud()
    scene = foreign.convert()
    assert_ego(scene, lambda at: matrix((0, at, 0), (0, 0, np.pi / 2)))
    ego = scene.ego_vehicle.trajectory
    np.testing.assert_allclose(
        [ego.linear_velocity[3], ego.angular_velocity[3]], [[0, 1, 0], [0, 0.5, 0]], atol=1e-12
    )
    assert scene.sensors[0].extrinsics is None


def test_odometry_of_a_sensor_is_moved_to_the_vehicle(foreign):
    foreign.tf("base_link", "lidar", LIDAR_MOUNT)
    for at in TIMES:
        foreign.odometry("/slam", at, driving(at) @ LIDAR_MOUNT, child="lidar")
    scene = foreign.convert()
    assert_ego(scene)
    assert scene.ego_vehicle.trajectory.linear_velocity is None


def test_a_pose_topic_gives_poses_and_the_rig_chooses_the_source(foreign):
    for at in TIMES:
        foreign.add("/pose", types.POSE, at, "map", pose=pose_fields(matrix((at, 0, 0))))
    assert_ego(foreign.convert(), lambda at: matrix((at, 0, 0)))
    foreign.drive()
    assert_ego(foreign.convert())
    assert "poses.source" in foreign.topics["/pose"].detail
    assert_ego(foreign.convert("poses: {source: /pose}"), lambda at: matrix((at, 0, 0)))
    with pytest.raises(MimicError, match="did you mean '/pose'"):
        foreign.convert("poses: {source: /poze}")


def test_a_sensor_on_a_turning_mount_has_a_trajectory(foreign):
    foreign.drive()
    for at in TIMES:
        foreign.tf("base_link", "lidar", matrix((1, 0, 2), (0, 0, at)), at)
    foreign.cloud(at=0.55)
    (lidar,) = foreign.convert().sensors
    assert lidar.extrinsics is None
    np.testing.assert_allclose(
        lidar.trajectory.object2world, [driving(0.55) @ matrix((1, 0, 2), (0, 0, 0.55))], atol=1e-9
    )


# WGS 84's radii of curvature at the equator.
NORTH, EAST = np.degrees(1 / 6_335_439.327), np.degrees(1 / 6_378_137)


def gnss_drive(foreign, orientation_covariance=0.01):
    """North at 10 m/s from (0, 10), with the antenna 1 m ahead and the IMU turned left."""
    (
        foreign.tf("base_link", "gps", matrix((1, 0, 0))),
        foreign.tf("base_link", "imu", matrix(rpy=(0, 0, np.pi / 2))),
    )
    foreign.add("/fix", types.FIX, -0.1, "gps", status=(-1, 1), latitude=50, longitude=50)
    for at in TIMES:
        foreign.add(
            "/fix",
            types.FIX,
            at,
            "gps",
            latitude=10 * at * NORTH,
            longitude=10 + at * EAST,
            altitude=0,
        )
        foreign.add(
            "/imu",
            types.IMU,
            at,
            "imu",
            orientation=(0, 0, 1, 0),
            orientation_covariance=[orientation_covariance] + [0] * 8,
        )


def test_gnss_and_imu_give_east_north_up_poses_and_fixes_come_back(foreign, tmp_path):
    gnss_drive(foreign)
    scene = foreign.convert()
    assert (scene.geodetic_origin.latitude, scene.geodetic_origin.longitude) == (0, 10)
    assert_ego(scene, lambda at: matrix((at, 10 * at - 1, 0), (0, 0, np.pi / 2)), atol=1e-4)
    last = Bag(scene_to_bag(scene, tmp_path / "again").path)["/ego/fix"][-1]
    np.testing.assert_allclose(
        [last.latitude / NORTH, (last.longitude - 10) / EAST, last.altitude], [19, 2, 0], atol=1e-4
    )


def test_up_tilts_with_the_earth_far_from_the_origin(foreign):
    for at, longitude in enumerate((10, 11)):
        foreign.add("/fix", types.FIX, at, "ins", latitude=0, longitude=longitude)
        foreign.add("/imu", types.IMU, at, "ins", orientation=(0, 0, 0, 1))
    up = foreign.convert().ego_vehicle.trajectory.object2world[1, :3, 2]
    np.testing.assert_allclose(up, [np.sin(np.radians(1)), 0, np.cos(np.radians(1))], atol=1e-12)


def test_a_heading_is_never_guessed(foreign):
    gnss_drive(foreign, orientation_covariance=-1), foreign.cloud()
    assert not len(foreign.convert().ego_vehicle.trajectory.timestamps)
    assert "no Imu gives an orientation" in foreign.topics["/fix"].detail


def tum(pose, times=TIMES):
    rows = (
        " ".join(
            map(
                str,
                [
                    f"{T0 + int(at)}.{round(at % 1 * 1e9):09d}",
                    *np.concatenate(pose_fields(pose(at))),
                ],
            )
        )
        for at in times
    )
    return "# timestamp tx ty tz qx qy qz qw\n" + "\n".join(rows) + "\n"


@pytest.mark.parametrize(
    "retype",
    [
        str,
        lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n"),
        lambda text: text.replace(" ", ",").replace("#,", ""),
        lambda text: text.replace(" ", ";").replace(".", ","),
        lambda text: "\n".join(reversed(text.replace(" ", "\t").splitlines() * 2)),
    ],
)
def test_a_tum_file_replaces_the_poses_and_actors_follow(foreign, tmp_path, retype):
    better = matrix((100, 200, 0), (0, 0, 1))
    (
        foreign.vehicle(),
        foreign.cloud(),
        foreign.detections(1, [("a", "car", driving(1) @ matrix((5, 0, 0)))]),
    )
    (tmp_path / "poses.txt").write_bytes(retype(tum(lambda at: better @ driving(at))).encode())
    scene = foreign.convert(poses=tmp_path / "poses.txt")
    assert_ego(scene, lambda at: better @ driving(at))
    np.testing.assert_allclose(
        scene.actors[0].trajectory.object2world[0],
        better @ driving(1) @ matrix((5, 0, 0)),
        atol=1e-9,
    )


def test_a_tum_file_may_hold_a_sensors_poses(foreign, tmp_path):
    foreign.tf("base_link", "cam", LOOKING_FORWARD), foreign.image()
    (tmp_path / "poses.txt").write_text(tum(lambda at: driving(at) @ LOOKING_FORWARD))
    assert_ego(foreign.convert("poses: {frame: cam}", poses=tmp_path / "poses.txt"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "holds no poses"),
        ("1 2 3\n", "line 1 is not 8 numbers"),
        (f"{T0} 0 0 0 0 0 0 2\n", "line 1 is not a position and a unit quaternion"),
        (f"{T0}000000000 0 0 0 0 0 0 1\n", "is not a time in seconds"),
        (f"{T0} 0 0 0 0 0 0 1\n{T0} 1 0 0 0 0 0 1\n", "lines 1 and 2 give two poses"),
        (
            "t,latitude,longitude,alt,qx,qy,qz,qw\n1,48,11,0,0,0,0,1\n",
            "latitude and longitude are degrees",
        ),
        (
            "t x y z roll pitch yaw\n1 0 0 0 0 0 0\n",
            "column for qx, qy, qz, qw among t, x, y, z, roll",
        ),
        ("t x y z q1 q2 q3 q4\n1 0 0 0 0 0 0 1\n", "column for qw among"),
        ("t,x [mm],y [mm],z [mm],qx,qy,qz,qw\n1,0,0,0,0,0,0,1\n", "is in mm"),
        ("0 0 0 0 0 0 0 1\n1 0 0 0 0 0 0 1\n", "stamp the poses with the bag's header times"),
    ],
)
def test_a_faulty_tum_file_is_named(foreign, tmp_path, refused, text, cause):
    foreign.cloud()
    (tmp_path / "poses.txt").write_text(text)
    assert cause in refused(
        "to-scene", foreign.write(), tmp_path / "out", "--poses", tmp_path / "poses.txt"
    )


def test_tracked_detections_become_actors_in_the_world(foreign):
    foreign.vehicle()
    for at in TIMES[:15]:
        parked = np.linalg.solve(driving(at) @ LIDAR_MOUNT, matrix((30, 5, 0)))
        foreign.detections(
            at,
            [
                ("4", "vehicle.bicycle", matrix((9, 0, 0))),
                ("5", "Car", parked),
                ("", "car", parked),
            ],
            frame="lidar",
        )
        foreign.detections(at, [("", "car", parked)], "/detections", "lidar")
    cyclist, car = foreign.convert().actors
    assert [(a.id, a.boxtype, a.original_boxtype, a.dynamic) for a in (cyclist, car)] == [
        ("4", "bicycle", "vehicle.bicycle", True),
        ("5", "vehicle", "Car", False),
    ]
    np.testing.assert_allclose(car.trajectory.object2world, [matrix((30, 5, 0))] * 15, atol=1e-9)
    assert "15 detections left out" in foreign.said
    assert not foreign.topics["/detections"].taken


def test_strict_writes_what_can_be_derived_and_lists_the_rest(foreign, tmp_path, cli):
    foreign.vehicle(), foreign.image(), foreign.info(d=[0] * 5)
    (camera,) = foreign.convert(strict=True).sensors
    np.testing.assert_allclose(
        camera.trajectory.object2world, [driving(1) @ LOOKING_FORWARD], atol=1e-9
    )
    assert camera.distortion_parameters.k1 == 0
    status, text, _ = cli("to-scene", foreign.write(), tmp_path / "out", "--strict")
    assert (status, text.count("error: "), "rolling_shutter" in text) == (1, 1, True)
    assert (tmp_path / "out/scene.json").is_file()
