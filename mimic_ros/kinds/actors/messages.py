"""Actors as detections and as markers."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from mimic_ros.geometry.arrays import Floats
from mimic_ros.rig.model import FrameNames
from mimic_ros.ros import cdr, markers, types
from mimic_ros.ros.templates import POSE, STAMP, VECTOR, Element, Template, joined
from mimic_ros.scene.model import Actor

COLOURS = {
    "vehicle": (0.2, 0.6, 1.0),
    "pedestrian": (1.0, 0.35, 0.6),
    "bicycle": (1.0, 0.65, 0.1),
    "sign": (0.7, 0.45, 1.0),
    "unknown": (0.7, 0.7, 0.7),
}
_THINNEST = 0.01  # RViz complains of a marker with no extent.
_LABEL_HEIGHT = 0.5


class Sighting(NamedTuple):
    """One actor in one message."""

    id: str
    label: str
    pose: tuple[float, ...]
    size: tuple[float, float, float]


def id_texts(actors: Sequence[Actor]) -> list[str]:
    """Each actor's id as text. The ids 7 and "7" are two actors."""
    counts = Counter(str(actor.id) for actor in actors)
    return [str(actor.id) if counts[str(actor.id)] == 1 else repr(actor.id) for actor in actors]


def decode_detections(data: types.Bytes) -> list[Sighting]:
    """The boxes of a `Detection3DArray`, each with its likeliest class."""
    sightings = []
    for each in cdr.decode(types.DETECTIONS, data).detections:
        best = max(each.results, key=lambda result: result.hypothesis.score, default=None)
        pose, size = cdr.pose_values(each.bbox.center), each.bbox.size
        if best and not any(pose[:6]):  # Some detectors place only the hypothesis.
            pose = (
                cdr.pose_values(best.pose.pose)
                if any(cdr.pose_values(best.pose.pose)[:3])
                else pose
            )
        sightings.append(
            Sighting(
                each.id, best.hypothesis.class_id if best else "", pose, (size.x, size.y, size.z)
            )
        )
    return sightings


class ActorEncoder:
    """Serializes snapshots. Each actor is serialized once, and each set of actors joined once."""

    def __init__(self, actors: Sequence[Actor], frames: FrameNames, origin: Floats) -> None:
        self._actors, self._frames, self._origin = actors, frames, origin
        self._ids = id_texts(actors)
        self._lift = np.array([(0, 0, a.dimensions.height / 2 + _LABEL_HEIGHT) for a in actors])
        self._empty = cdr.encode(types.DETECTIONS, {"header": (STAMP, frames.world)})
        self._elements = cache(self._serialize)
        self._templates = lru_cache(maxsize=1)(self._join)

    def encode(self, stamp: int, present: list[int], poses: Floats) -> tuple[bytes, bytes]:
        """A `Detection3DArray` and a `MarkerArray` of the actors with these indices and poses."""
        detections, picture, lift = self._templates(tuple(present))
        near = poses[:, :3] - self._origin
        return (
            detections.fill(stamp, np.concatenate([poses, poses], axis=1).ravel()),
            picture.fill(stamp, np.concatenate([near, poses[:, 3:], near + lift], axis=1).ravel()),
        )

    def _join(self, present: tuple[int, ...]) -> tuple[Template, Template, Floats]:
        elements = [self._elements(index) for index in present]
        detections = joined(self._empty, [each[0] for each in elements])
        picture = markers.picture(self._frames.display, [m for each in elements for m in each[1:]])
        return Template(detections), Template(picture), self._lift[list(present)]

    def _serialize(self, index: int) -> tuple[Element, Element, Element]:
        actor, display = self._actors[index], self._frames.display
        size = (actor.dimensions.length, actor.dimensions.width, actor.dimensions.height)
        text = self._ids[index]
        result = ((actor.boxtype, 1.0), {"pose": POSE})
        detection = ((STAMP, self._frames.world), [result], (POSE, size), text)
        box = {
            "pose": POSE,
            "scale": [max(each, _THINNEST) for each in size],
            "color": (*COLOURS[actor.boxtype], 0.45),
        }
        label = {
            "pose": {"position": VECTOR},
            "scale": {"z": _LABEL_HEIGHT},
            "color": (1, 1, 1, 1),
            "text": (actor.name or "").strip() or text.strip() or actor.boxtype,
        }
        return (
            Element("vision_msgs/msg/Detection3D", detection),
            markers.marker(display, actor.boxtype, index, markers.CUBE, **box),
            markers.marker(display, "labels", index, markers.TEXT, **label),
        )
