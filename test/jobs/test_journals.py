"""A journal goes only when its scene holds all of it, and a recording is read whole in any state."""

import numpy as np
import pytest

from helpers.compare import extra_messages
from helpers.drafts import LOOKING_FORWARD, driving, some_pixels
from helpers.foreign import LIDAR_MOUNT, ns
from helpers.judges import Bag
from mimic_ros import bag_to_scene, load_scene, scene_to_bag, source_info
from mimic_ros.jobs.journals import finish_recording
from mimic_ros.live.journal import Journal
from mimic_ros.options import ToSceneOptions
from mimic_ros.ros import types
from mimic_ros.ros.types import Topic


def record(foreign, folder, run=None):
    journal = Journal(lambda _: None)
    journal.begin(folder, run)
    for topic, kind, time, data in foreign.messages:
        journal.add(Topic(topic, kind, topic == "/tf_static"), [(time, data)])
    journal.close()
    foreign.messages.clear()
    return folder


def drive(foreign, start=0):
    foreign.tf("base_link", "lidar", LIDAR_MOUNT), foreign.tf("base_link", "cam", LOOKING_FORWARD)
    for at in start + np.arange(20) / 10:
        foreign.tf("map", "base_link", driving(at), at)
        foreign.cloud(at=at), foreign.image(at=at), foreign.info(at=at)
    return foreign


def test_a_journal_that_is_all_in_its_scene_goes(foreign, tmp_path):
    folder = record(drive(foreign), tmp_path / "rec")
    assert bag_to_scene(folder, folder).info.notes == []
    assert not (folder / "journal.mcap").exists()


@pytest.mark.parametrize(
    "options",
    [
        {"duration": 1},
        {"start": 1},
        {"sensors": "cam"},
        {"images": "jpeg"},
        {"rectify": True},
        {"config": "exclude: [/cam/*]"},
    ],
    ids=str,
)
def test_a_journal_stays_when_options_leave_part_out_unless_the_recorder_had_them(
    foreign, tmp_path, options
):
    options = {
        key: foreign.rig(value) if key == "config" else value for key, value in options.items()
    }
    folder = record(drive(foreign), tmp_path / "rec")
    assert "is kept" in bag_to_scene(folder, folder, **options).info.notes[-1]
    assert [each.frames for each in bag_to_scene(folder, tmp_path / "all").info.sensors] == [20, 20]
    if "sensors" not in options:
        options = {
            key: foreign.rig("exclude: [/cam/*, /tf_static]") if key == "config" else value
            for key, value in options.items()
        }
        finish_recording(folder, ToSceneOptions(**options, force=True), by_recorder=True)
        assert not (folder / "journal.mcap").exists()


UNMODELLED = {
    "imu": lambda bag: bag.add("/imu", types.IMU, 1, "base_link", orientation=(0, 0, 0, 1)),
    "fix": lambda bag: bag.add("/fix", types.FIX, 1, "base_link", latitude=48),
    "thermal": lambda bag: bag.image(
        "/thermal/image", pixels=some_pixels(0, (4, 4), np.uint16), encoding="16UC1"
    ),
    "video": lambda bag: bag.compressed("/rear/compressed", 1, b"\0\0\0\1", "h264"),
    "transform": lambda bag: bag.tf("base_link", "imu_link", LIDAR_MOUNT),
    "damage": lambda bag: bag.cloud(at=3, width=999),
}


@pytest.mark.parametrize("extra", UNMODELLED)
def test_nothing_that_a_journal_holds_is_lost(foreign, tmp_path, extra):
    UNMODELLED[extra](drive(foreign))
    topic, kind, _, data = foreign.messages[-1]
    folder = record(foreign, tmp_path / "rec")
    finish_recording(folder, ToSceneOptions(), by_recorder=True)
    assert (folder / "journal.mcap").exists() == (extra == "damage")
    if extra == "transform":
        tf = Bag(scene_to_bag(folder, tmp_path / "bag").path).tf()
        np.testing.assert_allclose(tf.lookup("base_link", "imu_link", 0), LIDAR_MOUNT, atol=1e-12)
    elif extra != "damage":
        assert extra_messages(folder / "extra_topics.mcap")[topic, kind] == [data]


@pytest.fixture
def stricken(foreign, tmp_path):
    """After a full disk: a scene, a scene with its journal, a journal, and an empty journal."""
    folder = tmp_path / "drive"
    pieces = [
        record(drive(foreign, 2 * number), folder / f"{number:04d}", 7) for number in range(4)
    ]
    bag_to_scene(pieces[0], pieces[0]), bag_to_scene(pieces[1], pieces[1], duration=1)
    (pieces[3] / "journal.mcap").write_bytes(b"")
    return folder


def test_every_piece_of_a_stricken_recording_is_read(stricken, tmp_path):
    for info in (source_info(stricken), bag_to_scene(stricken, tmp_path / "elsewhere").info):
        assert ([each.frames for each in info.sensors], info.poses) == ([60, 60], 60)
    scene = load_scene(tmp_path / "elsewhere")
    assert scene.frame_instants(scene.sensors[1]).tolist() == [ns(at / 10) for at in range(60)]
    np.testing.assert_allclose(
        scene.ego_vehicle.trajectory.object2world, [driving(at / 10) for at in range(60)], atol=1e-9
    )
    assert scene_to_bag(stricken, tmp_path / "bag").topics["/lidar/points"] == 50


def test_recovery_in_place_goes_on_past_every_obstacle_and_describes_the_whole(stricken, cli):
    status, text, _ = cli("to-scene", stricken, stricken)
    assert (status, "(3 scenes)" in text, "50 frames" in text) == (0, True, True)
    assert sorted(each.name for each in stricken.iterdir()) == ["0000", "0001", "0002"]
    assert "60 frames" in cli("to-scene", stricken, stricken, "--force")[1]
    assert not list(stricken.glob("*/journal.mcap"))


def test_converting_a_journal_again_keeps_the_users_files(stricken, refused):
    (mine := stricken / "0001/cameras/cam/000000.labels.json").write_text("mine")
    assert mine.name in refused("to-scene", stricken / "0001", stricken / "0001", "--force")
    assert mine.exists()
