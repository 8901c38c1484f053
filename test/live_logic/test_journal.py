import os
import threading

import numpy as np

from helpers.drafts import some_points
from helpers.foreign import LIDAR_MOUNT
from mimic_ros import bag_to_scene, load_scene
from mimic_ros.live.journal import Journal
from mimic_ros.ros import types
from mimic_ros.ros.types import Topic


def feed(journal, foreign):
    kept = [
        journal.add(Topic(topic, kind, topic == "/tf_static"), [(time, data)])
        for topic, kind, time, data in foreign.messages
    ]
    foreign.messages.clear()
    return kept


def test_what_a_stalled_disk_cannot_take_is_refused_and_the_rest_is_kept(
    foreign, tmp_path, monkeypatch
):
    moving, pwrite = threading.Event(), os.pwrite
    monkeypatch.setattr("mimic_ros.live.journal._MOST_WAITING", 4 << 20)
    monkeypatch.setattr(os, "pwrite", lambda *arguments: moving.wait() and pwrite(*arguments))
    journal = Journal(lambda _: None)
    journal.begin(tmp_path / "out")
    for at in range(30):
        foreign.cloud(at=at, points=some_points(60_000))
    kept = feed(journal, foreign)
    moving.set()
    journal.close()
    assert 4 <= sum(kept) < 25
    assert bag_to_scene(tmp_path / "out", tmp_path / "out").info.sensors[0].frames == sum(kept)


def test_pieces_of_a_gnss_drive_share_one_world_and_their_mountings(foreign, tmp_path):
    journal = Journal(lambda _: None)
    foreign.tf("base_link", "lidar", LIDAR_MOUNT)
    for _ in range(300):
        foreign.tf("base_link", "ins", np.eye(4))
    for piece in range(2):
        journal.begin(tmp_path / f"out/{piece:04d}")
        for at in range(10 * piece, 10 * piece + 10):
            foreign.add("/fix", types.FIX, at, "ins", latitude=at / 1e4, longitude=10)
            (
                foreign.add("/imu", types.IMU, at, "ins", orientation=(0, 0, 0, 1)),
                foreign.cloud(at=at),
            )
        feed(journal, foreign)
    journal.close()
    first, second = map(load_scene, bag_to_scene(tmp_path / "out", tmp_path / "out").scenes)
    assert first.geodetic_origin == second.geodetic_origin
    np.testing.assert_allclose(second.sensors[0].extrinsics, LIDAR_MOUNT, atol=1e-12)
    assert [len(each.sensors[0].lidar_pcds_data) for each in (first, second)] == [10, 10]
