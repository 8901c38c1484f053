import numpy as np
import pytest

from helpers.drafts import XYZI, some_points, trajectory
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
