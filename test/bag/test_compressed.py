"""Compressed bags whose chunks hold small messages between large ones."""

import tracemalloc

import numpy as np
import pytest
from mcap.reader import make_reader
from mcap.writer import CompressionType

from helpers.containers import official_mcap, ros1_bag
from helpers.drafts import ply_points, some_points
from helpers.foreign import ns
from mimic_ros import MimicError, SceneReader, bag_to_scene, load_scene, scene_to_bag
from mimic_ros.bag import compression

POINTS = 60_000


def secret(index, size=6000):
    return b"\0\1\0\0" + np.random.default_rng(index).bytes(size)


def drive(foreign, count):
    foreign.vehicle()
    for index in range(count):
        foreign.raw("/custom", "acme_msgs/msg/Secret", ns(index / 50), secret(index))
        foreign.cloud(at=index / 50 + 0.01, points=some_points(POINTS, seed=index))


def chunked(foreign, codec=CompressionType.ZSTD):
    return official_mcap(
        foreign.folder / "a.mcap", foreign.messages, compression=codec, enable_crcs=False
    )


def messages(path, topic):
    with path.open("rb") as file:
        return [each.data for _, _, each in make_reader(file).iter_messages([topic])]


def assert_clouds(scene, seeds):
    (lidar,) = load_scene(scene).sensors
    for seed, frame in zip(seeds, lidar.lidar_pcds_data, strict=True):
        np.testing.assert_array_equal(ply_points(frame.filepath), some_points(POINTS, seed=seed))


def spoil_end_of_chunk(path, number):
    with path.open("rb") as file:
        chunk = make_reader(file).get_summary().chunk_indexes[number]
    content, end = bytearray(path.read_bytes()), chunk.chunk_start_offset + chunk.chunk_length
    content[end - 200_000 : end] = b"\xff" * 200_000
    path.write_bytes(content)


@pytest.fixture(autouse=True)
def small_cache(monkeypatch):
    """So that these bags are as much larger than the cache as real ones, and threads do not race."""
    monkeypatch.setattr("mimic_ros.bag.store._CHUNK_BYTES", 0)
    monkeypatch.setattr("mimic_ros.util.threads._MOST_THREADS", 1)


@pytest.fixture
def unpacked(monkeypatch):
    """The size of each piece that any codec gives."""
    sizes, pieces = [], compression.decompressed_pieces

    def counted(*arguments):
        for piece in pieces(*arguments):
            sizes.append(len(piece))
            yield piece

    monkeypatch.setattr(compression, "decompressed_pieces", counted)

    return sizes


@pytest.mark.parametrize("codec", [CompressionType.ZSTD, CompressionType.LZ4])
def test_to_scene_unpacks_an_mcap_little_more_than_once(foreign, tmp_path, unpacked, codec):
    drive(foreign, 40)
    scene = bag_to_scene(chunked(foreign, codec), tmp_path / "out").path
    assert 1 <= sum(unpacked) / sum(len(each[-1]) for each in foreign.messages) < 1.6
    assert_clouds(scene, range(40))
    assert messages(scene / "extra_topics.mcap", "/custom") == [secret(each) for each in range(40)]
    assert {each.name for each in tmp_path.rglob(".*")} == set()


def test_to_scene_unpacks_a_ros1_bag_twice(foreign, tmp_path, unpacked):
    foreign.vehicle()
    for index in range(40):
        foreign.odometry("/odom", index / 50, np.eye(4))
        foreign.cloud(at=index / 50 + 0.01, points=some_points(POINTS, seed=index))
    scene = bag_to_scene(ros1_bag(tmp_path / "a.bag", foreign, "LZ4"), tmp_path / "out").path
    assert 2 <= sum(unpacked) / sum(len(each[-1]) for each in foreign.messages) < 2.75
    assert_clouds(scene, range(40))
    assert len(messages(scene / "extra_topics.mcap", "/odom")) == 40


def test_small_messages_do_not_keep_their_chunks_in_memory(foreign, tmp_path):
    drive(foreign, 100)
    path = chunked(foreign)
    scene_to_bag(path, tmp_path / "imports", duration=0.1)
    tracemalloc.start()
    scene_to_bag(path, tmp_path / "out.mcap")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < sum(len(each[-1]) for each in foreign.messages) / 2
    assert messages(tmp_path / "out.mcap", "/custom") == [secret(each) for each in range(100)]


def test_damage_at_the_end_of_a_chunk_costs_only_the_cloud_there(foreign, tmp_path):
    drive(foreign, 4)
    spoil_end_of_chunk(path := chunked(foreign), 2)
    summary = bag_to_scene(path, tmp_path / "out")
    assert [each.place for each in summary.errors] == ["/lidar/points"]
    assert_clouds(summary.path, (0, 1, 3))
    assert len(messages(summary.path / "extra_topics.mcap", "/custom")) == 4
    assert scene_to_bag(path, tmp_path / "bag").topics["/lidar/points"] == 3
    assert len(SceneReader(path).samples(summary.info.sensors[0].name)) == 3


def test_a_large_extra_message_that_turns_out_damaged_is_skipped_and_counted(foreign, tmp_path):
    foreign.vehicle()
    for index in range(4):
        foreign.raw("/custom", "acme_msgs/msg/Secret", ns(index / 2), secret(index, 700_000))
    spoil_end_of_chunk(path := chunked(foreign), 2)
    summary = bag_to_scene(path, tmp_path / "out")
    assert [each.place for each in summary.errors] == ["/custom"]
    kept = messages(summary.path / "extra_topics.mcap", "/custom")
    assert kept == [secret(each, 700_000) for each in (0, 1, 3)]


def test_a_file_that_cannot_be_unpacked_at_all_is_named_as_that(tmp_path):
    (path := tmp_path / "a.mcap.zstd").write_bytes(b"\x28\xb5\x2f\xfd" + b"\xff" * 100)
    with pytest.raises(MimicError, match=r"a.mcap.zstd: cannot be unpacked .*; restore it"):
        bag_to_scene(path, tmp_path / "out")
