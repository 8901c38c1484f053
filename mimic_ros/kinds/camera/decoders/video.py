"""H.264, H.265 and AV1, through PyAV. A message holds one picture, which has that message's stamp."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from mimic_ros.geometry.arrays import Flags, Integers, Pixels, distinct
from mimic_ros.geometry.time import FOREVER, SECOND, usual_step
from mimic_ros.kinds.camera.decoders.bitstream import codec_named, first_after_a_loss, read_packet
from mimic_ros.kinds.camera.decoders.pictures import PictureReader, Video
from mimic_ros.kinds.decoder import Decoder, UndecodedError, require_extra
from mimic_ros.ros import types
from mimic_ros.ros.layout import Layout
from mimic_ros.ros.types import Bytes
from mimic_ros.stream.collecting import Body, Load, Peek
from mimic_ros.stream.context import Request
from mimic_ros.stream.findings import Findings
from mimic_ros.stream.streams import MessageStream, Shape, Streams
from mimic_ros.util.errors import DamagedError, counted

FFMPEG_PACKET = "ffmpeg_image_transport_msgs/msg/FFMPEGPacket"
COMPRESSED_VIDEO = "foxglove_msgs/msg/CompressedVideo"
types.define_types(
    {
        FFMPEG_PACKET: "std_msgs/Header header, int32 width, int32 height, string encoding, uint64 "
        "pts, uint8 flags, bool is_bigendian, uint8[] data",
        COMPRESSED_VIDEO: "builtin_interfaces/Time timestamp, string frame_id, uint8[] data, string format",
    }
)
DECODED = "decoded video"  # The encoding of a stream whose pictures have been found.
LEAD_IN = 10.0  # Seconds. Encoders set key frames closer than this.
_WINDOW_LEAD = 5 * SECOND  # Pictures this early in a part of a bag lie before the window.


class VideoDecoder(Decoder):
    """Finds the pictures in one of the types that carry video."""

    is_encoded = slow = True

    def __init__(self, kind: str) -> None:
        self.type = kind

    def peek(self, layout: Layout, load: Load) -> Peek:
        stamp_at, frame = layout.header()
        _leading_format(self.type, layout)
        return Peek(Shape(frame, "video"), stamp_at, Body(layout.field(4)))

    def lead_in(self, data: Bytes) -> float:
        return LEAD_IN

    def frames(
        self, stream: MessageStream, streams: Streams, request: Request, findings: Findings
    ) -> MessageStream | None:
        require_extra("video")
        try:
            text = stream.decoded(0, partial(_format_and_body, self.type))[0]
        except DamagedError as error:
            raise UndecodedError(f"its first message {error.cause}; restore the bag") from None
        if (codec := codec_named(text)) is None:
            raise UndecodedError(f"{text[:40]!r} is not H.264, H.265 or AV1")
        if request.live:  # Journals that follow each other repeat the packets since a key frame.
            latest = np.maximum.accumulate(stream.received)
            stream = stream[np.flatnonzero(np.diff(latest, prepend=-1))]
        video = Video(codec, stream.messages, partial(_body, self.type), {})
        keys, has_picture = _find_key_frames(video, stream.stamps)
        _leave_out_losses(video, stream.stamps, keys, has_picture)
        sizes = _sizes(video, keys)
        is_own = has_picture.copy()
        if request.live:
            places = streams.places.get(stream.messages.channel)
            is_own &= stream.received >= (places.first_received if places else FOREVER)
        is_whole = np.isin(keys, list(sizes))
        _note_losses(stream, is_own & ~is_whole, streams, findings)
        if not len(rows := np.flatnonzero(is_own & is_whole)):
            raise UndecodedError("it has no key frame that can be decoded; record from one on")
        return self._pictures(stream, video, rows, keys[rows], sizes)

    def _pictures(
        self,
        stream: MessageStream,
        video: Video,
        rows: Integers,
        keys: Integers,
        sizes: Mapping[int, tuple[int, int]],
    ) -> MessageStream:
        order = np.lexsort((stream.stamps[rows], keys))
        rows, keys = rows[order], keys[order]
        firsts = np.flatnonzero(np.diff(keys, prepend=-1))
        ends = np.repeat(np.maximum.reduceat(rows, firsts) + 1, np.diff(firsts, append=len(rows)))
        frames, shapes = stream[rows], dict[Shape, int]()
        numbers = [
            shapes.setdefault(Shape(stream.shapes[shape].frame, DECODED, *sizes[key]), len(shapes))
            for shape, key in zip(frames.shape_numbers.tolist(), keys.tolist(), strict=True)
        ]
        frames.shapes, frames.shape_numbers = list(shapes), np.array(numbers)
        frames.marks = np.column_stack([rows, keys, ends, np.diff(keys, append=-1) != 0])
        frames.decoder = _Pictures(self.type, video)
        return frames

    def content(self, stream: MessageStream, row: int) -> Pixels:
        raise DamagedError("is a video packet, not a picture")


class _Pictures(VideoDecoder):
    """Gives pixels."""

    def __init__(self, kind: str, video: Video) -> None:
        super().__init__(kind)
        self._addresses, self._reader = video.packets.addresses, PictureReader(video)

    def rank(self, stream: MessageStream, row: int) -> int:
        assert stream.marks is not None
        return int(self._addresses.item(stream.marks.item(row, 1)))

    def content(self, stream: MessageStream, row: int) -> Pixels:
        assert stream.marks is not None
        packet, key, end, is_last = stream.marks[row].tolist()
        return self._reader.pixels(packet, key, end, is_last=bool(is_last))


def _leading_format(kind: str, layout: Layout) -> str:
    """Step from the header to the data, and give the format if it lies between them."""
    if kind == FFMPEG_PACKET:
        layout.field(8, 4)  # width, height
        text = layout.text()
        layout.field(10, 8)  # pts, flags, is_bigendian
        return text
    return layout.text() if kind == types.COMPRESSED_IMAGE else ""


def _format_and_body(kind: str, data: Bytes) -> tuple[str, Bytes]:
    layout = Layout(data)
    layout.header()
    text = _leading_format(kind, layout)
    start = layout.field(layout.constant("I"), 1)
    body = memoryview(data)[start : layout.position]
    return layout.text() if kind == COMPRESSED_VIDEO else text, body


def _body(kind: str, data: Bytes) -> Bytes:
    return _format_and_body(kind, data)[1]


def _find_key_frames(video: Video, stamps: Integers) -> tuple[Integers, Flags]:
    """For each packet, the key frame from which it can be decoded, or -1; and whether it has a picture."""
    keys, has_picture = np.full(len(stamps), -1), np.zeros(len(stamps), bool)
    earlier, key, parameters, was_parameters = -1, -1, b"", False
    for row in range(len(stamps)):
        packet = read_packet(video.codec, video.load(row))
        # Some encoders send each parameter set in a message of its own.
        if packet.parameters and not was_parameters:
            parameters = b""
        parameters = parameters[-4096:] + packet.parameters
        was_parameters = not packet.has_picture
        if packet.is_key:
            earlier, key, video.parameters[row] = key, row, parameters
        # A picture that is shown before its key frame refers to the group before.
        keys[row] = earlier if 0 < stamps[key] - stamps[row] < SECOND else key
        has_picture[row] = packet.has_picture
    return np.where(has_picture, keys, -1), has_picture


def _leave_out_losses(video: Video, stamps: Integers, keys: Integers, has_picture: Flags) -> None:
    """A gap in the stamps may be a lost packet. Set `keys` to -1 for the pictures that needed it."""
    rows = np.flatnonzero(has_picture)
    rows = rows[np.argsort(stamps[rows], kind="stable")]
    gaps = np.flatnonzero(np.diff(stamps[rows]) > 1.5 * usual_step(stamps[rows]))
    for key in sorted({*keys[rows[gaps]].tolist(), *keys[rows[gaps + 1]].tolist()} - {-1}):
        own = np.flatnonzero(keys == key)
        end = int(own[-1]) + 1
        if video.codec == "h264":  # Its decoder hides a missing picture.
            lost = first_after_a_loss(
                video.parameters[key], [video.load(row) for row in range(key, end)]
            )
            keys[own[own >= key + lost]] = -1
        elif video.codec == "hevc":  # Its pictures name their references, so the decoder notices.
            keys[np.setdiff1d(own, [each.pts for each in video.pictures(key, end)])] = -1
        elif len(after := rows[gaps + 1][(keys[rows[gaps + 1]] == key) & (rows[gaps + 1] != key)]):
            keys[own[own >= after.min()]] = -1  # Nothing in AV1 tells a loss from a pause.


def _sizes(video: Video, keys: Integers) -> dict[int, tuple[int, int]]:
    """The width and height at each key frame that can be decoded. Equal parameters give equal sizes."""
    known: dict[bytes, tuple[int, int]] = {}
    used = distinct(keys[keys >= 0]).tolist()
    for key in used:
        if video.parameters[key] not in known and (
            picture := next(video.pictures(key, key + 1), None)
        ):
            known[video.parameters[key]] = picture.width, picture.height
    return {key: known[video.parameters[key]] for key in used if video.parameters[key] in known}


def _note_losses(stream: MessageStream, lost: Flags, streams: Streams, findings: Findings) -> None:
    if streams.is_part:
        starts = stream.received[np.diff(stream.received, prepend=-FOREVER) > SECOND]
        since = (
            stream.received
            - starts[(np.searchsorted(starts, stream.received, "right") - 1).clip(0)]
        )
        findings.needs_whole_bag |= bool((since[lost] > _WINDOW_LEAD).any())
    elif lost.any():
        findings.note(
            f"{stream.topic}: {counted(int(lost.sum()), 'picture')} left out, before the first key "
            "frame or after a lost packet"
        )
