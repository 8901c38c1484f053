"""True pinhole images from any camera model that has a centre of projection."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import count
from typing import Annotated, Any, cast

import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import replace

from mimic_ros.geometry.arrays import Floats, Pixels
from mimic_ros.geometry.lens import Lens
from mimic_ros.scene.edits.sensors import map_sensors
from mimic_ros.scene.formats.calibration import PIXEL_CENTRE, nearest_rotation
from mimic_ros.scene.formats.images import ImageFile, Lossy
from mimic_ros.scene.model import Camera, CameraIntrinsics, File, Scene, Sensor
from mimic_ros.scene.payload import Computed
from mimic_ros.scene.stereo import rectifications
from mimic_ros.util.threads import shared_cache

_FAR = 1e9  # Stereo panoramas are seen from far away, where their two eyes are one.
_PANORAMA_VIEW = 90.0
_ROWS_AT_ONCE = 32
_NOWHERE = -16.0


class View(Struct, kw_only=True):
    """The pinhole to rectify to. What is left out follows from the camera."""

    fov_degrees: Annotated[float, Meta(gt=0, le=170)] | None = None  # Across the width.
    width: Annotated[int, Meta(ge=1, le=16384)] | None = None
    height: Annotated[int, Meta(ge=1, le=16384)] | None = None


def rectify(
    scene: Scene,
    views: Sequence[View | None],
    pairs: Mapping[int, int],
    note: Callable[[str], object],
) -> Scene:
    """The scene with pinhole cameras. `views` runs parallel to its sensors.

    `pairs` gives the index of the left camera for each right one. A pair gets one image plane.
    """
    cameras, warps = scene.ego_vehicle.sensors.cameras, dict[str, _Warp]()
    targets: dict[int, tuple[Lens, Floats]] = {}
    for index, camera in enumerate(cameras):
        if (lens := camera.lens()) and not (cause := _why_not(lens)):
            targets[index] = pinhole_for(lens, views[index] or View()), np.eye(3)
        else:
            note(
                f"{camera.name} {cause if lens else 'is uncalibrated'}, so its images pass through unrectified"
            )
    for right, left in pairs.items():
        if right in targets and left in targets:
            target, view = targets[left][0], views[left] or views[right]
            plain = rectifications(cameras[left], cameras[right])
            lens = pinhole_for(cameras[left].lens() or target, view) if view else None
            for index, each in zip(
                (left, right),
                rectifications(cameras[left], cameras[right], lens) if lens else plain,
                strict=True,
            ):
                fx, _, cx, _, _, fy, cy = each.projection[:7]
                size = (lens or target).width, (lens or target).height
                pinhole = Lens("pinhole", fx, fy, cx + PIXEL_CENTRE, cy + PIXEL_CENTRE, *size)
                targets[index] = pinhole, nearest_rotation(each.rotation)
    numbers = count()

    def edit(camera: Sensor) -> Sensor:
        target = targets.get(next(numbers))
        return (
            _rectified(camera, *target, warps) if target and isinstance(camera, Camera) else camera
        )

    return map_sensors(scene, edit)


def _why_not(lens: Lens) -> str | None:
    if lens.model == "orthophoto":
        return "is an orthophoto"
    return "is over 32767 pixels wide" if max(lens.width, lens.height) >= 2**15 else None


def _rectified(
    camera: Camera, target: Lens, raw2rectified: Floats, warps: dict[str, "_Warp"]
) -> Camera:
    chosen, images = {}, []
    for flag in (False, True):
        source = camera.lens(undistorted=flag) or target
        key = repr((source, target, raw2rectified.tolist()))
        chosen[flag] = warps.setdefault(key, _Warp(source, target, raw2rectified))
    for image in camera.images_data:
        warp, path = chosen[image.undistorded], image.filepath
        if warp.needed:
            path = Computed(path, partial(warp.apply, path, camera.intrinsics), slow=True)
        images.append(replace(image, filepath=path, undistorded=True))
    numbers = {name: getattr(target, name) for name in CameraIntrinsics.__struct_fields__}
    camera = replace(
        camera,
        camera_model="pinhole",
        intrinsics=CameraIntrinsics(**numbers),
        distortion_parameters=None,
        rectification=None,
        images_data=images,
    )
    if not np.array_equal(raw2rectified, np.eye(3)):
        turn = np.eye(4)
        turn[:3, :3] = raw2rectified.T
        camera.extrinsics = None if camera.extrinsics is None else camera.extrinsics @ turn
        if camera.trajectory:
            camera.trajectory = replace(
                camera.trajectory, object2world=camera.trajectory.object2world @ turn
            )
    return camera


def pinhole_for(lens: Lens, view: View) -> Lens:
    """By default a lens keeps its size and its sharpness at the centre; a panorama shows 90°."""
    if lens.distortion:
        focal, width, height, angle = lens.fx, lens.width, lens.height, view.fov_degrees
    else:
        focal = lens.fx / math.pi * (2 if lens.model.startswith("vr180") else 1)
        angle = view.fov_degrees or _PANORAMA_VIEW
        width = min(max(round(2 * focal * math.tan(math.radians(angle) / 2)), 4), lens.width)
        height = width * 3 // 4
    scale = view.width / width if view.width else view.height / height if view.height else 1.0
    size = view.width or max(round(width * scale), 1), view.height or max(round(height * scale), 1)
    if angle:
        focal = size[0] / 2 / math.tan(math.radians(angle) / 2)
        return Lens("pinhole", focal, focal, size[0] / 2, size[1] / 2, *size)
    if size == (width, height):
        return Lens("pinhole", lens.fx, lens.fy, lens.cx, lens.cy, *size)
    centre = lens.cx * scale, (lens.cy - height / 2) * scale + size[1] / 2
    return Lens("pinhole", lens.fx * scale, lens.fy * scale, *centre, *size)


class _Warp:
    def __init__(self, source: Lens, target: Lens, raw2rectified: Floats) -> None:
        self._source, self._target, self._turn = source, target, raw2rectified
        self._turns = not np.array_equal(raw2rectified, np.eye(3))
        numbers = CameraIntrinsics.__struct_fields__
        self.needed = (
            self._turns
            or not source.is_pinhole
            or any(getattr(source, name) != getattr(target, name) for name in numbers)
        )
        self._maps = shared_cache(self._compute, 1)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Warp, (self._source, self._target, self._turn)

    def _compute(self) -> Any:
        import cv2

        source, target = self._source, self._target
        seen = np.empty((target.height, target.width, 2), np.float32)
        size = np.array([source.width, source.height])
        across = (np.arange(target.width) + 0.5 - target.cx) / target.fx
        for top in range(0, target.height, _ROWS_AT_ONCE):
            down = (
                np.arange(top, min(top + _ROWS_AT_ONCE, target.height)) + 0.5 - target.cy
            ) / target.fy
            rays = np.moveaxis(
                np.array(np.broadcast_arrays(across, down[:, None], 1.0)) * _FAR, 0, -1
            )
            u, v = np.moveaxis(
                source.project(rays @ self._turn if self._turns else rays).pixels, -1, 0
            )
            inside = (u >= 0) & (u <= size[0]) & (v >= 0) & (v <= size[1])
            for axis, values in enumerate((u, v)):
                # OpenCV counts from the first pixel's centre. The outer half pixel takes that pixel.
                seen[top : top + len(down), :, axis] = np.where(
                    inside, (values - 0.5).clip(0, size[axis] - 1), _NOWHERE
                )
        return cv2.convertMaps(seen, None, cv2.CV_16SC2)  # type: ignore[call-overload]

    def apply(self, path: File, intrinsics: CameraIntrinsics | None) -> Pixels | Lossy:
        import cv2

        image = ImageFile(path, intrinsics)
        stored = image.pixels()
        whole, fractions = self._maps()
        pixels = cast("Pixels", cv2.remap(stored, whole, fractions, cv2.INTER_LINEAR))
        return Lossy(pixels) if image.header.codec == "jpeg" else pixels
