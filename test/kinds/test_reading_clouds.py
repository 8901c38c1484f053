import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers.drafts import XYZI, ply_points, some_points
from helpers.foreign import T0, Foreign, ns
from helpers.judges import Bag, cloud_points
from mimic_ros import scene_to_bag
from mimic_ros.ros import types


def first_frame(scene):
    return scene.sensors[0].lidar_pcds_data[0]


def sent_again(foreign, topic="/lidar/points"):
    return Bag(
        scene_to_bag(foreign.out, foreign.folder / "again", config=foreign.out / "rig.yaml").path
    )[topic][0]


codes = st.sampled_from(["i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"])


@given(
    st.lists(st.tuples(codes, st.integers(1, 3)), max_size=4),
    st.booleans(),
    st.sampled_from([1, 2]),
    st.sampled_from(["right", "zero", "stale", "padded"]),
    st.randoms(),
)
def test_any_layout_keeps_every_point_and_named_field(
    tmp_path_factory, extra, big, height, rows, random
):
    order = ">" if big else "<"
    kinds = [(axis, np.dtype(order + "f4")) for axis in "xyz"]
    kinds += [
        (f"f{n}", np.dtype((order + code, (count,) * (count > 1))))
        for n, (code, count) in enumerate(extra)
    ]
    random.shuffle(kinds)
    offsets = np.cumsum([0] + [kind.itemsize + random.randint(0, 3) for _, kind in kinds]).tolist()
    dtype = np.dtype(
        {
            "names": [n for n, _ in kinds],
            "formats": [k for _, k in kinds],
            "offsets": offsets[:-1],
            "itemsize": offsets[-1],
        }
    )
    points = some_points(6, dtype)
    number = dict(zip(["i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"], range(1, 9), strict=True))
    fields = [
        (n, at, number[k.base.str[1:]], k.shape[0] if k.shape else 1)
        for (n, k), at in zip(kinds, offsets, strict=False)
    ] + [("_", 0, 2, 1)] * 2
    random.shuffle(fields)
    data = np.pad(points.view(np.uint8).reshape(height, -1), ((0, 0), (0, 7 * (rows == "padded"))))
    step = {"zero": 0, "stale": 100_000}.get(rows, data.shape[1])
    foreign = Foreign(tmp_path_factory.mktemp("layout"))
    foreign.cloud(
        points=points,
        fields=fields,
        is_bigendian=big,
        height=height,
        width=6 // height,
        row_step=step,
        data=data,
    )
    frame = first_frame(foreign.convert())
    stored, again = ply_points(frame.filepath), sent_again(foreign)
    assert (frame.height, again.height, sorted(stored.dtype.names)) == (
        height,
        height,
        sorted(dtype.names),
    )
    for name in dtype.names:
        np.testing.assert_array_equal(np.stack(stored[name]), points[name])
        np.testing.assert_array_equal(cloud_points(again)[name], points[name])


@pytest.mark.parametrize("packed", [0x00112233, 0xFF112233])
def test_packed_colours_unpack_and_pack_again(foreign, packed):
    points = some_points(2, [*XYZI[:3], ("rgb", "<f4")])
    points["rgb"] = np.uint32(packed).view("f4")
    foreign.cloud(points=points)
    assert ply_points(first_frame(foreign.convert()).filepath)[["red", "green", "blue"]][
        0
    ].tolist() == (0x11, 0x22, 0x33)
    assert bytes(sent_again(foreign).data) == points.tobytes()


def test_missing_points_are_judged_from_the_data(foreign):
    holed = some_points()
    holed["y"][3] = np.nan
    foreign.cloud(at=1, points=holed, is_dense=True), foreign.cloud(at=2, is_dense=False)
    assert [frame.has_missing_points for frame in foreign.convert().sensors[0].lidar_pcds_data] == [
        True,
        False,
    ]


SWEEP = np.linspace(0, 0.1, 11)
DRIVERS = {
    "velodyne": ({"time": ("f4", SWEEP - 0.1)}, -0.05),
    "ouster": ({"t": ("u4", SWEEP * 1e9)}, 0.05),
    "hesai": ({"timestamp": ("f8", T0 + 1 + SWEEP)}, 0.05),
    "livox": ({"timestamp": ("f8", (T0 + 1 + SWEEP) * 1e9)}, 0.05),
    "livox_custom": ({"offset_time": ("u4", SWEEP * 1e9)}, 0.05),
    "robosense_last_point": (
        {"timestamp": ("f8", np.append(0, T0 + 0.9 + SWEEP[:-1] / 0.9))},
        -0.05,
    ),
    "autoware": ({"time_stamp": ("u4", SWEEP * 1e9)}, 0.05),
    "two_fields": (
        {
            "time_sec": ("u4", T0 + (SWEEP > 0.015)),
            "time_nsec": ("u4", (SWEEP * 1e9 + 98e7).round() % 1e9),
        },
        0.03,
    ),
    "none": ({"t": ("u4", SWEEP * 0)}, 0),
}


@pytest.mark.parametrize("driver", DRIVERS)
def test_each_drivers_times_give_the_true_mid_scan_and_the_same_stamp_again(foreign, driver):
    fields, middle = DRIVERS[driver]
    points = some_points(11, XYZI + [(name, kind) for name, (kind, _) in fields.items()])
    for name, (_, values) in fields.items():
        points[name] = values
    foreign.cloud(at=1, points=points)
    scene = foreign.convert()
    assert scene.frame_instants(scene.sensors[0])[0] - ns(1) == pytest.approx(middle * 1e9, abs=300)
    assert first_frame(scene).stamp_offset == pytest.approx(-middle, abs=3e-7)
    again = sent_again(foreign)
    assert (again.header.stamp.sec, again.header.stamp.nanosec, bytes(again.data)) == (
        T0 + 1,
        0,
        points.tobytes(),
    )


@pytest.mark.parametrize(
    ("fields", "direction"), [(["ring", "time"], "clockwise"), (["ring"], None)]
)
def test_rings_and_times_measure_the_lidar(foreign, fields, direction):
    share, ring = np.meshgrid(np.arange(100) / 100, np.arange(3))
    azimuth, elevation = -2 * np.pi * share.ravel(), (ring.ravel() - 1) * 0.1
    points = np.zeros(300, XYZI + [(name, "f4") for name in fields])
    points["x"] = np.cos(azimuth)
    points["y"] = np.sin(azimuth)
    points["z"] = np.tan(elevation)
    points["ring"] = ring.ravel()
    if direction:
        points["time"] = share.ravel() / 10
    (
        foreign.cloud(points=np.random.default_rng(0).permutation(points)),
        foreign.cloud("/plain/points"),
    )
    measured, plain = (each.intrinsics for each in foreign.convert().sensors)
    np.testing.assert_allclose(
        measured.vertical_resolution.elevation_channel_mapping, [-0.1, 0, 0.1], atol=1e-6
    )
    assert measured.horizontal_resolution == (
        direction and pytest.approx(2 * np.pi / 100, abs=1e-5)
    )
    assert (measured.rotation_type, measured.max_range, plain) == (direction, None, None)


def test_a_stacks_clouds_are_left_out_unless_the_rig_says(foreign):
    for topic, frame in {
        "/sensing/lidar/top/pointcloud_raw": "top",
        "/sensing/lidar/top/pointcloud_raw_ex": "top",
        "/sensing/lidar/left/pointcloud_raw": "top",
        "/sensing/lidar/concatenated/pointcloud": "base_link",
        "/points_filtered": "top",
        "/points": "map",
    }.items():
        foreign.cloud(topic, frame=frame)
    assert [each.name for each in foreign.convert().sensors] == ["left", "top"]
    assert sum("include" in each.detail for each in foreign.topics.values()) == 4
    chosen = foreign.convert("include: ['*concat*']\nexclude: /sensing/lidar/left/*")
    assert [each.name for each in chosen.sensors] == ["concatenated", "top"]


def test_a_radar_is_known_by_its_doppler_or_its_name_and_the_rig_overrules(foreign):
    moving = some_points(5, [*XYZI, ("doppler", "f4")])
    (
        foreign.cloud("/a/points", points=moving, frame="a"),
        foreign.cloud("/front_radar/points", frame="b"),
    )
    foreign.cloud("/fmcw_lidar/points", points=moving)
    assert [(s.kind, s.name) for s in foreign.convert().sensors] == [
        ("lidar", "fmcw_lidar"),
        ("radar", "a"),
        ("radar", "front_radar"),
    ]
    assert [
        s.name
        for s in foreign.convert("lidars: {mine: {topic: /a/points}}").ego_vehicle.sensors.lidars
    ] == ["mine", "fmcw_lidar"]


def test_radar_scans_become_points_and_come_back(foreign):
    foreign.add(
        "/radar/scan", types.RADAR_SCAN, 1, "radar", returns=[(10, np.pi / 2, np.pi / 6, -3, 20)]
    )
    (point,) = ply_points(foreign.convert().sensors[0].radar_pcds_data[0].filepath)
    np.testing.assert_allclose(
        point[["x", "y", "z", "doppler_velocity", "amplitude"]].tolist(),
        [0, 75**0.5, 5, -3, 20],
        atol=1e-5,
    )
    (back,) = sent_again(foreign, "/radar/scan").returns
    assert (back.range, back.azimuth, back.doppler_velocity) == (10, np.float32(np.pi / 2), -3)


def test_hostile_names_stay_text_and_inside_the_folder(foreign, tmp_path):
    points = some_points(2, [*XYZI, ("a\nend_header", "u1")])
    (
        foreign.cloud("/../../up/points", points=points, frame='x: "\n#'),
        foreign.cloud("/ok/points", frame="a: {b} #c"),
    )
    scene = foreign.convert()
    assert ply_points(first_frame(scene).filepath).dtype.names[-1] == "a_end_header"
    assert {each.name for each in tmp_path.iterdir()} == {"bag_1", "scene_1"}
    assert sent_again(foreign, "/ok/points").header.frame_id == "a: {b} #c"


@pytest.mark.parametrize(
    "damage",
    [
        {"width": 2**32 - 1, "height": 2**32 - 1},
        {"point_step": 2**32 - 1},
        {"fields": [("x", 2**31, 7, 1)]},
        {"fields": [("x", 0, 7, 2**32 - 1)]},
    ],
)
def test_an_absurd_cloud_is_skipped_and_counted(foreign, damage):
    foreign.cloud(at=1, **damage), foreign.cloud(at=2)
    assert len(foreign.convert().sensors[0].lidar_pcds_data) == 1
    assert "/lidar/points: 1 damaged message skipped" in foreign.said
