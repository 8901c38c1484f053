"""East-north-up poses from NavSatFix and an Imu's orientation."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import astuple

from mimic_ros.geometry.arrays import Floats, Integers
from mimic_ros.geometry.geodesy import local_frames, to_world
from mimic_ros.geometry.poses import IDENTITY_POSE, compose, invert, rotate
from mimic_ros.geometry.track import Track, time_order, usable_track
from mimic_ros.kinds.ego.evidence import Motion
from mimic_ros.kinds.ego.proposals import Proposal, turned
from mimic_ros.ros import types
from mimic_ros.scene.model import origin_at
from mimic_ros.stream.context import Context, Ego
from mimic_ros.stream.streams import Series
from mimic_ros.util.errors import counted


def fix_rows(stamps: Integers, places: Floats) -> Integers:
    """The rows with a real fix and an altitude, by time."""
    latitude, longitude, altitude = places.T
    with np.errstate(invalid="ignore"):
        valid = (np.abs(latitude) <= 90) & (np.abs(longitude) <= 360) & (np.abs(altitude) < 1e5)
    rows = np.flatnonzero(valid & ((latitude != 0) | (longitude != 0)))
    return rows[time_order(stamps[rows])]


def fix_motion(fixes: Series) -> Motion:
    """The positions alone."""
    rows = fix_rows(fixes.stamps, fixes.values)
    poses = np.tile(IDENTITY_POSE, (len(rows), 1))
    if len(rows):
        poses[:, :3] = to_world(fixes.values[rows], fixes.values[rows[0]].tolist())
    return Motion(fixes.topic, Track(fixes.stamps[rows], poses), is_fix=True)


def from_fixes(context: Context, fixes: Series, vehicle: str) -> Iterator[Proposal]:
    """A pose at each fix, once for each Imu that has an orientation. The fix's own Imu comes first."""
    rows = fix_rows(fixes.stamps, fixes.values)
    problem = "no Imu gives an orientation to go with it"
    space = fixes.topic.rpartition("/")[0]
    imus = sorted(
        _orientations(context),
        key=lambda each: (each[0].topic.rpartition("/")[0] != space, -len(each[1])),
    )
    for imu, turns in imus if len(rows) else ():
        attitudes, known = turns.at(fixes.stamps[rows])
        if len(turns) == 1:
            known &= np.abs(fixes.stamps[rows] - turns.instants[0]) < 10**8
        problem = "" if known.any() else problem and f"{imu.topic} has no orientation at its stamps"
        if known.any():
            yield _proposal(context, fixes, imu, vehicle, rows[known], attitudes[known])
    if problem:
        context.findings.skip(
            fixes.topic, problem if len(rows) else "no valid fix with an altitude"
        )


def _proposal(
    context: Context, fixes: Series, imu: Series, vehicle: str, rows: Integers, attitudes: Floats
) -> Proposal:
    notes = []
    if lost := context.count(np.delete(fixes.stamps, rows)):
        notes.append(
            f"{fixes.topic}: {counted(lost, 'message')} without a fix or an orientation, or repeated"
        )
    origin = context.rig.geodetic_origin or origin_at(fixes.values[rows[0]])
    vehicle = vehicle or imu.frame or fixes.frame
    antenna, unit = (_mounting(context, vehicle, each, notes) for each in (fixes, imu))
    poses = compose(
        compose(
            local_frames(fixes.values[rows], astuple(origin)),
            turned(attitudes, context.rig.poses.yaw_offset),
        ),
        invert(unit * (0, 0, 0, 1, 1, 1, 1)),
    )
    poses[:, :3] -= rotate(poses, antenna[:3])
    context.tree.used |= {fixes, imu}
    ego = Ego("", vehicle, Track(fixes.stamps[rows], poses), stream=fixes, geodetic_origin=origin)
    uses = {fixes.topic: "ego positions", imu.topic: "ego orientations"}
    return Proposal(
        ego, Motion(f"{fixes.topic} with {imu.topic}", ego.track, is_fix=True), uses, notes
    )


def _orientations(context: Context) -> Iterator[tuple[Series, Track]]:
    wanted = context.rig.poses.imu
    for imu in context.streams.series:
        if imu.type == types.IMU and wanted in (None, imu.topic):
            poses = np.pad(imu.values[:, :4], ((0, 0), (3, 0)))
            # -1 says "no orientation"; so does a driver that leaves the default in every message.
            poses[
                (imu.values[:, 4] == -1)
                | ((poses == IDENTITY_POSE).all() and not wanted and _unfilled(imu))
            ] = np.nan
            if len(found := usable_track(imu.stamps, poses)):
                yield imu, found


def _unfilled(imu: Series) -> bool:
    return len(imu) > 100 and not imu.values[:, 4].any()


def _mounting(context: Context, vehicle: str, sensor: Series, notes: list[str]) -> Floats:
    pose = context.tree.fixed(vehicle, sensor.frame)
    if pose is None and sensor.frame and sensor.frame != vehicle:
        notes.append(
            f"TF does not place {sensor.frame}, so {sensor.topic} is taken to describe {vehicle} itself"
        )
    return IDENTITY_POSE if pose is None else pose
