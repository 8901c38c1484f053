"""A camera at one image, which projects points through its lens and its rolling shutter."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from mimic_ros.geometry.arrays import Floats, Integers
from mimic_ros.geometry.lens import Lens
from mimic_ros.geometry.poses import inverse, matrices_from_poses, transformed
from mimic_ros.geometry.time import to_nanoseconds
from mimic_ros.scene.mounts import Mount

# For each direction of a readout: the pixel coordinate that tells the time, and its sign.
_DIRECTIONS = {
    "top_to_bottom": (1, 1),
    "bottom_to_top": (1, -1),
    "left_to_right": (0, 1),
    "right_to_left": (0, -1),
}
_KNOTS = np.linspace(-0.5, 0.5, 9)  # Shares of the readout at which the camera's pose is looked up.
_ROUNDS = 6


class ImagePoints(NamedTuple):
    """The points that lie in an image: their pixels (N, 2), depths, and rows in the cloud.

    A depth is along the optical axis; for a fisheye or a panorama, it is the distance.
    """

    pixels: Floats
    depths: Floats
    indices: Integers


class Exposure:
    """`world2camera` holds at the image's timestamp, which is its middle row's."""

    def __init__(
        self, lens: Lens, mount: Mount, instant: int, camera2world: Floats, shutter: object
    ) -> None:
        self.lens, self.world2camera = lens, inverse(camera2world)
        self._rows: tuple[int, int, Floats] | None = None
        if isinstance(shutter, Mapping) and (
            direction := _DIRECTIONS.get(str(shutter.get("direction")))
        ):
            seconds = shutter.get("readout_time")
            if isinstance(seconds, float | int) and 0 < seconds < 1:
                poses, known = mount.to_world(instant + to_nanoseconds(_KNOTS * seconds))
                middle2rows = np.linalg.solve(matrices_from_poses(poses), camera2world[None])
                self._rows = (
                    *direction,
                    np.where(known[:, None, None], middle2rows, np.eye(4))[:, :3],
                )

    def pixels(self, local: Floats) -> tuple[Floats, Floats]:
        """For points (N, 3) in the camera's frame: their pixels or NaN, and the points as their own rows saw them."""
        pixels, seen = self.lens.project(local).pixels, local
        if self._rows:
            axis, sign, matrices = self._rows
            size = (self.lens.width, self.lens.height)[axis]
            # A point's row tells when it was seen, and that in turn moves it a little.
            for _ in range(_ROUNDS):
                share = np.nan_to_num(sign * (pixels[:, axis] / size - 0.5)).clip(-0.5, 0.5)
                place = (share + 0.5) * (len(_KNOTS) - 1)
                before = np.minimum(place.astype(np.intp), len(_KNOTS) - 2)
                own = matrices[before] + (place - before)[:, None, None] * (
                    matrices[before + 1] - matrices[before]
                )
                seen = np.einsum("nij,nj->ni", own[:, :, :3], local) + own[:, :, 3]
                pixels = self.lens.project(seen).pixels
        return pixels, seen

    def project(self, points: Floats, points2world: Floats) -> ImagePoints:
        """The points (N, 3) that the image shows."""
        lens, matrix = self.lens, self.world2camera @ points2world
        is_perspective = lens.distortion is not None and not lens.distortion.fisheye
        local = transformed(matrix, points)
        # Most of a sweep lies behind or beside a camera, and need not go through its lens.
        if is_perspective and not self._rows:
            reach = (
                np.inf
                if lens.distortion and lens.distortion.terms
                else (max(abs(lens.cx), abs(lens.width - lens.cx)) + abs(lens.skew) * 10) / lens.fx
            )
            rows = np.flatnonzero(np.abs(local[:, 0]) / reach < local[:, 2])
        else:
            rows = np.flatnonzero(local[:, 2] > (-1 if is_perspective else -np.inf))
        pixels, seen = self.pixels(local.T.take(rows, axis=1).T)
        across, down = pixels.T
        inside = np.flatnonzero(
            (across >= 0) & (across < lens.width) & (down >= 0) & (down < lens.height)
        )
        is_planar = is_perspective or lens.model == "orthophoto"
        depths = seen[:, 2][inside] if is_planar else np.linalg.norm(seen[inside], axis=1)
        return ImagePoints(pixels.take(inside, axis=0), depths, rows[inside])
