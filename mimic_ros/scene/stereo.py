"""The common image plane of a stereo pair, as CameraInfo's R and P state it."""

import dataclasses

import numpy as np

from mimic_ros.geometry.arrays import Floats
from mimic_ros.geometry.lens import Lens
from mimic_ros.scene.formats.calibration import camera_matrix
from mimic_ros.scene.model import Camera, Rectification
from mimic_ros.util.errors import MimicError

_PARALLEL = 1e-4  # Radians; and pixels that focal lengths and rows may differ by.
_LEVEL = 0.01  # How far the baseline may leave the image's x axis.


def rectifications(
    left: Camera, right: Camera, lens: Lens | None = None
) -> tuple[Rectification, Rectification]:
    """The recorded ones, or else from the extrinsics. `lens` asks for that pinhole for both."""
    first, second = left.lens(), right.lens()
    if first is None or second is None or left.extrinsics is None or right.extrinsics is None:
        raise MimicError(
            f"cameras.{right.name}.stereo_left: both cameras need a calibration and extrinsics; supply them"
        )
    right2left: Floats = np.linalg.solve(left.extrinsics, right.extrinsics).astype(float)
    turn, baseline = right2left[:3, :3], right2left[:3, 3]
    if baseline[0] <= np.abs(baseline[1:]).max():
        raise MimicError(
            f"cameras.{right.name}.stereo_left: {left.name} is not to its left, but at "
            f"{(-baseline).round(3).tolist()} m in optical axes; put the key on the right camera"
        )
    if lens is None and right.rectification and _fits(right.rectification, baseline):
        return left.rectification or _rectification(
            np.eye(3), first, np.zeros(3)
        ), right.rectification
    if lens is None and _are_rectified(left, right, turn, baseline):
        return _rectification(np.eye(3), first, np.zeros(3)), _rectification(
            np.eye(3), second, baseline
        )
    across = baseline / np.linalg.norm(baseline)
    down = np.cross(turn[:, 2] + (0, 0, 1), across)
    down /= np.linalg.norm(down)
    left2plane = np.array([across, down, np.cross(across, down)])
    lens, offset = lens or first, np.array([np.linalg.norm(baseline), 0, 0])
    return _rectification(left2plane, lens, np.zeros(3)), _rectification(
        left2plane @ turn, lens, offset
    )


def _fits(recorded: Rectification, baseline: Floats) -> bool:
    """Whether P's baseline is still that of the extrinsics, which a user may have corrected."""
    focal, _, _, shift = recorded.projection[:4]
    return bool(focal > 0 and abs(-shift / focal / np.linalg.norm(baseline) - 1) < _LEVEL)


def _are_rectified(left: Camera, right: Camera, turn: Floats, baseline: Floats) -> bool:
    lenses = [
        each.lens(undistorted=bool(each.images_data) and each.images_data[0].undistorded)
        for each in (left, right)
    ]
    if not all(each and each.is_pinhole for each in lenses):
        return False
    rows = [(each.fx, each.fy, each.cy) for each in lenses if each]
    is_parallel = (
        np.abs(turn - np.eye(3)).max() < _PARALLEL
        and np.abs(np.subtract(rows[0], rows[1])).max() < _PARALLEL
    )
    return bool(is_parallel and np.abs(baseline[1:]).max() < _LEVEL * baseline[0])


def _rectification(rotation: Floats, lens: Lens, offset: Floats) -> Rectification:
    matrix = camera_matrix(dataclasses.replace(lens, skew=0.0))
    projection = np.column_stack([matrix, -matrix @ offset]) + 0.0
    return Rectification(rotation=rotation.ravel().tolist(), projection=projection.ravel().tolist())


def without_baseline(recorded: Rectification) -> Rectification:
    """For a right camera that is sent alone, in a frame that has the baseline already."""
    projection = np.reshape(recorded.projection, (3, 4)) * (1, 1, 1, 0) + 0.0
    return Rectification(rotation=recorded.rotation, projection=projection.ravel().tolist())
