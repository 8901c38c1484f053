import sqlite3

import pytest
import yaml
from mcap.reader import NonSeekingReader, SeekingReader
from mcap_ros2.decoder import DecoderFactory

from helpers.judges import Bag
from mimic_ros import scene_to_bag


@pytest.fixture(scope="module")
def plain(demo_scene, tmp_path_factory):
    return Bag(scene_to_bag(demo_scene, tmp_path_factory.mktemp("plain") / "bag").path)


@pytest.mark.parametrize(
    ("name", "storage", "compression"),
    [
        ("a", "mcap", "zstd"),
        ("a", "mcap", "lz4"),
        ("a.mcap", "mcap", "none"),
        ("a", "sqlite3", "none"),
        ("a", "sqlite3", "zstd"),
    ],
)
def test_every_container_holds_the_same_messages_in_the_same_order(
    demo_scene, plain, tmp_path, name, storage, compression
):
    summary = scene_to_bag(demo_scene, tmp_path / name, storage=storage, compression=compression)
    expected = [(entry.topic, entry.time, entry.raw) for entry in plain.entries]
    assert [(entry.topic, entry.time, entry.raw) for entry in Bag(summary.path).entries] == expected
    assert (summary.size < 0.9 * sum(len(entry.raw) for entry in plain.entries)) == (
        compression != "none"
    )
    for file in tmp_path.rglob("*.mcap"):
        for reader, by_index in ((SeekingReader, True), (NonSeekingReader, False)):
            with file.open("rb") as stream:
                official = reader(stream, validate_crcs=True, decoder_factories=[DecoderFactory()])
                decoded = official.iter_decoded_messages(log_time_order=by_index)
                assert [
                    (channel.topic, m.log_time, m.data) for _, channel, m, _ in decoded
                ] == expected


def test_metadata_is_version_8_with_hashes_and_latching(plain):
    metadata = yaml.safe_load((plain.path / "metadata.yaml").read_text())[
        "rosbag2_bagfile_information"
    ]
    assert (metadata["version"], metadata["message_count"]) == (8, len(plain.entries))
    topics = {
        each["topic_metadata"]["name"]: each["topic_metadata"]
        for each in metadata["topics_with_message_count"]
    }
    latched = {
        name
        for name, topic in topics.items()
        if yaml.safe_load(topic["offered_qos_profiles"])[0]["durability"] == 1
    }
    assert latched == {"/tf_static", "/mimic/scene", "/ego/path"}
    # As rosbag2 on Jazzy records it.
    assert (
        topics["/tf"]["type_description_hash"]
        == "RIHS01_e369d0f05a23ae52508854b66f6aa0437f3449d652e8cbf22d5abe85d020f087"
    )


def test_a_folders_name_stays_text(demo_scene, tmp_path):
    bag = scene_to_bag(demo_scene, tmp_path / "a?b#c%41: 'd'", storage="sqlite3", duration=0.1)
    assert list(tmp_path.iterdir()) == [bag.path]
    (file,) = bag.path.glob("*.db3")
    assert sqlite3.connect(file).execute("SELECT count(*) FROM messages").fetchone() == (
        sum(bag.topics.values()),
    )
