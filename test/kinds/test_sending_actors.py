import numpy as np

from helpers.drafts import driving, matrix, trajectory
from helpers.judges import Bag, as_matrix, stamp, xyz
from mimic_ros import scene_to_bag


def snapshots(bag):
    """Who is in each snapshot, after checking that RViz would show the same actors."""
    seen = {}
    for array, picture in zip(bag["/actors"], bag["/actors/markers"], strict=True):
        clear, *drawn = picture.markers
        assert (clear.action, stamp(clear)) == (3, stamp(array))
        assert len({(each.ns, each.id) for each in picture.markers}) == len(picture.markers)
        seen[stamp(array) / 1e9] = ids = [each.id for each in array.detections]
        assert [each.text for each in drawn if each.type == 9] == ids
    return seen


def test_three_actors_then_one_then_none(draft):
    draft.actor("a", [10, 10.5, 11]), draft.actor("bb", [10]), draft.actor("cccccc", [10])
    assert snapshots(draft.bag()) == {
        10: ["a", "bb", "cccccc"],
        10.5: ["a"],
        11: ["a"],
        11.02: [],
        12: [],
    }


def test_actors_with_unrelated_timestamps_do_not_flicker(draft):
    own = {"a": np.arange(10, 11, 0.1), "b": np.arange(10.033, 11, 0.07), "brief": [10.501, 10.502]}
    for name, times in own.items():
        draft.actor(name, times)
    bag = draft.bag()
    seen = snapshots(bag)
    for time, ids in seen.items():
        assert ids == [
            name for name, times in own.items() if times[0] - 1e-9 <= time <= times[-1] + 1e-9
        ]
    assert any("brief" in ids for ids in seen.values())
    for array in bag["/actors"]:
        for found in array.detections:
            expected = matrix((0, 3 * list(own).index(found.id), 0)) @ driving(stamp(array) / 1e9)
            np.testing.assert_allclose(as_matrix(found.bbox.center), expected, atol=1e-7)
    np.testing.assert_allclose(
        np.array(sorted(bag.tf().moving["actor_b"])) / 1e9, own["b"], rtol=0, atol=1e-9
    )


def test_snapshots_are_thinned_to_fifty_a_second_and_transforms_are_not(draft):
    draft.actor(1, np.arange(2000, 2401) / 200)
    bag = draft.bag()
    assert 100 <= len(bag["/actors"]) <= 102
    assert len(bag.tf().moving["actor_1"]) == 401


def test_a_static_actor_with_one_pose_exists_throughout(draft):
    draft.ego["trajectory"] = trajectory(np.arange(10, 13.6, 0.5))
    draft.actor("sign", [0], dynamic=False, boxtype="sign")
    bag = draft.bag()
    assert snapshots(bag) == {time: ["sign"] for time in (10, 11, 12, 13)}
    assert "actor_sign" in bag.tf().static
    found, box = bag["/actors"][0].detections[0], bag["/actors/markers"][0].markers[1]
    assert (found.header.frame_id, found.results[0].hypothesis.class_id) == ("map", "sign")
    assert xyz(found.bbox.size).tolist() == xyz(box.scale).tolist() == [4, 2, 1.5]


def test_an_actor_is_not_drawn_through_its_dropout(draft):
    draft.actor("a", [10, 10.1, 10.2, 13.5])
    assert [time for time, ids in snapshots(draft.bag()).items() if ids] == [10, 10.1, 10.2, 13.5]


def test_ids_that_look_alike_stay_apart(draft):
    for name in (7, "7", "a-b", "a b"):
        draft.actor(name, [10, 11])
    bag = draft.bag()
    assert len(set(snapshots(bag)[10])) == 4
    assert len(bag.tf().moving) == 1 + 4


def test_no_snapshot_is_empty_where_a_loop_begins_again(draft, tmp_path):
    draft.ego["trajectory"] = trajectory(np.arange(100, 131) / 10)
    draft.actor("car", np.arange(101, 129) / 10)
    bag = Bag(scene_to_bag(draft.save(), tmp_path / "bag").path)
    assert bag.stamps("/actors") == [step * 10**8 for step in range(101, 129)]
