"""True pinhole images from any camera model that has a centre of projection."""

import math
from collections.abc import Callable, Sequence
from functools import cache, partial
from threading import Lock
from typing import Annotated, Any, cast

import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import replace

from mimic_ros.geometry.arrays import Pixels
from mimic_ros.geometry.lens import Lens
from mimic_ros.scene.edits.sensors import map_sensors
from mimic_ros.scene.formats.images import ImageFile, Lossy
from mimic_ros.scene.model import Camera, CameraIntrinsics, File, Scene, Sensor
from mimic_ros.scene.payload import Computed

_FAR = 1e9  # Stereo panoramas are seen from far away, where their two eyes are one.
_PANORAMA_VIEW = 90.0
_ROWS_AT_ONCE = 32
_NOWHERE = -16.0


class View(Struct, kw_only=True):
    """The pinhole to rectify to. What is left out follows from the camera."""

    fov_degrees: Annotated[float, Meta(gt=0, le=170)] | None = None  # Across the width.
    width: Annotated[int, Meta(ge=1, le=16384)] | None = None
    height: Annotated[int, Meta(ge=1, le=16384)] | None = None


def rectify(scene: Scene, views: Sequence[View | None], note: Callable[[str], object]) -> Scene:
    """The scene with pinhole cameras. `views` runs parallel to its sensors."""
    wishes, warps = iter(views), dict[str, _Warp]()

    def edit(camera: Sensor) -> Sensor:
        view = next(wishes) or View()
        if not isinstance(camera, Camera):
            return camera
        lens = camera.lens()
        if lens is None or lens.model == "orthophoto" or max(lens.width, lens.height) >= 2**15:
            cause = (
                "is uncalibrated"
                if lens is None
                else "is an orthophoto"
                if lens.model == "orthophoto"
                else "is over 32767 pixels wide"
            )
            note(f"{camera.name} {cause}, so its images pass through unrectified")
            return camera
        target, images = pinhole_for(lens, view), []
        sources = {flag: camera.lens(undistorted=flag) or lens for flag in (False, True)}
        chosen = {
            flag: warps.setdefault(repr((each, target)), _Warp(each, target))
            for flag, each in sources.items()
        }
        for image in camera.images_data:
            warp, path = chosen[image.undistorded], image.filepath
            if warp.needed:
                path = Computed(path, partial(warp.apply, path, camera.intrinsics), slow=True)
            images.append(replace(image, filepath=path, undistorded=True))
        numbers = {name: getattr(target, name) for name in CameraIntrinsics.__struct_fields__}
        return replace(
            camera,
            camera_model="pinhole",
            intrinsics=CameraIntrinsics(**numbers),
            distortion_parameters=None,
            images_data=images,
        )

    return map_sensors(scene, edit)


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
    def __init__(self, source: Lens, target: Lens) -> None:
        self._source, self._target, self._lock = source, target, Lock()
        plain = source.distortion and not (source.distortion.terms or source.distortion.fisheye)
        numbers = CameraIntrinsics.__struct_fields__
        self.needed = not plain or any(
            getattr(source, name) != getattr(target, name) for name in numbers
        )
        self._maps = cache(self._compute)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Warp, (self._source, self._target)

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
            u, v = np.moveaxis(source.project(rays).pixels, -1, 0)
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
        with self._lock:
            whole, fractions = self._maps()
        pixels = cast("Pixels", cv2.remap(stored, whole, fractions, cv2.INTER_LINEAR))
        return Lossy(pixels) if image.header.codec == "jpeg" else pixels
