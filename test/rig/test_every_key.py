"""Each rig key overrules each kind of source, or is refused."""

import numpy as np
import pytest
from rosbags.highlevel import AnyReader

from helpers.drafts import LOOKING_FORWARD, driving, matrix
from helpers.foreign import LIDAR_MOUNT, T0, Foreign, ns, pose_fields
from helpers.judges import Bag, cloud_points
from mimic_ros import MimicError, bag_to_scene, load_scene, read_source, scene_to_bag

SOURCES = ["scene", "our bag", "their bag"]
CALIBRATION = """
image_width: 32
image_height: 24
camera_matrix: {data: [50, 0, 16, 0, 50, 12, 0, 0, 1]}
distortion_coefficients: {data: [0, 0, 0, 0, 0]}
"""
BODY_AXES = matrix((1.5, 0, 1.2))


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    bag = Foreign(folder)
    bag.vehicle(), bag.tf("base_link", "side", BODY_AXES), bag.tf("base_link", "radar", LIDAR_MOUNT)
    for at in np.arange(5, 15) / 10:
        bag.image(at=at), bag.info(at=at), bag.image("/side/image_raw", at, frame="side")
        bag.cloud(at=at), bag.cloud("/radar/points", at, frame="radar")
        bag.detections(at, [("truth", "car", driving(at + 1))])
    theirs = bag.write("theirs")
    scene = bag_to_scene(theirs, folder / "scene").path
    return dict(
        zip(SOURCES, (scene, scene_to_bag(scene, folder / "ours").path, theirs), strict=True)
    )


def sensor(scene, name):
    return next(each for each in scene.sensors if each.name == name)


def near(got, expected):
    return np.allclose(got, expected, atol=1e-6)


IN_THE_SCENE = {
    "geodetic_origin: {latitude: 1, longitude: 2, altitude: 3}": lambda s: (
        s.geodetic_origin.altitude == 3
    ),
    "poses: {source: none}": lambda s: not len(s.ego_vehicle.trajectory.timestamps),
    "exclude: ['*radar*']": lambda s: not s.ego_vehicle.sensors.radars,
    "include: ['*']": lambda s: len(s.sensors) == 4,
    "lidars: {lidar: {mounting: {xyz: [1, 2, 3], rpy: [0, 0, 0]}}}": lambda s: near(
        sensor(s, "lidar").extrinsics, matrix((1, 2, 3))
    ),
    "lidars: {lidar: {intrinsics: {max_range: 7}}}": lambda s: (
        sensor(s, "lidar").intrinsics.max_range == 7
    ),
    "lidars: {lidar: {min_cut_off_range: 2}}": lambda s: sensor(s, "lidar").min_cut_off_range == 2,
    "lidars: {lidar: {egomotion_compensated: true}}": lambda s: (
        sensor(s, "lidar").lidar_pcds_data[3].egomotion_compensated
    ),
    "radars: {radar: {intrinsics: {range: 9}}}": lambda s: sensor(s, "radar").intrinsics.range == 9,
    "cameras: {cam: {calibration: cam.yaml}}": lambda s: sensor(s, "cam").intrinsics.fx == 50,
    "cameras: {cam: {rectified: true}}": lambda s: sensor(s, "cam").images_data[3].undistorded,
    "cameras: {side: {axes: body}}": lambda s: near(sensor(s, "side").extrinsics, LOOKING_FORWARD),
    "cameras: {cam: {rectify: {width: 16}}}": lambda s: sensor(s, "cam").intrinsics.width == 16,
}


def frame_of(bag, topic):
    return bag[topic][0].header.frame_id


IN_THE_BAG = {
    "frames: {world: earth1}": lambda b: frame_of(b, "/ego/odometry") == "earth1",
    "frames: {vehicle: car}": lambda b: b["/ego/odometry"][0].child_frame_id == "car",
    "frames: {display: here}": lambda b: frame_of(b, "/ego/path") == "here",
    **{
        f"topics: {{{key}: /mine}}": lambda b: b["/mine"]
        for key in (
            "odometry",
            "path",
            "actors",
            "actor_markers",
            "acceleration",
            "velocity_report",
            "merged_cloud",
            "detected_objects",
            "tracked_objects",
        )
    },
    "{topics: {fix: /mine}, geodetic_origin: {latitude: 1, longitude: 2, altitude: 3}}": lambda b: (
        b["/mine"]
    ),
    "rear_axle: [-1, 0, 0]": lambda b: near(b["/ego/odometry"][0].pose.pose.position.x, -1),
    "defaults: {lidar: {topic: '/all/{name}'}}": lambda b: len(b["/all/lidar"]) == 10,
    "lidars: {lidar: {topic: /mine, frame: mine}}": lambda b: (
        frame_of(b, "/mine") == "mine"
        and near(b.tf().lookup("base_link", "mine", ns(1)), LIDAR_MOUNT)
    ),
    "lidars: {lidar: {topic: /mine, message: autoware, intensity_scale: 0.001}}": lambda b: (
        not cloud_points(b["/mine"][0])["intensity"].any()
    ),
    "radars: {radar: {topic: /mine, message: radar_scan}}": lambda b: (
        len(b["/mine"][0].returns) == 20
    ),
    "cameras: {cam: {topic: /mine/image, images: raw}}": lambda b: (
        b["/mine/image"][0].encoding and b["/mine/camera_info"]
    ),
    "cameras: {cam: {camera_info: /mine}}": lambda b: b["/mine"][0].k[0] == 30,
    "cameras: {cam: {rectified_topic: /mine, images: raw}}": lambda b: len(b["/mine"]) == 10,
}
REFUSED = [
    "poses: {source: /nowhere}",
    "poses: {imu: /nowhere}",
    "lidars: {other: {min_cut_off_range: 1}}",
    "lidars: {lidar: {message: radar_scan}}",
    "topics: {odometery: /a}",
]


def rig_file(folder, text):
    (folder / "cam.yaml").write_text(CALIBRATION)
    (folder / "rig.yaml").write_text(text)
    return folder / "rig.yaml"


@pytest.mark.parametrize("kind", SOURCES)
@pytest.mark.parametrize("text", IN_THE_SCENE)
def test_a_key_shapes_the_scene_and_is_not_applied_twice(sources, tmp_path, kind, text):
    rig, rectify = rig_file(tmp_path, text), "rectify:" in text
    out = bag_to_scene(sources[kind], tmp_path / "out", config=rig, rectify=rectify).path
    assert IN_THE_SCENE[text](load_scene(out))
    for config in (rig, out / "rig.yaml"):
        assert IN_THE_SCENE[text](read_source(out, config=config))


@pytest.mark.parametrize("kind", SOURCES)
@pytest.mark.parametrize("text", IN_THE_BAG)
def test_a_key_shapes_the_bag(sources, tmp_path, kind, text):
    options = {"config": rig_file(tmp_path, text), "rectify": "rectified_topic" in text}
    assert IN_THE_BAG[text](Bag(scene_to_bag(sources[kind], tmp_path / "out", **options).path))


@pytest.mark.parametrize("kind", SOURCES)
@pytest.mark.parametrize("text", REFUSED)
def test_a_key_that_cannot_apply_is_an_error(sources, tmp_path, refused, kind, text):
    line = refused(
        "to-scene", sources[kind], tmp_path / "out", "--config", rig_file(tmp_path, text)
    )
    assert text.partition(":")[0] in line


@pytest.mark.parametrize("kind", SOURCES)
def test_a_time_offset_moves_a_bags_sensor_once_and_is_refused_for_a_scene(sources, tmp_path, kind):
    rig = rig_file(tmp_path, "lidars: {lidar: {time_offset: 0.25}}")
    if kind == "scene":
        with pytest.raises(MimicError, match="time_offset: applies only while a bag is read"):
            read_source(sources[kind], config=rig)
        return
    out = bag_to_scene(sources[kind], tmp_path / "out", config=rig).path
    scene = read_source(out, config=rig)
    assert scene.frame_instants(sensor(scene, "lidar"))[0] == ns(0.75)
    (own := out / "rig.yaml").write_text(
        own.read_text().replace("    time_offset: 0.25", "    time_offset: 3")
    )
    with pytest.raises(MimicError, match="time_offset"):
        read_source(out, config=own)


@pytest.mark.parametrize("kind", SOURCES)
def test_a_pose_file_may_hold_a_sensors_poses_and_must_cover_the_drive(sources, tmp_path, kind):
    frame = "cam_optical" if kind == "our bag" else "cam"
    rig, better = rig_file(tmp_path, f"poses: {{frame: {frame}}}"), matrix((7, 8, 0))
    for name, origin in (("near", T0), ("far", 5)):
        rows = [
            [origin + at, *np.concatenate(pose_fields(better @ driving(at) @ LOOKING_FORWARD))]
            for at in (0, 1, 2)
        ]
        np.savetxt(tmp_path / name, rows)
    out = bag_to_scene(sources[kind], tmp_path / "out", config=rig, poses=tmp_path / "near").path
    assert near(load_scene(out).ego_vehicle.trajectory.object2world[1], better @ driving(1))
    with pytest.raises(MimicError, match="--poses covers"):
        bag_to_scene(sources[kind], tmp_path / "other", poses=tmp_path / "far")


def test_what_a_stack_added_to_a_bag_of_ours_is_taken_where_the_rig_names_it(sources, foreign):
    with AnyReader([sources["our bag"]]) as reader:
        for link, time, data in reader.messages():
            foreign.raw(link.topic, link.msgtype, time, data)
    with pytest.raises(MimicError, match="topics.actors: nothing on /detections"):
        foreign.convert("topics: {actors: /detections}")
    for at in (0.5, 1, 1.5):
        foreign.detections(at, [("seen", "car", LIDAR_MOUNT)], "/detections")
        foreign.odometry("/estimate", at, matrix((at, 5, 0)), "map")
        foreign.cloud("/cleaned", at)
    scene = foreign.convert(
        "{topics: {actors: /detections, odometry: /estimate}, lidars: {lidar: {topic: /cleaned}}}"
    )
    assert [each.id for each in scene.actors] == ["seen"]
    assert scene.ego_vehicle.trajectory.object2world[:, 1, 3].tolist() == [5, 5, 5]
    assert len(sensor(scene, "lidar").lidar_pcds_data) == 3
    assert (
        foreign.convert("lidars: {roof: {topic: /lidars/lidar/points}}").sensors[2].name == "roof"
    )
