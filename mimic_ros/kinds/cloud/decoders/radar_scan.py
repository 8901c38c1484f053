"""radar_msgs/RadarScan."""

import numpy as np

from mimic_ros.geometry.arrays import Points
from mimic_ros.kinds.cloud.radar_scan import RADAR_RETURN, cartesian
from mimic_ros.kinds.decoder import Decoder
from mimic_ros.ros import cdr, types
from mimic_ros.ros.layout import Layout
from mimic_ros.ros.types import Bytes
from mimic_ros.stream.collecting import Body, Load, Peek
from mimic_ros.stream.streams import MessageStream, Shape
from mimic_ros.util.errors import DamagedError

_POINT = np.dtype([("x", "<f4"), ("y", "<f4"), ("z", "<f4"), *RADAR_RETURN.descr])


class RadarScanDecoder(Decoder):
    """Gives points with x, y and z beside the five values of each return."""

    type = types.RADAR_SCAN
    message = "radar_scan"

    def peek(self, layout: Layout, load: Load) -> Peek:
        stamp_at, frame = layout.header()
        return Peek(
            Shape(frame, fields=_POINT.names or ()),
            stamp_at,
            Body(layout.field(4), RADAR_RETURN.itemsize),
        )

    def content(self, stream: MessageStream, row: int) -> Points:
        return stream.decoded(row, decode_radar_scan)


def decode_radar_scan(data: Bytes) -> Points:
    """The returns as points, each with its own five values too."""
    start = cdr.aligned(cdr.read_header(data)[2], 4) + cdr.LENGTH.size
    count = int.from_bytes(data[start - cdr.LENGTH.size : start], "little")
    if start + count * RADAR_RETURN.itemsize > len(data):
        raise DamagedError(f"claims {count} returns, but holds {len(data)} bytes")
    returns, points = np.frombuffer(data, RADAR_RETURN, count, start), np.empty(count, _POINT)
    points["x"], points["y"], points["z"] = cartesian(returns)
    points[list(RADAR_RETURN.names or ())] = returns
    return points
