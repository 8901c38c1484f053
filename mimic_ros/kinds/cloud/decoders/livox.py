"""Livox's CustomMsg, which each of its drivers has in a package of its own."""

import numpy as np

from mimic_ros.geometry.arrays import Points, at_origin, copy_fields
from mimic_ros.kinds.decoder import Decoder
from mimic_ros.ros import cdr, types
from mimic_ros.ros.layout import Layout, array_in
from mimic_ros.ros.types import Bytes
from mimic_ros.scene.model import LidarIntrinsics
from mimic_ros.stream.collecting import Body, Load, Peek
from mimic_ros.stream.streams import MessageStream, Shape

_PACKAGES = ("livox_ros_driver", "livox_ros_driver2", "livox_interfaces")
CUSTOM_TYPES = [f"{package}/msg/CustomMsg" for package in _PACKAGES]
types.define_types(
    dict.fromkeys(
        CUSTOM_TYPES,
        "std_msgs/Header header, uint64 timebase, uint32 point_num, uint8 lidar_id, uint8[3] rsvd, "
        "CustomPoint[] points",
    )
    | dict.fromkeys(
        (f"{package}/msg/CustomPoint" for package in _PACKAGES),
        "uint32 offset_time, float32 x, float32 y, float32 z, uint8 reflectivity, uint8 tag, uint8 line",
    )
)
_SENT = np.dtype(
    [
        ("offset_time", "<u4"),
        *((axis, "<f4") for axis in "xyz"),
        ("intensity", "u1"),
        ("tag", "u1"),
        ("ring", "u1"),
    ]
)
_POINT = np.dtype(
    [(name, _SENT[name]) for name in ("x", "y", "z", "offset_time", "intensity", "tag", "ring")]
)
_STRIDE = 20


class LivoxDecoder(Decoder):
    """Gives each point's values, with its reflectivity as `intensity` and its line as `ring`."""

    is_encoded = True
    intrinsics = LidarIntrinsics(lidar_type="solid-state")

    def __init__(self, kind: str) -> None:
        self.type = kind

    def peek(self, layout: Layout, load: Load) -> Peek:
        stamp_at, frame = layout.header()
        layout.field(16, 8)  # From timebase to rsvd.
        return Peek(Shape(frame), stamp_at, Body(layout.field(4), _STRIDE, trailing=-1))

    def content(self, stream: MessageStream, row: int) -> Points:
        return stream.decoded(row, _decode)


def _decode(data: Bytes) -> Points:
    start = cdr.aligned(cdr.read_header(data)[2], 8) + 16 + cdr.LENGTH.size
    sent = array_in(data, start - cdr.LENGTH.size, start, _SENT, _STRIDE)
    points = np.empty(len(sent), _POINT)
    copy_fields(points, sent, _POINT.names or ())
    unseen = at_origin(points)
    for axis in "xyz":
        points[axis][unseen] = np.nan
    return points
