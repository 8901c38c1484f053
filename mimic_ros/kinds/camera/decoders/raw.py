"""sensor_msgs/Image."""

from functools import partial

from mimic_ros.geometry.arrays import Pixels
from mimic_ros.kinds.camera.encodings import least_bytes, raw_pixels
from mimic_ros.kinds.decoder import Decoder
from mimic_ros.ros import cdr, types
from mimic_ros.ros.layout import Layout
from mimic_ros.scene.formats.images import MOST_PIXELS
from mimic_ros.stream.collecting import Body, Load, Peek
from mimic_ros.stream.streams import MessageStream, Shape
from mimic_ros.util.errors import DamagedError


class RawImageDecoder(Decoder):
    """Gives pixels."""

    type = types.IMAGE
    slow = True

    def peek(self, layout: Layout, load: Load) -> Peek:
        stamp_at, frame = layout.header()
        height, width, encoding = layout.constant("I"), layout.constant("I"), layout.text()
        if not 0 < width * height <= MOST_PIXELS:
            raise DamagedError(f"claims {width}x{height} pixels, outside the limits")
        layout.field(1)  # is_bigendian
        layout.field(4)  # step
        body = Body(layout.field(4), least=least_bytes(encoding, width, height))
        return Peek(Shape(frame, encoding, width, height), stamp_at, body)

    def content(self, stream: MessageStream, row: int) -> Pixels:
        image = stream.decoded(row, partial(cdr.decode, self.type))
        return raw_pixels(
            image.encoding, image.width, image.height, image.step, image.data, image.is_bigendian
        )
