from pathlib import Path

import numpy as np
import pytest
from osi3.osi_sensordata_pb2 import SensorData

from helpers.compare import osi_messages
from helpers.drafts import XYZI, driving, matrix, ply_points, some_points, trajectory
from helpers.foreign import Foreign
from helpers.judges import Bag, TfBuffer, as_matrix, cloud_points, stamp, xyz
from helpers.lights import bulb, sensor_data
from mimic_ros import bag_to_scene, load_scene, scene_to_bag

SHIPPED = (Path(__file__).parents[2] / "config/rigs/autoware.yaml").read_text()
RAW, MERGED = "/sensing/lidar/top/pointcloud_raw_ex", "/sensing/lidar/concatenated/pointcloud"
TRACKED = "/perception/object_recognition/tracking/objects"
SIGNALS = "/perception/traffic_light_recognition/traffic_signals"
GROUPS = SHIPPED.replace("groups: {}", "groups: {1: 500, 2: 500, 3: [500, 600]}")
# Name, offset and datatype, from autoware_point_types.
XYZIRC = [
    ("x", 0, 7),
    ("y", 4, 7),
    ("z", 8, 7),
    ("intensity", 12, 2),
    ("return_type", 13, 2),
    ("channel", 14, 4),
]
AEDT = [("azimuth", 16, 7), ("elevation", 20, 7), ("distance", 24, 7), ("time_stamp", 28, 6)]


def layout(cloud):
    return [(each.name, each.offset, each.datatype) for each in cloud.fields], cloud.point_step


def test_a_sweep_is_xyzircaedt_stamped_at_its_earliest_point(draft):
    dtype = [*XYZI, ("ring", "u2"), ("time", "f4")]
    points = np.array(
        [(0, 3, 4, 0.5, 7, -0.0625), (np.nan, 0, 0, 1, 8, 0), (1, 0, 0, 0.994, 9, 0.03125)], dtype
    )
    draft.lidar(lidar_pcds_data=[draft.cloud(10.5, points), draft.cloud(10.6, points[:0])])
    bag = draft.bag(config="autoware")
    full, empty = bag[RAW]
    assert layout(full) == layout(empty) == (XYZIRC + AEDT, 32)
    assert stamp(full) == 10_437_500_000
    expected = [
        (0, 3, 4, 50, 0, 7, np.pi / 2, np.arctan2(4, 3), 5, 0),
        (1, 0, 0, 99, 0, 9, 0, 0, 1, 93_750_000),
    ]
    np.testing.assert_allclose(cloud_points(full).tolist(), expected, rtol=1e-7)
    assert [layout(each) for each in bag[MERGED]] == [(XYZIRC, 16)] * 2


@pytest.mark.parametrize(
    ("kind", "values", "expected"),
    [
        ("f4", [0, 37, 255], [0, 37, 255]),
        ("u1", [0, 1, 1], [0, 1, 1]),
        ("u2", [0, 2000, 2000], [0, 100, 100]),
    ],
)
def test_intensity_is_brought_into_its_range(draft, kind, values, expected):
    points = some_points(3, [*XYZI[:3], ("intensity", kind)])
    points["intensity"] = values
    draft.lidar(lidar_pcds_data=[draft.cloud(10.5, points)])
    assert cloud_points(draft.bag(config="autoware")[RAW][0])["intensity"].tolist() == expected


def test_the_merged_cloud_is_deskewed_in_base_link_at_the_rear_axle(draft):
    landmark = np.array([140, 20, 3, 1])
    for name, mount, time in (
        ("top", matrix((1, 0, 2), (0, 0, 1)), 10.5),
        ("left", matrix((0, 1, 1), (0.3, 0, 0)), 10.52),
    ):
        seen = [
            (*np.linalg.solve(driving(time + late) @ mount, landmark)[:3], 0, late)
            for late in (-0.04, 0, 0.04)
        ]
        points = np.array([*seen, (0.1, 0, 0, 0, 0)], [*XYZI, ("time", "f4")])
        draft.lidar(
            name,
            extrinsics=mount.tolist(),
            min_cut_off_range=1,
            lidar_pcds_data=[draft.cloud(time, points), draft.cloud(time + 0.1, points)],
        )
    bag = draft.bag(config=draft.rig(SHIPPED.replace("[0, 0, 0]", "[-1.4, 0, -0.3]")))
    buffer = TfBuffer()
    for entry in bag.entries:
        buffer.hear(entry.topic, entry.message)
        if entry.topic == MERGED:
            break
    cloud, points = entry.message, cloud_points(entry.message)
    vehicle = buffer.lookup("map", cloud.header.frame_id, stamp(cloud))
    np.testing.assert_allclose(vehicle, driving(10.45) @ matrix((-1.4, 0, -0.3)), atol=2e-4)
    np.testing.assert_allclose(
        (vehicle @ [points["x"], points["y"], points["z"], np.ones(6)]).T, [landmark] * 6, atol=2e-3
    )


def test_state_acceleration_and_velocity_report_on_a_circle(draft):
    def circling(time):
        return matrix((50 * np.sin(time / 5), -50 * np.cos(time / 5), 0), (0, 0, time / 5))

    draft.ego["trajectory"] = trajectory(np.arange(1000, 1020) / 100, circling)
    bag = draft.bag(config="autoware")
    report, change = bag["/vehicle/status/velocity_status"][9], bag["/localization/acceleration"][9]
    np.testing.assert_allclose(
        [report.longitudinal_velocity, report.lateral_velocity, report.heading_rate],
        [10, 0, 0.2],
        atol=1e-4,
    )
    np.testing.assert_allclose(xyz(change.accel.accel.linear), [0, 2, 0], atol=1e-4)
    assert (
        bag["/localization/kinematic_state"][9].child_frame_id
        == change.header.frame_id
        == "base_link"
    )


def test_objects_are_classed_by_their_labels_with_stable_ids_and_their_own_twist(draft):
    kinds = {
        ("vehicle", None): 1,
        ("vehicle", "vehicle.truck"): 2,
        ("vehicle", "vehicle.bus.rigid"): 3,
        ("vehicle", "Trailer"): 4,
        ("bicycle", "vehicle.motorcycle"): 5,
        ("bicycle", "Cyclist"): 6,
        ("pedestrian", "human.pedestrian.construction_worker"): 7,
        ("unknown", "animal"): 8,
        ("unknown", "static_object.bicycle_rack"): 0,
        ("sign", "bus stop"): 0,
    }
    for number, (boxtype, label) in enumerate(kinds):
        draft.actor(
            number,
            [10, 11],
            boxtype=boxtype,
            original_boxtype=label,
            trajectory=trajectory([10, 11], lambda t: matrix((0, t, 0), (0, 0, np.pi / 2))),
        )
    bag = draft.bag(config="autoware")
    for topic in (TRACKED, "/perception/object_recognition/detection/objects"):
        objects = bag[topic][0].objects
        assert [each.classification[0].label for each in objects] == list(kinds.values())
        motion = objects[0].kinematics
        np.testing.assert_allclose(
            [xyz(motion.twist_with_covariance.twist.linear), xyz(objects[0].shape.dimensions)],
            [[1, 0, 0], [4, 2, 1.5]],
            atol=1e-12,
        )
        assert (
            motion.orientation_availability,
            as_matrix(motion.pose_with_covariance.pose)[1, 3],
        ) == (2, 10)
    ids = [
        [bytes(each.object_id.uuid) for each in array.objects]
        for array in (bag[TRACKED][0], draft.bag(config="autoware", start=1)[TRACKED][0])
    ]
    assert (ids[0], len(set(ids[0]))) == (ids[1], len(kinds))


def elements(array):
    return {
        group.traffic_light_group_id: [
            (each.color, each.shape, each.status) for each in group.elements
        ]
        for group in array.traffic_light_groups
    }


@pytest.mark.parametrize(
    ("state", "expected"),
    [
        (("RED", "CONSTANT", "NONE"), (1, 1, 2)),
        (("YELLOW", "FLASHING", "ARROW_LEFT"), (2, 2, 3)),
        (("GREEN", "CONSTANT", "ARROW_STRAIGHT_AHEAD"), (3, 4, 2)),
        (("WHITE", "CONSTANT", "ARROW_DIAG_RIGHT"), (4, 6, 2)),
        (("RED", "CONSTANT", "ARROW_CROSS"), (1, 10, 2)),
        (("BLUE", "COUNTING", "TRAM"), (0, 0, 0)),
        (("GREEN", "CONSTANT", "ARROW_STRAIGHT_AHEAD_LEFT"), (3, 0, 2)),
        (("GREEN", "OFF", "NONE"), (0, 0, 1)),
    ],
)
def test_lights_are_mapped_by_meaning(draft, state, expected):
    draft.lights([sensor_data(10, bulb(1, *state))])
    assert elements(draft.bag(config=draft.rig(GROUPS))[SIGNALS][0]) == {500: [expected]}


def test_an_unlit_green_never_reaches_the_planner_and_loose_bulbs_are_counted(draft):
    draft.lights(
        [sensor_data(10, bulb(1), bulb(2, "YELLOW", "OFF"), bulb(3, "GREEN", "OFF"), bulb(9))]
    )
    bag = draft.bag(config=draft.rig(GROUPS))
    assert elements(bag[SIGNALS][0]) == {500: [(1, 1, 2)], 600: [(0, 0, 1)]}
    assert "1 bulb without a group" in bag.notes


def test_publish_chooses_what_is_left_to_the_stack(demo_scene, tmp_path):
    topics = {
        level: set(
            scene_to_bag(
                demo_scene,
                tmp_path / level,
                config="autoware",
                publish=level,
                duration=0.2,
                rectify=True,
            ).topics
        )
        for level in ("sensors", "localization", "all")
    }
    sensors = {
        RAW,
        MERGED,
        "/sensing/radar/bumper/scan_raw",
        "/sensing/camera/camera2/image_rect_color/compressed",
        "/vehicle/status/velocity_status",
    }
    assert sensors <= topics["sensors"]
    assert not any(each.startswith(("/localization", "/perception")) for each in topics["sensors"])
    assert {"/localization/kinematic_state", "/localization/acceleration"} <= topics[
        "localization"
    ] - topics["sensors"]
    assert {TRACKED, SIGNALS} <= topics["all"] - topics["localization"]


def lit(message: SensorData):
    states = (light.candidate[0].classification for light in message.traffic_light)
    return {(each.color, each.icon) for each in states if each.mode == each.MODE_CONSTANT}


def test_our_autoware_bag_gives_back_poses_actors_and_lights(demo_scene, draft, tmp_path):
    bag = scene_to_bag(
        demo_scene, tmp_path / "bag", config=draft.rig(GROUPS.replace("[0, 0, 0]", "[-1, 0, 0.2]"))
    ).path
    got, expected = load_scene(bag_to_scene(bag, tmp_path / "home").path), load_scene(demo_scene)
    for one, other in zip(
        (got.ego_vehicle, *got.actors), (expected.ego_vehicle, *expected.actors), strict=True
    ):
        np.testing.assert_allclose(
            one.trajectory.object2world, other.trajectory.object2world, atol=1e-9
        )
    np.testing.assert_allclose(
        got.ego_vehicle.trajectory.linear_velocity,
        expected.ego_vehicle.trajectory.linear_velocity,
        atol=1e-9,
    )
    for one, other in zip(got.sensors, expected.sensors, strict=True):
        np.testing.assert_allclose(one.extrinsics, other.extrinsics, atol=1e-9)
        np.testing.assert_array_equal(got.frame_instants(one), expected.frame_instants(other))
    assert [each.traffic_light for each in osi_messages(got.traffic_lights)] == [
        each.traffic_light for each in osi_messages(expected.traffic_lights)
    ]


@pytest.mark.parametrize("predictions", ["true", "false"])
def test_a_bag_of_autowares_own_topics_converts(demo_scene, draft, tmp_path, predictions):
    rig = draft.rig(GROUPS.replace("predictions: true", f"predictions: {predictions}"))
    bag = Bag(scene_to_bag(demo_scene, tmp_path / "ours", config=rig).path)
    theirs = Foreign(tmp_path / "theirs")
    assert hasattr(bag[SIGNALS][0].traffic_light_groups[0], "predictions") == (
        predictions == "true"
    )
    for entry in bag.entries:
        if entry.topic.startswith(("/sensing", "/localization", "/perception", "/tf_static")):
            theirs.raw(entry.topic, bag.connections[entry.topic].msgtype, entry.time, entry.raw)
    got, expected = theirs.convert(), load_scene(demo_scene)
    assert [each.name for each in got.sensors] == ["camera0", "camera1", "camera2", "top", "bumper"]
    np.testing.assert_allclose(
        got.frame_instants(got.sensors[3]),
        expected.frame_instants(expected.sensors[3]),
        rtol=0,
        atol=300,
    )
    assert ply_points(got.sensors[3].lidar_pcds_data[0].filepath).dtype.names[-1] == "time_stamp"
    np.testing.assert_allclose(
        got.ego_vehicle.trajectory.linear_velocity,
        expected.ego_vehicle.trajectory.linear_velocity,
        atol=1e-9,
    )
    assert [each.boxtype for each in got.actors] == [
        each.boxtype.replace("sign", "unknown") for each in expected.actors
    ]
    np.testing.assert_allclose(
        got.actors[1].trajectory.object2world, expected.actors[1].trajectory.object2world, atol=1e-9
    )
    lights = osi_messages(got.traffic_lights)
    assert list(map(lit, lights)) == list(map(lit, osi_messages(expected.traffic_lights)))
    assert not lights[0].traffic_light[0].base.HasField("position")
    again = Bag(scene_to_bag(got, tmp_path / "again", config=theirs.out / "rig.yaml").path)
    assert list(map(elements, again[SIGNALS])) == list(map(elements, bag[SIGNALS]))


def test_a_real_kinematic_state_gives_its_poses_with_velocities(data, tmp_path):
    ego = load_scene(
        bag_to_scene(data / "bags/ros2_autoware_ego", tmp_path / "out").path
    ).ego_vehicle.trajectory
    assert len(ego.timestamps) == len(ego.linear_velocity) == len(ego.angular_velocity) == 2130
    travelled = (ego.linear_velocity[1:] * np.diff(ego.timestamps)[:, None]).sum(axis=0)
    np.testing.assert_allclose(
        travelled, ego.object2world[-1, :3, 3] - ego.object2world[0, :3, 3], atol=1
    )
