"""Recognises data sets by their folders. It imports nothing slow."""

from contextlib import suppress
from pathlib import Path

from mimic_ros.util.errors import MimicError

KITTI_STREAMS = ("oxts", "velodyne_points", *(f"image_0{number}" for number in range(4)))


def kitti_drives(folder: Path) -> list[Path]:
    """The folder itself if it is a drive, or the drives of a day or of several days."""
    if any((folder / name / "timestamps.txt").is_file() for name in KITTI_STREAMS):
        return [folder]
    return sorted(
        each
        for pattern in ("*_drive_*", "20??_??_??/*_drive_*")
        for each in folder.glob(pattern)
        if kitti_drives(each) == [each]
    )


def table_folders(path: Path) -> list[Path]:
    """The folders of tables that a path stands for: itself, or its `v1.0-*` versions."""
    folder = path.parent if path.name == "scene.json" else path
    return [
        each
        for each in (folder, *sorted(folder.glob("v[0-9]*")))
        if (each / "sample_data.json").is_file()
    ]


def nuscenes_names(path: Path) -> dict[str, tuple[Path, str]]:
    """The folder of tables and the token of each scene under `path`. A full version beats `mini`."""
    from mimic_ros.datasets.nuscenes_tables import scene_names

    versions = sorted(table_folders(path), key=lambda each: "mini" not in each.name)
    return {
        name: (folder, token) for folder in versions for name, token in scene_names(folder).items()
    }


def expand(path: Path, scene_name: str | None) -> list[tuple[Path, str | None]]:
    """The sources that a path stands for in a batch: itself, or the scenes or drives in it."""
    with suppress(MimicError, OSError):  # It then fails in its turn, and is reported there.
        if table_folders(path):
            return [(path, name) for name in ([scene_name] if scene_name else nuscenes_names(path))]
        return [(each, None) for each in kitti_drives(path) or [path]]
    return [(path, None)]
