from typing import get_args

import cv2
import numpy as np
import pytest

from helpers.judges import Bag
from mimic_ros import bag_to_scene, load_scene, scene_to_bag
from mimic_ros.scene.model import CameraModel

TERMS = {
    "k1": -0.2,
    "k2": 0.04,
    "k3": -0.003,
    "k4": 0.001,
    "k5": 0.0005,
    "p1": 0.004,
    "p2": -0.003,
    "s1": 0.002,
}
TARGETS = np.array([[0, 0, 1], [0.42, 0.25, 1], [-0.45, -0.2, 1]])


def with_targets(draft, model, suffix="png"):
    """A camera that sees soft spots in the directions of TARGETS."""
    panorama = model.startswith(("equi", "omni", "vr"))
    numbers = (
        {"fx": 400, "fy": 400, "cx": 400, "cy": 200}
        if panorama
        else {"fx": 420, "fy": 430, "cx": 391.3, "cy": 207.7, "skew": 3}
    )
    draft.camera(
        camera_model=model,
        distortion_parameters=TERMS,
        images_data=[],
        intrinsics=numbers | {"width": 800, "height": 400},
    )
    lens = load_scene(draft.save()).sensors[0].lens()
    rays = lens.unproject(lens.pixel_centres()).directions
    spots = sum(
        np.exp(
            -np.square(rays[..., :2] / rays[..., 2:].clip(1e-6) - each[:2]).sum(axis=-1) / 0.03**2
        )
        for each in TARGETS
    )
    cv2.imwrite(
        str(draft.folder / f"a.{suffix}"), (np.nan_to_num(spots) * 250).round().astype(np.uint8)
    )
    draft.sensors["cameras"][0]["images_data"] = [{"filepath": f"a.{suffix}", "timestamp": 10}]


def assert_on_target(bag):
    (info,) = bag["/cameras/front/camera_info"]
    (image,) = bag["/cameras/front/image_rect/compressed"]
    pixels = cv2.imdecode(image.data, cv2.IMREAD_UNCHANGED).astype(float)
    assert (pixels.shape, info.distortion_model, info.d.any(), info.k[1]) == (
        (info.height, info.width),
        "plumb_bob",
        False,
        0,
    )
    v, u = np.indices(pixels.shape)
    for x, y, _ in TARGETS @ info.p.reshape(3, 4)[:, :3].T:
        weights = pixels * (np.hypot(u - x, v - y) < 0.12 * info.k[0])
        assert (
            np.hypot(np.average(u, weights=weights) - x, np.average(v, weights=weights) - y) < 0.1
        )
    return info


@pytest.mark.parametrize("model", [each for each in get_args(CameraModel) if each != "orthophoto"])
def test_a_target_lies_where_the_new_camera_info_projects_it(draft, model):
    with_targets(draft, model)
    assert_on_target(draft.bag(rectify=True))


def test_the_rig_sets_the_view_and_to_scene_stores_it(draft, tmp_path):
    with_targets(draft, "opencv_fisheye", "jpg")
    rig = draft.rig("cameras: {front: {rectify: {fov_degrees: 90, width: 600, height: 300}}}")
    info = assert_on_target(draft.bag(rectify=True, config=rig))
    np.testing.assert_allclose(info.k, [300, 0, 299.5, 0, 300, 149.5, 0, 0, 1])
    out = bag_to_scene(draft.bag().path, tmp_path / "out", rectify=True, config=rig).path
    (image,) = load_scene(out).sensors[0].images_data
    assert (image.undistorded, image.filepath.suffix) == (True, ".jpg")
    again = Bag(scene_to_bag(out, tmp_path / "again", rectify=True).path)
    assert assert_on_target(again).k.tolist() == info.k.tolist()
    assert (
        bytes(again["/cameras/front/image_rect/compressed"][0].data) == image.filepath.read_bytes()
    )


def test_what_cannot_be_rectified_passes_through_and_is_named(draft):
    draft.camera("above", camera_model="orthophoto"), draft.camera("unknown", intrinsics=None)
    bag = draft.bag(rectify=True)
    assert {"/cameras/above/image_raw/compressed", "/cameras/unknown/image_raw/compressed"} <= set(
        bag.connections
    )
    assert "above is an orthophoto" in bag.notes
    assert "unknown is uncalibrated" in bag.notes
