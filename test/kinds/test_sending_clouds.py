import numpy as np
import pytest

from helpers.drafts import XYZI, ply_points, some_points, trajectory
from helpers.judges import cloud_points, stamp


def sent(draft, points, time=10.5, **flags):
    draft.lidar(lidar_pcds_data=[draft.cloud(time, points, **flags)])
    return draft.bag()["/lidars/top/points"][0]


def test_coordinates_narrow_and_colours_pack_and_all_else_stays(draft):
    colours = [(name, "u1") for name in ("red", "green", "blue", "alpha")]
    dtype = [*((axis, ">f8") for axis in "xyz"), *colours, ("range", ">f8"), ("ring", ">u2")]
    points = cloud_points(
        sent(draft, np.array([(1.5, 2.5, 0.1, 0x11, 0x22, 0x33, 9, 0.1, 513)], dtype))
    )
    assert points.dtype.descr == [
        *XYZI[:3],
        ("rgb", "<f4"),
        ("alpha", "|u1"),
        ("range", "<f8"),
        ("ring", "<u2"),
    ]
    assert points["rgb"].view("<u4")[0] == 0x112233
    assert points[["x", "y", "z", "alpha", "range", "ring"]].tolist() == [
        (1.5, 2.5, np.float32(0.1), 9, 0.1, 513)
    ]


@pytest.mark.parametrize("extra", [[], [("ring", "u2")]])
@pytest.mark.parametrize(
    ("field", "value", "dense"),
    [("y", np.nan, False), ("z", -np.inf, False), ("intensity", np.nan, True)],
)
def test_is_dense_is_true_to_the_data(draft, extra, field, value, dense):
    points = some_points(dtype=XYZI + extra)
    points[field][3] = value
    cloud = sent(draft, points, has_missing_points=False, height=4)
    assert (cloud.is_dense, cloud.height, cloud.width) == (dense, 4, 5)


def test_a_cloud_without_points_keeps_its_fields(draft):
    cloud = sent(draft, some_points(0))
    assert (cloud.width, cloud_points(cloud).dtype.descr) == (0, XYZI)


def test_a_height_that_does_not_fit_is_named(draft, refused, tmp_path):
    draft.lidar()["lidar_pcds_data"][0]["height"] = 3
    assert "20 points, which do not make 3 equal rows" in refused(
        "to-bag", draft.save(), tmp_path / "bag"
    )


@pytest.mark.parametrize(("name", "kind", "values", "moved"), [
    ("timestamp", "f8", [0.2, 0.3], [1.2, 1.3]),
    ("timestamp", "f8", [2e8, 3e8], [12e8, 13e8]),
    ("time", "f8", [0, 0.1], [0, 0.1]),
    ("t", "u4", [0, 10**8], [0, 10**8]),
])  # fmt: skip
def test_a_shift_moves_absolute_point_times_and_no_others(draft, name, kind, values, moved):
    draft.ego["trajectory"] = trajectory([0, 0.5])
    points = some_points(2, [*XYZI, (name, kind)])
    points[name] = values
    cloud = sent(draft, points, 0.25, stamp_offset=-0.05)
    assert stamp(cloud) == 1_200_000_000
    np.testing.assert_allclose(cloud_points(cloud)[name], moved, rtol=1e-15)


@pytest.mark.parametrize(("east", "sent"), [(100.123, "<f4"), (5_400_000.123, "<f8")])
def test_float64_stays_where_float32_would_move_a_point(draft, east, sent):
    points = np.array([(east, 2, 3), (np.nan, 0, 0)], [(axis, "<f8") for axis in "xyz"])
    draft.lidar(lidar_pcds_data=[draft.cloud(10.5, points)])
    bag = draft.bag()
    got = cloud_points(bag["/lidars/top/points"][0])
    assert got.dtype["x"] == got.dtype["z"] == sent
    assert abs(float(got["x"][0]) - east) < 1e-3
    assert ("stay float64" in bag.notes) == (sent == "<f8")


def test_a_bool_property_or_field_is_a_byte(draft, foreign):
    draft.lidar()
    header = (
        "".join(f"property float {axis}\n" for axis in "xyz") + "property bool ground\nend_header\n"
    )
    (draft.folder / "data/1.ply").write_text(
        f"ply\nformat ascii 1.0\nelement vertex 2\n{header}1 2 3 1\n4 5 6 0\n"
    )
    points = cloud_points(draft.bag()["/lidars/top/points"][0])
    assert points["ground"].tolist() == [1, 0]
    foreign.conversions += 1
    foreign.cloud(
        points=points,
        fields=[("x", 0, 7, 1), ("y", 4, 7, 1), ("z", 8, 7, 1), ("ground", 12, 11, 1)],
    )
    assert ply_points(foreign.convert().sensors[0].lidar_pcds_data[0].filepath)[
        "ground"
    ].tolist() == [1, 0]
