import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from mimic_ros.nodes.middleware import Cyclone, FastDds

CONFIG = Path(__file__).parents[2] / "config"
OLD, NEW = {"ROS_LOCALHOST_ONLY": "1"}, {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}


@pytest.fixture(autouse=True)
def export(monkeypatch):
    for name in (*OLD, *NEW, "ROS_STATIC_PEERS", "CYCLONEDDS_URI", *FastDds._VARIABLES):
        monkeypatch.delenv(name, raising=False)
    return lambda **values: [monkeypatch.setenv(name, str(each)) for name, each in values.items()]


@pytest.mark.parametrize(
    ("release", "variables", "file"),
    [
        ("humble", OLD, "fastdds_localhost.xml"),
        ("humble", NEW, "fastdds.xml"),
        ("jazzy", OLD, "fastdds_localhost.xml"),
        ("jazzy", NEW, "fastdds_localhost.xml"),
        ("jazzy", NEW | {"ROS_STATIC_PEERS": "car"}, "fastdds.xml"),
        ("kilted", OLD, "fastdds3.xml"),
        ("rolling", NEW, "fastdds3_localhost.xml"),
    ],
)
def test_only_the_variable_that_a_release_reads_confines_it(export, release, variables, file):
    export(ROS_DISTRO=release, **variables)
    variable = f"FAST{'DDS' if '3' in file else 'RTPS'}_DEFAULT_PROFILES_FILE"
    assert FastDds().profile() == {variable: str(CONFIG / file)}


def test_the_four_profiles_differ_only_in_loopback_and_the_name_of_the_heartbeat():
    def settings(name):
        nodes = ElementTree.parse(CONFIG / f"fastdds{name}.xml").iter()
        return [(each.tag.partition("}")[2], (each.text or "").strip()) for each in nodes]

    plain, loopback = settings(""), [("interfaceWhiteList", ""), ("address", "127.0.0.1")]
    renamed = [("heartbeat_period", "") if each[0] == "heartbeatPeriod" else each for each in plain]
    assert settings("3") == renamed != plain
    for version in ("", "3"):
        local = settings(f"{version}_localhost")
        assert [each for each in local if each not in loopback] == settings(version) != local


def test_a_copy_of_ours_is_ours_and_stays_local_but_an_edited_one_is_the_users(export, tmp_path):
    copy = Path(shutil.copy(CONFIG / "fastdds_localhost.xml", tmp_path))
    export(ROS_DISTRO="kilted", FASTDDS_DEFAULT_PROFILES_FILE=copy)
    assert not FastDds().user_has_profile()
    assert list(FastDds().profile().values()) == [str(CONFIG / "fastdds3_localhost.xml")]
    copy.write_text(copy.read_text().replace("16777216", "33554432"))
    assert FastDds().user_has_profile()


def test_cyclone_gets_its_own_profile_and_advice(export):
    assert Cyclone().advice().endswith(f"CYCLONEDDS_URI={CONFIG / 'cyclonedds.xml'}")
    assert not Cyclone().user_has_profile()
    export(CYCLONEDDS_URI="mine.xml")
    assert Cyclone().user_has_profile()
