import numpy as np
import pytest

from helpers.drafts import trajectory


@pytest.fixture
def full(draft):
    times = np.arange(100, 120) / 10
    (
        draft.camera(times=times, trajectory=trajectory(times)),
        draft.lidar(times=times),
        draft.radar(times=times),
    )
    draft.actor("sparse", [10, 12])
    return draft


def test_a_window_holds_its_frames_with_their_poses_and_actors(full):
    bag = full.bag(start=0.55, duration=0.25)
    assert (
        bag.stamps("/lidars/top/points")
        == bag.stamps("/ego/odometry")
        == [10_600_000_000, 10_700_000_000]
    )
    assert [len(each.detections) for each in bag["/actors"]] == [1]
    assert [entry.topic for entry in bag.entries[:2]] == ["/mimic/scene", "/tf_static"]
    assert bag.tf().lookup("map", "top", 10_550_000_000)[0, 3] > 100


def test_sensors_are_chosen_by_name(full):
    topics = set(full.bag(sensors="top, bumper").connections)
    assert {"/lidars/top/points", "/radars/bumper/points"} <= topics
    assert not any("front" in topic for topic in topics)


def test_publish_keeps_ground_truth_away(full):
    sensors, localization = full.bag(publish="sensors"), full.bag(publish="localization")
    assert set(localization.connections) - set(sensors.connections) == {
        "/ego/odometry",
        "/ego/path",
        "/cameras/front/pose",
    }
    assert set(sensors.tf().parents.values()) == {"base_link"}
    assert not any(b"sparse" in entry.raw for entry in localization.entries)


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        (["--sensors", "frnt"], 1, "did you mean 'front'?"),
        (["--start", "5"], 1, "lasts 2 s"),
        (["--start", "nan"], 2, "--start"),
        (["--duration", "0"], 2, "--duration"),
        (["--storage", "sqlite3", "--compression", "lz4"], 2, "use zstd"),
        (["--publish", "most"], 2, "--publish"),
    ],
)
def test_bad_options_are_refused(full, refused, tmp_path, options, status, cause):
    assert cause in refused("to-bag", full.save(), tmp_path / "bag", *options, status=status)
