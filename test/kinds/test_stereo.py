"""Stereo pairs, as ROS's stereo nodes and OpenCV expect them."""

import cv2
import numpy as np

from helpers.drafts import LOOKING_FORWARD, matrix
from helpers.judges import Bag
from mimic_ros import scene_to_bag

WIDTH, HEIGHT, FOCAL, WALL = 480, 320, 400.0, 5.0
PAIR = "cameras: {right: {stereo_left: left}}"


def looking_at_a_wall(draft, name, camera2left, distortion, time):
    """A camera whose picture OpenCV renders, of a textured wall that faces the left camera."""
    k = np.array([[FOCAL, 0, WIDTH / 2 - 0.5], [0, FOCAL, HEIGHT / 2 - 0.5], [0, 0, 1]])
    pixels = (
        np.dstack(np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT))).reshape(-1, 1, 2).astype(float)
    )
    rays = cv2.convertPointsToHomogeneous(
        cv2.undistortPoints(pixels, k, np.array([distortion, 0, 0, 0]))
    )
    rays = rays[:, 0] @ camera2left[:3, :3].T
    hits = camera2left[:3, 3] + rays * ((WALL - camera2left[2, 3]) / rays[:, 2:])
    texture = cv2.GaussianBlur(
        np.random.default_rng(0).integers(0, 256, (600, 600), np.uint8), None, 1
    )
    places = (hits[:, :2] * 50 + 300).reshape(HEIGHT, WIDTH, 2).astype(np.float32)
    cv2.imwrite(
        str(draft.folder / f"{name}.png"), cv2.remap(texture, places, None, cv2.INTER_CUBIC)
    )
    draft.camera(
        name,
        camera_model="opencv",
        distortion_parameters={"k1": distortion},
        intrinsics={
            "fx": FOCAL,
            "fy": FOCAL,
            "cx": WIDTH / 2,
            "cy": HEIGHT / 2,
            "width": WIDTH,
            "height": HEIGHT,
        },
        extrinsics=(LOOKING_FORWARD @ camera2left).tolist(),
        images_data=[{"filepath": f"{name}.png", "timestamp": time}],
    )


def pair(draft):
    looking_at_a_wall(draft, "left", np.eye(4), -0.1, 10.5)
    looking_at_a_wall(draft, "right", matrix((0.4, 0.004, 0), (0.02, -0.03, 0.01)), -0.05, 10.5004)
    return draft


def assert_depth(images, infos):
    assert len({(each.header.frame_id, each.header.stamp.nanosec) for each in infos}) == 1
    disparity = cv2.StereoSGBM.create(0, 64, 9).compute(*images)[100:-100, 150:-150] / 16
    left, right = (each.p for each in infos)
    np.testing.assert_allclose(
        np.median(-right[3] / (disparity - left[2] + right[2])), WALL, rtol=0.01
    )


def decoded(bag, topic):
    return cv2.imdecode(bag[topic][0].data, cv2.IMREAD_GRAYSCALE)


def test_opencv_finds_the_depth_in_a_pair_that_we_rectified(draft):
    bag = pair(draft).bag(config=draft.rig(PAIR), rectify=True)
    assert_depth(
        [decoded(bag, f"/cameras/{name}/image_rect/compressed") for name in ("left", "right")],
        [bag[f"/cameras/{name}/camera_info"][0] for name in ("left", "right")],
    )


def test_opencv_rectifies_a_raw_pair_by_our_r_and_p(draft):
    bag, images = pair(draft).bag(config=draft.rig(PAIR)), []
    infos = [bag[f"/cameras/{name}/camera_info"][0] for name in ("left", "right")]
    for name, info in zip(("left", "right"), infos, strict=True):
        maps = cv2.initUndistortRectifyMap(
            info.k.reshape(3, 3),
            info.d,
            info.r.reshape(3, 3),
            info.p.reshape(3, 4),
            (WIDTH, HEIGHT),
            cv2.CV_32FC1,
        )
        images.append(
            cv2.remap(
                decoded(bag, f"/cameras/{name}/image_raw/compressed"), *maps, cv2.INTER_LINEAR
            )
        )
    assert_depth(images, infos)


def test_a_recorded_pair_comes_back_with_its_r_and_p(foreign, tmp_path):
    foreign.vehicle()
    recorded = {
        "left": (matrix(rpy=(0, 0.01, 0))[:3, :3], [28, 0, 14.5, 0, 0, 28, 10.5, 0, 0, 0, 1, 0]),
        "right": (matrix(rpy=(0.02, 0, 0))[:3, :3], [28, 0, 14.5, -14, 0, 28, 10.5, 0, 0, 0, 1, 0]),
    }
    for side, (r, p) in recorded.items():
        foreign.image(f"/stereo/{side}/image_raw")
        foreign.info(f"/stereo/{side}/camera_info", r=r, p=np.array(p, float))
    foreign.convert()
    assert "stereo_left: " in (foreign.out / "rig.yaml").read_text()
    again = Bag(scene_to_bag(foreign.out, tmp_path / "again", config=foreign.out / "rig.yaml").path)
    for side, (r, p) in recorded.items():
        (info,) = again[f"/stereo/{side}/camera_info"]
        assert (info.header.frame_id, info.r.tolist(), info.p.tolist()) == (
            "cam",
            r.ravel().tolist(),
            p,
        )
