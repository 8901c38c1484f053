"""An Ouster's metadata: how its packets are laid out, and where its beams point."""

from functools import cached_property
from typing import Annotated, Any, NamedTuple, TypeAlias

import msgspec
import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from mimic_ros.geometry.arrays import Integers
from mimic_ros.geometry.time import SECOND
from mimic_ros.scene.model import LidarIntrinsics, VerticalResolution

_LONGEST = 1 << 20  # Characters.


class Bits(NamedTuple):
    """A value in a pixel: its number type, its first byte, which of its bits count, and their unit."""

    code: str
    offset: int
    mask: int = 0
    unit: int = 1


class Return(NamedTuple):
    """Where a pixel holds the values of one return. Ranges are in millimetres."""

    range: Bits
    reflectivity: Bits
    signal: Bits | None
    ambient: Bits


class Profile(NamedTuple):
    """A `udp_profile_lidar`."""

    pixel_size: int
    returns: tuple[Return, ...]


_RANGE_19 = 2**19 - 1
_LEGACY = "LEGACY"
_PROFILES = {
    _LEGACY: Profile(
        12, (Return(Bits("<u4", 0, 2**20 - 1), Bits("u1", 4), Bits("<u2", 6), Bits("<u2", 8)),)
    ),
    "RNG19_RFL8_SIG16_NIR16": Profile(
        12, (Return(Bits("<u4", 0, _RANGE_19), Bits("u1", 4), Bits("<u2", 6), Bits("<u2", 8)),)
    ),
    "RNG19_RFL8_SIG16_NIR16_DUAL": Profile(
        16,
        (
            Return(Bits("<u4", 0, _RANGE_19), Bits("u1", 3), Bits("<u2", 8), Bits("<u2", 12)),
            Return(Bits("<u4", 4, _RANGE_19), Bits("u1", 7), Bits("<u2", 10), Bits("<u2", 12)),
        ),
    ),
    "RNG15_RFL8_NIR8": Profile(
        4, (Return(Bits("<u2", 0, 2**15 - 1, 8), Bits("u1", 2), None, Bits("u1", 3, 0, 16)),)
    ),
}
Matrix: TypeAlias = Annotated[list[float], Meta(min_length=16, max_length=16)]


class Metadata(Struct, kw_only=True, dict=True):
    """The values that decoding needs, under Ouster's names. Lengths are in millimetres."""

    beam_altitude_angles: Annotated[list[float], Meta(min_length=1, max_length=256)]
    beam_azimuth_angles: list[float]
    lidar_mode: Annotated[str, Meta(pattern=r"^[1-9]\d{2,3}x[1-9]\d?$")]
    lidar_to_sensor_transform: Matrix
    lidar_origin_to_beam_origin_mm: float = 0.0
    beam_to_lidar_transform: Matrix | None = None
    columns_per_packet: Annotated[int, Meta(ge=1, le=64)] = 16
    pixel_shift_by_row: list[Annotated[int, Meta(ge=-4096, le=4096)]] | None = None
    udp_profile_lidar: str = _LEGACY

    def __post_init__(self) -> None:
        if self.udp_profile_lidar not in _PROFILES:
            raise ValueError(f"its profile {self.udp_profile_lidar[:40]!r} is not supported")
        lists = (self.beam_azimuth_angles, self.pixel_shift_by_row or self.beam_azimuth_angles)
        numbers = [
            *self.beam_altitude_angles,
            *self.beam_azimuth_angles,
            *self.lidar_to_sensor_transform,
        ]
        numbers += [self.lidar_origin_to_beam_origin_mm, *(self.beam_to_lidar_transform or ())]
        if (
            {len(each) for each in lists} != {self.beams}
            or self.columns > 4096
            or max(map(abs, numbers)) > 1e4
        ):
            raise ValueError("its beams or its mode are not an Ouster's")

    @property
    def profile(self) -> Profile:
        """How its pixels are laid out."""
        return _PROFILES[self.udp_profile_lidar]

    @property
    def is_legacy(self) -> bool:
        """Whether its packets have no header, and a status after each column."""
        return self.udp_profile_lidar == _LEGACY

    @property
    def beams(self) -> int:
        """Pixels in a column."""
        return len(self.beam_altitude_angles)

    @property
    def columns(self) -> int:
        """In a whole turn."""
        return int(self.lidar_mode.partition("x")[0])

    @property
    def column_period(self) -> float:
        """In nanoseconds."""
        return SECOND / int(self.lidar_mode.partition("x")[2]) / self.columns

    @property
    def sizes(self) -> tuple[int, int, int]:
        """In bytes: a packet's header, which its footer equals; a column's header; a whole column."""
        packet, header, footer = (0, 16, 4) if self.is_legacy else (32, 12, 0)
        return packet, header, header + self.beams * self.profile.pixel_size + footer

    @property
    def packet_size(self) -> int:
        """In bytes."""
        return 2 * self.sizes[0] + self.columns_per_packet * self.sizes[2]

    @cached_property
    def rays(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """By axis, column and beam, in the sensor's frame: metres for a millimetre of range, and at range 0."""
        turn = -2 * np.pi * np.arange(self.columns)[:, None] / self.columns
        azimuth = turn - np.radians(self.beam_azimuth_angles)
        altitude = np.radians(self.beam_altitude_angles)
        level, ones = np.cos(altitude), np.ones_like(azimuth)
        directions = np.array(
            [np.cos(azimuth) * level, np.sin(azimuth) * level, np.sin(altitude) * ones]
        )
        beam = self.beam_to_lidar_transform
        outward, upward = (
            (beam[3], beam[11]) if beam else (self.lidar_origin_to_beam_origin_mm, 0.0)
        )
        starts = np.array(
            [np.cos(turn) * outward * ones, np.sin(turn) * outward * ones, upward * ones]
        )
        matrix = np.reshape(self.lidar_to_sensor_transform, (4, 4))
        origins = (
            np.tensordot(matrix[:3, :3], starts - directions * np.hypot(outward, upward), 1)
            + matrix[:3, 3, None, None]
        )
        return (np.tensordot(matrix[:3, :3], directions, 1) / 1000).astype(np.float32), (
            origins / 1000
        ).astype(np.float32)

    @cached_property
    def image_order(self) -> Integers:
        """For each beam and azimuth of the sweep's image, the pixel's place among those of the packets."""
        shifts = np.array(self.pixel_shift_by_row or [0] * self.beams)[:, None]
        return np.asarray(
            (np.arange(self.columns) - shifts) % self.columns * self.beams
            + np.arange(self.beams)[:, None]
        )

    def intrinsics(self) -> LidarIntrinsics:
        """As MIMIC states them."""
        elevations = np.radians(self.beam_altitude_angles)
        return LidarIntrinsics(
            lidar_type="rotating",
            rotation_type="clockwise",
            vertical_fov=float(np.ptp(elevations)),
            horizontal_resolution=2 * np.pi / self.columns,
            vertical_resolution=VerticalResolution(elevation_channel_mapping=elevations.tolist()),
        )


def parse_metadata(text: str) -> Metadata:
    """From the flat JSON of old firmware, or the sections of new. Raises ValueError."""
    try:
        content = msgspec.json.decode(text.lstrip("\ufeff")[:_LONGEST], type=dict[str, Any])
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    sections = (each for _, each in sorted(content.items()) if isinstance(each, dict))
    return msgspec.convert(
        content | {key: value for each in sections for key, value in each.items()}, Metadata
    )
