"""Through its bag alone, every sensor of the demo must agree with the actors and the lights."""

import cv2
import numpy as np
import pytest

from helpers.judges import Bag, as_matrix, cloud_points, stamp, xyz
from mimic_ros import scene_to_bag
from mimic_ros.datasets.demo.street import lit_bulbs

PAINTS = {"0": (200, 40, 40), "3": (50, 100, 200), "4": (235, 235, 235)}


@pytest.fixture(scope="module")
def bag(demo_scene, tmp_path_factory):
    return Bag(scene_to_bag(demo_scene, tmp_path_factory.mktemp("demo") / "bag").path)


def in_world(tf, cloud):
    points = cloud_points(cloud)
    local = np.array([points["x"], points["y"], points["z"], np.ones(len(points))]).T
    offsets = points["time"] if "time" in points.dtype.names else np.zeros(len(points))
    times = stamp(cloud) + (offsets.astype(float) * 1e9).astype(np.int64)
    for time in np.unique(times):
        local[times == time] = (
            local[times == time] @ tf.lookup("map", cloud.header.frame_id, int(time)).T
        )
    return local, times


def outside_by(tf, actor, points, times):
    """How far each point lies outside an actor's box at that point's time."""
    ends = [tf.lookup("map", f"actor_{actor.id}", int(time)) for time in (times.min(), times.max())]
    share = ((times - times.min()) / max(np.ptp(times), 1))[:, None]
    local = (points[:, :3] - ends[0][:3, 3] - share * (ends[1] - ends[0])[:3, 3]) @ ends[0][:3, :3]
    return (np.abs(local) - xyz(actor.bbox.size) / 2).max(axis=1)


@pytest.mark.parametrize(
    ("topic", "least"), [("/lidars/top/points", 7), ("/radars/bumper/points", 5)]
)
def test_every_return_from_the_road_lies_on_an_actor(bag, topic, least):
    tf = bag.tf()
    points, times = in_world(tf, bag[topic][5])
    assert points[:, 2].min() > -0.002
    raised = (
        (np.abs(points[:, 1]) < 6)
        & (points[:, 2] > 0.002)
        & (points[:, 2] < 4)
        & (points[:, 0] < 100)
    )
    gaps = np.array(
        [
            outside_by(tf, actor, points[raised], times[raised])
            for actor in bag["/actors"][5].detections
        ]
    )
    assert gaps.min(axis=0).max() < 0.002
    assert (gaps.min(axis=1) < 0.002).sum() >= least


def test_doppler_of_parked_cars_is_the_vehicles_own_speed(bag):
    points = cloud_points(bag["/radars/bumper/points"][0])
    parked = points[(points["x"] < 12) & (np.abs(points["y"]) < 5)]
    expected = -10 * parked["x"] / np.hypot(parked["x"], parked["y"])
    assert len(parked) > 5
    np.testing.assert_allclose(parked["doppler_velocity"], expected, atol=0.1)


def colour_at(bag, camera, world_point):
    info = bag[f"/cameras/{camera}/camera_info"][0]
    image = bag[f"/cameras/{camera}/image_raw/compressed"][0]
    point = (bag.tf().lookup(info.header.frame_id, "map", stamp(info)) @ world_point)[
        None, None, :3
    ].copy()
    project = (
        cv2.fisheye.projectPoints if info.distortion_model == "equidistant" else cv2.projectPoints
    )
    u, v = (
        project(point, np.zeros(3), np.zeros(3), info.k.reshape(3, 3), info.d)[0]
        .ravel()
        .round()
        .astype(int)
    )
    return cv2.imdecode(image.data, cv2.IMREAD_COLOR)[v, u, ::-1].astype(float)


@pytest.mark.parametrize(
    ("camera", "actor", "end"),
    [("front", "3", -1), ("right", "3", -1), ("front", "4", 1), ("left", "4", 1)],
)
def test_each_lens_shows_a_cars_paint_where_opencv_projects_it(bag, camera, actor, end):
    (box,) = (each.bbox for each in bag["/actors"][0].detections if each.id == actor)
    point = as_matrix(box.center) @ [end * box.size.x / 2, 0, -0.15 * box.size.z, 1]
    np.testing.assert_allclose(
        colour_at(bag, camera, point), np.array(PAINTS[actor]) * 0.92, atol=18
    )


def test_the_camera_shows_the_lit_bulb_where_osi_reports_it(bag):
    array = bag["/traffic_lights"][0]
    vehicle2world = bag.tf().lookup("map", "base_link", stamp(array))
    seen = {
        each.results[0].hypothesis.class_id: colour_at(
            bag, "front", vehicle2world @ as_matrix(each.bbox.center)[:, 3]
        )
        for each in array.detections
    }
    assert seen["red/none/constant"][0] > seen["red/none/constant"][1] + 60
    assert seen["green/none/off"].max() < 110
    assert (lit_bulbs(0), lit_bulbs(5)) == ({"red"}, {"green"})
