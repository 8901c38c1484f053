"""Projection and unprojection for MIMIC's 13 camera models.

Axes are optical (x right, y down, z forward). The centre of the first pixel is (0.5, 0.5).
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mimic_ros.geometry.arrays import Flags, Floats
from mimic_ros.geometry.distortion import TERMS, Distortion

_HALF_EYE_DISTANCE = 0.032
_PANORAMAS = ("equirectangular", "omnidirectionalstereo", "vr180")


class Projection(NamedTuple):
    """Pixels (..., 2), which may lie outside the image, and NaN wherever `valid` is false."""

    pixels: Floats
    valid: Flags


class Rays(NamedTuple):
    """Origins and unit directions (..., 3). Directions are NaN wherever `valid` is false."""

    origins: Floats
    directions: Floats
    valid: Flags


@dataclass(frozen=True)
class Lens:
    """A camera model with its numbers. Coefficients that the model lacks are not used."""

    model: str
    fx: float
    fy: float
    cx: float
    cy: float
    width: int
    height: int
    skew: float = 0.0
    coefficients: Mapping[str, float] = field(default_factory=dict)

    @cached_property
    def distortion(self) -> Distortion | None:
        """How the lens bends rays; None for panoramas and orthophotos."""
        return Distortion(self.model, self.coefficients) if self.model in TERMS else None

    @property
    def is_pinhole(self) -> bool:
        """Whether it keeps straight lines straight, so that K alone describes it."""
        distortion = self.distortion
        return distortion is not None and not (distortion.terms or distortion.fisheye)

    def project(self, points: ArrayLike) -> Projection:
        """Where points (..., 3) appear. Those behind the camera or past the fold are invalid."""
        x, y, z = np.moveaxis(np.asarray(points, np.float64), -1, 0)
        with np.errstate(all="ignore"):
            if self.distortion:
                a, b, valid = self.distortion.project(x, y, z)
            elif self.model.startswith(_PANORAMAS):
                a, b, valid = self._project_panorama(x, y, z)
            else:
                a, b, valid = x, y, z > 0
            u, v = self.fx * a + self.skew * b + self.cx, self.fy * b + self.cy
        valid = np.asarray(valid & np.isfinite(u) & np.isfinite(v))
        return Projection(np.stack([np.where(valid, each, np.nan) for each in (u, v)], -1), valid)

    def unproject(self, pixels: ArrayLike) -> Rays:
        """The rays that pixels (..., 2) see. Pixels that no ray reaches are invalid."""
        u, v = np.moveaxis(np.asarray(pixels, np.float64), -1, 0)
        b = (v - self.cy) / self.fy
        a = (u - self.cx - self.skew * b) / self.fx
        zero = np.zeros_like(a)
        origins = np.zeros((*a.shape, 3))
        with np.errstate(all="ignore"):
            if self.distortion:
                directions, valid = self.distortion.unproject(a, b)
            elif self.model.startswith(_PANORAMAS):
                origins, directions, valid = self._unproject_panorama(a, b)
            else:
                origins = np.stack([a, b, zero], -1)
                directions = np.stack([zero, zero, zero + 1], -1)
                valid = np.isfinite(a + b)
        valid = np.asarray(valid)
        return Rays(origins, np.where(valid[..., None], directions, np.nan), valid)

    def pixel_centres(self) -> Floats:
        """Every pixel's centre, (height, width, 2)."""
        columns, rows = (np.arange(size, dtype=np.float64) for size in (self.width, self.height))
        return np.stack(np.meshgrid(columns + 0.5, rows + 0.5), -1)

    @property
    def _eye(self) -> float:
        return {"_l": -_HALF_EYE_DISTANCE, "_r": _HALF_EYE_DISTANCE}.get(self.model[-2:], 0.0)

    def _project_panorama(self, x: Floats, y: Floats, z: Floats) -> tuple[Floats, Floats, Flags]:
        if self.model.startswith("vr180"):
            x = x - self._eye
            return np.arctan2(x, z) * 2 / np.pi, np.arctan2(y, np.hypot(x, z)) / np.pi, z > 0
        # The eye sits on a circle, and looks along its tangent.
        level = np.sqrt(x * x + z * z - self._eye**2)
        longitude = np.arctan2(x * level - z * self._eye, z * level + x * self._eye)
        return longitude / np.pi, np.arctan2(y, level) / np.pi, np.hypot(level, y) > 0

    def _unproject_panorama(self, a: Floats, b: Floats) -> tuple[Floats, Floats, Flags]:
        half = self.model.startswith("vr180")
        longitude, latitude = np.pi * a / (2 if half else 1), np.pi * b
        sine, cosine, level = np.sin(longitude), np.cos(longitude), np.cos(latitude)
        zero = np.zeros_like(a)
        origins = self._eye * np.stack(
            [zero + 1, zero, zero] if half else [cosine, zero, -sine], -1
        )
        directions = np.stack([sine * level, np.sin(latitude), cosine * level], -1)
        return origins, directions, (np.abs(a) <= 1) & (np.abs(b) <= 0.5)
