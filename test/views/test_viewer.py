"""`view --save`, read back by Rerun itself."""

from collections import defaultdict

import numpy as np
import pytest
from rerun.chunk import RrdReader

from helpers.drafts import XYZI, matrix, trajectory


@pytest.fixture(autouse=True)
def own_environment(monkeypatch):
    monkeypatch.setenv("CI", "1")


@pytest.fixture
def saved(cli, tmp_path):
    """The values of each entity's components, row by row."""

    def save(*arguments):
        assert cli("view", *arguments, "--save", tmp_path / "a.rrd", "--force")[0] == 0
        found = defaultdict(lambda: defaultdict(list))
        for chunk in RrdReader(tmp_path / "a.rrd").stream():
            for name, rows in (
                chunk.to_record_batch()
                .select([n for n in chunk.to_record_batch().schema.names if "time" not in n])
                .to_pydict()
                .items()
            ):
                found[chunk.entity_path][name] += [each for each in rows if each is not None]
        return found

    return save


def test_the_demo_has_everything_and_a_window_less(saved, demo_scene):
    found = saved(demo_scene)
    for path in (
        "/world/route",
        "/world/actors",
        "/world/traffic_lights",
        "/world/radars/bumper",
        "/world/vehicle/cameras/right",
        "/cameras/right/overlays/actors",
        "/plots/speed/speed",
        "/plots/rotation/z",
        "/map/top/0",
    ):
        assert path in found
    assert (
        bytes(found["/cameras/front/image"]["EncodedImage:blob"][0][0])
        == (demo_scene / "cameras/front/000000.jpg").read_bytes()
    )
    less = saved(demo_scene, "--start", 0.5, "--sensors", "top")
    assert [len(each["/world/lidars/top"]["Points3D:positions"]) for each in (found, less)] == [
        10,
        5,
    ]
    assert "/cameras/front/image" not in less


def test_a_point_lines_up_through_a_fisheye_far_from_the_origin(saved, draft):
    draft.ego["trajectory"] = trajectory([10, 11], lambda time: matrix((5e5 + time, 5.4e6, 0)))
    draft.camera(
        camera_model="opencv_fisheye",
        intrinsics={"fx": 10, "fy": 10, "cx": 16, "cy": 12, "width": 32, "height": 24},
    )
    draft.lidar(
        extrinsics=matrix((1.5, 0, 1.2)).tolist(),
        lidar_pcds_data=[draft.cloud(10.5, np.array([(5, -5, 0, 0)], XYZI))],
    )
    found = saved(draft.save())
    np.testing.assert_allclose(
        found["/cameras/front/overlays/top"]["Points2D:positions"],
        [[[16 + 10 * np.pi / 4, 12]]],
        atol=1e-4,
    )
    np.testing.assert_allclose(
        found["/world/lidars/top"]["Points3D:positions"], [[[7, -5, 1.2]]], atol=1e-4
    )


@pytest.mark.parametrize("add", ["cloud", "image"])
def test_a_bag_with_one_sensor(saved, foreign, add):
    getattr(foreign, add)()
    assert {"cloud": "/world/vehicle/unplaced_lidars/lidar", "image": "/cameras/cam/image"}[
        add
    ] in saved(foreign.write())


def test_refusals(refused, demo_scene, tmp_path, monkeypatch):
    (
        monkeypatch.delenv("DISPLAY", raising=False),
        monkeypatch.delenv("WAYLAND_DISPLAY", raising=False),
    )
    assert "use --save" in refused("view", demo_scene)
    (tmp_path / "mine.rrd").write_bytes(b"RRF2")
    assert "not a recording that mimic_ros wrote" in refused(
        "view", demo_scene, "--save", tmp_path / "mine.rrd", "--force"
    )


def test_force_replaces_our_own(saved, demo_scene):
    assert (
        saved(demo_scene, "--duration", 0.1).keys() == saved(demo_scene, "--duration", 0.1).keys()
    )
