"""Velodyne's and Ouster's packets, Livox's messages and radar tracks become frames."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

from helpers.drafts import ply_points
from helpers.foreign import LIDAR_MOUNT, Foreign, ns
from helpers.judges import Bag
from helpers.packets import ELEVATIONS, PIXELS, VELODYNE, add_ouster, ouster_metadata, velodyne_scan
from mimic_ros import MimicError, bag_to_scene, load_scene, scene_to_bag
from mimic_ros.util.optional import missing_extra


def xyz(points):
    return np.column_stack([points[axis] for axis in "xyz"])


def sweeps(lidar):
    return [ply_points(each.filepath) for each in lidar.lidar_pcds_data]


def seen(points):
    return points[np.isfinite(points["x"])]


@pytest.mark.parametrize("profile", PIXELS)
def test_ouster_sweeps_and_a_lost_packet(foreign, profile):
    add_ouster(foreign, profile, lost=[32, 40]), foreign.tf("base_link", "os_sensor", LIDAR_MOUNT)
    (lidar,) = foreign.convert().sensors
    whole, holed, _ = (each[each["return_number"] == 1].reshape(4, 512) for each in sweeps(lidar))
    # Column 128 is a quarter turn clockwise from the lidar's x axis, which is the sensor's -x.
    np.testing.assert_allclose(
        xyz(whole[0, [128]])[0],
        [0, 8 * np.cos(np.radians(10)), 8 * np.sin(np.radians(10)) + 0.036],
        atol=1e-5,
    )
    assert whole[2, 128][["t", "ring", "reflectivity", "ambient"]].item() == (
        25_000_000,
        2,
        77,
        160,
    )
    missing = np.isnan(holed["x"]).all(axis=0)
    assert np.flatnonzero(missing).tolist() == [*range(16), *range(128, 144)]
    assert holed[:, ~missing].tobytes() == whole[:, ~missing].tobytes()
    np.testing.assert_allclose(
        [each.timestamp for each in lidar.lidar_pcds_data], [0.05, 0.15, 0.25], atol=2e-4
    )
    np.testing.assert_allclose(
        lidar.intrinsics.vertical_resolution.elevation_channel_mapping, np.radians(ELEVATIONS)
    )
    np.testing.assert_allclose(lidar.extrinsics, LIDAR_MOUNT, atol=1e-12)
    assert len(sweeps(lidar)[0]) == 2048 * (1 + profile.endswith("DUAL"))


@pytest.mark.parametrize("clock", [lambda at: ns(at + 37), lambda at: round((at + 500) * 1e9)])
def test_an_ousters_own_clock_is_put_on_the_recorders(foreign, clock):
    add_ouster(foreign, clock=clock)
    scene = foreign.convert()
    np.testing.assert_allclose(
        scene.frame_instants(scene.sensors[0]) - ns(0.05), [0, 1e8, 2e8], atol=2e5
    )


def test_the_rig_supplies_an_ousters_metadata(foreign, tmp_path):
    add_ouster(foreign, metadata=False)
    assert not foreign.convert().sensors
    assert "lidars: {ouster: {metadata: FILE}}" in foreign.said
    (tmp_path / "os.json").write_text(ouster_metadata("LEGACY"), "utf-8-sig")
    assert len(sweeps(foreign.convert("lidars: {ouster: {metadata: os.json}}").sensors[0])) == 3
    (tmp_path / "os.json").write_text("{}")
    with pytest.raises(MimicError, match="os.json: is not an Ouster's metadata"):
        foreign.convert("lidars: {ouster: {metadata: os.json}}")


def add_velodyne(bag):
    for number in range(3):
        bag.raw(
            "/velodyne_packets",
            VELODYNE,
            ns(1 + number / 10),
            velodyne_scan(1 + number / 10, [30] * (number == 1)),
        )


def test_velodyne_sweeps_a_lost_packet_and_the_round_trip(foreign, tmp_path):
    add_velodyne(foreign)
    foreign.convert("lidars: {top: {topic: /velodyne_packets}}")
    (lidar,) = foreign.convert((foreign.out / "rig.yaml").read_text()).sensors
    whole, holed, _ = sweeps(lidar)
    np.testing.assert_allclose(np.linalg.norm(xyz(whole), axis=1), 10, atol=0.01)
    assert (lidar.name, len(whole), len(holed), whole["ring"].max()) == (
        "top",
        75 * 384,
        74 * 384,
        15,
    )
    assert (
        KDTree(np.column_stack([xyz(whole), whole["time"] * 100]))
        .query(np.column_stack([xyz(holed), holed["time"] * 100]))[0]
        .max()
        < 1e-3
    )
    assert lidar.lidar_pcds_data[0].timestamp == pytest.approx(0.9515 - 1, abs=1e-3)
    assert (lidar.intrinsics.lidar_type, lidar.intrinsics.rotation_type) == (
        "rotating",
        "clockwise",
    )
    again = Bag(scene_to_bag(foreign.out, tmp_path / "again", config=foreign.out / "rig.yaml").path)
    assert [each.raw for each in again.entries if each.topic == "/velodyne_packets"] == [
        each[3] for each in foreign.messages
    ]
    assert again.stamps("/velodyne_points") == again.stamps("/velodyne_packets")
    assert len(load_scene(bag_to_scene(again.path, tmp_path / "back").path).sensors) == 1


def test_packets_beside_their_clouds_are_one_lidar(foreign):
    add_velodyne(foreign), add_ouster(foreign)
    for at in (1, 1.1, 1.2):
        (
            foreign.cloud("/velodyne_points", at, frame="velodyne"),
            foreign.cloud("/ouster/points", at, frame="os_lidar"),
        )
    foreign.convert()
    assert [each.topic for each in foreign.summary.info.sensors] == [
        "/ouster/points",
        "/velodyne_points",
    ]
    assert (
        foreign.topics["/velodyne_packets"].outcome
        == foreign.topics["/ouster/lidar_packets"].outcome
        == "kept"
    )


def test_without_its_extra_a_topic_is_kept(foreign, monkeypatch):
    monkeypatch.setitem(sys.modules, "velodyne_decoder", None)
    missing_extra.cache_clear()
    add_velodyne(foreign)
    scene = foreign.convert()
    missing_extra.cache_clear()
    assert not scene.sensors
    assert "pip install 'mimic_ros[packets]'" in foreign.said
    assert foreign.topics["/velodyne_packets"].outcome == "kept"


@pytest.mark.parametrize("package", ["livox_ros_driver", "livox_ros_driver2"])
@pytest.mark.parametrize("frame", ["livox", "livox_frame"])
def test_livox(foreign, package, frame):
    points = [(step * 10**7, step + 1, 2, 3, 40, 16, step % 4) for step in range(11)]
    foreign.add(
        "/livox/lidar",
        f"{package}/msg/CustomMsg",
        1,
        frame,
        timebase=ns(1),
        point_num=11,
        points=points,
    )
    (lidar,) = foreign.convert().sensors
    assert (
        sweeps(lidar)[0][["offset_time", "x", "y", "z", "intensity", "tag", "ring"]].tolist()
        == points
    )
    assert (lidar.lidar_pcds_data[0].timestamp, lidar.intrinsics.lidar_type) == (
        0.05,
        "solid-state",
    )


@pytest.mark.parametrize("frame", ["ars", "front_a"])
def test_radar_tracks(foreign, frame):
    tracks = [
        {"position": (x, 2, 3), "velocity": (4, 5, 6), "size": (7, 8, 9), "classification": 2}
        for x in range(3)
    ]
    foreign.add("/front/objects", "radar_msgs/msg/RadarTracks", 1, frame, tracks=tracks)
    (radar,) = foreign.convert().ego_vehicle.sensors.radars
    points = ply_points(radar.radar_pcds_data[0].filepath)
    assert points[["x", "z", "vy", "size_x", "classification"]].tolist() == [
        (x, 3, 5, 7, 2) for x in range(3)
    ]


@given(
    st.sampled_from(["velodyne", *PIXELS]), st.integers(0, 2**32), st.sampled_from([1, 30, 3000])
)
def test_damaged_packets_give_a_scene_or_one_line(tmp_path_factory, source, seed, count):
    bag, random = Foreign(tmp_path_factory.mktemp("fuzz")), np.random.default_rng(seed)
    add_velodyne(bag) if source == "velodyne" else add_ouster(bag, source, 1)
    for row in random.integers(0, len(bag.messages), 3):
        *start, data = bag.messages[row]
        spoilt = np.frombuffer(data, np.uint8).copy()
        spoilt[random.integers(4, random.choice([60, len(data)]), count)] = random.integers(
            0, 256, count
        )
        bag.messages[row] = (*start, spoilt[: random.choice([len(data), len(data) // 2])].tobytes())
    line = ""
    try:
        assert bag.convert().extra_topics
    except MimicError as error:
        line = str(error)
    assert "\n" not in line


@pytest.mark.parametrize(
    "name", ["ouster_legacy", "ouster_single", "ouster_dual", "ouster_low_rate"]
)
def test_real_ouster_packets_match_the_sdk(data, tmp_path, name):
    folder = data / "packets" / name
    (lidar,) = load_scene(bag_to_scene(next(folder.glob("*bag")), tmp_path / "scene").path).sensors
    ours, expected = seen(sweeps(lidar)[0]), np.load(folder / "expected.npy")
    ours = xyz(ours[ours["return_number"] == 1])
    assert len(ours) == len(expected)
    assert KDTree(ours).query(expected)[0].max() < 1e-3


def test_real_velodyne_packets_match_nebula(data, tmp_path):
    folder = data / "packets/velodyne_vlp16"
    (lidar,) = load_scene(bag_to_scene(folder / "bag", tmp_path / "scene").path).sensors
    body = (folder / "expected.pcd").read_bytes().partition(b"DATA binary\n")[2]
    expected = np.frombuffer(body, [("xyz", "<f4", 3), ("rest", "V20")], 14831)["xyz"]
    assert min(np.median(KDTree(xyz(each)).query(expected)[0]) for each in sweeps(lidar)) < 0.01


def test_hesai_packets_are_kept_and_named(foreign):
    foreign.raw("/pandar_packets", "pandar_msgs/msg/PandarScan", ns(1), b"\0\1\0\0\1")
    assert foreign.convert().extra_topics
    assert "only its own driver decodes" in foreign.said


def test_the_command_says_nothing_on_stderr(foreign, tmp_path):
    add_velodyne(foreign)
    command = [sys.executable, "-m", "mimic_ros", "preview", foreign.write(), tmp_path / "a.png"]
    assert subprocess.run(command, capture_output=True, check=True).stderr == b""
