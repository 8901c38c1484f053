"""What users stored with a released version opens, whole, in this one."""

from pathlib import Path

import numpy as np
import pytest

from helpers.compare import assert_same_scene
from helpers.judges import Bag
from mimic_ros import bag_to_scene, check_scene, load_scene, scene_to_bag
from mimic_ros.scene.model import FORMAT_VERSION

STORED = Path(__file__).with_name("stored")
CONTENT = {1: (18, [7, "7", "sign", "blink", "never"]), 2: (3, [])}


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_scene_and_its_bag_open(version, tmp_path):
    folder = STORED / f"version_{version}"
    scene = load_scene(folder / "scene")
    assert (len(scene.sensors), [actor.id for actor in scene.actors]) == CONTENT[version]
    np.testing.assert_allclose(scene.ego_vehicle.trajectory.object2world[10, :3, 3], [10, 1, 0])
    assert check_scene(folder / "scene").errors == []
    assert_same_scene(bag_to_scene(folder / "bag", tmp_path / "old").path, folder / "scene")
    assert_same_scene(
        bag_to_scene(scene_to_bag(scene, tmp_path / "bag").path, tmp_path / "new").path,
        folder / "scene",
    )


def test_what_version_2_adds_comes_back(tmp_path):
    for source in ("scene", "bag"):
        folder = STORED / "version_2"
        bag = Bag(
            scene_to_bag(folder / source, tmp_path / source, config=folder / "scene/rig.yaml").path
        )
        assert [each.angular_velocity.z for each in bag["/imu/data"]] == list(np.arange(10) / 10)
        assert [each.x for each in bag["/can"]] == list(range(10))
        assert bag["/stereo/right/camera_info"][0].p[3] == -14
        np.testing.assert_allclose(
            bag.tf().lookup("base_link", "imu_link", 0)[:3, 3], [0.3, 0.1, 0.5]
        )
