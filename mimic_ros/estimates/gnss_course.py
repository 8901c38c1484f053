"""Poses from a fix alone, with the heading taken from the direction of travel."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np
from msgspec.structs import astuple

from mimic_ros.geometry.arrays import Floats, Integers
from mimic_ros.geometry.geodesy import local_frames
from mimic_ros.geometry.poses import compose, rotate
from mimic_ros.geometry.track import Track
from mimic_ros.geometry.travel import measure_travel
from mimic_ros.kinds.ego.gnss import fix_rows
from mimic_ros.kinds.extras.links import fixed_in_vehicle
from mimic_ros.rig.model import Rig
from mimic_ros.ros import cdr, types
from mimic_ros.scene.extra_topics import ExtraTopic, busiest_topic
from mimic_ros.scene.formats.extras_file import extra_topics_of
from mimic_ros.scene.model import GeodeticOrigin, Scene, origin_at
from mimic_ros.util.errors import DamagedError, MimicError


def gnss_poses(
    scene: Scene, rig: Rig, note: Callable[[str], object]
) -> tuple[Track, GeodeticOrigin]:
    """A level pose at each fix. A standing vehicle keeps its heading, and most of the way is driven forward."""
    extras = extra_topics_of(scene)
    topics = [each for each in (extras.topics if extras else ()) if each.topic.type == types.FIX]
    is_stated = any(each.topic.name == rig.poses.source for each in topics)
    name = rig.poses.source if is_stated else busiest_topic(topics, types.FIX)
    instants, places, frame = _fixes([each for each in topics if each.topic.name == name])
    if not (extras and len(rows := fix_rows(instants, places))):
        raise MimicError(
            "--poses gnss: there is no NavSatFix with a position and an altitude; give a file, or `lidar`"
        )
    origin = rig.geodetic_origin or origin_at(places[rows[0]])
    track = Track(instants[rows], local_frames(places[rows], astuple(origin)))
    travel = measure_travel(track, noisy=True, samples=len(track))
    if not travel.is_clear:
        raise MimicError(
            f"--poses gnss: {name} moves too little to give a heading; give a file, or `lidar`"
        )
    # The heading turns smoothly while the course flips with each reversal.
    courses = np.arctan2(travel.velocities[:, 1], travel.velocities[:, 0])
    headings = np.unwrap(2 * courses) / 2
    headings += np.pi * (travel.speeds @ np.cos(headings - courses) < 0)
    driven = np.append(0, np.cumsum(np.linalg.norm(np.diff(track.poses[:, :2], axis=0), axis=1)))
    halves = np.interp(driven, driven[travel.rows], headings) / 2
    turns = np.column_stack([np.zeros((len(track), 5)), np.sin(halves), np.cos(halves)])
    poses = compose(track.poses, turns)
    if (antenna := fixed_in_vehicle(extras, frame)) is not None:
        poses[:, :3] -= rotate(poses, antenna[:3])
    else:
        note(
            f"TF does not place {frame or 'the antenna'}, so {name} is taken to describe the vehicle itself"
        )
    return Track(track.instants, poses), origin


def _fixes(topics: Sequence[ExtraTopic]) -> tuple[Integers, Floats, str]:
    instants, places, frame = [], [], ""
    for each in topics:
        for row in range(len(each)):
            with suppress(DamagedError):
                fix = cdr.decode(types.FIX, each.load(row))
                if fix.status.status >= 0:
                    instants.append(each.instants.item(row))
                    places.append((fix.latitude, fix.longitude, fix.altitude))
                    frame = fix.header.frame_id.lstrip("/")
    return np.array(instants, np.int64), np.reshape(places, (-1, 3)).astype(np.float64), frame
