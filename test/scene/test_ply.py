import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plyfile import PlyData, PlyElement

from helpers.drafts import ply_points, some_points
from helpers.judges import cloud_points
from mimic_ros.scene.formats.ply import BadPlyError, parse_ply, ply_parts

codes = st.sampled_from(["i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"])
fields = st.dictionaries(
    st.sampled_from(["ring", "t", "scalar_Intensity", "red"]),
    st.tuples(codes, st.sampled_from([(), (), (3,)])),
)
clouds = st.builds(
    lambda count, axes, extra: some_points(
        count, [*((a, axes) for a in "xyz"), *((n, *kind) for n, kind in extra.items())]
    ),
    st.integers(0, 5),
    codes,
    fields,
)


def written(points, form="<", faces_first=False):
    faces = PlyElement.describe(
        np.array([([0, 1, 2],)] * 2, [("vertex_indices", "i4", (3,))]), "face"
    )
    lists = {name: points.dtype[name].base.str[1:] for name in points.dtype.names}
    elements = [PlyElement.describe(points, "vertex", val_types=lists), faces]
    stream = io.BytesIO()
    PlyData(
        elements[:: -1 if faces_first else 1],
        text=form == "text",
        byte_order=form.replace("text", "="),
    ).write(stream)
    return stream.getvalue()


def assert_same_points(got, expected):
    assert got.dtype.names == expected.dtype.names
    for name in got.dtype.names:
        assert [np.asarray(each).tolist() for each in got[name]] == [
            np.asarray(each).tolist() for each in expected[name]
        ]


@given(clouds, st.sampled_from(["<", ">", "text"]), st.booleans(), st.booleans())
def test_whatever_plyfile_writes_is_read(points, form, faces_first, crlf):
    # plyfile swaps no scalar bytes in an element that has lists.
    form = "<" if form == ">" and any(points.dtype[n].shape for n in points.dtype.names) else form
    head, mark, body = written(points, form, faces_first).partition(b"end_header\n")
    data = (head + mark).replace(b"\n", b"\r\n" if crlf else b"\n") + body
    assert_same_points(parse_ply(data), points)


@given(clouds)
def test_whatever_we_write_plyfile_reads(points):
    assert_same_points(ply_points(io.BytesIO(b"".join(ply_parts(points)))), points)


@given(clouds, st.sampled_from(["<", "text"]), st.booleans(), st.data())
def test_damage_gives_points_or_our_error(points, form, faces_first, data):
    damaged = bytearray(written(points, form, faces_first))
    at = data.draw(st.integers(0, len(damaged)))
    damaged[at : at + data.draw(st.integers(0, 9))] = data.draw(
        st.sampled_from([b"", b"\xff", b"9" * 12, b"-", b"\n"])
    )
    try:
        outcome = set("xyz") <= set(parse_ply(bytes(damaged)).dtype.names)
    except BadPlyError as error:
        outcome = "\n" not in str(error)
    assert outcome


def test_whole_numbers_typed_with_a_point_are_read_and_overflow_is_not():
    head = (
        b"ply\nformat ascii 1.0\nelement vertex 1\n"
        + b"".join(b"property uchar %c\n" % c for c in b"xyz")
        + b"end_header\n"
    )
    assert parse_ply(head + b"1.000 2.0e+00 255").tolist() == [(1, 2, 255)]
    with pytest.raises(BadPlyError, match="z does not fit a uchar"):
        parse_ply(head + b"1 2 256")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data[:-200], "is cut short"),
        (lambda data: data[:30], "is cut short"),
        (lambda data: b"", "is empty"),
        (lambda data: data.replace(b"float z", b"float w"), "has no vertex property z"),
        (lambda data: data.replace(b"vertex 20", b"vertex 999999999999999"), "is cut short"),
    ],
)
@pytest.mark.parametrize("form", ["<", "text"])
def test_a_broken_cloud_is_named(draft, refused, tmp_path, form, damage, cause):
    path = draft.folder / draft.lidar()["lidar_pcds_data"][0]["filepath"]
    path.write_bytes(damage(written(some_points(), form)))
    assert f"{path}: {cause}" in refused("to-bag", draft.save(), tmp_path / "bag")


def test_other_peoples_files_give_the_points_that_plyfile_reads(draft, data):
    paths = [
        path for path in sorted((data / "ply").glob("*/*.ply")) if path.name != "sized_dims.ply"
    ]
    draft.lidar(
        lidar_pcds_data=[
            {"filepath": str(path), "timestamp": 10 + i / 10} for i, path in enumerate(paths)
        ]
    )
    sent = draft.bag(root=data)["/lidars/top/points"]
    assert len(sent) == len(paths) == 9
    for path, cloud in zip(paths, sent, strict=True):
        expected, got = ply_points(path), cloud_points(cloud)
        for name in expected.dtype.names:
            if name in got.dtype.names:
                np.testing.assert_array_equal(
                    got[name], expected[name].astype("f4") if name in "xyz" else expected[name]
                )
            else:
                np.testing.assert_array_equal(
                    got["rgb"].view("u4") >> {"red": 16, "green": 8, "blue": 0}[name] & 255,
                    expected[name],
                )
