"""Actors as Autoware's detected and tracked objects."""

import re
import uuid
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np

from mimic_ros.geometry.arrays import Floats
from mimic_ros.kinds.actors.messages import Sighting
from mimic_ros.profiles.autoware.definitions import (
    CLASSES,
    OBJECT_SHAPES,
    ORIENTATIONS,
    TRACKED_OBJECTS,
)
from mimic_ros.ros import cdr
from mimic_ros.ros.templates import POSE, STAMP, VECTOR, Element, Template, joined
from mimic_ros.ros.types import Bytes
from mimic_ros.scene.labels import words
from mimic_ros.scene.model import Actor

_NAMESPACE = uuid.UUID("6d696d69-635f-526f-935f-6163746f7273")
_UUID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)
_BY_BOX_TYPE = {"vehicle": "CAR", "pedestrian": "PEDESTRIAN", "bicycle": "BICYCLE"}
# A label may refine a box type, but never turn it into something else.
_BY_LABEL = {
    "TRAILER": ("vehicle", "trailer"),
    "BUS": ("vehicle", "bus tram coach"),
    "TRUCK": ("vehicle", "truck lorry construction"),
    "MOTORCYCLE": ("vehicle bicycle", "motorcycle motorbike motorcyclist moped"),
    "ANIMAL": ("", "animal"),
    "HAZARD": ("", "hazard"),
    "OVER_DRIVABLE": ("", "over"),
    "UNDER_DRIVABLE": ("", "under"),
    "PEDESTRIAN": ("", "pedestrian person"),
    "BICYCLE": ("", "bicycle cyclist"),
    "CAR": ("", "car van"),
}


def object_class(actor: Actor) -> str:
    """Autoware's class, from `original_boxtype` where that says more than `boxtype`."""
    said = set(words(actor.original_boxtype or ""))
    for name, (box_types, labels) in _BY_LABEL.items():
        fits = actor.boxtype in box_types.split() or (
            actor.boxtype == "unknown" and not said & {"rack", "object"}
        )
        if fits and said & set(labels.split()) and ("DRIVABLE" not in name or "drivable" in said):
            return name
    return _BY_BOX_TYPE.get(actor.boxtype, "UNKNOWN")


def object_id(actor: Actor) -> bytes:
    """The same UUID in every run. An id that is a UUID already stays."""
    own = isinstance(actor.id, str) and _UUID.fullmatch(actor.id)
    return (uuid.UUID(str(actor.id)) if own else uuid.uuid5(_NAMESPACE, repr(actor.id))).bytes


class ObjectEncoder:
    """Serializes snapshots as `DetectedObjects` or `TrackedObjects`."""

    def __init__(self, kind: str, actors: Sequence[Actor], world: str) -> None:
        self._kind, self._actors = kind, actors
        empty, element = cdr.encode(kind, {"header": (STAMP, world)}), cache(self._serialize)
        self._template = lru_cache(maxsize=1)(
            lambda present: Template(joined(empty, map(element, present)))
        )

    def encode(self, stamp: int, present: list[int], poses: Floats, twists: Floats) -> bytes:
        """The actors with these indices. A twist is in its actor's own frame."""
        return self._template(tuple(present)).fill(stamp, np.hstack([poses, twists]).ravel())

    def _serialize(self, index: int) -> Element:
        actor, tracked = self._actors[index], self._kind == TRACKED_OBJECTS
        kinematics = {
            "pose_with_covariance": {"pose": POSE},
            "twist_with_covariance": {"twist": (VECTOR, VECTOR)},
            "orientation_availability": ORIENTATIONS.index("AVAILABLE"),
        }
        size = actor.dimensions
        fields = {
            "existence_probability": 1.0,
            "classification": [(CLASSES.index(object_class(actor)), 1.0)],
            "kinematics": kinematics
            | ({"is_stationary": not actor.dynamic} if tracked else {"has_twist": True}),
            "shape": {
                "type": OBJECT_SHAPES.index("BOUNDING_BOX"),
                "dimensions": (size.length, size.width, size.height),
            },
        }
        return Element(
            self._kind.removesuffix("s"),
            fields | ({"object_id": [list(object_id(actor))]} if tracked else {}),
        )


def decode_tracked_objects(data: Bytes) -> list[Sighting]:
    """The boxes of `TrackedObjects`. A polygon gets the box around its footprint."""
    sightings = []
    for each in cdr.decode(TRACKED_OBJECTS, data).objects:
        best = max(each.classification, key=lambda result: result.probability, default=None)
        label = CLASSES[best.label].lower() if best and best.label < len(CLASSES) else "unknown"
        size, corners = each.shape.dimensions, each.shape.footprint.points
        length, width = size.x, size.y
        if each.shape.type == OBJECT_SHAPES.index("POLYGON") and corners:
            length, width = (
                2 * max(abs(getattr(corner, axis)) for corner in corners) for axis in "xy"
            )
        pose = cdr.pose_values(each.kinematics.pose_with_covariance.pose)
        sightings.append(
            Sighting(bytes(each.object_id.uuid).hex(), label, pose, (length, width, size.z))
        )
    return sightings
