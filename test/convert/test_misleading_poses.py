"""Poses are weighed by the data. Names only propose."""

import re

import numpy as np
import pymap3d
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from helpers.drafts import matrix
from helpers.foreign import Foreign, pose_fields
from helpers.judges import Bag
from mimic_ros import scene_to_bag, source_info
from mimic_ros.ros import types

ORIGIN = (48.0, 11.0, 100.0)
TIMES = np.arange(51) / 10
MOUNT = matrix((1, 0, 1.8))
FORWARD = ((10, 0, 0), (0, 0, 0))
NED = np.array([[0, 1, 0, 0], [1, 0, 0, 0], [0, 0, -1, 0], [0, 0, 0, 1.0]])
FRD = np.diag([1.0, -1, -1, 1])


def straight(heading, speed=10, course=None):
    course = heading if course is None else course
    return lambda at: matrix(
        (speed * at * np.cos(course), speed * at * np.sin(course), 0), (0, 0, heading)
    )


NORTH = straight(np.pi / 2)


def arc(at):
    return matrix((20 * np.sin(at / 2), 20 - 20 * np.cos(at / 2), 0), (0, 0, at / 2))


def fix(bag, at, pose, topic="/gps/fix"):
    place = dict(
        zip(
            ("latitude", "longitude", "altitude"),
            pymap3d.enu2geodetic(*pose[:3, 3], *ORIGIN),
            strict=True,
        )
    )
    bag.add(topic, types.FIX, at, "base_link", **place)


def imu(bag, at, pose, topic="/gps/imu"):
    bag.add(
        topic,
        types.IMU,
        at,
        "base_link",
        orientation=pose_fields(pose)[1],
        orientation_covariance=np.eye(3) / 100,
    )


def earth_centred(pose):
    world = np.eye(4)
    world[:3, :3] = np.column_stack([pymap3d.enu2uvw(*axis, *ORIGIN[:2]) for axis in np.eye(3)])
    world[:3, 3] = pymap3d.geodetic2ecef(*ORIGIN)
    return world @ pose


def poses(bag, rig=None):
    bag.scene = bag.convert(rig)
    return bag.scene.ego_vehicle.trajectory.object2world


@pytest.fixture
def car(foreign):
    foreign.tf("base_link", "lidar", MOUNT), foreign.cloud()
    return foreign


def assert_drives(got, drive, tolerance=1e-3):
    np.testing.assert_allclose(got, [drive(at) for at in TIMES], atol=tolerance)


@pytest.mark.parametrize("with_odometry", [True, False])
def test_a_world_that_hangs_from_the_lidar(car, with_odometry):
    for at in TIMES:
        car.tf("lidar", "odom_lidar", np.linalg.inv(arc(at) @ MOUNT), at)
        if with_odometry:
            car.odometry("/kiss/odometry", at, arc(at) @ MOUNT, "odom_lidar", "lidar")
    assert_drives(poses(car), arc)
    assert_drives(poses(car, (car.out / "rig.yaml").read_text()), arc)


@pytest.mark.parametrize("speed", [1, 10])
def test_odometry_without_an_orientation_loses(car, speed):
    drive = straight(np.pi / 2, speed)
    for at in TIMES:
        car.odometry("/odometry/gps", at, matrix(drive(at)[:3, 3]), "map", "")
        car.odometry("/odom", at, drive(at))
    assert_drives(poses(car), drive)
    assert "since /odometry/gps has no orientation" in car.summary.info.poses_from


def test_odometry_that_stays_at_0_loses(car):
    for at in TIMES:
        car.odometry("/odometry/filtered", at, np.eye(4))
        car.add("/pose", types.POSE, at, "map", pose=pose_fields(arc(at)))
    assert_drives(poses(car), arc)


def test_of_two_imus_the_one_that_follows_the_course(car):
    for at in TIMES:
        fix(car, at, straight(np.pi)(at)), imu(car, at, straight(np.pi)(at), "/ins/imu")
        imu(car, at, np.eye(4), "/zed/imu"), imu(car, at + 0.05, np.eye(4), "/zed/imu")
    assert_drives(poses(car), straight(np.pi))


@pytest.mark.parametrize("degrees", [15, 90, -156, 180])
def test_a_turned_imu_gives_no_poses_but_the_offset_that_does(car, degrees):
    for at in TIMES:
        fix(car, at, arc(at)), imu(car, at, matrix(rpy=(0, 0, -np.radians(degrees))) @ arc(at))
    assert not len(poses(car))
    assert_drives(poses(car, re.search("`(poses: .yaw_offset.*?)`", car.said)[1]), arc, 0.01)
    assert len(poses(car, "poses: {imu: /gps/imu}"))
    assert "off its course; it is used since the rig says so" in car.said


def test_a_constant_orientation_through_a_turn_gives_no_poses(car):
    for at in TIMES:
        fix(car, at, arc(at)), imu(car, at, np.eye(4))
    assert not len(poses(car))
    assert "keeps its heading through a turn" in car.said
    assert "--poses gnss" in car.said


@pytest.mark.parametrize("with_fix", [True, False])
def test_degrees_are_not_metres(car, with_fix):
    for at in TIMES:
        place = pymap3d.enu2geodetic(*NORTH(at)[:3, 3], *ORIGIN)
        car.odometry("/gnss/odom", at, matrix(place, (0, 0, np.pi / 2)), "wgs84", twist=FORWARD)
        if with_fix:
            fix(car, at, NORTH(at)), imu(car, at, NORTH(at))
    got = poses(car)
    assert_drives(got, NORTH) if with_fix else np.testing.assert_equal(len(got), 0)


@pytest.mark.parametrize("form", ["tf", "odometry", "level orientation"])
def test_earth_centred_poses_get_a_level_world(car, form):
    for at in TIMES:
        pose = earth_centred(arc(at))
        if form == "level orientation":
            pose[:3, :3] = arc(at)[:3, :3]
        car.tf("earth", "base_link", pose, at) if form == "tf" else car.odometry(
            "/odom", at, pose, "ecef"
        )
    assert_drives(poses(car), arc)
    assert car.scene.geodetic_origin.latitude == pytest.approx(48, abs=1e-8)


def test_north_east_down_is_turned_up(foreign, tmp_path):
    foreign.tf("car/odom_local_ned", "lidar", FRD @ MOUNT), foreign.cloud()
    for at in TIMES:
        foreign.tf("world_ned", "car/odom_local_ned", NED @ arc(at) @ FRD, at)
    assert_drives(poses(foreign), arc)
    assert_drives(poses(foreign, (foreign.out / "rig.yaml").read_text()), arc)
    np.testing.assert_allclose(foreign.scene.sensors[0].extrinsics, MOUNT, atol=1e-9)
    again = Bag(scene_to_bag(foreign.out, tmp_path / "again", config=foreign.out / "rig.yaml").path)
    stamp = again.stamps("/lidar/points")[0]
    np.testing.assert_allclose(
        again.tf().lookup("world_ned", "lidar", stamp), NED @ arc(1) @ MOUNT, atol=1e-9
    )


def test_a_twist_in_the_worlds_axes(car):
    for at in TIMES:
        car.odometry("/odom", at, NORTH(at), twist=((0, 10, 0), (0, 0, 0)))
    assert_drives(poses(car), NORTH)
    np.testing.assert_allclose(
        car.scene.ego_vehicle.trajectory.linear_velocity, [[0, 10, 0]] * 51, atol=1e-9
    )


@pytest.mark.parametrize("every", [1, 5])
def test_two_publishers_of_one_link_never_zigzag(car, every):
    for step, at in enumerate(TIMES):
        car.tf("odom", "base_link", straight(0, 1)(at), at)
        if step % every == 0:
            car.tf("odom", "base_link", matrix((at, 3, 0)), at + 0.03)
    assert not len(poses(car))
    assert "zigzags by" in car.said


def test_two_robots_with_equal_frame_names(foreign):
    for space, drive, height in (("/robot1", arc, 0.5), ("/robot2", NORTH, 1)):
        robot = Foreign(None)
        robot.tf("base_link", "lidar", matrix((0, 0, height))), robot.cloud("/points")
        for at in TIMES:
            robot.tf("odom", "base_link", drive(at), at)
        foreign.messages += [(space + topic, *rest) for topic, *rest in robot.messages]
    for rig, drive, height in ((None, arc, 0.5), ("namespace: /robot2", NORTH, 1)):
        assert_drives(poses(foreign, rig), drive)
        assert [each.extrinsics[2, 3] for each in foreign.scene.sensors] == [height]
        assert all(each.outcome in ("taken", "kept") for each in foreign.topics.values())
        assert rig or "`namespace: /robot2`" in foreign.said


HONEST = {
    "reversing": (straight(1, -3), (-3, 0, 0)),
    "sideways": (straight(0, 1, np.pi / 2), (0, 1, 0)),
    "identity along x": (straight(0), (10, 0, 0)),
    "parked": (straight(1, 0), (0, 0, 0)),
}


@pytest.mark.parametrize("source", ["tf", "odometry", "twist", "gnss"])
@pytest.mark.parametrize("name", HONEST)
def test_honest_bags_keep_their_poses(car, name, source):
    (drive, twist), random = HONEST[name], np.random.default_rng(0)
    for at in TIMES:
        noise = random.normal(0, 2 if name == "parked" else 0.02, 3)
        fix(car, at, matrix(noise * (at > 0)) @ drive(at)), imu(car, at, drive(at))
        if source == "tf":
            car.tf("odom", "base_link", drive(at), at)
        elif source != "gnss":
            car.odometry(
                "/odom", at, drive(at), twist=(twist if source == "twist" else (0, 0, 0), (0, 0, 0))
            )
    assert_drives(poses(car), drive, 10 if source == "gnss" else 1e-9)


def test_to_scene_and_info_warn_as_check_does(car, cli, tmp_path):
    for at in TIMES:
        car.tf("map", "base_link", matrix((10 * at + 30 * (at > 2), 0, 0)), at)
    car.cloud(at=5.5), car.tf("base_link", "cam", np.eye(4)), car.image()
    told = [cli("to-scene", car.write(), tmp_path / "out")[1], cli("info", tmp_path / "bag")[1]]
    checked = [
        line
        for line in cli("check", tmp_path / "out")[1].splitlines()
        if re.search("jumps|without a pose|straight up", line)
    ]
    assert len(checked) == 3
    assert all([line.strip() for line in each.splitlines()[-3:]] == checked for each in told)


def random_drive(random):
    """20 s at 10 Hz, with a stop and some reversing."""
    times = np.arange(200) / 10
    speeds = np.interp(
        times,
        [0, 7, 10, 12, 14, 16, 20],
        [*random.uniform(7, 15, 2), 0, 0, -random.uniform(0, 3), 0, 8],
    )
    yaws = (
        random.uniform(-3, 3)
        + np.cumsum(speeds * np.interp(times, [0, 7, 14, 20], random.uniform(-0.03, 0.03, 4))) / 10
    )
    steps = speeds[:, None] * np.column_stack([np.cos(yaws), np.sin(yaws), 0 * yaws]) / 10
    places = np.cumsum(steps, axis=0) - steps / 2
    return (
        times,
        [matrix(place - places[0], (0, 0, yaw)) for place, yaw in zip(places, yaws, strict=True)],
        speeds,
    )


def gnss_with(orientation, topic):
    def publish(bag, at, pose, _, random):
        fix(bag, at, matrix(random.normal(0, 0.1, 3)) @ pose, f"{topic}/fix")
        imu(bag, at, orientation(bag, pose), f"{topic}/imu")

    return publish


def odometry(topic, place, twist=lambda _, speed: (speed, 0, 0), frame="odom"):
    return lambda bag, at, pose, speed, _: bag.odometry(
        topic, at, place(bag, pose), frame, twist=(twist(pose, speed), (0, 0, 0))
    )


def two_publishers(bag, at, pose, *_):
    (
        bag.tf("odom", "base_link", pose, at),
        bag.tf("odom", "base_link", matrix((2, -3, 0)) @ pose, at + 0.01),
    )


TRUE = {
    "odometry": odometry("/a", lambda _, pose: pose),
    "world twist": odometry("/b", lambda _, pose: pose, lambda pose, speed: pose[:3, 0] * speed),
    "earth-centred": odometry("/c", lambda _, pose: earth_centred(pose), frame="ecef"),
    "ned": odometry("/d", lambda _, pose: NED @ pose, frame="map_ned"),
    "gnss": gnss_with(lambda _, pose: pose, "/ins"),
}
FALSE = {
    "positions only": odometry(
        "/gt", lambda _, pose: matrix(pose[:3, 3]), lambda *_: (0, 0, 0), "map"
    ),
    "stuck": odometry("/filtered", lambda *_: np.eye(4)),
    "degrees": odometry(
        "/fused", lambda _, pose: matrix(pymap3d.enu2geodetic(*pose[:3, 3], *ORIGIN))
    ),
    "centimetres": odometry("/ego", lambda _, pose: matrix(pose[:3, 3] * 99) @ pose),
    "turned odometry": odometry("/truth", lambda bag, pose: pose @ matrix(rpy=(0, 0, bag.turn))),
    "turned imu": gnss_with(lambda bag, pose: pose @ matrix(rpy=(0, 0, bag.turn)), "/zed"),
    "clockwise imu": gnss_with(lambda _, pose: NED @ pose @ FRD, "/compass"),
    "no orientation": gnss_with(lambda *_: np.eye(4), "/raw"),
    "two publishers": two_publishers,
}


@settings(max_examples=40)
@given(
    st.integers(0, 10**6),
    st.sets(st.sampled_from(sorted(TRUE)), max_size=1),
    st.sets(st.sampled_from(sorted(FALSE)), max_size=3),
)
def test_any_mix_of_conventions_gives_the_true_drive_or_none(tmp_path_factory, seed, true, false):
    random, bag = np.random.default_rng(seed), Foreign(tmp_path_factory.mktemp("mix"))
    bag.turn = random.uniform(0.6, 2 * np.pi - 0.6)
    times, truth, speeds = random_drive(random)
    bag.tf("base_link", "lidar", MOUNT), bag.cloud()
    for name in sorted(true | false):
        for step in zip(times, truth, speeds, strict=True):
            (TRUE | FALSE)[name](bag, *step, random)
    got = poses(bag)
    assert len(got) or not true, bag.said
    assert source_info(bag.folder / "bag_1").poses == len(got)
    if len(got):
        assert len(got) == len(truth), bag.summary.info.poses_from
        errors = np.linalg.inv(truth) @ got
        assert np.abs(errors[:, :3, 3]).max() < 1, bag.summary.info.poses_from
        # A heading that stays this near the course cannot be told from a true one.
        assert np.median(Rotation.from_matrix(errors[:, :3, :3]).magnitude()) < np.radians(25)
