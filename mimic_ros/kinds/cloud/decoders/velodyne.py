"""velodyne_msgs/VelodyneScan, through velodyne-decoder. A message is one sweep."""

import dataclasses
import json
import re
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from mimic_ros.geometry.arrays import Points
from mimic_ros.geometry.time import SECOND
from mimic_ros.kinds.cloud.discovery import CLOUD_WORDS
from mimic_ros.kinds.cloud.read import first_cloud
from mimic_ros.kinds.decoder import Decoder, UndecodedError, require_extra
from mimic_ros.kinds.discovery import stated_entry
from mimic_ros.rig.model import LidarRig
from mimic_ros.ros import cdr, types
from mimic_ros.ros.layout import Layout
from mimic_ros.ros.types import Bytes
from mimic_ros.scene.model import LidarIntrinsics
from mimic_ros.stream.collecting import Body, Load, Peek
from mimic_ros.stream.context import Request
from mimic_ros.stream.findings import Findings
from mimic_ros.stream.streams import MessageStream, Shape, Streams
from mimic_ros.util.errors import DamagedError, MimicError, suggestion
from mimic_ros.util.yaml_text import read_yaml

SCAN = "velodyne_msgs/msg/VelodyneScan"
types.define_types(
    {
        SCAN: "std_msgs/Header header, VelodynePacket[] packets",
        "velodyne_msgs/msg/VelodynePacket": "builtin_interfaces/Time stamp, uint8[1206] data",
    }
)
_PACKET, _STRIDE = 1206, 1216
_MOST_PACKETS = 10_000  # A slow turn of 128 beams with dual returns has a quarter of that.
_FARTHEST = 1000.0  # Metres. The library would otherwise drop what lies beyond 200.
_POINT = np.dtype(
    [
        *((name, "<f4") for name in ("x", "y", "z", "intensity", "time")),
        ("ring", "u1"),
        ("return_type", "u1"),
    ]
)
# The same fields as two runs of bytes, here and in the library's padded points.
_HALVES = np.dtype([("floats", "V20"), ("bytes", "V2")])
_LIBRARY = np.dtype(
    {"names": ["floats", "bytes"], "formats": ["V20", "V2"], "offsets": [0, 22], "itemsize": 32}
)


class VelodyneDecoder(Decoder):
    """Gives the fields of the ROS driver's cloud."""

    type = SCAN
    is_encoded = slow = True
    intrinsics = LidarIntrinsics(lidar_type="rotating", rotation_type="clockwise")

    def __init__(self, model: str | None = None, calibration: Path | None = None) -> None:
        self._model, self._calibration = model, calibration

    def __reduce__(self) -> tuple[Any, ...]:
        return VelodyneDecoder, (self._model, self._calibration)

    def peek(self, layout: Layout, load: Load) -> Peek:
        stamp_at, frame = layout.header()
        return Peek(Shape(frame), stamp_at, Body(layout.field(4), _STRIDE, trailing=-2))

    def frames(
        self, stream: MessageStream, streams: Streams, request: Request, findings: Findings
    ) -> MessageStream:
        require_extra("packets")
        entry = stated_entry(request.rig, "lidar", stream.topic, CLOUD_WORDS)
        assert isinstance(entry, LidarRig)
        decoder = VelodyneDecoder(entry.model, entry.metadata)
        try:
            first_cloud(decoder, stream)
        except DamagedError as error:
            raise UndecodedError(
                f"it {error.cause}; an HDL-64E needs its `model` and `metadata` in the rig"
            ) from None
        return dataclasses.replace(stream, decoder=decoder)

    @cached_property
    def _scans(self) -> Any:
        import velodyne_decoder as library

        config = library.Config(max_range=_FARTHEST, timestamp_first_packet=True)
        if self._model:
            models = {
                name.lower().replace("_", ""): each
                for name, each in library.Model.__members__.items()
            }
            if (name := re.sub(r"[\W_]", "", self._model.lower())) not in models:
                raise MimicError(
                    f"model: {self._model} is no Velodyne; {suggestion(self._model, library.Model.__members__)}"
                )
            config.model = models[name]
        if self._calibration:
            text = json.dumps(read_yaml(self._calibration), default=str)
            try:
                config.calibration = library.Calibration.from_string(text)
            except (RuntimeError, ValueError):
                raise MimicError(
                    f"{self._calibration}: is no Velodyne calibration; give the driver's YAML file"
                ) from None
        return library.ScanDecoder(config)

    def content(self, stream: MessageStream, row: int) -> Points:
        return stream.decoded(row, self._decode)

    def _decode(self, data: Bytes) -> Points:
        from velodyne_decoder import PacketVector, VelodynePacket

        stamp, _, position = cdr.read_header(data)
        (count,) = cdr.LENGTH.unpack_from(data, cdr.aligned(position, 4))
        start = cdr.aligned(position, 4) + 4
        if count > _MOST_PACKETS or start + count * _STRIDE - 2 > len(data):
            raise DamagedError(f"claims {count} packets, but holds {len(data)} bytes")
        if not count:
            return np.empty(0, _POINT)
        body = np.ndarray((count, _PACKET), np.uint8, data, start + cdr.TIME.size, (_STRIDE, 1))
        # The library looks azimuths up in a table, without checking them.
        azimuths = np.ndarray((count, 12), "<u2", data, start + cdr.TIME.size + 2, (_STRIDE, 100))
        rows = np.flatnonzero((azimuths < 36_000).all(axis=1))
        if not len(rows):
            raise DamagedError("holds no whole packet")
        seconds, nanoseconds = cdr.TIME.unpack_from(data, start + rows.item(0) * _STRIDE)
        first = (seconds * SECOND + nanoseconds - stamp) / SECOND
        # Only the device's own times count, which begin again each hour. This picks their hour.
        host = int.from_bytes(body[rows[0], 1200:1204].tobytes(), "little") / 1e6 + 3600
        packets = PacketVector(
            [VelodynePacket(host, tuple(body[row].tobytes())) for row in rows.tolist()]
        )
        try:
            decoded = self._scans.decode(packets, True)[1]
        except (RuntimeError, ValueError, IndexError) as error:
            raise DamagedError(
                f"cannot be decoded ({str(error).partition(chr(10))[0][:100]})"
            ) from None
        points = np.empty(len(decoded), _POINT)
        points.view(_HALVES)["floats"] = decoded.view(_LIBRARY)["floats"]
        points.view(_HALVES)["bytes"] = decoded.view(_LIBRARY)["bytes"]
        # Without packet stamps, the header is the last packet's, as the ROS driver has it.
        points["time"] += first if abs(first) < 1 else -points["time"].max(initial=0)
        return points
