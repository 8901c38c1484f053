from typing import get_args

import cv2
import numpy as np
import pycolmap
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mimic_ros import Lens
from mimic_ros.scene.model import CameraModel

TERMS = {
    "k1": -0.1,
    "k2": 0.03,
    "k3": -0.004,
    "k4": 0.002,
    "k5": 0.001,
    "k6": -0.0002,
    "p1": 0.002,
    "p2": -0.001,
}
TERMS |= {"s1": 0.001, "s2": -0.0005, "s3": 0.002, "s4": 0.0003}
POINTS = np.random.default_rng(0).uniform((-2, -1.5, 2), (2, 1.5, 9), (500, 3))


def lens(model, terms="", fy=410, **numbers):
    return Lens(
        model,
        **{"fx": 400, "fy": fy, "cx": 330, "cy": 235, "width": 640, "height": 480} | numbers,
        coefficients={name: TERMS[name] for name in terms.split()},
    )


@pytest.mark.parametrize(
    ("model", "theirs", "terms"),
    [
        ("simple_pinhole", "SIMPLE_PINHOLE", ""),
        ("pinhole", "PINHOLE", ""),
        ("simple_radial", "SIMPLE_RADIAL", "k1"),
        ("radial", "RADIAL", "k1 k2"),
        ("opencv", "OPENCV", "k1 k2 p1 p2"),
        ("opencv", "FULL_OPENCV", "k1 k2 p1 p2 k3 k4 k5 k6"),
        ("opencv_fisheye", "OPENCV_FISHEYE", "k1 k2 k3 k4"),
        ("fisheye624", "RAD_TAN_THIN_PRISM_FISHEYE", "k1 k2 k3 k4 k5 k6 p1 p2 s1 s2 s3 s4"),
    ],
)
def test_as_colmap(model, theirs, terms):
    one_focal = theirs.startswith(("SIMPLE", "RADIAL"))
    ours = lens(model, terms, fy=400 if one_focal else 410)
    camera = pycolmap.Camera(
        model=theirs,
        width=640,
        height=480,
        params=[400, *[410] * (not one_focal), 330, 235, *ours.coefficients.values()],
    )
    pixels = camera.img_from_cam(POINTS)
    np.testing.assert_allclose(ours.project(POINTS).pixels, pixels, rtol=0, atol=1e-6)
    np.testing.assert_allclose(
        camera.img_from_cam(ours.unproject(pixels).directions), pixels, rtol=0, atol=1e-6
    )


def test_equirectangular_as_colmap_also_behind():
    ours, points = Lens("equirectangular", 400, 400, 400, 200, 800, 400), POINTS - (0, 0, 5)
    pixels = pycolmap.Camera(
        model="EQUIRECTANGULAR", width=800, height=400, params=[800, 400]
    ).img_from_cam(points)
    np.testing.assert_allclose(ours.project(points).pixels, pixels, rtol=0, atol=1e-6)
    np.testing.assert_allclose(
        ours.unproject(pixels).directions,
        points / np.linalg.norm(points, axis=1)[:, None],
        atol=1e-9,
    )


def test_as_opencv_with_thin_prism_terms_and_with_fisheye_skew():
    k, none = np.array([[400, 0, 329.5], [0, 410, 234.5], [0, 0, 1]]), np.zeros(3)
    ours = lens("opencv", "k1 k2 p1 p2 k3 k4 k5 k6 s1 s2 s3 s4")
    theirs = cv2.projectPoints(POINTS, none, none, k, np.array([*ours.coefficients.values()]))[0][
        :, 0
    ]
    np.testing.assert_allclose(ours.project(POINTS).pixels - 0.5, theirs, rtol=0, atol=1e-6)
    ours = lens("opencv_fisheye", "k1 k2 k3 k4", skew=4)
    theirs = cv2.fisheye.projectPoints(
        POINTS[None], none, none, k, np.array([*ours.coefficients.values()]), alpha=0.01
    )[0][0]
    np.testing.assert_allclose(ours.project(POINTS).pixels - 0.5, theirs, rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    ("model", "point", "pixel", "origin"),
    [
        ("omnidirectionalstereo_l", (-0.032, 0, 5), (400, 200), (-0.032, 0, 0)),
        ("omnidirectionalstereo_l", (3, 3, 0.032), (600, 300), (0, 0, 0.032)),
        ("omnidirectionalstereo_r", (3, -3, -0.032), (600, 100), (0, 0, -0.032)),
        ("vr180_l", (1.968, 0, 2), (600, 200), (-0.032, 0, 0)),
        ("vr180_r", (0.032, 2, 2), (400, 300), (0.032, 0, 0)),
        ("orthophoto", (0.5, -0.25, 70), (600, 100), (0.5, -0.25, 0)),
    ],
)
def test_values_worked_out_by_hand(model, point, pixel, origin):
    ours = Lens(model, 400, 400, 400, 200, 800, 400)
    np.testing.assert_allclose(ours.project(point).pixels, pixel, atol=1e-9)
    rays, direction = ours.unproject(pixel), np.subtract(point, origin)
    np.testing.assert_allclose(
        [rays.origins, rays.directions], [origin, direction / np.linalg.norm(direction)], atol=1e-12
    )


@given(
    st.sampled_from(get_args(CameraModel)),
    st.floats(30, 610),
    st.floats(40, 430),
    st.floats(-5, 5),
    st.floats(0.5, 100),
)
def test_a_ray_projects_to_its_pixel(model, u, v, skew, distance):
    ours = lens(model, " ".join(TERMS), skew=skew)
    rays = ours.unproject([[u, v]])
    np.testing.assert_allclose(
        ours.project(rays.origins + distance * rays.directions).pixels, [[u, v]], rtol=0, atol=1e-6
    )


@pytest.mark.parametrize(
    "model",
    sorted(
        set(get_args(CameraModel))
        - {"equirectangular", "omnidirectionalstereo_l", "omnidirectionalstereo_r"}
    ),
)
def test_what_is_behind_is_invalid(model):
    projection = lens(model, "k1").project([[0.1, 0.1, -1], [0, 0, 0], [np.nan, 0, 1], [0, 0, 1]])
    assert projection.valid.tolist() == [False, False, False, True]
    assert np.isnan(projection.pixels[:3]).all()


def test_past_the_fold_is_invalid_both_ways():
    # r - r^3 / 10 peaks at r = sqrt(10 / 3) = 1.826, where it is 1.217.
    ours = lens("simple_radial", "k1")
    assert ours.project([[1.82, 0, 1], [1.83, 0, 1], [3, 0, 1]]).valid.tolist() == [
        True,
        False,
        False,
    ]
    assert ours.unproject([[330 + 400 * 1.21, 235], [330 + 400 * 1.22, 235]]).valid.tolist() == [
        True,
        False,
    ]
