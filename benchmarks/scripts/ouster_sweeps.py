"""Ouster packets to PLY files, on ouster-sdk. Usage: python ouster_sweeps.py BAG OUT"""

import sys
from pathlib import Path

import numpy as np
from ouster.sdk import core, open_source
from plyfile import PlyData, PlyElement

(out := Path(sys.argv[2])).mkdir()
source = open_source(sys.argv[1])
to_xyz = core.XYZLut(source.sensor_info[0])
FIELDS = {"intensity": "SIGNAL", "reflectivity": "REFLECTIVITY", "ambient": "NEAR_IR"}
POINT = [
    *((axis, "f4") for axis in "xyz"),
    ("t", "u4"),
    *((name, "u2") for name in FIELDS),
    ("ring", "u1"),
]
for number, (scan,) in enumerate(source):
    xyz = to_xyz(scan)
    points = np.empty(xyz.shape[:2], POINT)
    points["x"], points["y"], points["z"] = np.moveaxis(xyz, 2, 0)
    points["t"], points["ring"] = scan.timestamp - scan.timestamp[0], np.arange(len(xyz))[:, None]
    for name, field in FIELDS.items():
        points[name] = scan.field(field)
    PlyData([PlyElement.describe(points.ravel(), "vertex")]).write(out / f"{number:06d}.ply")
