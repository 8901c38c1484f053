"""sensor_msgs/CompressedImage that holds a PNG or a JPEG. Video in it goes to its own decoder."""

import struct
from contextlib import suppress

from mimic_ros.geometry.arrays import Pixels
from mimic_ros.kinds.camera.decoders.bitstream import codec_named
from mimic_ros.kinds.camera.decoders.video import LEAD_IN, VideoDecoder
from mimic_ros.kinds.camera.encodings import demosaic, swap_red_and_blue
from mimic_ros.kinds.decoder import Decoder
from mimic_ros.ros import cdr, types
from mimic_ros.ros.layout import Layout
from mimic_ros.ros.types import Bytes
from mimic_ros.scene.formats.images import JPEG_MAGIC, BadImageError, decode_pixels, parse_header
from mimic_ros.scene.formats.png import PNG_MAGIC
from mimic_ros.stream.collecting import Body, Load, Peek
from mimic_ros.stream.context import Request
from mimic_ros.stream.findings import Findings
from mimic_ros.stream.streams import MessageStream, Shape, Streams
from mimic_ros.util.errors import DamagedError

_PNG_SIZE_END = 24


class CompressedImageDecoder(Decoder):
    """Gives a file's untouched bytes, or pixels where the file is not what a viewer shows right."""

    type = types.COMPRESSED_IMAGE

    def peek(self, layout: Layout, load: Load) -> Peek:
        (stamp_at, frame), text = layout.header(), layout.text()
        body = Body(layout.field(4))
        return Peek(Shape(frame, text, *_size(layout, load)), stamp_at, body)

    def lead_in(self, data: Bytes) -> float:
        with suppress(struct.error):
            return LEAD_IN if codec_named(format_and_body(data)[0]) else 0.0
        return 0.0

    def frames(
        self, stream: MessageStream, streams: Streams, request: Request, findings: Findings
    ) -> MessageStream | None:
        is_video = codec_named(stream.usual_shape.encoding) and not stream.usual_shape.width
        return (
            VideoDecoder(self.type).frames(stream, streams, request, findings)
            if is_video
            else stream
        )

    def content(self, stream: MessageStream, row: int) -> Bytes | Pixels:
        text, body = stream.decoded(row, format_and_body)
        source, _, stored = text.lower().partition(";")
        is_mosaic = source.startswith("bayer_") and "mono" not in stored
        if not is_mosaic and "compressed rgb" not in stored:
            return body
        try:
            parse_header(body)
            pixels = decode_pixels(body)
        except BadImageError as error:
            raise DamagedError(str(error)) from None
        if pixels.ndim == 2:
            return demosaic(source, pixels) if is_mosaic else body
        return swap_red_and_blue(pixels) if "compressed rgb" in stored else body


def format_and_body(data: Bytes) -> tuple[str, Bytes]:
    """The `format` and the `data` of a message."""
    text, end = cdr.read_text(data, cdr.read_header(data)[2])
    (size,), start = cdr.LENGTH.unpack_from(data, cdr.aligned(end, 4)), cdr.aligned(end, 4) + 4
    if len(body := memoryview(data)[start : start + size]) < size:
        raise struct.error("the data runs past the end")
    return text, body


def _size(layout: Layout, load: Load) -> tuple[int, int]:
    """The width and height of the file that starts where the layout stands; zeros if it is none."""
    start, file = layout.position, bytes(layout.data[layout.position :])
    if file and file[0] not in (JPEG_MAGIC[0], PNG_MAGIC[0]):
        layout.fixed(start, start + 1)
        return 0, 0
    with suppress(BadImageError):
        _, width, height, _, _ = header = parse_header(file, whole=False)
        if header.codec == "png":
            layout.fixed(start, start + _PNG_SIZE_END)
        else:
            # A JPEG's size follows its frame marker, the segment's length and the bit depth.
            size_at = start + file.index(struct.pack(">HH", height, width))
            layout.fixed(start, start + len(JPEG_MAGIC))
            layout.fixed(size_at - 5, size_at + 4)
        return width, height
    layout.unique = True  # Long EXIF data comes before the size, or the file is broken.
    with suppress(BadImageError):
        return parse_header(load()[start:], whole=False)[1:3]
    return 0, 0
