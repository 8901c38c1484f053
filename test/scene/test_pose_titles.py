import numpy as np
import pytest

from mimic_ros.scene.formats.poses_file import read_poses


@pytest.mark.parametrize(
    ("titles", "row"),
    [
        ("# t x y z qw qx qy qz", "1700000000.5 1 2 3 0.8 0 0 0.6"),
        ("# format: timestamp tx ty tz qw qx qy qz", "1700000000.5 1 2 3 0.8 0 0 0.6"),
        ("time,pos_x,pos_y,pos_z,quat_w,quat_x,quat_y,quat_z", "1700000000.5,1,2,3,0.8,0,0,0.6"),
        ("Zeit;X;Y;Z;q0;q1;q2;q3", "1700000000,5;1;2;3;0,8;0;0;0,6"),
        ("qz,qy,qx,qw,z,y,x,Time (ms)", "0.6,0,0,0.8,3,2,1,1700000000500"),
        (
            "stamp,position.x,position.y,position.z,orientation.w,orientation.x,orientation.y,orientation.z",
            "1700000000.5,1,2,3,0.8,0,0,0.6",
        ),
        (
            "#timestamp, p_RS_R_x [m], p_RS_R_y [m], p_RS_R_z [m], q_RS_w [], q_RS_x [], q_RS_y [], q_RS_z [], "
            "v_RS_R_x [m s^-1], b_w_RS_S_x [rad s^-1]",
            "1700000000500000000,1,2,3,0.8,0,0,0.6,9,9",
        ),
        (
            "%time,field.header.seq,field.header.stamp,field.header.frame_id,"
            + ",".join(f"field.pose.position.{axis}" for axis in "xyz")
            + "".join(f",field.pose.orientation.{axis}" for axis in "xyzw"),
            "1700000009000000000,7,1700000000500000000,,1,2,3,0,0,0.6,0.8",
        ),
        ("# ground truth trajectory of the drive on day 3", "1700000000.5 1 2 3 0 0 0.6 0.8"),
    ],
)
def test_columns_are_read_by_their_titles(tmp_path, titles, row):
    (tmp_path / "poses.csv").write_text(f"{titles}\n{row}\n")
    track = read_poses(tmp_path / "poses.csv")
    assert track.instants.tolist() == [1_700_000_000_500_000_000]
    np.testing.assert_allclose(track.poses, [[1, 2, 3, 0, 0, 0.6, 0.8]], atol=1e-15)
