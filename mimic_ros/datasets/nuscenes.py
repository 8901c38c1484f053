"""One scene of the nuScenes tables, with all its sweeps, whose frames stay where they are."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from mimic_ros.datasets.layouts import nuscenes_names
from mimic_ros.datasets.nuscenes_tables import (
    Annotation,
    Capture,
    Mounting,
    Placed,
    Tables,
    load_tables,
)
from mimic_ros.datasets.raw_points import float_records, read_pcd
from mimic_ros.geometry.arrays import Floats, Points
from mimic_ros.geometry.poses import matrices_from_poses, normalised, usable
from mimic_ros.geometry.time import ROS_SECONDS, SECOND
from mimic_ros.geometry.track import Track, time_order
from mimic_ros.scene import model
from mimic_ros.scene.formats.calibration import PIXEL_CENTRE
from mimic_ros.scene.payload import Computed
from mimic_ros.scene.tracked import tracked_actor
from mimic_ros.util.errors import MimicError, counted, suggestion
from mimic_ros.util.files import read_file

_LIDAR_FIELDS = ("x", "y", "z", "intensity", "ring")
_ON_THE_CAR = 1.0
_RADAR_RANGE = 250.0

Note = Callable[[str], object]


def read_nuscenes(path: Path, name: str | None, note: Note) -> model.Scene:
    """The scene called `name`, or the only one. Its world is its map's."""
    scenes = nuscenes_names(path)
    if name is None and len(scenes) != 1:
        example = next(iter(scenes), "NAME")
        raise MimicError(
            f"{path}: holds {counted(len(scenes), 'scene')}; choose one, as in --scene {example}"
        )
    if name is not None and name not in scenes:
        raise MimicError(f"{path}: has no scene {name!r}; {suggestion(name, scenes)[:200]}")
    folder, token = scenes[name or next(iter(scenes))]
    try:
        return _scene(load_tables(folder), token, folder.resolve().parent, note)
    except KeyError as error:
        raise MimicError(
            f"{folder}: the tables refer to the token {error}, which they lack; download them again"
        ) from None
    except ValueError as error:
        raise MimicError(f"{folder}: {error}; download the tables again") from None


def _scene(tables: Tables, token: str, root: Path, note: Note) -> model.Scene:
    captures: list[Capture] = sorted(
        tables.captures.get(token, ()), key=lambda each: each.timestamp
    )
    present = [each for each in captures if _file(root, each).is_file()]
    if not present:
        example = f", such as {captures[0].filename}" if captures else ""
        raise MimicError(
            f"{root}: holds none of the scene's sensor files{example}; unpack them beside the tables"
        )
    if len(present) < len(captures):
        note(
            f"{len(captures) - len(present)} of the scene's {counted(len(captures), 'file')} are not there"
        )
    origin = _instant(captures[0].timestamp) // SECOND * SECOND
    groups: dict[str, list[Capture]] = defaultdict(list)
    for capture in present:
        groups[capture.calibrated_sensor_token].append(capture)
    made = sorted(
        (
            _sensor(tables, tables.mountings[key], group, root, origin)
            for key, group in groups.items()
        ),
        key=lambda each: each.name,
    )
    sensors = model.Sensors(
        cameras=[each for each in made if isinstance(each, model.Camera)],
        lidars=[each for each in made if isinstance(each, model.Lidar)] or None,
        radars=[each for each in made if isinstance(each, model.Radar)] or None,
    )
    ego = _track(
        [each.timestamp for each in captures],
        [tables.ego_poses[each.ego_pose_token] for each in captures],
    )
    vehicle = model.EgoVehicle(trajectory=model.trajectory_of(ego, origin), sensors=sensors)
    return model.Scene(
        time_origin_ns=origin, ego_vehicle=vehicle, actors=list(_actors(tables, token, origin))
    )


def _file(root: Path, capture: Capture) -> Path:
    name = os.path.normpath(capture.filename.replace("\\", "/"))
    if name.startswith(("/", "..")) or "\0" in name:
        raise ValueError(f"the file name {capture.filename[:100]!r} leads outside the data set")
    return root / name


def _instant(microseconds: float) -> int:
    if not 0 <= microseconds < ROS_SECONDS * 1e6:
        raise ValueError(f"the timestamp {microseconds} is not in microseconds")
    return round(microseconds) * 1000


def _poses(rows: Sequence[Placed]) -> Floats:
    poses = np.array([(*row.translation, *row.rotation[1:], row.rotation[0]) for row in rows])
    if not (good := usable(poses)).all():
        raise ValueError(f"the row {rows[int(good.argmin())].token} has no unit quaternion")
    return normalised(poses)


def _track(timestamps: Sequence[float], rows: Sequence[Placed]) -> Track:
    instants = np.array([_instant(each) for each in timestamps])
    return Track(instants, _poses(rows))[time_order(instants)]


def _sweep(path: Path) -> Points:
    return float_records(path, read_file(path), _LIDAR_FIELDS)


def _sensor(
    tables: Tables, mounting: Mounting, captures: Sequence[Capture], root: Path, origin: int
) -> model.Sensor:
    row = tables.sensors[mounting.sensor_token]
    extrinsics = matrices_from_poses(_poses([mounting])[0])
    frames = [
        (_file(root, each), (_instant(each.timestamp) - origin) / SECOND) for each in captures
    ]
    if row.modality == "lidar":
        clouds = [
            model.LidarPointCloudData(
                filepath=Computed(path, partial(_sweep, path)),
                timestamp=time,
                egomotion_compensated=True,
            )
            for path, time in frames
        ]
        return model.Lidar(
            id=row.token,
            name=row.channel,
            extrinsics=extrinsics,
            min_cut_off_range=_ON_THE_CAR,
            lidar_pcds_data=clouds,
        )
    if row.modality == "radar":
        scans = [
            model.RadarPointCloudData(
                filepath=Computed(path, partial(read_pcd, path)), timestamp=time
            )
            for path, time in frames
        ]
        return model.Radar(
            id=row.token,
            name=row.channel,
            extrinsics=extrinsics,
            intrinsics=model.RadarIntrinsics(range=_RADAR_RANGE),
            radar_pcds_data=scans,
        )
    images = [
        model.ImageData(filepath=path, timestamp=time, undistorded=True) for path, time in frames
    ]
    camera = model.Camera(id=row.token, name=row.channel, extrinsics=extrinsics, images_data=images)
    width, height = captures[0].width, captures[0].height
    if len(mounting.camera_intrinsic) == 3 and width and height:
        (fx, skew, cx), (_, fy, cy), _ = mounting.camera_intrinsic
        if fx > 0 and fy > 0:
            camera.camera_model = "pinhole"
            camera.intrinsics = model.CameraIntrinsics(
                fx=fx,
                fy=fy,
                cx=cx + PIXEL_CENTRE,
                cy=cy + PIXEL_CENTRE,
                skew=skew,
                width=width,
                height=height,
            )
    return camera


def _actors(tables: Tables, token: str, origin: int) -> Iterator[model.Actor]:
    instances: dict[str, list[Annotation]] = defaultdict(list)
    for box in tables.annotations.get(token, ()):
        instances[box.instance_token].append(box)
    for instance, boxes in instances.items():
        track = _track([tables.samples[box.sample_token].timestamp for box in boxes], boxes)
        sizes = np.array([box.size for box in boxes])[:, [1, 0, 2]]
        yield tracked_actor(instance, tables.labels.get(instance, ""), track, sizes, origin)
