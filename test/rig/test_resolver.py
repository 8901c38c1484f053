import re

import numpy as np
import pytest

from helpers.foreign import LIDAR_MOUNT
from helpers.judges import Bag
from mimic_ros import scene_to_bag

NAMES = [
    "front-left",
    "front left",
    "front_left",
    "0",
    "../x",
    "Front",
    "front",
    "前方",
    "192.168.0.5",
    "",
    "map",
    "x" * 300,
]


def test_any_names_become_valid_and_distinct(draft):
    for name in NAMES:
        draft.camera(name), draft.lidar(name), draft.radar(name)
    bag = draft.bag()
    topics = [topic for topic in bag.connections if topic.endswith(("/points", "/compressed"))]
    frames = [bag[topic][0].header.frame_id for topic in topics]
    assert (
        len({t.lower() for t in topics})
        == len({f.lower() for f in frames} - {"map"})
        == 3 * len(NAMES)
    )
    assert all(re.fullmatch(r"(/[A-Za-z]\w*)+", t, re.ASCII) and len(t) < 248 for t in topics)
    assert all(re.fullmatch(r"[A-Za-z]\w*", frame, re.ASCII) for frame in frames)
    own_file = draft.folder / draft.sensors["cameras"][2]["images_data"][0]["filepath"]
    assert bytes(bag["/cameras/front_left/image_raw/compressed"][0].data) == own_file.read_bytes()


RIG = """
frames: {world: odom, vehicle: /base_footprint}
topics:
  odometry: localization/odom
cameras:
  007:
    topic: /cam/image_color
    frame: cam/optical
  on:
    topic: /rear/image
    images: raw
    camera_info: /rear/info
lidars:
  top: {topic: /velodyne_points, frame: velodyne}
"""


@pytest.mark.parametrize("text", [RIG, "\ufeff" + RIG.replace("\n", "\r\n")])
def test_the_rig_names_topics_and_frames(draft, text):
    draft.camera("007"), draft.camera("on"), draft.lidar()
    bag = draft.bag(config=draft.rig(text))
    assert {
        "/cam/image_color/compressed",
        "/cam/camera_info",
        "/rear/info",
        "/localization/odom",
    } <= set(bag.connections)
    assert bag["/rear/image"][0].encoding == "bgr8"
    assert bag["/velodyne_points"][0].header.frame_id == "velodyne"
    parents = bag.tf().parents
    assert (parents["cam/optical"], parents["base_footprint"]) == ("base_footprint", "odom")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("camera: {}", "did you mean 'cameras'?"),
        ("cameras: {fron: {frame: a}}", "did you mean 'front'?"),
        ("lidars: {top: {topic: /a-b}}", "lidars.top.topic"),
        ("lidars: {top: {topic: /tf}}", "two things would go to /tf"),
        ("lidars: {top: {frame: base_link}}", "shares the frame base_link"),
        ("lidars: {}\nlidars: {}", "line 2: 'lidars' stands twice"),
        ("lidars:\n\ttop: {}", "indent with spaces"),
        ("- a", "write a group"),
    ],
)
def test_a_faulty_rig_is_named(draft, refused, tmp_path, text, cause):
    draft.camera(), draft.lidar()
    line = refused("to-bag", draft.save(), tmp_path / "bag", "--config", draft.rig(text))
    assert "my_rig.yaml: " in line
    assert cause in line


@pytest.mark.parametrize("frame", ["{name}", "a{index}b", "null", " padded ", "a: b #c", "007"])
def test_any_frame_id_keeps_its_extrinsics_through_rig_yaml(foreign, tmp_path, frame):
    foreign.drive(), foreign.tf("base_link", frame, LIDAR_MOUNT), foreign.cloud(frame=frame)
    foreign.convert()
    rig = foreign.out / "rig.yaml"
    np.testing.assert_allclose(
        foreign.convert(rig.read_text()).sensors[0].extrinsics, LIDAR_MOUNT, atol=1e-12
    )
    bag = Bag(scene_to_bag(foreign.out, tmp_path / "again", config=rig).path)
    assert bag["/lidar/points"][0].header.frame_id == frame
