"""A stream is its topic, its frame and its run of the clock."""

import cv2
import numpy as np
import pytest
from mcap.writer import Writer

from helpers.drafts import LOOKING_FORWARD, XYZI, matrix, ply_points, some_pixels, some_points
from helpers.foreign import LIDAR_MOUNT, K, ns
from mimic_ros import bag_to_scene, load_scene
from mimic_ros.jobs.journals import describe_pieces

STEPS = np.arange(10) / 10


def test_two_lidars_on_one_topic(foreign):
    mounts = {"front": matrix((2, 0, 0.5)), "rear": matrix((-1, 0, 0.5), (0, 0, 3))}
    for number, (frame, mount) in enumerate(mounts.items()):
        foreign.tf("base_link", frame, mount)
        for at in STEPS:
            foreign.cloud(at=at + number / 100, frame=frame, points=some_points(seed=number))
    foreign.convert()
    for number, lidar in enumerate(foreign.convert((foreign.out / "rig.yaml").read_text()).sensors):
        np.testing.assert_allclose(lidar.extrinsics, [*mounts.values()][number], atol=1e-12)
        assert {ply_points(each.filepath).tobytes() for each in lidar.lidar_pcds_data} == {
            some_points(seed=number).tobytes()
        }
    assert [each.frames for each in foreign.summary.info.sensors] == [10, 10]


def test_two_cameras_on_one_topic(foreign):
    for number, frame in enumerate(("a", "b")):
        foreign.tf("base_link", frame, matrix((0, number, 0)) @ LOOKING_FORWARD)
        for at in STEPS:
            (
                foreign.image(at=at, frame=frame),
                foreign.info(at=at, frame=frame, k=[30 + number, *K[1:]]),
            )
    foreign.convert()
    cameras = foreign.convert((foreign.out / "rig.yaml").read_text()).sensors
    assert [
        (each.intrinsics.fx, round(each.extrinsics[1, 3]), len(each.images_data))
        for each in cameras
    ] == [(30, 0, 10), (31, 1, 10)]


def test_a_topic_that_changes_its_type(foreign):
    for at in STEPS:
        (
            foreign.image("/cam/image", at),
            foreign.compressed(
                "/cam/image", at + 1, cv2.imencode(".png", some_pixels())[1].tobytes()
            ),
        )
    assert [len(each.images_data) for each in foreign.convert().sensors] == [10, 10]
    assert "/cam/image changes its type" in foreign.said


def test_each_lidar_of_a_sensor_kit_is_one(foreign):
    stages = (
        "pointcloud_raw_ex",
        "self_cropped/pointcloud_ex",
        "rectified/pointcloud_ex",
        "pointcloud_before_sync",
    )
    for number, name in enumerate(("top", "left", "right")):
        for stage in stages:
            foreign.cloud(f"/sensing/lidar/{name}/{stage}", 1 + number / 100, frame=name)
        foreign.cloud(f"/sensing/lidar/{name}/pointcloud", frame=name)
    foreign.cloud("/sensing/lidar/concatenated/pointcloud", frame="base_link")
    foreign.convert()
    assert [each.topic.rpartition("/")[2] for each in foreign.summary.info.sensors] == [
        "pointcloud_raw_ex"
    ] * 3


def test_raw_images_take_the_raw_camera_info(foreign):
    foreign.image("/zed/left/image_raw_color"), foreign.image("/zed/left/image_rect_color")
    foreign.info("/zed/left/camera_info_raw", k=[54, *K[1:]], d=[-0.17, 0, 0, 0, 0])
    foreign.info("/zed/left/camera_info", d=[0] * 5)
    (camera,) = foreign.convert().sensors
    assert (camera.intrinsics.fx, camera.distortion_parameters.k1) == (54, -0.17)


def test_distortion_without_a_model_is_unknown(foreign):
    foreign.image(), foreign.info(distortion_model="")
    assert foreign.convert().sensors[0].intrinsics is None
    assert "cameras.cam.calibration" in foreign.said


def test_a_grey_jpeg_of_a_bayer_camera_keeps_its_bytes(foreign):
    jpeg = cv2.imencode(".jpg", some_pixels(0, (24, 32)))[1].tobytes()
    foreign.compressed("/cam/compressed", 1, jpeg, "bayer_rggb8; jpeg compressed mono8")
    assert foreign.convert().sensors[0].images_data[0].filepath.read_bytes() == jpeg


def drive(bag, seconds, lidar_clock, pose_clock=ns, receipt=ns):
    """Each cloud says in its points where the vehicle was."""
    bag.tf("base_link", "lidar", LIDAR_MOUNT)
    for at in np.arange(seconds * 50) / 50:
        bag.tf("odom", "base_link", matrix((at, 0, 0)), at, pose_clock(at), receipt(at))
    for at in np.arange(seconds * 10) / 10:
        bag.cloud(
            at=at, points=np.full(1, at, XYZI), stamp=lidar_clock(at), received=receipt(at) + 10**8
        )


def assert_own_poses(scene, count):
    clouds, trajectory = scene.sensors[0].lidar_pcds_data, scene.ego_vehicle.trajectory
    said = [ply_points(each.filepath)["x"][0] for each in clouds]
    np.testing.assert_allclose(said, np.arange(count) / 10, atol=1e-4)
    found = np.interp(
        [each.timestamp for each in clouds], trajectory.timestamps, trajectory.object2world[:, 0, 3]
    )
    np.testing.assert_allclose(found, said, atol=1e-4)


@pytest.mark.parametrize("off", [lambda at: at < 20, lambda at: at > 30, lambda at: 10 < at < 40])
def test_a_clock_that_is_off_for_a_part(foreign, off):
    drive(foreign, 45, lambda at: ns(at + 37 * off(at)))
    assert_own_poses(foreign.convert(), 450)
    assert "its clock is 37 s ahead" in foreign.said


def test_the_advice_for_tai_leaves_out_the_latency(foreign):
    drive(foreign, 45, lambda at: ns(at + 37))
    foreign.convert()
    assert "time_offset: -37.000" in foreign.said


CLOCKS = {
    **{
        f"back by {step}": lambda at, step=step: ns(at - step * (at >= 8))
        for step in (0.2, 0.5, 2, 4.9)
    },
    "out of 1970": lambda at: ns(at) if at >= 8 else round((at + 50) * 1e9),
    "restart at 0": lambda at: round((at % 8) * 1e9),
}


@pytest.mark.parametrize("recorder_too", [False, True])
@pytest.mark.parametrize("name", CLOCKS)
def test_runs_follow_each_other_in_the_order_of_receipt(foreign, tmp_path, name, recorder_too):
    drive(foreign, 14, CLOCKS[name], CLOCKS[name])
    with (tmp_path / "bag.mcap").open("wb") as file:
        writer, channels = Writer(file), {}
        writer.start("ros2")
        for topic, kind, time, data in sorted(foreign.messages, key=lambda each: each[2]):
            if topic not in channels:
                channels[topic] = writer.register_channel(
                    topic, "cdr", writer.register_schema(kind, "ros2msg", b"")
                )
            logged = CLOCKS[name]((time - ns(0)) / 1e9) if recorder_too else time
            writer.add_message(channels[topic], logged, data, logged)
        writer.finish()
    summary = bag_to_scene(tmp_path / "bag.mcap", tmp_path / "out")
    assert_own_poses(load_scene(summary.path), 140)
    assert summary.info.duration < 20
    assert any(each.startswith("the clock") for each in summary.info.notes)


@pytest.mark.parametrize(
    ("dtype", "first", "span", "middle"),
    [
        ("f4", 0, 1e5, 0.05),
        ("u4", 0, 100, 0.05),
        ("f8", 5000, 0.1, 0.05),
        ("f8", 7e12, 1e8, 0.05),
        ("u4", 0, 3000, 0),
    ],
)
def test_point_times_are_judged_by_the_period(foreign, dtype, first, span, middle):
    for at in STEPS:
        points = some_points(101, [*XYZI, ("time", dtype)])
        points["time"] = first * (1 + at) + np.linspace(0, span, 101)
        foreign.cloud(at=at, points=points)
    clouds = foreign.convert().sensors[0].lidar_pcds_data
    np.testing.assert_allclose([each.timestamp for each in clouds], STEPS + middle, atol=1e-3)
    assert ("`time` is not clear" in foreign.said) == (not middle)


def test_an_id_that_comes_back_as_something_else_and_a_brief_walk(foreign):
    foreign.vehicle(9)
    random = np.random.default_rng(0)
    for at in STEPS[:6]:
        parked = ("parked", "car", matrix(random.normal(0, 0.1, 3)))
        foreign.detections(
            at,
            [
                ("7", "car", matrix((at, 0, 0))),
                ("walker", "pedestrian", matrix((1.8 * at, 5, 0))),
                parked,
            ],
        )
        foreign.detections(at + 7.5, [("7", "pedestrian", matrix((130, 0, 0)))])
    found = {each.id: (each.boxtype, each.dynamic) for each in foreign.convert().actors}
    assert found == {
        "7": ("vehicle", True),
        "7_2": ("pedestrian", False),
        "walker": ("pedestrian", True),
        "parked": ("vehicle", False),
    }


def test_a_recording_says_where_its_world_changed(foreign):
    pieces = []
    for start, world in enumerate(("odom", "map")):
        foreign.messages.clear()
        for at in start + STEPS:
            foreign.tf(world, "base_link", matrix((at, 0, 0)), at)
        foreign.convert()
        pieces.append(foreign.out)
    assert f"the world changes from odom to map in {pieces[1]}" in describe_pieces(pieces).notes[0]
