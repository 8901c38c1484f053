"""radar_msgs/RadarTracks."""

import numpy as np

from mimic_ros.geometry.arrays import Points
from mimic_ros.kinds.decoder import Decoder
from mimic_ros.ros import cdr, types
from mimic_ros.ros.layout import Layout, array_in
from mimic_ros.ros.types import Bytes
from mimic_ros.stream.collecting import Body, Load, Peek
from mimic_ros.stream.streams import MessageStream, Shape

TRACKS = "radar_msgs/msg/RadarTracks"
_VECTORS = ("position", "velocity", "acceleration", "size")
types.define_types(
    {
        TRACKS: "std_msgs/Header header, RadarTrack[] tracks",
        "radar_msgs/msg/RadarTrack": ", ".join(
            [
                "unique_identifier_msgs/UUID uuid, geometry_msgs/Point position",
                *(f"geometry_msgs/Vector3 {name}" for name in _VECTORS[1:]),
                "uint16 classification",
                *(f"float32[6] {name}_covariance" for name in _VECTORS),
            ]
        ),
    }
)
_NUMBERS = [prefix + axis for prefix in ("", "v", "a", "size_") for axis in "xyz"]
_SENT = np.dtype([*((name, "<f8") for name in _NUMBERS), ("classification", "<u2")])
_POINT = np.dtype([*((name, "<f4") for name in _NUMBERS), ("classification", "<u2")])
_UUID, _STRIDE = 16, 216


class RadarTracksDecoder(Decoder):
    """Gives a point for each track. Ids and covariances stay in the messages, which are kept."""

    type = TRACKS
    is_encoded = True

    def peek(self, layout: Layout, load: Load) -> Peek:
        stamp_at, frame = layout.header()
        return Peek(Shape(frame), stamp_at, Body(layout.field(4), _STRIDE, trailing=-4))

    def content(self, stream: MessageStream, row: int) -> Points:
        return stream.decoded(row, _decode)


def _decode(data: Bytes) -> Points:
    length_at = cdr.aligned(cdr.read_header(data)[2], 4)
    start = cdr.aligned(length_at + cdr.LENGTH.size + _UUID, 8)
    with np.errstate(all="ignore"):
        return array_in(data, length_at, start, _SENT, _STRIDE).astype(_POINT)
