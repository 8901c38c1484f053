"""A camera's calibration as ROS states it, in a CameraInfo or a camera_calibration file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from mimic_ros.geometry.arrays import Floats
from mimic_ros.geometry.lens import Lens
from mimic_ros.scene.model import (
    Camera,
    CameraIntrinsics,
    CameraModel,
    DistortionParameters,
    Rectification,
)
from mimic_ros.util.errors import MimicError
from mimic_ros.util.yaml_text import read_yaml

PIXEL_CENTRE = 0.5  # MIMIC's first pixel is centred on 0.5, and ROS's on 0.
PERSPECTIVE_TERMS = ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6", "s1", "s2", "s3", "s4")
FISHEYE_TERMS = ("k1", "k2", "k3", "k4")

_PERSPECTIVE_NAMES = (
    "plumb_bob",
    "rational_polynomial",
    "radtan",
    "brown_conrady",
    "pinhole",
    "none",
    "",
)
_FISHEYE_NAMES = ("equidistant", "fisheye", "kannala_brandt", "kannala_brandt4", "opencv_fisheye")


class UnusableError(Exception):
    """A calibration that does not describe these images. The message says why."""


@dataclass(frozen=True)
class Calibration:
    """K and D describe the raw image, and P the rectified one, both unbinned and whole."""

    width: int
    height: int
    model: str
    d: tuple[float, ...]
    k: tuple[float, ...]
    r: tuple[float, ...]
    p: tuple[float, ...]
    binning: tuple[int, int] = (1, 1)
    region: tuple[int, int, int, int] = (0, 0, 0, 0)  # x, y, width, height; zeros for all of it.

    def applied(self, camera: Camera, size: tuple[int, int], *, rectified: bool) -> Camera:
        """The camera with this calibration, for images of `size`."""
        # A rectified image with no P has kept K.
        matrix = self.p[:3] + self.p[4:7] if rectified and self.p[0] else self.k[:6]
        fx, skew, cx, _, fy, cy = matrix
        if not (fx > 0 and fy > 0 and np.isfinite([*matrix, *self.d]).all()):
            raise UnusableError("says that the camera is uncalibrated")
        (left, top, width, height), (across, down) = self.region, self.binning
        expected = ((width or self.width) // across, (height or self.height) // down)
        if size != expected and (self.width or self.height):
            if size != (self.width, self.height) or (left, top) != (0, 0):
                raise UnusableError("is for {}x{} images, not {}x{}".format(*expected, *size))
            across = down = 1  # The driver has scaled its numbers already.
        intrinsics = CameraIntrinsics(
            fx=fx / across,
            fy=fy / down,
            cx=(cx + PIXEL_CENTRE - left) / across,
            cy=(cy + PIXEL_CENTRE - top) / down,
            skew=skew / across,
            width=size[0],
            height=size[1],
        )
        model, distortion = ("pinhole", None) if rectified else self._distortion()
        return replace(
            camera,
            camera_model=model,
            intrinsics=intrinsics,
            distortion_parameters=distortion,
            rectification=self._rectification((left, top), (across, down), rectified=rectified),
        )

    def _rectification(
        self, corner: tuple[int, int], binning: tuple[int, int], *, rectified: bool
    ) -> Rectification | None:
        """R and P for the images as they are stored, unless they say no more than the intrinsics."""
        rotation = np.eye(3).ravel() if rectified else np.array(self.r, np.float64)
        projection = np.reshape(self.p, (3, 4)).astype(np.float64)
        plain = projection[:, :3] if rectified else np.reshape(self.k, (3, 3))
        if len(rotation) != 9 or not (
            projection[0, 0] > 0 and np.isfinite([*rotation, *self.p]).all()
        ):
            return None
        unturned = not rotation.any() or np.array_equal(rotation, np.eye(3).ravel())
        if unturned and np.array_equal(projection, np.column_stack([plain, np.zeros(3)])):
            return None
        for axis, (start, factor) in enumerate(zip(corner, binning, strict=True)):
            if start or factor > 1:
                projection[axis] += ((PIXEL_CENTRE - start) - PIXEL_CENTRE * factor) * projection[2]
                projection[axis] /= factor
        return Rectification(rotation=rotation.tolist(), projection=projection.ravel().tolist())

    def _distortion(self) -> tuple[CameraModel, DistortionParameters | None]:
        name = self.model.strip().lower()
        if not name and any(self.d):
            raise UnusableError("has distortion terms, but does not name their model")
        fisheye = name in _FISHEYE_NAMES
        order = FISHEYE_TERMS if fisheye else PERSPECTIVE_TERMS
        if not (fisheye or name in _PERSPECTIVE_NAMES) or any(self.d[len(order) :]):
            raise UnusableError(
                f"uses {self.model[:40]!r} with {len(self.d)} terms, which MIMIC has no model for"
            )
        terms = DistortionParameters(
            **{term: value for term, value in zip(order, self.d, strict=False) if value}
        )
        if fisheye:
            return "opencv_fisheye", terms
        return ("opencv", terms) if any(self.d) else ("pinhole", None)

    def rectified_to_raw(self) -> Floats:
        """R's inverse as a transform."""
        matrix = np.eye(4)
        matrix[:3, :3] = nearest_rotation(self.r).T
        return matrix

    def baseline(self) -> Floats:
        """Where P puts this camera, in the rectified frame of its pair's first camera."""
        projection = np.reshape(self.p, (3, 4))
        if not (np.abs(projection) < 1e9).all() or abs(np.linalg.det(projection[:, :3])) < 1e-9:
            return np.zeros(3)
        return np.asarray(-np.linalg.solve(projection[:, :3], projection[:, 3]))


def camera_matrix(lens: Lens) -> Floats:
    """A lens's K, as ROS counts pixels."""
    cx, cy = lens.cx - PIXEL_CENTRE, lens.cy - PIXEL_CENTRE
    return np.array([[lens.fx, lens.skew, cx], [0, lens.fy, cy], [0, 0, 1]])


def nearest_rotation(numbers: Sequence[float]) -> Floats:
    """A CameraInfo's R made exact; identity where it is no rotation."""
    rotation = np.reshape(numbers, (3, 3))
    if (
        (np.abs(rotation) < 2).all()
        and np.allclose(rotation @ rotation.T, np.eye(3), atol=0.01)
        and np.linalg.det(rotation) > 0
    ):
        left, _, right = np.linalg.svd(rotation)
        return np.asarray(left @ right)
    return np.eye(3)


def read_calibration(path: Path) -> Calibration:
    """A YAML file as camera_calibration writes it."""
    content: Any = read_yaml(path)
    key = ""

    def numbers(
        name: str, count: int | None, default: tuple[float, ...] | None = None
    ) -> tuple[float, ...]:
        nonlocal key
        key, value = name, content.get(name)
        if value is None and default is not None:
            return default
        values = np.array(value["data"] if isinstance(value, dict) else value, np.float64).ravel()
        if len(values) != (count or len(values)) or not np.isfinite(values).all():
            raise ValueError
        return tuple(values.tolist())

    try:
        return Calibration(
            width=int(numbers("image_width", 1)[0]),
            height=int(numbers("image_height", 1)[0]),
            model=str(content.get("distortion_model") or "plumb_bob"),
            k=numbers("camera_matrix", 9),
            d=numbers("distortion_coefficients", None),
            r=numbers("rectification_matrix", 9, (0,) * 9),
            p=numbers("projection_matrix", 12, (0,) * 12),
        )
    except (AttributeError, KeyError, TypeError, ValueError):
        raise MimicError(
            f"{path}: {key} is missing or malformed; give a camera_calibration file"
        ) from None
