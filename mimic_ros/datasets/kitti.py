"""A KITTI raw drive, synced or unsynced, as a scene whose frames stay where they are."""

import io
import math
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from mimic_ros.datasets.kitti_calibration import KittiCalibration
from mimic_ros.datasets.layouts import KITTI_STREAMS
from mimic_ros.datasets.navigation import fix_topic, imu_topic
from mimic_ros.datasets.raw_points import float_records
from mimic_ros.geometry.arrays import Floats, Points
from mimic_ros.geometry.geodesy import local_frames
from mimic_ros.geometry.poses import compose, matrix_from_euler, poses_from_matrices, rotate, usable
from mimic_ros.geometry.time import ROS_SECONDS, SECOND
from mimic_ros.geometry.track import NO_TRACK, Track, time_order
from mimic_ros.scene import model
from mimic_ros.scene.extra_topics import ExtraTopic, ExtraTopics, RecordedFrames
from mimic_ros.scene.payload import Computed
from mimic_ros.scene.tracked import tracked_actor
from mimic_ros.util.errors import MimicError, counted, reading
from mimic_ros.util.files import read_file

_CAMERAS = ("gray_left", "gray_right", "color_left", "color_right")
_FIELDS = ("x", "y", "z", "intensity")
_OXTS_VALUES = 20  # Up to the angular rates.
# The nominal figures of the Velodyne HDL-64E.
_VELODYNE = model.LidarIntrinsics(
    lidar_type="rotating",
    rotation_type="clockwise",
    vertical_fov=math.radians(26.8),
    horizontal_fov=2 * math.pi,
    horizontal_resolution=math.radians(0.18),
    vertical_resolution=model.VerticalResolution(vertical_resolution=math.radians(0.42)),
    max_range=120.0,
    min_range=0.9,
)
_ON_THE_CAR = 2.5

Note = Callable[[str], object]


def read_kitti(drive: Path, note: Note) -> model.Scene:
    """The vehicle frame is the IMU's, and the world is east-north-up about its first position."""
    drive = drive.resolve()
    stamps = {name: _stamps(drive / name / "timestamps.txt") for name in KITTI_STREAMS}
    files = {name: _present(drive / name, stamps[name], note) for name in KITTI_STREAMS}
    if not any(files.values()):
        raise MimicError(
            f"{drive}: holds none of the files that its timestamps list; download the drive again"
        )
    origin = (
        min(stamps[name][index] for name, present in files.items() for index in present)
        // SECOND
        * SECOND
    )

    def frames(name: str) -> Iterator[tuple[Path, float]]:
        return (
            (path, (stamps[name][index] - origin) / SECOND) for index, path in files[name].items()
        )

    calibration = KittiCalibration(drive, note)
    cameras = [
        calibration.camera(number, name, list(frames(f"image_0{number}")))
        for number, name in enumerate(_CAMERAS)
        if files[f"image_0{number}"]
    ]
    clouds = [
        model.LidarPointCloudData(
            filepath=Computed(path, partial(_sweep, path), slow=path.suffix == ".txt"),
            timestamp=time,
            egomotion_compensated=False,
            has_missing_points=False,
        )
        for path, time in frames("velodyne_points")
    ]
    lidar = model.Lidar(
        id=4,
        name="velodyne",
        intrinsics=_VELODYNE,
        extrinsics=calibration.lidar2imu,
        min_cut_off_range=_ON_THE_CAR,
        lidar_pcds_data=clouds,
    )
    ego, velocities, place, extras = _oxts(files["oxts"], stamps["oxts"], note)
    sensors = model.Sensors(cameras=cameras, lidars=[lidar] if clouds else None)
    return model.Scene(
        time_origin_ns=origin,
        geodetic_origin=place,
        extra_topics=ExtraTopics(drive, extras, RecordedFrames("map", "base_link"))
        if extras
        else None,
        ego_vehicle=model.EgoVehicle(
            trajectory=model.trajectory_of(ego, origin, *velocities), sensors=sensors
        ),
        actors=list(
            _tracklets(
                drive / "tracklet_labels.xml",
                stamps["velodyne_points"],
                ego,
                calibration,
                origin,
                note,
            )
        ),
    )


def _stamps(path: Path) -> dict[int, int]:
    """Each frame's time, read as UTC. KITTI leaves the line of a lost frame empty."""
    if not path.is_file():
        return {}
    with reading(path):
        lines = path.read_text("utf-8-sig", "replace").splitlines()
    stamps = {}
    for index, line in enumerate(lines):
        try:
            if line.strip():
                stamps[index] = int(np.datetime64(line.strip(), "ns").astype(np.int64))
        except ValueError:
            stamps[index] = -1
        if not 0 <= stamps.get(index, 0) < ROS_SECONDS * SECOND:
            raise MimicError(
                f"{path}: line {index + 1} is not a date and time; download the file again"
            )
    return stamps


def _present(stream: Path, stamps: dict[int, int], note: Note) -> dict[int, Path]:
    with reading(stream):
        there = {
            int(each.stem): each
            for each in sorted(stream.glob("data/*"), reverse=True)
            if each.stem.isdecimal()
            and each.suffix in (".png", ".jpg", ".bin", ".txt")
            and each.stat().st_size
        }
    if missing := len(stamps.keys() - there.keys()):
        note(f"{stream.name}: {missing} of {counted(len(stamps), 'frame')} are not there")
    if untimed := len(there.keys() - stamps.keys()):
        note(
            f"{stream.name}: {counted(untimed, 'file')} left out, which timestamps.txt has no time for"
        )
    return {index: there[index] for index in stamps if index in there}


def _sweep(path: Path) -> Points:
    data = read_file(path)
    if path.suffix == ".txt":
        try:
            data = np.loadtxt(io.BytesIO(data), "<f4", usecols=range(4), ndmin=2).tobytes()
        except (ValueError, IndexError):
            raise MimicError(
                f"{path}: is not four numbers a line; download the file again"
            ) from None
    return float_records(path, data, _FIELDS)


def _oxts(
    files: dict[int, Path], stamps: dict[int, int], note: Note
) -> tuple[Track, tuple[Floats, ...], model.GeodeticOrigin | None, list[ExtraTopic]]:
    if not files:
        return NO_TRACK, (), None, []
    values = np.empty((len(files), _OXTS_VALUES))
    for row, path in enumerate(files.values()):
        try:
            values[row] = read_file(path).split()[:_OXTS_VALUES]
        except ValueError:
            values[row] = np.nan
        if (
            not (np.abs(values[row]) < 1e5).all()
            or abs(values[row, 0]) > 90
            or abs(values[row, 1]) > 180
        ):
            raise MimicError(
                f"{path}: is not an OXTS record; download the file again, or remove it"
            )
    instants = np.array([stamps[index] for index in files])
    if len(rows := time_order(instants)) < len(instants):
        note(f"oxts: {counted(len(instants) - len(rows), 'record')} left out, which repeat a time")
    values, (latitude, longitude, altitude) = values[rows], values[rows[0], :3].tolist()
    level = local_frames(values[:, :3], (latitude, longitude, altitude))
    attitudes = poses_from_matrices(
        np.array([matrix_from_euler((0, 0, 0), each) for each in values[:, 3:6]])
    )
    poses = compose(level, attitudes)
    velocities = rotate(level, values[:, [7, 6, 10]]), rotate(poses, values[:, 17:20])
    return (
        Track(instants[rows], poses),
        velocities,
        model.GeodeticOrigin(latitude=latitude, longitude=longitude, altitude=altitude),
        [
            imu_topic(
                "/oxts/imu",
                "base_link",
                instants[rows],
                np.hstack([attitudes[:, 3:], values[:, 17:20], values[:, 11:14]]),
            ),
            fix_topic("/oxts/fix", "base_link", instants[rows], values[:, :3]),
        ],
    )


def _tracklets(
    path: Path,
    stamps: dict[int, int],
    ego: Track,
    calibration: KittiCalibration,
    origin: int,
    note: Note,
) -> Iterator[model.Actor]:
    if not path.is_file():
        return
    lidar2imu = calibration.lidar2imu
    if lidar2imu is None or not len(ego) or not calibration.synced:
        note(f"{path.name} is left out: it needs a synced drive with its calibration and OXTS")
        return
    try:
        tracklets = ElementTree.fromstring(read_file(path)).findall("tracklets/item")
        for number, tracklet in enumerate(tracklets):
            size = np.array([[float(tracklet.findtext(key, "")) for key in "lwh"]])
            boxes = enumerate(
                tracklet.findall("poses/item"), int(tracklet.findtext("first_frame", ""))
            )
            timed = {
                stamps[frame]: [
                    float(box.findtext(key, "")) for key in ("tx", "ty", "tz", "rx", "ry", "rz")
                ]
                for frame, box in boxes
                if frame in stamps
            }
            instants = np.array(sorted(timed), np.int64)
            # A label gives the middle of the box's floor, in the Velodyne's frame.
            matrices = [
                lidar2imu
                @ matrix_from_euler(
                    np.add(timed[each][:3], (0, 0, size[0, 2] / 2)), timed[each][3:]
                )
                for each in instants.tolist()
            ]
            vehicle, known = ego.at(instants)
            poses = compose(vehicle, poses_from_matrices(np.reshape(matrices, (-1, 4, 4))))
            if len(track := Track(instants, poses)[known & usable(poses)]):
                yield tracked_actor(
                    number, tracklet.findtext("objectType", ""), track, size, origin
                )
    except (ElementTree.ParseError, ValueError) as error:
        raise MimicError(
            f"{path}: is not a tracklet file ({error}); download it again, or remove it"
        ) from None
