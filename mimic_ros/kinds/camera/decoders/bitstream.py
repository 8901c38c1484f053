"""What the start of a video packet says, in H.264's and H.265's Annex B or AV1's OBUs."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from mimic_ros.ros.types import Bytes

_CODECS = {"h264": r"[hx]\.?264|avc", "hevc": r"[hx]\.?265|hevc", "libdav1d": r"av1"}
_START_CODE = re.compile(b"\0\0\1(..)", re.DOTALL)
_SEQUENCE_HEADER, _FRAME_HEADER, _FRAME = 1, 3, 6
_HIGH_PROFILES = (100, 110, 122, 244, 44, 83, 86, 118, 128, 138, 139, 134, 135)


class Packet(NamedTuple):
    """`parameters` are the sets or the header that it holds before any picture."""

    has_picture: bool
    is_key: bool
    parameters: bytes
    picture_at: int = 0


def codec_named(text: str) -> str | None:
    """FFmpeg's decoder for a message's `format` or `encoding`, such as libx264 or hevc_nvenc."""
    return next(
        (name for name, pattern in _CODECS.items() if re.search(pattern, text, re.IGNORECASE)), None
    )


def read_packet(codec: str, data: Bytes) -> Packet:
    """Only its headers are looked at."""
    if codec == "libdav1d":
        return _temporal_unit(data)
    parameters, begun = b"", None
    for found in _START_CODE.finditer(data):
        parameters += b"" if begun is None else bytes(data[begun : found.start()])
        kind = found[1][0] & 31 if codec == "h264" else found[1][0] >> 1 & 63
        begun = found.start() if kind in ((7, 8) if codec == "h264" else (32, 33, 34)) else None
        if codec == "hevc" and kind < 32:
            return Packet(True, 16 <= kind <= 21, parameters)
        if codec == "h264" and kind in (1, 5):
            bits = _Bits(data[found.start() + 4 :][:16])
            is_intra = [bits.number(), bits.number() % 5][1] == 2
            return Packet(
                True, kind == 5 or (is_intra and bool(parameters)), parameters, found.start() + 3
            )
    return Packet(False, False, parameters + (b"" if begun is None else bytes(data[begun:])))


def _temporal_unit(data: Bytes) -> Packet:
    position, header = 0, b""
    while position + 2 < len(data):
        start, first, size = position, data[position], 0
        position += 2 if first & 4 else 1
        for shift in range(0, 35, 7) if first & 2 else ():
            byte, position = data[min(position, len(data) - 1)], position + 1
            size |= (byte & 127) << shift
            if byte < 128:
                break
        if (kind := first >> 3 & 15) in (_FRAME_HEADER, _FRAME):
            # A key frame is no repeat of an earlier one, and has the type 0.
            return Packet(True, position < len(data) and data[position] >> 5 == 0, header)
        position += size if first & 2 else len(data)
        header = bytes(data[start:position]) if kind == _SEQUENCE_HEADER else header
    return Packet(False, False, header)


def first_after_a_loss(parameters: bytes, packets: Sequence[Bytes]) -> int:
    """Of H.264 packets from a key frame on, the first whose `frame_num` skips a reference picture."""
    width, last = _frame_number_width(parameters), None
    for row, data in enumerate(packets):
        if not (start := read_packet("h264", data).picture_at):
            continue
        bits = _Bits(data[start + 1 :][:32])
        for _ in ("first_mb_in_slice", "slice_type", "pic_parameter_set_id"):
            bits.number()
        number = bits.take(width)
        if (
            last is not None
            and data[start] & 31 != 5
            and number not in (last, (last + 1) % (1 << width))
        ):
            return row
        last = number if data[start] & 0x60 else last
    return len(packets)


def _frame_number_width(parameters: bytes) -> int:
    found = next((each for each in _START_CODE.finditer(parameters) if each[1][0] & 31 == 7), None)
    bits = _Bits(parameters[found.start() + 4 :][:1024] if found else b"")
    profile = bits.take(24) >> 16
    bits.number()  # seq_parameter_set_id
    if profile in _HIGH_PROFILES:
        is_444 = bits.number() == 3
        bits.take(int(is_444)), bits.number(), bits.number(), bits.take(1)
        for index in range((12 if is_444 else 8) if bits.take(1) else 0):
            scale = 8  # A scaling list ends early where its next scale is 0.
            for _ in range((16 if index < 6 else 64) if bits.take(1) else 0):
                code = bits.number() if scale else 0
                scale = scale and (scale + ((code + 1) // 2 if code % 2 else -code // 2)) % 256
    return min(bits.number(), 12) + 4


class _Bits:
    """Reads a NAL unit's payload. Beyond its end, all bits are 1."""

    def __init__(self, data: Bytes) -> None:
        self._bits = iter(
            "".join(f"{byte:08b}" for byte in bytes(data).replace(b"\0\0\3", b"\0\0"))
        )

    def take(self, count: int) -> int:
        return int("0" + "".join(next(self._bits, "1") for _ in range(count)), 2)

    def number(self) -> int:
        """An Exp-Golomb code."""
        zeros = 0
        while not self.take(1):
            zeros += 1
        return (1 << zeros) - 1 + self.take(zeros)
