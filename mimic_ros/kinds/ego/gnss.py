"""East-north-up poses from NavSatFix and an Imu's orientation."""

import numpy as np
from msgspec.structs import astuple

from mimic_ros.geometry.arrays import Floats
from mimic_ros.geometry.geodesy import local_frames
from mimic_ros.geometry.poses import IDENTITY_POSE, compose, invert, rotate
from mimic_ros.geometry.track import NO_TRACK, Track, time_order, usable_track
from mimic_ros.ros import types
from mimic_ros.scene.model import GeodeticOrigin
from mimic_ros.stream.context import Context, Ego
from mimic_ros.stream.streams import Series
from mimic_ros.util.errors import counted


def gnss_ego(context: Context, fixes: Series, vehicle: str) -> Ego | None:
    """A pose at each fix. A heading is never guessed from the direction of travel."""
    findings = context.findings
    latitude, longitude, altitude = fixes.values.T
    with np.errstate(invalid="ignore"):
        valid = (np.abs(latitude) <= 90) & (np.abs(longitude) <= 360) & (np.abs(altitude) < 1e5)
    rows = np.flatnonzero(valid & ((latitude != 0) | (longitude != 0)))
    rows = rows[time_order(fixes.stamps[rows])]
    imu, turns = _orientations(context)
    if imu is None or not len(rows):
        findings.skip(
            fixes.topic,
            "no Imu gives an orientation to go with it"
            if len(rows)
            else "no valid fix with an altitude",
        )
        return None
    attitudes, known = turns.at(fixes.stamps[rows])
    if len(turns) == 1:
        known &= np.abs(fixes.stamps[rows] - turns.instants[0]) < 10**8
    if not known.any():
        findings.skip(fixes.topic, f"{imu.topic} has no orientation at its stamps")
        return None
    rows, attitudes = rows[known], attitudes[known]
    if lost := context.count(np.delete(fixes.stamps, rows)):
        findings.note(
            f"{fixes.topic}: {counted(lost, 'message')} without a fix or an orientation, or repeated"
        )
    first = dict(zip(GeodeticOrigin.__struct_fields__, fixes.values[rows[0]].tolist(), strict=True))
    origin = context.rig.geodetic_origin or GeodeticOrigin(**first)
    vehicle = vehicle or imu.frame or fixes.frame
    antenna, unit = (_mounting(context, vehicle, each) for each in (fixes, imu))
    poses = compose(
        compose(local_frames(fixes.values[rows], astuple(origin)), attitudes),
        invert(unit * (0, 0, 0, 1, 1, 1, 1)),
    )
    poses[:, :3] -= rotate(poses, antenna[:3])
    findings.take(fixes.topic, "ego positions", whole=False)
    findings.take(imu.topic, "ego orientations", whole=False)
    context.tree.used |= {fixes, imu}
    return Ego("", vehicle, Track(fixes.stamps[rows], poses), stream=fixes, geodetic_origin=origin)


def _orientations(context: Context) -> tuple[Series | None, Track]:
    wanted, best, track = context.rig.poses.imu, None, NO_TRACK
    for imu in context.streams.series:
        if imu.type == types.IMU and wanted in (None, imu.topic):
            poses = np.pad(imu.values[:, :4], ((0, 0), (3, 0)))
            # -1 says "no orientation"; so does a driver that leaves the default in every message.
            poses[
                (imu.values[:, 4] == -1)
                | ((poses == IDENTITY_POSE).all() and not wanted and _unfilled(imu))
            ] = np.nan
            found = usable_track(imu.stamps, poses)
            if len(found) > len(track):
                best, track = imu, found
    return best, track


def _unfilled(imu: Series) -> bool:
    return len(imu) > 100 and not imu.values[:, 4].any()


def _mounting(context: Context, vehicle: str, sensor: Series) -> Floats:
    pose = context.tree.fixed(vehicle, sensor.frame)
    if pose is None and sensor.frame and sensor.frame != vehicle:
        context.findings.note(
            f"TF does not place {sensor.frame}, so {sensor.topic} is taken to describe {vehicle} itself"
        )
    return IDENTITY_POSE if pose is None else pose
