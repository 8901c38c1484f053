import io

import cv2
import numpy as np
import pytest
from PIL import Image

from helpers.drafts import LOOKING_FORWARD, matrix, some_pixels
from helpers.foreign import ns
from helpers.judges import Bag
from mimic_ros import CameraIntrinsics, scene_to_bag

RAW = CameraIntrinsics(fx=30, fy=31, cx=16, cy=12, width=32, height=24)


def png(pixels):
    Image.fromarray(pixels).save(stream := io.BytesIO(), "PNG")
    return stream.getvalue()


def stored(camera, index=0):
    with Image.open(camera.images_data[index].filepath) as image:
        return np.array(image)


@pytest.mark.parametrize("when", [{"at": 0}, {"at": 9}, {"stamp": 0}])
def test_one_camera_info_at_any_time_is_enough(foreign, when):
    foreign.image(at=1), foreign.image(at=2), foreign.info(**when), foreign.info(at=0.5, k=[0] * 9)
    (camera,) = foreign.convert().sensors
    assert (camera.camera_model, camera.intrinsics, len(camera.images_data)) == ("opencv", RAW, 2)
    assert camera.distortion_parameters.nonzero() == {
        "k1": 0.1,
        "k2": 0.2,
        "p1": 0.01,
        "p2": 0.02,
        "k3": 0.3,
    }


@pytest.mark.parametrize("name", ["equidistant", "fisheye", "kannala_brandt"])
def test_fisheye_names(foreign, name):
    foreign.image(), foreign.info(distortion_model=name, d=[0.1, 0.2, 0.3, 0.4])
    (camera,) = foreign.convert().sensors
    assert (camera.camera_model, camera.distortion_parameters.nonzero()) == (
        "opencv_fisheye",
        {"k1": 0.1, "k2": 0.2, "k3": 0.3, "k4": 0.4},
    )


@pytest.mark.parametrize(
    ("fields", "why"),
    [
        ({"k": [0] * 9}, "uncalibrated"),
        ({"width": 64}, "is for 64x24 images, not 32x24"),
        ({"distortion_model": "double_sphere"}, "no model"),
    ],
)
def test_a_calibration_that_does_not_fit_stays_null(foreign, fields, why):
    foreign.image(), foreign.info(**fields)
    (camera,) = foreign.convert().sensors
    assert (camera.camera_model, camera.intrinsics) == (None, None)
    assert why in foreign.topics["/cam/camera_info"].detail
    assert "cameras.cam.calibration" in foreign.said


def test_binning_and_a_region(foreign):
    foreign.image()
    foreign.info(
        width=200,
        height=100,
        k=[60, 0, 99.5, 0, 62, 49.5, 0, 0, 1],
        binning_x=2,
        binning_y=2,
        roi=(60, 20, 48, 64, True),
    )
    assert foreign.convert().sensors[0].intrinsics == CameraIntrinsics(
        fx=30, fy=31, cx=20, cy=15, width=32, height=24
    )


def test_a_change_of_size_gives_two_cameras(foreign):
    foreign.image(at=1), foreign.image(at=2), foreign.info(at=1)
    (
        foreign.image(at=3, pixels=some_pixels(shape=(12, 16, 3))),
        foreign.info(at=3, width=16, height=12),
    )
    assert [
        (each.name, each.intrinsics.width, len(each.images_data))
        for each in foreign.convert().sensors
    ] == [("cam", 32, 2), ("cam_2", 16, 1)]


def test_a_rectified_topic_uses_p_and_folds_r_into_the_extrinsics(foreign):
    turn = matrix(rpy=(0.01, 0.02, 0.03))
    foreign.vehicle(), foreign.image("/cam/image_rect_color"), foreign.info(r=turn[:3, :3])
    (camera,) = foreign.convert().sensors
    assert camera.intrinsics == CameraIntrinsics(fx=28, fy=29, cx=15, cy=11, width=32, height=24)
    assert (camera.distortion_parameters, camera.images_data[0].undistorded) == (None, True)
    np.testing.assert_allclose(camera.extrinsics, LOOKING_FORWARD @ turn.T, atol=1e-12)


@pytest.mark.parametrize("with_left", [True, False])
@pytest.mark.parametrize("right_frame", ["cam", "right_optical"])
def test_a_stereo_baseline_is_counted_once(foreign, tmp_path, right_frame, with_left):
    expected = LOOKING_FORWARD @ matrix((0.5, 0, 0))
    foreign.vehicle()
    if right_frame != "cam":
        foreign.tf("base_link", right_frame, expected)
    if with_left:
        foreign.image("/stereo/left/image_rect"), foreign.info("/stereo/left/camera_info")
    foreign.image("/stereo/right/image_rect", frame=right_frame)
    foreign.info(
        "/stereo/right/camera_info",
        frame=right_frame,
        p=[[28, 0, 14.5, -14], [0, 29, 10.5, 0], [0, 0, 1, 0]],
    )
    scene = foreign.convert()
    np.testing.assert_allclose(scene.sensors[-1].extrinsics, expected, atol=1e-12)
    again = Bag(scene_to_bag(scene, tmp_path / "again", config=foreign.out / "rig.yaml").path)
    frame = again["/stereo/right/image_rect"][0].header.frame_id
    p = again["/stereo/right/camera_info"][0].p
    baseline = -p[3] / p[0] if frame == "cam" else 0
    placed = again.tf().lookup("base_link", frame, 0) @ matrix((baseline, 0, 0))
    np.testing.assert_allclose(placed, expected, atol=1e-12)


def test_the_same_camera_in_three_forms_is_one_and_two_cameras_are_two(foreign):
    (
        foreign.image(),
        foreign.image("/cam/image_rect"),
        foreign.compressed("/cam/image_raw/compressed", 1, png(some_pixels())),
    )
    (
        foreign.info(),
        foreign.image("/pair/image_left", frame="l"),
        foreign.image("/pair/image_right", frame="r"),
    )
    foreign.info("/pair/camera_info_right", frame="r")
    cameras = {each.name: each.intrinsics for each in foreign.convert().sensors}
    assert cameras == {"cam": RAW, "pair_left": None, "pair_right": RAW}
    assert foreign.topics["/cam/image_rect"].detail == "the same camera as /cam/image_raw"


def test_depth_and_broken_video_are_named_and_kept(foreign):
    foreign.image()
    foreign.image("/a/image_raw", pixels=some_pixels(0, (24, 32), np.uint16), encoding="16UC1")
    foreign.image("/b/image_raw", pixels=np.ones((24, 32), "f4"), encoding="32FC1")
    foreign.compressed(
        "/c/image_raw/compressedDepth",
        1,
        bytes(12) + png(some_pixels()),
        "16UC1; compressedDepth png",
    )
    foreign.compressed("/d/image_raw/compressed", 1, b"\0\0\0\1gB", "h264")
    foreign.raw("/e/ffmpeg", "ffmpeg_image_transport_msgs/msg/FFMPEGPacket", ns(1), b"\0\1\0\0")
    assert len(foreign.convert().sensors) == 1
    others = [each for each in foreign.topics.values() if not each.taken]
    assert [each.outcome for each in others] == ["kept"] * 5
    for each, word in zip(others, ["depth"] * 3 + ["no key frame", "damaged"], strict=True):
        assert word in each.detail


def mosaic(pattern, scale=1):
    level = {"r": 200, "g": 100, "b": 50}
    return np.tile(
        np.array([level[c] * scale for c in pattern], "u1" if scale == 1 else ">u2").reshape(2, 2),
        (4, 4),
    )


# (200, 100, 50) by BT.601.
Y, U, V = 123, 91, 175
ENCODINGS = {
    **{f"bayer_{pattern}8": mosaic(pattern) for pattern in ("rggb", "bggr", "gbrg", "grbg")},
    "yuv422": np.tile(np.uint8([U, Y, V, Y]), (8, 4)),
    "yuv422_yuy2": np.tile(np.uint8([Y, U, Y, V]), (8, 4)),
    "nv12": np.vstack([np.full((8, 8), Y, "u1"), np.tile(np.uint8([U, V]), (4, 4))]),
    "nv21": np.vstack([np.full((8, 8), Y, "u1"), np.tile(np.uint8([V, U]), (4, 4))]),
    "rgb8": np.tile(np.uint8([200, 100, 50]), (8, 8)),
    "bgr8": np.tile(np.uint8([50, 100, 200]), (8, 8)),
    "bgra8": np.tile(np.uint8([50, 100, 200, 77]), (8, 8)),
    "rgba8": np.tile(np.uint8([200, 100, 50, 77]), (8, 8)),
}


@pytest.mark.parametrize("padding", [0, 5])
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_raw_encodings_give_the_right_colours(foreign, encoding, padding):
    foreign.image(
        pixels=np.pad(ENCODINGS[encoding], ((0, 0), (0, padding))),
        encoding=encoding,
        width=8,
        height=8,
    )
    expected = [200, 100, 50, 77][: 4 if "a8" in encoding else 3]
    np.testing.assert_allclose(
        stored(foreign.convert().sensors[0]),
        np.tile(expected, (8, 8, 1)),
        atol=2 * (encoding[0] in "yn"),
    )


def test_nv24(foreign):
    planes = np.concatenate([np.full(64, Y, "u1"), np.tile(np.uint8([U, V]), 64)])
    foreign.image(pixels=planes.reshape(24, 8), encoding="nv24", width=8, height=8)
    np.testing.assert_allclose(
        stored(foreign.convert().sensors[0]), np.tile([200, 100, 50], (8, 8, 1)), atol=2
    )


@pytest.mark.parametrize("order", "<>")
def test_sixteen_bits_keep_their_depth_even_as_jpeg(foreign, order):
    pixels = some_pixels(0, (24, 32), np.uint16)
    foreign.image(pixels=pixels.astype(f"{order}u2"), encoding="mono16", is_bigendian=order == ">")
    foreign.image(
        "/raw/image", pixels=mosaic("grbg", 257), encoding="bayer_grbg16", is_bigendian=True
    )
    foreign.image("/rgb/image")
    grey, colour, plain = foreign.convert(images="jpeg").sensors
    np.testing.assert_array_equal(stored(grey), pixels)
    assert cv2.imread(str(colour.images_data[0].filepath), cv2.IMREAD_UNCHANGED)[3, 3].tolist() == [
        50 * 257,
        100 * 257,
        200 * 257,
    ]
    assert plain.images_data[0].filepath.suffix == ".jpg"


def test_compressed_images_with_swapped_channels_or_a_mosaic_get_their_colours(foreign):
    foreign.compressed(
        "/a/compressed", 1, png(ENCODINGS["bgr8"].reshape(8, 8, 3)), "rgb8; png compressed rgb8"
    )
    foreign.compressed("/b/compressed", 1, png(mosaic("bggr")), "bayer_bggr8; png compressed ")
    assert [stored(camera)[3, 3].tolist() for camera in foreign.convert().sensors] == [
        [200, 100, 50]
    ] * 2


def test_damaged_images_are_skipped_and_counted(foreign):
    foreign.image(at=1), foreign.image(at=2, data=[1, 2, 3])
    (
        foreign.compressed("/b/compressed", 1, png(some_pixels())),
        foreign.compressed("/b/compressed", 2, png(some_pixels())[:-40]),
    )
    assert [len(each.images_data) for each in foreign.convert().sensors] == [1, 1]
    assert (
        "/cam/image_raw: 1 damaged message skipped; the first claims 2,304 bytes of data, but holds 3"
        in foreign.said
    )
    assert "/b/compressed: 1 damaged message skipped; the first is cut short" in foreign.said


def test_an_absurd_size_is_damage(foreign, cli, tmp_path):
    foreign.image(width=2**31 - 1, height=2**31 - 1)
    status, said, _ = cli("to-scene", foreign.write(), tmp_path / "out")
    assert (status, "outside the limits" in said) == (1, True)


CALIBRATION = """
image_width: 32
image_height: 24
camera_name: narrow_stereo
camera_matrix: {rows: 3, cols: 3, data: [30., 0., 15.5, 0., 31., 11.5, 0., 0., 1.]}
distortion_model: plumb_bob
distortion_coefficients: {rows: 1, cols: 5, data: [-1e-1, 0, 0, 0, 0]}
"""


def test_the_rig_supplies_a_calibration_and_a_mounting_through_its_own_comments(foreign, tmp_path):
    foreign.image()
    foreign.convert()
    (tmp_path / "FILE.yaml").write_text(CALIBRATION)
    edited = (foreign.out / "rig.yaml").read_text().replace("    # ", "    ")
    (camera,) = foreign.convert(
        edited.replace("X, Y, Z", "1.5, 0, 1.2").replace("ROLL, PITCH, YAW", "0, 0, 0")
    ).sensors
    assert (camera.intrinsics, camera.distortion_parameters.k1) == (RAW, -0.1)
    np.testing.assert_allclose(camera.extrinsics, LOOKING_FORWARD, atol=1e-12)
    again = Bag(scene_to_bag(foreign.out, tmp_path / "again", config=foreign.out / "rig.yaml").path)
    np.testing.assert_allclose(
        again.tf().lookup("base_link", "cam", 0), LOOKING_FORWARD, atol=1e-12
    )


def test_the_rig_corrects_a_frame_with_body_axes(foreign, cli):
    foreign.tf("base_link", "cam", matrix((1.5, 0, 1.2))), foreign.image(), foreign.info()
    foreign.convert()
    assert "axes: body" in cli("check", foreign.out)[1]
    np.testing.assert_allclose(
        foreign.convert("cameras: {cam: {axes: body}}").sensors[0].extrinsics,
        LOOKING_FORWARD,
        atol=1e-12,
    )
    assert "axes: body" not in cli("check", foreign.out)[1]
