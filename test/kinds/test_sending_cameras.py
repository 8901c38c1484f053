import cv2
import numpy as np
import pytest
from PIL import Image

from helpers.drafts import some_pixels

TERMS = {
    "k1": 0.1,
    "k2": 0.2,
    "k3": 0.3,
    "k4": 0.4,
    "k5": 0.5,
    "k6": 0.6,
    "p1": 0.01,
    "p2": 0.02,
    "s1": 0.001,
}
WITHOUT_ROS_MODEL = [
    "equirectangular",
    "omnidirectionalstereo_l",
    "omnidirectionalstereo_r",
    "vr180_l",
    "vr180_r",
    "orthophoto",
]


def info_of(draft, model, terms, **flags):
    distortion = {name: TERMS[name] for name in terms.split()}
    draft.camera(camera_model=model, distortion_parameters=distortion)["images_data"][0] |= flags
    bag = draft.bag()
    (info,) = bag["/cameras/front/camera_info"]
    (image,) = bag["/cameras/front/image_raw/compressed"]
    assert info.header == image.header
    assert (info.header.frame_id, info.width, info.height) == ("front_optical", 32, 24)
    return info, bag.notes


@pytest.mark.parametrize(
    ("model", "terms", "name", "d"),
    [
        ("simple_pinhole", "", "plumb_bob", [0, 0, 0, 0, 0]),
        ("pinhole", "", "plumb_bob", [0, 0, 0, 0, 0]),
        ("simple_radial", "k1", "plumb_bob", [0.1, 0, 0, 0, 0]),
        ("radial", "k1 k2", "plumb_bob", [0.1, 0.2, 0, 0, 0]),
        ("opencv", "k1 k2 k3 p1 p2", "plumb_bob", [0.1, 0.2, 0.01, 0.02, 0.3]),
        (
            "opencv",
            "k1 k2 k3 k4 k5 k6 p1 p2",
            "rational_polynomial",
            [0.1, 0.2, 0.01, 0.02, 0.3, 0.4, 0.5, 0.6],
        ),
        ("opencv_fisheye", "k1 k2 k3 k4", "equidistant", [0.1, 0.2, 0.3, 0.4]),
        ("fisheye624", "k1 k2 k3 k4", "equidistant", [0.1, 0.2, 0.3, 0.4]),
    ],
)
def test_an_exact_ros_model_is_used(draft, model, terms, name, d):
    info, notes = info_of(draft, model, terms)
    assert (info.distortion_model, info.d.tolist(), notes) == (name, d, "")
    assert info.k.tolist() == [30, 0, 16, 0, 31, 11.75, 0, 0, 1]
    assert info.p.tolist() == [30, 0, 16, 0, 0, 31, 11.75, 0, 0, 0, 1, 0]
    assert info.r.tolist() == [1, 0, 0, 0, 1, 0, 0, 0, 1]


@pytest.mark.parametrize(
    ("model", "terms"),
    [
        ("fisheye624", "k1 k5"),
        ("fisheye624", "p1"),
        ("opencv", "s1"),
        *((m, "") for m in WITHOUT_ROS_MODEL),
    ],
)
def test_any_other_model_is_uncalibrated(draft, model, terms):
    info, notes = info_of(draft, model, terms)
    assert (info.distortion_model, info.k.any(), info.p.any()) == (model, False, False)
    assert "uncalibrated" in notes


def test_skew_that_ros_would_ignore_is_uncalibrated(draft):
    draft.camera()["intrinsics"]["skew"] = 2
    bag = draft.bag()
    assert not bag["/cameras/front/camera_info"][0].k.any()
    assert "pinhole with skew" in bag.notes


@pytest.mark.parametrize("model", ["opencv", "opencv_fisheye", "fisheye624"])
def test_undistorted_images_have_no_distortion(draft, model):
    info, _ = info_of(draft, model, "k1 k2", undistorded=True)
    assert (info.distortion_model, info.d.any(), info.k[0]) == ("plumb_bob", False, 30)


def test_a_term_that_the_model_lacks_is_not_used_and_is_named(draft):
    info, notes = info_of(draft, "simple_radial", "k1 k2")
    assert info.d.tolist() == [0.1, 0, 0, 0, 0]
    assert "sets k2, which simple_radial does not use" in notes


def test_an_unknown_calibration_stays_unknown(draft):
    draft.camera(camera_model=None, intrinsics=None, extrinsics=None)
    bag = draft.bag()
    (info,) = bag["/cameras/front/camera_info"]
    assert (info.width, info.height, info.k.any()) == (32, 24, False)
    assert "front_optical" not in bag.tf().parents


def rotated_by_exif():
    exif = Image.Exif()
    exif[0x0112] = 6
    return {"exif": exif}


@pytest.mark.parametrize(
    ("name", "codec", "mode", "options", "text", "encoding"),
    [
        ("a.JPG", "JPEG", "RGB", {}, "rgb8; jpeg compressed bgr8", "bgr8"),
        ("a.jpeg", "JPEG", "L", {"progressive": True}, "mono8; jpeg compressed mono8", "mono8"),
        ("a.jpg", "JPEG", "RGB", rotated_by_exif(), "rgb8; jpeg compressed bgr8", "bgr8"),
        ("a.jpg", "PNG", "RGB", {}, "rgb8; png compressed bgr8", "bgr8"),
        ("a.png", "PNG", "L", {}, "mono8; png compressed ", "mono8"),
        ("a.png", "PNG", "1", {}, "mono8; png compressed ", "mono8"),
        ("a.png", "PNG", "LA", {}, "rgba8; png compressed bgra8", "bgra8"),
        ("a.png", "PNG", "RGBA", {}, "rgba8; png compressed bgra8", "bgra8"),
        ("a.png", "PNG", "P", {}, "rgb8; png compressed bgr8", "bgr8"),
        ("a.png", "PNG", "P", {"transparency": 3}, "rgba8; png compressed bgra8", "bgra8"),
        ("a.png", "PNG", "I;16", {}, "mono16; png compressed ", "mono16"),
    ],
)
def test_each_kind_of_file_gets_its_format_and_its_pixels_as_stored(
    draft, name, codec, mode, options, text, encoding
):
    deep = mode == "I;16"
    picture = (
        Image.fromarray(some_pixels(0, (24, 32), np.uint16))
        if deep
        else Image.fromarray(some_pixels()).convert(mode)
    )
    picture.save(path := draft.folder / name, codec, **options)
    draft.camera(images_data=[{"filepath": name, "timestamp": 10}])
    (compressed,) = draft.bag()["/cameras/front/image_raw/compressed"]
    assert (compressed.format, bytes(compressed.data)) == (text, path.read_bytes())

    (raw,) = draft.bag(images="raw")["/cameras/front/image_raw"]
    assert (raw.encoding, raw.width, raw.height, raw.step * 24) == (encoding, 32, 24, len(raw.data))
    with Image.open(path) as stored:
        expected = np.atleast_3d(
            stored
            if deep
            else stored.convert({"bgr8": "RGB", "bgra8": "RGBA", "mono8": "L"}[encoding])
        )
    order = [2, 1, 0, 3][: expected.shape[2]] if expected.shape[2] > 1 else [0]
    np.testing.assert_allclose(
        raw.data.view(expected.dtype).reshape(expected.shape),
        expected[..., order],
        atol=codec == "JPEG",
    )


def test_sixteen_bit_colour_keeps_its_depth(draft):
    pixels = some_pixels(dtype=np.uint16)
    cv2.imwrite(str(draft.folder / draft.camera()["images_data"][0]["filepath"]), pixels)
    assert (
        draft.bag()["/cameras/front/image_raw/compressed"][0].format
        == "rgb16; png compressed bgr16"
    )
    (raw,) = draft.bag(images="raw")["/cameras/front/image_raw"]
    assert (raw.encoding, bytes(raw.data)) == ("bgr16", pixels.tobytes())


@pytest.mark.parametrize(
    ("width", "height", "remedy"), [(64, 48, "give intrinsics"), (24, 32, "swap")]
)
def test_a_wrong_size_names_both(draft, refused, tmp_path, width, height, remedy):
    draft.camera()["intrinsics"] |= {"width": width, "height": height}
    assert f"is 32x24, but the camera's intrinsics say {width}x{height}; {remedy}" in refused(
        "to-bag", draft.save(), tmp_path / "bag"
    )


@pytest.mark.parametrize("suffix", ["png", "jpg"])
@pytest.mark.parametrize(
    ("keep", "cause"), [(0, "is empty"), (20, "is cut short"), (-30, "is cut short")]
)
def test_a_broken_image_is_named(draft, refused, tmp_path, suffix, keep, cause):
    path = (
        draft.folder
        / draft.camera(images_data=[draft.image(10, suffix)])["images_data"][0]["filepath"]
    )
    path.write_bytes(path.read_bytes()[:keep])
    assert f"{path}: {cause}" in refused("to-bag", draft.save(), tmp_path / "bag")
