"""Topics that MIMIC does not model go into the scene and come back."""

import json
import sqlite3
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcap.reader import make_reader
from mcap.writer import Writer
from scipy.spatial.transform import Rotation

from helpers.compare import assert_same_scene, extra_messages
from helpers.drafts import driving, matrix
from helpers.foreign import Foreign, ns
from helpers.judges import Bag, as_matrix, stamp, xyz
from mimic_ros import (
    MimicError,
    bag_to_scene,
    check_scene,
    load_scene,
    read_source,
    save_scene,
    scene_to_bag,
    source_info,
)
from mimic_ros.datasets.demo.generate import write_demo
from mimic_ros.ros import types
from mimic_ros.ros.cdr import encode

IMU_MOUNT = matrix((0.3, 0.1, 0.5), (0, 0, 1))
KEPT = {"/imu/data", "/fix", "/can", "/cmd_vel", "/wheel/odometry", "/perception/lanes"}


def vehicle(bag, seconds=2):
    bag.vehicle(seconds)
    bag.tf("base_link", "imu_link", IMU_MOUNT)
    for at in np.arange(seconds * 10) / 10:
        bag.cloud(at=at)
        bag.add("/fix", types.FIX, at, "gnss", latitude=48, position_covariance=np.arange(9.0))
        bag.odometry("/wheel/odometry", at, driving(at), "wheels")
        bag.raw("/can", "acme/msg/Frame", ns(at), b"\0\1\0\0" + bytes([round(at * 10)]))
        bag.raw(
            "/cmd_vel",
            "geometry_msgs/msg/Twist",
            ns(at),
            encode("geometry_msgs/msg/Twist", {"linear": (at, 0, 0)}),
        )
        bag.raw("/perception/lanes", types.STRING, ns(at), encode(types.STRING, [f"{at}"]))
        bag.raw("/rosout", types.STRING, ns(at), encode(types.STRING, ["log"]))
    for at in np.arange(seconds * 100) / 100:
        bag.add(
            "/imu/data",
            types.IMU,
            at,
            "imu_link",
            received=ns(at + 0.003),
            angular_velocity=(0, 0, at),
        )
    return bag


def sent(bag, topic):
    return [data for name, _, _, data in bag.messages if name == topic]


def raw(bag, topic):
    return [each.raw for each in bag.entries if each.topic == topic]


def test_every_other_topic_comes_back_and_the_imu_can_be_looked_up(foreign, tmp_path):
    vehicle(foreign).convert()
    assert {topic for topic, _ in extra_messages(foreign.out / "extra_topics.mcap")} == {
        *KEPT,
        "/tf_static",
    }
    for config in (None, foreign.out / "rig.yaml"):
        again = Bag(scene_to_bag(foreign.out, tmp_path / "again", config=config, force=True).path)
        for topic in KEPT:
            assert raw(again, topic) == sent(foreign, topic)
        np.testing.assert_allclose(
            again.tf().lookup("base_link", "imu_link", 0), IMU_MOUNT, atol=1e-12
        )
        assert [each.time for each in again.entries if each.topic == "/imu/data"][:2] == [
            ns(0.003),
            ns(0.013),
        ]
    back = extra_messages(
        bag_to_scene(tmp_path / "again", tmp_path / "back").path / "extra_topics.mcap"
    )
    assert all(
        messages == sent(foreign, topic) for (topic, _), messages in back.items() if topic in KEPT
    )
    assert {topic for topic, _ in back} == {*KEPT, "/tf_static"}


def test_only_a_scene_with_a_new_key_is_version_2(foreign):
    foreign.drive(), foreign.tf("base_link", "lidar", np.eye(4)), foreign.cloud()
    foreign.convert()
    assert json.loads((foreign.out / "scene.json").read_text())["format_version"] == 1
    vehicle(foreign).convert()
    assert json.loads((foreign.out / "scene.json").read_text())["format_version"] == 2


def test_extra_keeps_more_and_exclude_less(foreign):
    vehicle(foreign).convert("exclude: [/can]", extra=["/ros*"])
    kept = {topic for topic, _ in extra_messages(foreign.out / "extra_topics.mcap")}
    assert kept == {*KEPT, "/rosout", "/tf_static"} - {"/can"}


def test_publish_keeps_a_stacks_outputs_and_the_poses_away(foreign, tmp_path):
    for at in np.arange(20) / 10:
        foreign.odometry("/ins/odom", at, driving(at), "map")
    vehicle(foreign).convert("poses: {source: /ins/odom}")
    topics = {
        publish: set(scene_to_bag(foreign.out, tmp_path / publish, publish=publish).topics)
        & {*KEPT, "/ins/odom"}
        for publish in ("sensors", "localization", "all")
    }
    assert topics["sensors"] == {"/imu/data", "/fix", "/wheel/odometry"}
    assert topics["localization"] == topics["sensors"] | {"/ins/odom"}
    assert topics["all"] == KEPT | {"/ins/odom"}


def test_pieces_and_windows_have_each_message_once(foreign, tmp_path):
    vehicle(foreign, 4).convert(split=1)
    pieces = [extra_messages(each / "extra_topics.mcap") for each in foreign.summary.scenes]
    assert len(pieces) == 5
    for key in (("/imu/data", types.IMU), ("/can", "acme/msg/Frame")):
        assert [data for piece in pieces for data in piece[key]] == sent(foreign, key[0])
    assert all(piece["/tf_static", types.TRANSFORMS] for piece in pieces)
    joined = Bag(scene_to_bag(foreign.out, tmp_path / "joined").path)
    assert raw(joined, "/imu/data") == sent(foreign, "/imu/data")
    window = Bag(scene_to_bag(tmp_path / "bag_1", tmp_path / "window", start=1, duration=1).path)
    assert raw(window, "/imu/data") == sent(foreign, "/imu/data")[100:200]


def test_a_bag_with_only_an_imu_converts(foreign):
    foreign.add("/imu", types.IMU, 1, "imu_link")
    assert foreign.convert().extra_topics == foreign.out / "extra_topics.mcap"


def test_a_database_without_definitions_keeps_its_bytes(foreign, tmp_path):
    bag = vehicle(foreign).write(storage="sqlite3")
    with sqlite3.connect(next(bag.glob("*.db3"))) as database:
        database.execute("DELETE FROM message_definitions")
    database.close()
    kept = extra_messages(bag_to_scene(bag, tmp_path / "scene").path / "extra_topics.mcap")
    assert kept["/can", "acme/msg/Frame"] == sent(foreign, "/can")
    again = Bag(
        scene_to_bag(
            tmp_path / "scene", tmp_path / "again", config=foreign.rig("exclude: [/can]")
        ).path
    )
    assert again["/imu/data"][50].angular_velocity.z == 0.5


def test_save_scene_and_info_carry_them(foreign, tmp_path):
    scene = vehicle(foreign).convert()
    save_scene(scene, tmp_path / "copy")
    assert_same_scene(tmp_path / "copy", foreign.out)
    saved = save_scene(read_source(foreign.out), foreign.out, force=True)
    assert saved.extra_topics == foreign.out / "extra_topics.mcap"
    listed = {each.topic: each.messages for each in source_info(tmp_path / "copy").topics}
    assert (listed["/imu/data"], listed["/can"]) == (200, 20)


def test_the_summary_counts_topics_and_info_lists_them(foreign, cli, tmp_path):
    vehicle(foreign)
    for number in range(200):
        foreign.raw(f"/many/t{number}", types.STRING, ns(1), encode(types.STRING, ["x"]))
    _, summary, _ = cli("to-scene", foreign.write(), tmp_path / "out")
    assert summary.count("\n") < 20
    assert "acme/msg/Frame" in cli("info", tmp_path / "bag")[1]
    assert "/many/t199" in cli("info", tmp_path / "out")[1]


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    bag = vehicle(Foreign(tmp_path_factory.mktemp("kept")), 1)
    bag.convert()
    return bag.out, (bag.out / "extra_topics.mcap").rename(bag.folder / "whole")


@given(st.data())
def test_a_damaged_file_is_one_line_or_no_harm(kept, data):
    folder, whole = kept[0], kept[1].read_bytes()
    at = data.draw(st.integers(0, len(whole) - 1))
    damage = data.draw(st.sampled_from([b"\xff" * 8, b"\0" * 8, None]))
    (folder / "extra_topics.mcap").write_bytes(
        whole[:at] + (damage + whole[at + 8 :] if damage else b"")
    )
    try:
        written = scene_to_bag(folder, folder.parent / "out", force=True)
    except MimicError as error:
        line = str(error)
    else:
        assert damage or written.topics["/imu/data"] == 100
        return
    assert "extra_topics.mcap" in line
    assert "\n" not in line
    assert check_scene(folder).errors


def test_a_hostile_name_or_definition_stays_text(foreign, tmp_path):
    vehicle(foreign).convert()
    name, definition = (
        "/a'; DROP TABLE topics;--: [x",
        f"__import__('os').mkdir('{tmp_path}/run') x",
    )
    with (foreign.out / "extra_topics.mcap").open("wb") as file:
        writer = Writer(file)
        writer.start("ros2")
        schema = writer.register_schema("acme/msg/Bad", "ros2msg", definition.encode())
        writer.add_message(
            writer.register_channel(name, "cdr", schema), ns(1), b"\0\1\0\0abcd", ns(1)
        )
        writer.finish()
    assert name in scene_to_bag(foreign.out, tmp_path / "db", storage="sqlite3").topics
    scene = bag_to_scene(tmp_path / "db", tmp_path / "again").path
    with (scene / "extra_topics.mcap").open("rb") as file:
        found = {
            channel.topic: schema.data for schema, channel, _ in make_reader(file).iter_messages()
        }
    assert found[name].decode() == definition
    assert not (tmp_path / "run").exists()


def integrated(bag, topic, odometry):
    """Where dead reckoning from the first odometry ends, and where the odometry is then."""
    states = {stamp(each): each for each in bag[odometry]}
    samples = [each for each in bag[topic] if min(states) <= stamp(each) <= max(states)]
    first = states[stamp(samples[0])]
    pose = as_matrix(first.pose.pose)
    turn, position = Rotation.from_matrix(pose[:3, :3]), pose[:3, 3]
    velocity = turn.apply(xyz(first.twist.twist.linear))
    for one, other in pairwise(samples):
        step = (stamp(other) - stamp(one)) / 1e9
        turned = turn * Rotation.from_rotvec(
            (xyz(one.angular_velocity) + xyz(other.angular_velocity)) * step / 2
        )
        force = (
            turn.apply(xyz(one.linear_acceleration)) + turned.apply(xyz(other.linear_acceleration))
        ) / 2
        gained = (force - (0, 0, 9.80665)) * step
        turn, position, velocity = (
            turned,
            position + (velocity + gained / 2) * step,
            velocity + gained,
        )
    return position, bag.tf().lookup("map", "base_link", stamp(samples[-1]))[:3, 3]


def test_the_demos_imu_and_a_derived_one_integrate_to_the_trajectory(tmp_path):
    write_demo(tmp_path / "scene", seconds=4.0)
    (tmp_path / "rig.yaml").write_text("topics: {imu: /derived}")
    summary = scene_to_bag(
        tmp_path / "scene", tmp_path / "bag", config=tmp_path / "rig.yaml", sensors="top"
    )
    assert any("/derived" in each and "derived from" in each for each in summary.notes)
    bag = Bag(summary.path)
    odometry = next(
        topic for topic, link in bag.connections.items() if link.msgtype == types.ODOMETRY
    )
    for topic in ("/imu/data", "/derived"):
        got, expected = integrated(bag, topic, odometry)
        assert np.linalg.norm(got - expected) < 0.05
    assert load_scene(tmp_path / "scene").extra_topics
