"""PNG and JPEG files: what they hold, read from their headers, and their pixels."""

import re
import struct
import zlib
from typing import Literal, NamedTuple, cast

import numpy as np

from mimic_ros.geometry.arrays import Pixels
from mimic_ros.scene.formats.png import PNG_MAGIC, encode_png
from mimic_ros.scene.model import CameraIntrinsics, File
from mimic_ros.scene.payload import Payload
from mimic_ros.util.errors import DamagedError, MimicError
from mimic_ros.util.files import read_file

MOST_PIXELS = 1 << 28
JPEG_MAGIC = b"\xff\xd8\xff"

_JPEG_FRAME_MARKERS = {*range(0xC0, 0xD0)} - {0xC4, 0xC8, 0xCC}
_JPEG_QUALITY = 95
_JPEG_SCAN = 0xDA
_JPEG_END = re.compile(rb"\xff\xd9")
_PNG_END = re.compile(rb"\0\0\0\0IEND")
_PNG_GREY, _PNG_HAS_ALPHA = 0, 4


class BadImageError(Exception):
    """Bytes that are not a whole PNG or JPEG. The message says how."""


class ImageHeader(NamedTuple):
    """`channels` and `bits` are as OpenCV decodes the file unchanged, which is what ROS does."""

    codec: Literal["jpeg", "png"]
    width: int
    height: int
    channels: int
    bits: int

    @property
    def suffix(self) -> str:
        """The usual end of such a file's name."""
        return ".png" if self.codec == "png" else ".jpg"


def parse_header(data: bytes | memoryview, *, whole: bool = True) -> ImageHeader:
    """What an image holds. The bytes decide the codec. A `whole` file must reach its end."""
    try:
        if data[:3] == JPEG_MAGIC:
            header, body = _jpeg_header(data)
        elif data[:8] == PNG_MAGIC:
            header, body = _png_header(data)
        else:
            raise BadImageError("is neither PNG nor JPEG" if len(data) else "is empty")
    except (struct.error, IndexError):
        raise BadImageError("is cut short") from None
    if not 0 < header.width * header.height <= MOST_PIXELS:
        raise BadImageError(f"claims {header.width}x{header.height} pixels, outside the limits")
    if whole:
        _require_end(_PNG_END if header.codec == "png" else _JPEG_END, data, body)
    return header


def _require_end(mark: re.Pattern[bytes], data: bytes | memoryview, start: int) -> None:
    # Cameras may append padding or a trailer, but seldom do.
    if not (mark.search(data, max(start, len(data) - 16)) or mark.search(data, start)):
        raise BadImageError("is cut short")


def _jpeg_header(data: bytes | memoryview) -> tuple[ImageHeader, int]:
    position, header = 2, None
    while (marker := data[position + 1]) != _JPEG_SCAN or data[position] != 0xFF:
        if data[position] != 0xFF or marker in (0xFF, 0):
            position += 1  # Decoders skip fill and stray bytes between segments.
            continue
        if marker in _JPEG_FRAME_MARKERS:
            height, width, components = struct.unpack_from(">HHB", data, position + 5)
            header = ImageHeader("jpeg", width, height, 1 if components == 1 else 3, 8)
        position += 2 + (data[position + 2] << 8 | data[position + 3])
    if header is None:
        raise BadImageError("has no JPEG frame header")
    return header, position


def _png_header(data: bytes | memoryview) -> tuple[ImageHeader, int]:
    width, height, bits, colour = struct.unpack_from(">IIBB", data, 16)
    position, alpha = 8, bool(colour & _PNG_HAS_ALPHA)
    while (chunk := struct.unpack_from(">I4s", data, position))[1] != b"IDAT":
        alpha |= chunk[1] == b"tRNS"
        position += chunk[0] + 12
    channels = 1 if colour == _PNG_GREY else 4 if alpha else 3
    return ImageHeader("png", width, height, channels, max(bits, 8)), position


def decode_pixels(data: bytes | memoryview) -> Pixels:
    """Grey, BGR or BGRA pixels as stored: an EXIF rotation is not applied."""
    import cv2

    if data[:8] == PNG_MAGIC:
        _verify_png(memoryview(data))
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise BadImageError("cannot be decoded")
    return cast("Pixels", pixels)


def _verify_png(data: memoryview) -> None:
    # libpng would print its own complaint on stderr.
    position = 8
    while bytes(data[position + 4 : position + 8]) != b"IEND":
        end = position + 8 + int.from_bytes(data[position : position + 4], "big")
        if zlib.crc32(data[position + 4 : end]).to_bytes(4, "big") != data[end : end + 4]:
            raise BadImageError("fails its checksum")
        position = end + 4


class Lossy(NamedTuple):
    """Pixels that may be stored as JPEG."""

    pixels: Pixels


class ImageFile:
    """A camera's file, checked against the size that its intrinsics state."""

    def __init__(self, path: File, intrinsics: CameraIntrinsics | None = None) -> None:
        self.path = path
        content = path.content() if isinstance(path, Payload) else read_file(path)
        lossy = isinstance(content, Lossy)
        content = content.pixels if isinstance(content, Lossy) else content
        self._content: bytes | memoryview | Pixels = content
        if isinstance(content, np.ndarray):
            (height, width), channels = content.shape[:2], np.atleast_3d(content).shape[2]
            as_jpeg = lossy and content.itemsize == 1 and channels < 4
            self.header = ImageHeader(
                "jpeg" if as_jpeg else "png", width, height, channels, 8 * content.itemsize
            )
        else:
            try:
                self.header = parse_header(content)
            except BadImageError as error:
                raise self._broken(error) from None
        size = (self.header.width, self.header.height)
        if intrinsics and size != (stated := (intrinsics.width, intrinsics.height)):
            swapped = size == stated[::-1]
            remedy = "swap width and height" if swapped else "give intrinsics for these images"
            sizes = "is {}x{}, but the camera's intrinsics say {}x{}".format(*size, *stated)
            raise MimicError(f"{path}: {sizes}; {remedy}")

    def encoded(self) -> bytes | memoryview:
        """The file's bytes. Pixels that were made are encoded."""
        if not isinstance(self._content, np.ndarray):
            return self._content
        if self.header.codec == "png":
            return encode_png(self._content)
        import cv2

        _, data = cv2.imencode(".jpg", self._content, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])
        return data.tobytes()

    def pixels(self) -> Pixels:
        """Grey, BGR or BGRA."""
        if isinstance(self._content, np.ndarray):
            return self._content
        try:
            return decode_pixels(self._content)
        except BadImageError as error:
            raise self._broken(error) from None

    def rgb(self) -> Pixels:
        """Three channels, whatever the file has."""
        import cv2

        if (
            self.header.codec == "jpeg"
            and isinstance(self._content, bytes | memoryview)
            and hasattr(cv2, "IMREAD_COLOR_RGB")
        ):
            flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION  # From OpenCV 4.11 on.
            if (direct := cv2.imdecode(np.frombuffer(self._content, np.uint8), flags)) is not None:
                return cast("Pixels", direct)
        pixels = self.pixels()
        if pixels.ndim == 2 or pixels.shape[2] == 4:
            return cast(
                "Pixels",
                cv2.cvtColor(
                    pixels, cv2.COLOR_GRAY2RGB if pixels.ndim == 2 else cv2.COLOR_BGRA2RGB
                ),
            )
        # What was just decoded is ours to change.
        return cast(
            "Pixels",
            cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB, None if pixels is self._content else pixels),
        )

    def _broken(self, error: BadImageError) -> MimicError:
        if isinstance(self.path, Payload):
            return DamagedError(str(error), self.path)
        return MimicError(f"{self.path}: {error}; replace it with a whole PNG or JPEG")


def image_suffix(data: bytes) -> str:
    """The right suffix for an image file, whatever its name says."""
    return ".png" if data.startswith(PNG_MAGIC) else ".jpg"
