"""A window of a long bag is read by the index, and is what the whole bag gives."""

import shutil
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcap.writer import CompressionType, IndexType
from rosbags.rosbag2 import CompressionFormat, CompressionMode

from helpers.compare import assert_same_scene
from helpers.containers import official_mcap, ros1_bag
from helpers.drafts import LOOKING_FORWARD, driving, matrix, trajectory
from helpers.foreign import LIDAR_MOUNT, T0, Foreign, K, ns
from helpers.lights import sensor_data
from mimic_ros import MimicError, bag_to_scene, load_scene, scene_to_bag
from mimic_ros.jobs.read_bag import BagSource
from mimic_ros.jobs.sources import Reading, open_source
from mimic_ros.options import SourceOptions, WindowOptions
from mimic_ros.ros import types

TICKS = np.arange(200) / 2
DRIFT = matrix((5, 0, 0), (0, 0, 0.1))


def window_of_bag(bag, start=50, duration=3):
    return open_source(bag, Reading(SourceOptions(), WindowOptions(start=start, duration=duration)))


def uses_index(bag, start=50, duration=3):
    return window_of_bag(bag, start, duration).window is not None


def cut(bag, start=50, duration=3, **options):
    """The window's scenes, once they have proved equal to those from a reading of the whole bag."""
    folder = Path(mkdtemp(dir=bag.parent))
    got = bag_to_scene(bag, folder / "got", start=start, duration=duration, **options)
    with patch("mimic_ros.bag.reader.BagReader.survey", return_value=None):
        whole = bag_to_scene(bag, folder / "whole", start=start, duration=duration, **options)
    for pair in zip(got.scenes, whole.scenes, strict=True):
        assert_same_scene(*pair)
        assert len({(each / "rig.yaml").read_text() for each in pair}) == 1
    assert (got.info.missing, got.info.notes) == (whole.info.missing, whole.info.notes)
    assert [(each.topic, each.messages, each.taken) for each in got.info.topics] == [
        (each.topic, each.messages, each.taken) for each in whole.info.topics
    ]
    return load_scene(got.scenes[0])


def add_clouds(bag, stamp=lambda at: at, received=lambda at: at + 0.1):
    for at in TICKS:
        bag.cloud(stamp=ns(stamp(at)), received=ns(received(at)))


@pytest.fixture
def drive(foreign):
    foreign.vehicle(100)
    add_clouds(foreign)
    return foreign


CONTAINERS = {
    "mcap": lambda bag: bag.write(),
    "sqlite3": lambda bag: bag.write(storage="sqlite3"),
    "zstd": lambda bag: bag.write(
        storage="sqlite3", compression=(CompressionMode.MESSAGE, CompressionFormat.ZSTD)
    ),
    "ros1": lambda bag: ros1_bag(bag.folder / "old.bag", bag, "LZ4"),
    "chunks": lambda bag: official_mcap(bag.folder / "a.mcap", bag.messages, chunk_size=2000),
    "bare chunks": lambda bag: official_mcap(
        bag.folder / "a.mcap", bag.messages, chunk_size=2000, index_types=IndexType.CHUNK
    ),
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_late_constants_apply_in_every_container(drive, container):
    drive.tf("base_link", "late", LOOKING_FORWARD, received=ns(80))
    drive.info(at=30, frame="late")
    for at in TICKS[6:]:
        drive.image(at=at, frame="late")
    bag = CONTAINERS[container](drive)
    camera, lidar = (scene := cut(bag)).sensors
    assert uses_index(bag)
    assert scene.frame_instants(lidar).tolist() == [ns(at) for at in TICKS[100:106]]
    assert camera.intrinsics.fx == 30
    np.testing.assert_allclose(camera.extrinsics, LOOKING_FORWARD, atol=1e-12)


@pytest.mark.parametrize(
    ("start", "duration"), [(0, 4), (7, 1), (12.5, 0.1), (40, 20), (92, 5), (85, None), (99.9, 9)]
)
def test_any_window_with_slow_corrections_and_tracks(foreign, start, duration):
    foreign.drive(100, "odom")
    foreign.tf("base_link", "lidar", LIDAR_MOUNT)
    add_clouds(foreign)
    for at in range(101):
        foreign.tf("map", "odom", DRIFT @ matrix((at / 100, 0, 0)), at, received=ns(at + 0.7))
        foreign.detections(at, [("7", "car", matrix((at, 2, 0)))], frame="base_link")
    bag = foreign.write()
    assert len(cut(bag, start, duration, deskew=True).actors) == 1
    assert uses_index(bag, start, duration)


def test_pieces_of_a_window_and_of_several_files(drive, tmp_path):
    for number in range(4):
        part = [each for each in drive.messages if (each[2] - ns(0)) // (26 * 10**9) == number]
        official_mcap(tmp_path / f"bag_{number}.mcap", part, chunk_size=2000)
    (folder := tmp_path / "split").mkdir()
    for file in tmp_path.glob("*.mcap"):
        shutil.move(file, folder)
    assert len(cut(folder, split=1).sensors[0].lidar_pcds_data) == 2
    assert uses_index(folder)


def test_a_receive_clock_of_its_own_is_no_obstacle(drive):
    drive.messages = [(*each[:2], each[2] + 10**15, each[3]) for each in drive.messages]
    assert cut(bag := drive.write()).time_origin_ns == ns(0)
    assert uses_index(bag)


def test_fixes_keep_the_origin_of_the_whole_bag(foreign):
    add_clouds(foreign)
    for first in (0, 20):
        foreign.messages = [each for each in foreign.messages if each[1] == types.CLOUD]
        for at in TICKS:
            place = {"latitude": 48 + at / 1e5, "longitude": 11, "altitude": 500}
            foreign.add(
                "/fix", types.FIX, at, "lidar", status=(-1 if at < first else 0, 1), **place
            )
            foreign.add("/imu", types.IMU, at, "lidar", orientation=(0, 0, 0.5**0.5, 0.5**0.5))
        bag = foreign.write(f"from_{first}")
        assert cut(bag).geodetic_origin.latitude == 48 + first / 1e5
        assert uses_index(bag) == (first == 0)


def _loops(bag):
    for at in TICKS:
        bag.tf("map", "base_link", driving(at), at % 30, received=ns(at))
    add_clouds(bag, stamp=lambda at: at % 30)


def _slow_simulation(bag):
    for at in TICKS:
        bag.tf("map", "base_link", driving(at), at * 0.8, received=ns(at))
    add_clouds(bag, stamp=lambda at: at * 0.8)


def _written_topic_by_topic(bag):
    bag.drive(100)
    add_clouds(bag, received=lambda at: 101 + at)


def _another_clock(bag):
    bag.drive(100)
    add_clouds(bag, stamp=lambda at: at + 37)


def _sparse_correction(bag):
    bag.drive(100, "odom")
    add_clouds(bag)
    for at in (0, 30, 70, 100):
        bag.tf("map", "odom", DRIFT @ matrix((at, 0, 0)), at)


def _mounting_sent_once(bag):
    bag.drive(100)
    add_clouds(bag)
    bag.tf("base_link", "radar", LIDAR_MOUNT, 30)
    for at in TICKS:
        bag.cloud("/radar", at, frame="radar")


def _moved_only_meanwhile(bag):
    add_clouds(bag)
    for at in TICKS:
        bag.tf("start", "base_link", driving(at * (30 < at < 40)), at)


@pytest.mark.parametrize(
    "oddity",
    [
        _loops,
        _slow_simulation,
        _written_topic_by_topic,
        _another_clock,
        _sparse_correction,
        _mounting_sent_once,
        _moved_only_meanwhile,
    ],
)
def test_the_whole_bag_is_read_where_a_part_would_mislead(foreign, oddity):
    foreign.tf("base_link", "lidar", LIDAR_MOUNT)
    oddity(foreign)
    assert cut(bag := CONTAINERS["chunks"](foreign)).sensors
    assert not uses_index(bag)


def test_a_start_beyond_the_end_is_refused(drive, refused, tmp_path):
    for start in (103, 500):
        line = refused("to-scene", drive.write(f"bag_{start}"), tmp_path / "out", "--start", start)
        assert "lasts 100 s" in line


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
@pytest.mark.parametrize("origin", [0, T0])
def test_a_bag_of_ours_keeps_its_actors_and_lights(draft, tmp_path, storage, origin):
    draft.json["time_origin_ns"] = origin * 10**9
    speeds = {"linear_velocity": [[at, 0, 0] for at in TICKS]}
    draft.ego["trajectory"] = trajectory(TICKS, **speeds)
    draft.camera(times=TICKS, trajectory=trajectory(TICKS, lambda at: driving(at * 1.01)))
    draft.lidar(times=TICKS + 0.25)
    draft.actor("always", TICKS)["trajectory"] |= speeds
    draft.actor("sign", [70], dynamic=False)
    for first in range(0, 200, 7):
        draft.actor(first, TICKS[first : first + 20])
    draft.lights([sensor_data(origin + at) for at in range(100)])
    bag = scene_to_bag(draft.save(), tmp_path / "bag", storage=storage).path
    for start in (20, 50, 93):
        assert {"always", "sign"} < {actor.id for actor in cut(bag, start).actors}
        assert uses_index(bag, start)

    draft.actor("sparse", [25, 51, 75])
    bag = scene_to_bag(draft.save(), tmp_path / "sparse", storage=storage).path
    assert cut(bag).actors[-1].trajectory.timestamps.tolist() == [25, 51, 75]
    assert uses_index(bag, 90)


@pytest.fixture(scope="module")
def indexed(tmp_path_factory):
    bag = Foreign(tmp_path_factory.mktemp("indexed"))
    bag.vehicle(100)
    add_clouds(bag)
    options = {"chunk_size": 20_000, "compression": CompressionType.NONE, "enable_crcs": False}
    return official_mcap(bag.folder / "whole.mcap", bag.messages, **options)


@given(st.lists(st.tuples(st.integers(1, 2000), st.integers(0, 255)), min_size=1, max_size=4))
def test_a_damaged_index_never_ends_in_a_traceback(indexed, changes):
    data = bytearray(indexed.read_bytes())
    for distance, value in changes:
        data[-distance] = value
    (damaged := indexed.with_name("damaged.mcap")).write_bytes(data)
    with suppress(MimicError):
        (lidar,) = window_of_bag(damaged).scene.sensors
        assert {frame.timestamp for frame in lidar.lidar_pcds_data} > set(TICKS[100:106])


def test_a_topic_that_is_silent_around_the_window_needs_no_more_of_the_bag(drive):
    for at in TICKS[20:60]:
        drive.image(at=at), drive.info(at=at)
        drive.tf("cam", "tag", driving(at), at)
    camera, _ = cut(bag := drive.write()).sensors
    assert (camera.images_data, camera.intrinsics.fx) == ([], 30)
    assert uses_index(bag)


def test_a_map_that_appears_only_later_is_the_world_of_every_window(foreign):
    foreign.drive(100, "odom"), foreign.tf("base_link", "lidar", LIDAR_MOUNT), add_clouds(foreign)
    for at in np.arange(800, 1001) / 10:
        foreign.tf("map", "odom", DRIFT, at)
    bag = foreign.write()
    np.testing.assert_allclose(
        cut(bag, 30).ego_vehicle.trajectory.object2world[0], DRIFT @ driving(29.9), atol=1e-9
    )


def test_every_command_reads_a_window_by_the_index(drive, tmp_path, cli):
    bag, window = drive.write(), ["--start", 50, "--duration", 3]
    with patch("mimic_ros.jobs.read_bag.BagSource.whole", side_effect=AssertionError):
        assert cli("to-bag", bag, tmp_path / "part.mcap", *window)[0] == 0
        assert cli("preview", bag, tmp_path / "part.png", "--time", 50)[0] == 0
        assert "6 frames" in cli("info", bag, *window)[1]
    with patch("mimic_ros.bag.reader.BagReader.survey", return_value=None):
        cli("to-bag", bag, whole := tmp_path / "whole/part.mcap", *window)
    assert whole.read_bytes() == (tmp_path / "part.mcap").read_bytes()


@pytest.mark.parametrize("changes", [False, True])
def test_a_long_bag_is_split_part_by_part_as_it_would_be_whole(drive, monkeypatch, changes):
    monkeypatch.setattr("mimic_ros.jobs.read_bag._MESSAGES_A_PART", 1)
    monkeypatch.setattr("mimic_ros.jobs.read_bag._SHORTEST_PART", 12 * 10**9)
    for at in TICKS:
        drive.image(at=at), drive.info(at=at, k=[31 if changes and at > 70 else 30, *K[1:]])
    bag, whole = CONTAINERS["chunks"](drive), BagSource.whole
    with patch.object(BagSource, "whole", autospec=True, side_effect=whole) as reads:
        cut(bag, 0, None, split=7)
    # The reference is read whole. So is a bag whose parts have different cameras.
    assert reads.call_count == 1 + changes


def test_a_last_file_without_an_index_is_no_reason_to_read_the_others(drive, tmp_path):
    (folder := tmp_path / "split").mkdir()
    for number in range(4):
        part = [each for each in drive.messages if (each[2] - ns(0)) // (26 * 10**9) == number]
        file = official_mcap(folder / f"bag_{number}.mcap", part, chunk_size=2000)
    file.write_bytes(file.read_bytes()[:5000])
    assert window_of_bag(folder).findings.incomplete
    assert uses_index(folder)
