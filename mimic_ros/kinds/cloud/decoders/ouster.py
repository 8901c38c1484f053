"""Ouster's lidar packets. A sweep spans many messages, and needs the sensor's metadata."""

import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mimic_ros.bag.messages import Messages
from mimic_ros.geometry.arrays import Integers, Points
from mimic_ros.geometry.time import FOREVER, SECOND
from mimic_ros.kinds.cloud.decoders.ouster_metadata import Bits, Metadata, parse_metadata
from mimic_ros.kinds.cloud.discovery import CLOUD_WORDS
from mimic_ros.kinds.decoder import Decoder, UndecodedError
from mimic_ros.kinds.discovery import sensor_name, stated_entry
from mimic_ros.rig.model import LidarRig
from mimic_ros.ros import cdr, types
from mimic_ros.ros.layout import Layout
from mimic_ros.scene.labels import words
from mimic_ros.stream.clocks import without_latency
from mimic_ros.stream.collecting import Body, Load, Peek
from mimic_ros.stream.context import Request
from mimic_ros.stream.findings import Findings
from mimic_ros.stream.streams import MessageStream, Shape, Streams
from mimic_ros.util.errors import DamagedError, MimicError, reading
from mimic_ros.util.files import read_file

PACKET_TYPES = [
    f"{package}/msg/PacketMsg" for package in ("ouster_sensor_msgs", "ouster_ros", "ouster_msgs")
]
types.define_types(dict.fromkeys(PACKET_TYPES, "uint8[] buf"))

_FRAME = "os_sensor"
_BODY = cdr.PREAMBLE + cdr.LENGTH.size
_IMU_PACKET = 49  # Bytes, at most.
_LONGEST_DELAY = SECOND // 2
_FIELDS = [
    *((axis, "<f4") for axis in "xyz"),
    ("t", "<u4"),
    ("intensity", "<u2"),
    ("reflectivity", "<u2"),
    ("ambient", "<u2"),
    ("ring", "u1"),
    ("return_number", "u1"),
]


class OusterDecoder(Decoder):
    """Finds the sweeps among the packets of one of Ouster's message types."""

    is_encoded = slow = True

    def __init__(self, kind: str) -> None:
        self.type = kind

    def peek(self, layout: Layout, load: Load) -> Peek:
        body = Body(layout.field(4))
        layout.field(48, 1)
        # The first column's time and number, with the sweep's number: in the legacy layout, and in the others.
        return Peek(Shape(_FRAME), None, body, tuple(_BODY + each for each in (0, 8, 32, 40)))

    def frames(
        self, stream: MessageStream, streams: Streams, request: Request, findings: Findings
    ) -> MessageStream | None:
        size = stream.decoded(len(stream) // 2, len) - _BODY
        if size <= _IMU_PACKET + 3 or "imu" in words(stream.topic):
            findings.skip(stream.topic, "the packets of a lidar's IMU")
            return None
        metadata = _metadata(stream.topic, streams, request, findings)
        if not 0 <= size - metadata.packet_size <= 4:
            raise UndecodedError(
                f"its packets have {size} bytes, and its metadata says {metadata.packet_size}; give "
                "its own as `metadata` in the rig"
            )
        assert stream.marks is not None
        start, second, later, last = stream.marks.T
        sweeps, times, columns = (
            (second >> 16, start, second) if metadata.is_legacy else (start >> 16, later, last)
        )
        sweeps, columns = sweeps & 0xFFFF, columns & 0xFFFF
        firsts = np.flatnonzero(
            (np.diff(sweeps, prepend=-1) != 0) | (np.diff(stream.received, prepend=0) > SECOND)
        )
        # When column 0 was or would have been measured. A column outside the azimuth window has no time.
        timed = (times > 0) & (times < 2**62) & (columns < metadata.columns)
        zeros = np.where(
            timed, times - (columns * metadata.column_period).astype(np.int64), FOREVER
        )
        done = np.where(timed, times + int(metadata.columns_per_packet * metadata.column_period), 0)
        delays = np.minimum.reduceat(np.where(timed, stream.received - done, FOREVER), firsts)
        kept = np.flatnonzero(delays < FOREVER)
        if not len(kept):
            raise UndecodedError("none of its packets has a time; check the sensor's `metadata`")
        zeros = zeros[np.flatnonzero(timed)[np.searchsorted(np.flatnonzero(timed), firsts[kept])]]
        frames = stream[firsts[kept]]
        frames.stamps = frames.written_stamps = zeros + _clock_offsets(delays[kept])
        frames.marks = np.column_stack(
            [firsts[kept], np.append(firsts[1:], len(stream))[kept], zeros]
        )
        frames.shapes = [Shape(_frame(stream.topic, streams))]
        frames.decoder = _Sweeps(self.type, metadata, stream.messages)
        return frames

    def content(self, stream: MessageStream, row: int) -> Points:
        raise DamagedError("is a packet, not a sweep")


class _Sweeps(OusterDecoder):
    """Gives an organised cloud with a row for each beam and return. What was not seen, or was lost, is NaN."""

    def __init__(self, kind: str, metadata: Metadata, packets: Messages) -> None:
        super().__init__(kind)
        self._metadata, self._packets, self.intrinsics = metadata, packets, metadata.intrinsics()

    def content(self, stream: MessageStream, row: int) -> Points:
        assert stream.marks is not None
        metadata, (first, end, zero) = self._metadata, stream.marks[row].tolist()
        columns = self._columns(self._packets[first : min(end, first + 2 * metadata.columns)])
        (_, header, size), shape = metadata.sizes, (metadata.columns, metadata.beams)
        times = np.ndarray(shape[:1], "<i8", columns, 0, (size,))

        def pixels(bits: Bits) -> NDArray[Any]:
            values = np.ndarray(
                shape, bits.code, columns, header + bits.offset, (size, metadata.profile.pixel_size)
            )
            values = values & bits.mask if bits.mask else values
            return values * np.float32(bits.unit) if bits.unit > 1 else values

        points = np.empty((len(metadata.profile.returns), *shape), _FIELDS)
        nominal = np.arange(metadata.columns) * metadata.column_period
        points["t"] = np.where(
            np.abs(times - zero - nominal) < SECOND // 10, times - zero, nominal
        ).clip(0)[:, None]
        points["ring"] = np.arange(metadata.beams)
        for number, (layer, values) in enumerate(
            zip(points, metadata.profile.returns, strict=True), 1
        ):
            ranges = pixels(values.range).astype(np.float32)
            ranges[ranges == 0] = np.nan
            for axis, direction, origin in zip("xyz", *metadata.rays, strict=True):
                layer[axis] = ranges * direction + origin
            layer["intensity"] = pixels(values.signal or values.reflectivity)
            layer["reflectivity"] = pixels(values.reflectivity)
            layer["ambient"], layer["return_number"] = pixels(values.ambient), number
        image = (
            points.reshape(len(points), -1)
            .view(f"V{points.itemsize}")
            .take(metadata.image_order, axis=1)
        )
        return image.view(points.dtype).reshape(-1, metadata.columns)

    def _columns(self, packets: Messages) -> NDArray[np.uint8]:
        """The bytes of each column at its own number, so that a lost packet shifts nothing."""
        metadata, (header, _, size) = self._metadata, self._metadata.sizes
        count, columns = metadata.columns_per_packet, np.zeros((metadata.columns, size), np.uint8)
        bodies = (packets.load(row) for row in range(len(packets)))
        whole = [
            each[_BODY + header :][: count * size]
            for each in bodies
            if len(each) >= _BODY + metadata.packet_size
        ]
        if not whole:
            raise DamagedError("holds no whole packet")
        received = np.frombuffer(b"".join(whole), np.uint8).reshape(-1, size)
        numbers = received[:, 8:10].copy().view("<u2")[:, 0]
        is_valid = (received[:, size - 4 if metadata.is_legacy else 10] & 1 > 0) & (
            numbers < metadata.columns
        )
        columns[numbers[is_valid]] = received if is_valid.all() else received[is_valid]
        return columns


def _clock_offsets(delays: Integers) -> Integers:
    """What puts each sweep on the recorder's clock: nothing, leap seconds, or the delay of its quickest packet."""
    known = without_latency(usual := int(np.median(delays)))
    is_synchronised = known != usual or abs(usual) < _LONGEST_DELAY
    offset = 0 if abs(usual) < _LONGEST_DELAY else known
    return np.where(
        is_synchronised & (np.abs(delays - offset) < 10 * _LONGEST_DELAY), offset, delays
    )


def _frame(topic: str, streams: Streams) -> str:
    """`os_sensor`, with the prefix that TF has for this lidar."""
    frames = {
        name for link in streams.links for name in (link.frame, link.child) if name.endswith(_FRAME)
    }
    said = set(words(topic)) - {"os", "sensor"}
    own = [each for each in frames if set(words(each.removesuffix(_FRAME))) <= said]
    return max(sorted(own), key=len, default=_FRAME)


def _metadata(topic: str, streams: Streams, request: Request, findings: Findings) -> Metadata:
    entry = stated_entry(request.rig, "lidar", topic, CLOUD_WORDS)
    if isinstance(entry, LidarRig) and entry.metadata:
        with reading(entry.metadata):
            text = bytes(read_file(entry.metadata)).decode("utf-8", "replace")
        try:
            return parse_metadata(text)
        except ValueError as error:
            raise MimicError(
                f"{entry.metadata}: is not an Ouster's metadata: {error}; give the sensor's JSON"
            ) from None
    found = [
        each
        for each in streams.places
        if each.type == types.STRING and "metadata" in words(each.topic)
    ]
    beside = [each for each in found if each.topic.rpartition("/")[0] == topic.rpartition("/")[0]]
    lidars = sum(
        each.type in PACKET_TYPES and "imu" not in words(each.topic) for each in streams.channels
    )
    remedy = f"give its JSON as `lidars: {{{sensor_name(topic, 'lidar', CLOUD_WORDS)}: {{metadata: FILE}}}}` in the rig"
    if not (own := beside or (found if len(found) == lidars == 1 else [])):
        findings.needs_whole_bag = True
        raise UndecodedError(f"the bag lacks its metadata; {remedy}")
    try:
        return parse_metadata(
            cdr.read_text(streams.places[own[0]].close()[0].load(0), cdr.PREAMBLE)[0]
        )
    except (ValueError, DamagedError, struct.error) as error:
        raise UndecodedError(f"{own[0].topic} cannot be used ({error}); {remedy}") from None
