import struct

import numpy as np
import pytest
import yaml
from PIL import Image

from helpers.drafts import XYZI, matrix, some_points, trajectory
from mimic_ros.views.rviz_docks import Picture, window_geometry


def test_a_lidar_point_is_drawn_where_the_camera_sees_it(draft, cli, tmp_path):
    Image.new("RGB", (640, 360)).save(draft.folder / "black.png")
    size = {"fx": 300, "fy": 300, "cx": 320, "cy": 180, "width": 640, "height": 360}
    draft.camera(
        intrinsics=size,
        camera_model="opencv_fisheye",
        images_data=[{"filepath": "black.png", "timestamp": 10}],
    )
    draft.lidar(
        extrinsics=matrix((1.5, 0, 1.2)).tolist(),
        lidar_pcds_data=[draft.cloud(10, np.array([(5, -5, 0, 0)], XYZI))],
    )
    assert cli("preview", draft.save(), tmp_path / "a.png")[0] == 0
    camera = np.array(Image.open(tmp_path / "a.png"))[30:730, :1300].max(axis=2)
    # 45 degrees to the right, in a panel of 1305 pixels.
    np.testing.assert_allclose(
        np.argwhere(camera).mean(axis=0) + np.array((30.5, 0.5)),
        np.array([180, 320 + 300 * np.pi / 4]) * 1305 / 640,
        atol=1,
    )


def test_the_drive_is_an_animation_and_a_bag_looks_like_its_scene(demo_scene, cli, tmp_path):
    cli("to-bag", demo_scene, tmp_path / "bag")
    for source, name in (
        (demo_scene, "a.webp"),
        (demo_scene, "a.png"),
        (tmp_path / "bag", "b.png"),
    ):
        assert cli("preview", source, tmp_path / name)[0] == 0
    with Image.open(tmp_path / "a.webp") as animation:
        animation.seek(9), animation.load()
        assert (animation.n_frames, animation.info["duration"]) == (10, 100)
    assert (
        np.mean(
            np.array(Image.open(tmp_path / "a.png")) != np.array(Image.open(tmp_path / "b.png"))
        )
        < 0.001
    )


@pytest.mark.parametrize("lack", ["poses", "calibration", "sensors"])
def test_a_scene_that_lacks_things_still_has_a_preview(draft, cli, tmp_path, lack):
    if lack != "sensors":
        (
            draft.camera(
                **{"intrinsics": None, "extrinsics": None} if lack == "calibration" else {}
            ),
            draft.lidar(),
        )
    draft.ego["trajectory"] = trajectory([] if lack == "poses" else [10, 11])
    assert cli("preview", draft.save(), tmp_path / "a.png")[0] == 0
    assert Image.open(tmp_path / "a.png").width == 1920


def test_bad_requests_for_a_preview(demo_scene, refused, tmp_path):
    assert "name a .png" in refused("preview", demo_scene, tmp_path / "a.gif", status=2)
    assert "lasts 1.000 s" in refused("preview", demo_scene, tmp_path / "a.png", "--time", "5")


@pytest.mark.parametrize(
    ("options", "kinds"), [([], ["Camera", "Image", "Image"]), (["--rectify"], ["Camera"] * 3)]
)
def test_the_layout_shows_what_is_played_and_overlays_only_pinholes(
    demo_scene, cli, tmp_path, options, kinds
):
    assert cli("rviz", demo_scene, tmp_path / "a.rviz", *options)[0] == 0
    manager = yaml.safe_load((tmp_path / "a.rviz").read_text())["Visualization Manager"]
    shown = {
        each["Topic"]["Value"]: each["Class"].partition("/")[2]
        for each in manager["Displays"]
        if "Topic" in each
    }
    cameras = [
        f"/cameras/{name}/image_{'rect' if options else 'raw'}"
        for name in ("front", "left", "right")
    ]
    assert [shown.pop(topic) for topic in cameras] == kinds
    assert set(shown) == {
        "/ego/path",
        "/actors/markers",
        "/traffic_lights/markers",
        "/lidars/top/points",
        "/radars/bumper/points",
    }
    assert manager["Global Options"]["Fixed Frame"] == "scene_origin"


@pytest.mark.parametrize("size", [0.02, 1, 5])
@pytest.mark.parametrize("lack", ["extrinsics", "poses at that time"])
def test_a_lidar_that_nothing_places_fills_the_picture(draft, cli, tmp_path, lack, size):
    points = some_points(3000)
    for axis in "xy":
        points[axis] = (points[axis] - 50) * size
    draft.lidar(
        lidar_pcds_data=[draft.cloud(10.5 if lack == "extrinsics" else 1.7e9, points)],
        **{"extrinsics": None} if lack == "extrinsics" else {},
    )
    assert cli("preview", draft.save(), tmp_path / "a.png")[0] == 0
    rows, _ = np.nonzero(np.ptp(np.array(Image.open(tmp_path / "a.png")), axis=2) > 80)
    assert len(rows) > 3000
    assert np.ptp(rows) > 400


def rviz_of(cli, source, tmp_path):
    status, output = cli("rviz", source, tmp_path / "a.rviz")[:2]
    assert (status, "use_sim_time:=true" in output) == (0, True)
    layout = yaml.safe_load((tmp_path / "a.rviz").read_text())
    manager = layout["Visualization Manager"]
    return layout, manager, {each["Name"]: each for each in manager["Displays"]}


def test_rviz_shows_a_lidar_without_extrinsics_in_its_own_frame(draft, cli, tmp_path):
    draft.lidar(extrinsics=None), draft.camera(), draft.actor("car", [10, 11])
    _, manager, displays = rviz_of(cli, draft.save(), tmp_path)
    assert manager["Global Options"]["Fixed Frame"] == "top"
    assert manager["Transformation"]["Current"]["Class"] == "rviz_common/Identity"
    shown = {each["Class"].partition("/")[2] for each in displays.values() if each["Enabled"]}
    assert shown == {"Grid", "PointCloud2", "Image"}


@pytest.mark.parametrize(
    ("yaws", "order"),
    [
        ([0, -60, 60], [60, 0, -60]),
        ([0, -55, -110, 180, 110, 55], [0, 180, 55, -55, 110, -110]),
    ],
)
def test_rviz_docks_follow_the_cameras_directions(yaws, order):
    pictures = [Picture(f"<{yaw}>", 16 / 9, np.radians(yaw), 0) for yaw in yaws]
    state = bytes.fromhex(window_geometry(pictures, has_3d=True)["QMainWindow State"])
    assert sorted(yaws, key=lambda yaw: state.index(f"<{yaw}>".encode("utf-16-be"))) == order


@pytest.mark.parametrize("count", [1, 2, 5, 7, 12, 30])
@pytest.mark.parametrize("aspect", [0.75, 16 / 9, 3.3])
def test_any_number_of_cameras_get_open_docks_of_their_shape(count, aspect):
    pictures = [Picture(f"<{each}>", aspect, each, 0) for each in range(count)]
    state = bytes.fromhex(window_geometry(pictures, has_3d=True)["QMainWindow State"])
    for picture in pictures:
        before, _, after = state.partition(picture.name.encode("utf-16-be"))
        row = before.rindex(b"\0\xff\xff\xff\xfc\1")
        (height,), width = (
            struct.unpack_from(">i", before, row - 8),
            int.from_bytes(after[5:9], "big"),
        )
        assert (after[0], width > 60) == (1, True)
        assert width / (height - 22) == pytest.approx(aspect, rel=0.03)
