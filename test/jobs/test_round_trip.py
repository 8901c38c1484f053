import copy
import pickle
import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers.compare import assert_same_scene, osi_messages
from helpers.drafts import Draft, driving, matrix, trajectory
from helpers.everything import use_everything
from helpers.foreign import Foreign
from helpers.judges import Bag
from mimic_ros import bag_to_scene, load_scene, read_source, save_scene, scene_to_bag
from mimic_ros.jobs.cutting import cut
from mimic_ros.jobs.sending import prepare_sending
from mimic_ros.options import SendOptions, WindowOptions


def home(scene, folder, **options):
    summary = bag_to_scene(scene_to_bag(scene, folder / "bag", **options).path, folder / "home")
    assert_same_scene(summary.path, scene, same_files=options.get("images") != "raw")
    return summary


def test_real_scenes_come_back(real_scene, tmp_path):
    summary = home(real_scene, tmp_path)
    assert (summary.info.missing, summary.info.notes) == ([], [])


def test_the_demo_comes_back(demo_scene, tmp_path):
    home(demo_scene, tmp_path)


@pytest.mark.parametrize(
    ("start", "origin"), [(0, 0), (-3.3, 0), (5, 1_700_000_000_123_456_789), (1_600_000_000.25, 0)]
)
def test_every_attribute_comes_back_at_any_time(draft, tmp_path, start, origin):
    home(use_everything(draft, start, origin), tmp_path)


@pytest.mark.parametrize(
    "options",
    [
        {"compression": "zstd"},
        {"compression": "lz4"},
        {"storage": "sqlite3"},
        {"storage": "sqlite3", "compression": "zstd"},
        {"images": "raw"},
    ],
    ids=str,
)
def test_every_attribute_comes_back_from_any_container(draft, tmp_path, options):
    summary = home(use_everything(draft), tmp_path, **options)
    again = scene_to_bag(summary.path, tmp_path / "again", config=summary.path / "rig.yaml")
    assert set(again.topics) == set(Bag(tmp_path / "bag").connections)


def test_an_empty_scene_with_one_pose_comes_back(draft, tmp_path):
    draft.ego["trajectory"], draft.sensors["lidars"] = trajectory([0]), []
    home(draft.save(), tmp_path)


instants = st.lists(st.integers(0, 3 * 10**9).map(lambda each: each / 1e9), max_size=4)


@settings(max_examples=25)
@given(
    instants,
    st.lists(st.tuples(st.text(max_size=4), instants), min_size=1, max_size=3),
    st.lists(st.tuples(instants, st.booleans()), max_size=3),
)
def test_any_small_scene_comes_back(tmp_path_factory, ego, sensors, actors):
    folder = tmp_path_factory.mktemp("property")
    draft = Draft(folder / "scene")
    draft.ego["trajectory"] = trajectory(ego)
    for number, (name, times) in enumerate(sensors):
        (draft.lidar, draft.camera, draft.radar)[number](name, times)
    for number, (times, dynamic) in enumerate(actors):
        draft.actor(number, times, dynamic=dynamic)
    home(draft.save(), folder)


@pytest.fixture
def long_bag(draft):
    times = np.arange(100, 240) / 10
    draft.ego["trajectory"] = trajectory(times, linear_velocity=[[10, 0, 0]] * len(times))
    draft.camera(images_data=[draft.image(time, undistorded=True) for time in times[::10]])
    draft.lidar(times=times[::10])
    draft.actor("early", times[:35], name="Early"), draft.actor("parked", times, dynamic=False)
    draft.actor("gone", times[:5]), draft.actor("sign", [10], dynamic=False)
    return draft.bag()


def rewritten(bag, folder, keep):
    copy = Foreign(folder / "copy")
    for entry in filter(keep, bag.entries):
        copy.raw(entry.topic, bag.connections[entry.topic].msgtype, entry.time, entry.raw)
    return copy


def test_a_bag_cut_in_time_gives_what_is_left(long_bag, tmp_path):
    scene = rewritten(long_bag, tmp_path, lambda entry: 12.5e9 < entry.time < 16.5e9).convert()
    assert [(image.timestamp, image.undistorded) for image in scene.sensors[0].images_data] == [
        (t, True) for t in (13, 14, 15, 16)
    ]
    lives = {actor.id: (actor.name, len(actor.trajectory.timestamps)) for actor in scene.actors}
    assert lives == {"early": ("Early", 9), "parked": (None, 39), "sign": (None, 1)}
    assert scene.ego_vehicle.trajectory.timestamps[[0, -1]].tolist() == [12.6, 16.4]


@pytest.mark.parametrize(
    "gone",
    ["/mimic/details", "/tf", "/tf_static", "/ego/odometry", "/lidars/top/points", "/mimic/scene"],
)
def test_a_filtered_bag_gives_what_is_left(long_bag, tmp_path, gone):
    scene = rewritten(long_bag, tmp_path, lambda entry: entry.topic != gone).convert()
    assert [sensor.name for sensor in scene.sensors] == ["front", "top"][
        : 1 if "lidars" in gone else 2
    ]
    assert scene.sensors[0].extrinsics[:3, 3].tolist() == [1.5, 0, 1.2]
    ego = scene.ego_vehicle.trajectory
    np.testing.assert_allclose(
        ego.object2world,
        [driving(time) for time in scene.instants(ego.timestamps) / 1e9],
        atol=1e-9,
    )
    actors = {actor.id: actor for actor in scene.actors}
    assert set(actors) == {"early", "parked", "gone", "sign"}
    np.testing.assert_allclose(
        actors["parked"].trajectory.object2world[-1], matrix((0, 3, 0)) @ driving(23.9), atol=1e-9
    )


def test_a_window_of_sparse_poses_does_not_stand_still(draft, tmp_path):
    draft.ego["trajectory"] = trajectory([10, 11, 12])
    draft.camera(times=[10.6, 11.4])
    scene = load_scene(bag_to_scene(draft.bag(start=0.5, duration=1).path, tmp_path / "home").path)
    assert scene.ego_vehicle.trajectory.object2world[:, 0, 3].round(6).tolist() == [106, 110, 114]


def test_split_shares_out_frames_and_lights_and_keeps_one_world(demo_scene, tmp_path):
    summary = bag_to_scene(
        scene_to_bag(demo_scene, tmp_path / "bag").path, tmp_path / "parts", split=0.4
    )
    whole, parts = load_scene(demo_scene), [load_scene(each) for each in summary.scenes]
    assert [each.name for each in summary.scenes] == ["0000", "0001", "0002"]
    for index, sensor in enumerate(whole.sensors):
        np.testing.assert_array_equal(
            np.concatenate([part.frame_instants(part.sensors[index]) for part in parts]),
            whole.frame_instants(sensor),
        )
    assert [each for part in parts for each in osi_messages(part.traffic_lights)] == osi_messages(
        whole.traffic_lights
    )
    ego = whole.ego_vehicle.trajectory
    for part in parts:
        own, lidar = part.ego_vehicle.trajectory, part.sensors[3].lidar_pcds_data
        assert (
            own.timestamps[0]
            <= lidar[0].timestamp - 0.0499
            < lidar[-1].timestamp + 0.0499
            <= own.timestamps[-1]
        )
        np.testing.assert_allclose(
            own.object2world, ego.object2world[np.isin(ego.timestamps, own.timestamps)], atol=1e-9
        )
        assert (len(part.actors), part.geodetic_origin) == (12, whole.geodetic_origin)


def test_a_piece_does_not_turn_a_dropout_into_an_ordinary_step(draft, tmp_path):
    draft.ego["trajectory"] = trajectory([10, 10.1, 10.2, 10.3, 14, 14.1, 14.2])
    draft.camera(times=[12])
    piece = bag_to_scene(draft.save(), tmp_path / "piece", start=1.5, duration=1).path
    assert "1 frame without a pose" in scene_to_bag(piece, tmp_path / "bag").notes[0]


def test_force_replaces_a_scene_but_never_the_source(draft, tmp_path, cli, refused):
    draft.camera()
    bag, out = draft.bag().path, tmp_path / "out"
    assert cli("to-scene", bag, out, "--split", "1")[0] == 0
    assert "--force" in refused("to-scene", bag, out)
    assert cli("to-scene", bag, out, "--force")[0] == 0
    assert cli("to-scene", bag, out, "--force", "--config", out / "rig.yaml")[0] == 0
    assert "source" in refused("to-scene", shutil.move(bag, out / "cameras"), out, "--force")
    assert "source" in refused("to-scene", out / "scene.json", out, "--force")


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
@pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, lambda scene: pickle.loads(pickle.dumps(scene))]
)
def test_a_scene_whose_frames_lie_in_a_bag_can_be_copied_and_pickled(
    demo_scene, tmp_path, storage, duplicate
):
    bag = scene_to_bag(demo_scene, tmp_path / "bag", storage=storage, compression="zstd").path
    again = scene_to_bag(duplicate(read_source(bag)), tmp_path / "again").path
    assert_same_scene(bag_to_scene(again, tmp_path / "back").path, demo_scene)
    edits = SendOptions(rectify=True, deskew=True, cut_ego=True)
    scene = next(cut(prepare_sending(bag, edits).opened, WindowOptions(duration=0.2)))
    save_scene(duplicate(scene), tmp_path / "copied"), save_scene(scene, tmp_path / "edited")
    assert_same_scene(tmp_path / "copied", tmp_path / "edited")
