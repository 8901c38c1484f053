"""The three calibration files of a KITTI day."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from mimic_ros.geometry.arrays import Floats
from mimic_ros.geometry.poses import inverse, matrix_from_euler
from mimic_ros.scene import model
from mimic_ros.scene.arrays import read_matrix
from mimic_ros.scene.formats.calibration import Calibration, UnusableError
from mimic_ros.scene.formats.images import ImageFile
from mimic_ros.util.errors import MimicError
from mimic_ros.util.files import read_file
from mimic_ros.util.structs import UnfitError


class _File:
    def __init__(self, path: Path) -> None:
        self.path, self._values = path, dict[str, Floats]()
        for line in read_file(path).decode("utf-8-sig", "replace").splitlines():
            key, _, text = line.partition(":")
            with suppress(ValueError):
                self._values[key.strip()] = np.array(text.split(), np.float64)

    def numbers(self, key: str, count: int) -> tuple[float, ...]:
        values = self._values.get(key, np.empty(0))
        if len(values) != count or not np.isfinite(values).all():
            raise MimicError(
                f"{self.path}: {key} is missing or not {count} numbers; download the file again"
            )
        return tuple(values.tolist())

    def transform(self, rotation: str, translation: str | None) -> Floats:
        matrix = np.eye(4)
        matrix[:3, :3] = np.reshape(self.numbers(rotation, 9), (3, 3))
        matrix[:3, 3] = self.numbers(translation, 3) if translation else 0
        try:
            return read_matrix(matrix)
        except UnfitError as error:
            raise MimicError(f"{self.path}: {rotation} {error}") from None


class KittiCalibration:
    """Whatever of the calibration lies in the drive's folder or above it."""

    def __init__(self, drive: Path, note: Callable[[str], object]) -> None:
        def find(name: str) -> _File | None:
            path = next(
                (each / name for each in (drive, drive.parent) if (each / name).is_file()), None
            )
            if path is None:
                note(f"{name} is missing; put the day's calibration files in {drive.parent}")
            return _File(path) if path else None

        self._cameras, to_camera, to_lidar = map(
            find, ("calib_cam_to_cam.txt", "calib_velo_to_cam.txt", "calib_imu_to_velo.txt")
        )
        self.lidar2imu = self._first2imu = None
        if to_lidar:
            self.lidar2imu = inverse(to_lidar.transform("R", "T"))
            self._first2imu = (
                self.lidar2imu @ inverse(to_camera.transform("R", "T")) if to_camera else None
            )
        self.synced = not drive.name.endswith("_extract")

    def camera(self, number: int, name: str, frames: list[tuple[Path, float]]) -> model.Camera:
        """A synced drive's images are rectified and an unsynced one's raw, which their size tells."""
        file, key, size = self._cameras, f"_0{number}", ImageFile(frames[0][0]).header[1:3]
        rectified = size != file.numbers(f"S{key}", 2) if file else self.synced
        images = [
            model.ImageData(filepath=path, timestamp=time, undistorded=rectified)
            for path, time in frames
        ]
        camera = model.Camera(id=number, name=name, images_data=images)
        if file is None:
            return camera
        width, height = map(int, file.numbers(f"S_rect{key}" if rectified else f"S{key}", 2))
        calibration = Calibration(
            width,
            height,
            "plumb_bob",
            file.numbers(f"D{key}", 5),
            file.numbers(f"K{key}", 9),
            (),
            file.numbers(f"P_rect{key}", 12),
        )
        if rectified:
            camera2first = inverse(file.transform("R_rect_00", None)) @ matrix_from_euler(
                calibration.baseline()
            )
        else:
            camera2first = inverse(file.transform(f"R{key}", f"T{key}"))
        camera.extrinsics = None if self._first2imu is None else self._first2imu @ camera2first
        try:
            # The extrinsics hold the baseline, and the images are no pair of ROS's.
            return replace(
                calibration.applied(camera, size, rectified=rectified), rectification=None
            )
        except UnusableError as error:
            raise MimicError(
                f"{file.path}: camera {number} {error}; use the calibration of the drive's own day"
            ) from None
