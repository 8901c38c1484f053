import shutil
import sqlite3
import subprocess
import sys
import tracemalloc
from contextlib import closing

import numpy as np
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st
from mcap.writer import CompressionType
from rosbags.rosbag2 import CompressionFormat, CompressionMode

from helpers.containers import as_ros1, official_mcap, ros1_bag
from helpers.drafts import ply_points, some_points
from helpers.foreign import LIDAR_MOUNT, Foreign, ns
from mimic_ros import MimicError, bag_to_scene, load_scene, source_info
from mimic_ros.bag.channels import Need
from mimic_ros.bag.open_files import open_file
from mimic_ros.bag.reader import BagReader
from mimic_ros.ros import types

TIMES = np.arange(10) / 5


@pytest.fixture
def drive(foreign):
    foreign.vehicle()
    for index, at in enumerate(TIMES):
        foreign.cloud(at=at, points=some_points(3000, seed=index))
    return foreign


def assert_whole(bag, out, **options):
    scene = load_scene(bag_to_scene(bag, out, **options).path)
    (lidar,) = scene.sensors
    np.testing.assert_allclose(lidar.extrinsics, LIDAR_MOUNT, atol=1e-12)
    for frame in lidar.lidar_pcds_data:
        np.testing.assert_array_equal(
            ply_points(frame.filepath), some_points(3000, seed=round(frame.timestamp * 5))
        )
    return [frame.timestamp for frame in lidar.lidar_pcds_data]


@pytest.mark.parametrize(
    ("storage", "version", "mode"),
    [
        ("mcap", 9, "STORAGE"),
        ("mcap", 8, "MESSAGE"),
        ("mcap", 8, "FILE"),
        ("sqlite3", 9, "NONE"),
        ("sqlite3", 8, "MESSAGE"),
        ("sqlite3", 8, "FILE"),
    ],
)
def test_any_storage_converts_as_a_folder_or_a_bare_file(drive, tmp_path, storage, version, mode):
    drive.raw("/custom", "acme_msgs/msg/Secret", ns(1), b"\0\1\0\0\7")
    bag = drive.write(
        "a?b#c%41" if storage == "mcap" else "bag",
        storage,
        version,
        (CompressionMode[mode], CompressionFormat.ZSTD),
    )
    bag = bag.rename(tmp_path / "x?y#z%41")
    assert assert_whole(bag, tmp_path / "folder") == TIMES.tolist()
    (bag / "metadata.yaml").unlink()
    assert assert_whole(bag, tmp_path / "no_metadata") == TIMES.tolist()
    (file,) = bag.iterdir()
    assert assert_whole(file, tmp_path / "bare") == TIMES.tolist()


@pytest.mark.parametrize("version", [4, 5, 6, 7])
def test_an_old_bag_without_type_definitions_converts(drive, tmp_path, version):
    bag = drive.write(storage="sqlite3")
    with sqlite3.connect(bag / "bag.db3") as database:
        database.executescript(
            "DROP TABLE message_definitions; DROP TABLE schema; DROP TABLE metadata;"
        )
    metadata = bag / "metadata.yaml"
    metadata.write_text(metadata.read_text().replace("version: 8", f"version: {version}"))
    assert assert_whole(bag, tmp_path / "out") == TIMES.tolist()


def test_static_transforms_count_from_the_first_part_and_from_before_the_start(drive, tmp_path):
    (folder := tmp_path / "split").mkdir()
    for number, (start, end) in {2: (0, 1), 10: (1, 9)}.items():
        part = Foreign(tmp_path)
        part.messages = [each for each in drive.messages if ns(start) <= each[2] < ns(end)]
        shutil.move(part.write(f"p_{number}") / f"p_{number}.mcap", folder)
    assert assert_whole(folder, tmp_path / "all") == TIMES.tolist()
    assert assert_whole(folder, tmp_path / "late", start=1.3) == [1.4, 1.6, 1.8]


@pytest.mark.parametrize("codec", [None, "BZ2", "LZ4"])
def test_a_ros1_bag_converts(drive, tmp_path, codec):
    bag = ros1_bag(tmp_path / "old.bag", drive, codec)
    assert assert_whole(bag, tmp_path / "out") == TIMES.tolist()


def test_ros1_messages_in_mcap_convert(drive, tmp_path):
    assert (
        assert_whole(official_mcap(tmp_path / "a.mcap", as_ros1(drive), "ros1"), tmp_path / "out")
        == TIMES.tolist()
    )


def test_big_endian_messages_convert(drive, tmp_path):
    def swapped(kind, data):
        store = types.typestore(kind)
        return store.serialize_cdr(store.deserialize_cdr(data, kind), kind, little_endian=False)

    drive.messages = [(*each[:3], swapped(each[1], each[3])) for each in drive.messages]
    assert assert_whole(drive.write(), tmp_path / "out") == TIMES.tolist()


FORMS = [{"compression": each} for each in CompressionType] + [{"use_chunking": False}]


@pytest.mark.parametrize("options", FORMS, ids=str)
def test_an_mcap_cut_at_70_percent_gives_all_that_is_whole(drive, tmp_path, options):
    path = official_mcap(tmp_path / "a.mcap", drive.messages, **options)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * 0.7)])
    assert assert_whole(path, tmp_path / "out") in (TIMES[:6].tolist(), TIMES[:7].tolist())
    assert "is cut short at byte" in source_info(path).notes[0]


def test_a_database_that_was_cut_gives_its_start(drive, tmp_path):
    path = drive.write(storage="sqlite3") / "bag.db3"
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * 0.7)])
    assert len(assert_whole(path, tmp_path / "out")) >= 5


def test_a_chunk_that_fails_its_checksum_is_skipped_and_named(drive, tmp_path):
    path = official_mcap(tmp_path / "a.mcap", drive.messages, compression=CompressionType.NONE)
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    assert len(assert_whole(path, tmp_path / "out")) == 7
    assert "fails its checksum" in source_info(path).notes[0]


def test_a_message_that_unpacks_without_end_is_refused_in_bounded_memory(foreign, monkeypatch):
    monkeypatch.setattr("mimic_ros.bag.compression.LARGEST_FRAME", 1 << 20)
    foreign.cloud()
    foreign.raw("/lidar/points", types.CLOUD, ns(2), zstandard.compress(bytes(200 << 20)))
    tracemalloc.start()
    foreign.convert()
    assert tracemalloc.get_traced_memory()[1] < 40 << 20
    tracemalloc.stop()
    assert "1 damaged message skipped; the first unpacks to over" in foreign.said


@given(st.data())
def test_damage_anywhere_gives_a_scene_or_one_line(tmp_path_factory, data):
    foreign = Foreign(tmp_path_factory.mktemp("damage"))
    (
        foreign.vehicle(0),
        foreign.info(),
        foreign.image(pixels=np.zeros((2, 2, 3), np.uint8)),
        foreign.cloud(points=some_points(2)),
    )
    foreign.odometry("/odom", 1, LIDAR_MOUNT), foreign.detections(1, [("a", "car", LIDAR_MOUNT)])
    path = official_mcap(
        foreign.folder / "a.mcap", foreign.messages, use_chunking=False, use_summary_offsets=False
    )
    content = bytearray(path.read_bytes())
    for at in data.draw(st.lists(st.integers(8, 4000), min_size=1, max_size=4)):
        content[at : at + 4] = data.draw(
            st.sampled_from([b"\xff\xff\xff\x7f", b"\0\0\0\0", b"\xff\xff\xff\xff", b"../\n"])
        )
    path.write_bytes(content)
    try:
        load_scene(bag_to_scene(path, foreign.folder / "out").path)
    except MimicError as error:
        assert str(error).startswith(str(path))  # noqa: PT017
    assert {each.name for each in foreign.folder.iterdir()} <= {"a.mcap", "out"}


@pytest.mark.parametrize(
    "fields", [{"width": 9999}, {"data": np.zeros(5, np.uint8)}, {"point_step": 2}]
)
@pytest.mark.parametrize(("damaged", "status"), [(2, 0), (3, 1), (197, 1)])
def test_a_stream_that_loses_over_a_hundredth_fails_with_its_output_kept(
    foreign, tmp_path, cli, fields, damaged, status
):
    for index in range(200):
        foreign.cloud(at=index / 10, **fields if 0 < index <= damaged else {})
    bag = foreign.write()
    assert source_info(bag).sensors[0].frames == 200 - damaged
    got, text, _ = cli("to-scene", bag, tmp_path / "out")
    assert (got, f"error: /lidar/points: lost {damaged} of 200" in text) == (status, bool(status))
    assert len(load_scene(tmp_path / "out").sensors[0].lidar_pcds_data) == 200 - damaged
    assert cli("to-bag", bag, tmp_path / "out.mcap")[0] == status
    assert [cli("batch", "to-scene", bag, "--out", tmp_path / "many")[0] for _ in range(2)] == [
        status
    ] * 2


@pytest.mark.parametrize("options", [{}, {"use_statistics": False}])
def test_damaged_chunks_fail_and_a_cut_end_does_not(drive, tmp_path, cli, options):
    path = official_mcap(
        tmp_path / "a.mcap", drive.messages, compression=CompressionType.NONE, **options
    )
    content = bytearray(path.read_bytes())
    path.write_bytes(content[: len(content) // 2])
    assert cli("to-scene", path, tmp_path / "cut")[0] == 0
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    assert cli("to-scene", path, tmp_path / "damaged")[0] == 1


def test_an_empty_serialization_format_is_cdr(drive, tmp_path):
    bag = drive.write(storage="sqlite3")
    with sqlite3.connect(bag / "bag.db3") as database:
        database.execute("UPDATE topics SET serialization_format = ''")
    assert assert_whole(bag, tmp_path / "out") == TIMES.tolist()


def test_a_database_with_a_log_is_read_whole_with_nothing_written_beside_it(drive, tmp_path):
    live, copy = drive.write(storage="sqlite3") / "bag.db3", tmp_path / "copy"
    with closing(sqlite3.connect(live, isolation_level=None)) as database:
        database.executescript(
            "CREATE TABLE late AS SELECT * FROM messages WHERE id > 9; DELETE FROM messages WHERE id > 9"
        )
        database.executescript("PRAGMA journal_mode = WAL; INSERT INTO messages SELECT * FROM late")
        shutil.copytree(live.parent, copy, ignore=shutil.ignore_patterns("*-shm"))
    before = {each.name: each.read_bytes() for each in copy.iterdir()}
    assert before["bag.db3-wal"]
    assert assert_whole(copy, tmp_path / "out") == TIMES.tolist()
    assert {each.name: each.read_bytes() for each in copy.iterdir()} == before


def test_xcdr2_is_called_unsupported(drive):
    drive.image()
    drive.messages[-1] = (*drive.messages[-1][:3], b"\0\7" + drive.messages[-1][3][2:])
    drive.convert()
    assert "XCDR2, which is not supported" in drive.topics["/cam/image_raw"].detail
    assert "damaged" not in drive.said


def test_a_file_that_metadata_does_not_list_is_not_read_twice(drive):
    bag = drive.write()
    shutil.copy(bag / "bag.mcap", bag / "copy.mcap")
    info = source_info(bag)
    assert (info.sensors[0].frames, "copy.mcap is not read" in info.notes[0]) == (10, True)


@pytest.mark.parametrize("packed", [False, True])
def test_many_files_need_few_descriptors_and_no_room_in_tmpdir(foreign, tmp_path, packed):
    (folder := tmp_path / "split").mkdir()
    for number in range(120):
        foreign.cloud(at=number)
        file = official_mcap(folder / f"part_{number}.mcap", foreign.messages[-1:])
        if packed:
            file.with_suffix(".mcap.zstd").write_bytes(zstandard.compress(file.read_bytes()))
            file.unlink()
    program = (
        "import resource, sys, tempfile, mimic_ros; tempfile.tempdir = '/no/room';"
        "resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64));"
        "print(mimic_ros.bag_to_scene(*sys.argv[1:]).info.sensors[0].frames)"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", program, folder, tmp_path / "out"])
        == b"120\n"
    )


def test_a_packed_file_can_be_read_in_any_order(tmp_path, monkeypatch):
    monkeypatch.setattr("mimic_ros.bag.open_files._KEPT_BEHIND", 3000)
    monkeypatch.setattr("mimic_ros.bag.compression._PIECE", 1000)
    random = np.random.default_rng(0)
    (path := tmp_path / "a.zstd").write_bytes(zstandard.compress(content := random.bytes(50_000)))
    file = open_file(path)
    for start, size in random.integers(0, (52_000, 9000), (100, 2)).tolist():
        assert file.length(start) == min(start, len(content))
        assert file.read(start, size) == content[start : start + size]


@given(
    st.lists(st.sampled_from([0, 1, 30, 2000, 4074, 4075, 16_300, 16_400, 70_000]), max_size=30),
    st.booleans(),
)
def test_messages_of_any_size_are_found_where_the_mcap_package_put_them(
    tmp_path_factory, sizes, chunked
):
    sent = [("/a", types.STRING, index, bytes([index]) * size) for index, size in enumerate(sizes)]
    options = {"compression": CompressionType.NONE, "use_chunking": chunked, "enable_crcs": False}
    path = official_mcap(tmp_path_factory.mktemp("sizes") / "a.mcap", sent, **options)
    reader = BagReader(path, [path], lambda _: Need.START)
    got = [
        (
            bytes(each.start_of(row)),
            bytes(reader.store.load(each.addresses.item(row), each.sizes.item(row))),
        )
        for _, each in reader.batches()
        for row in range(len(each))
    ]
    assert [whole for _, whole in got] == [each[3] for each in sent]
    assert all(
        whole.startswith(start) and len(start) >= min(len(whole), 2048) for start, whole in got
    )
