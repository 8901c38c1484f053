"""Reads names and class labels by their words."""

import re

from mimic_ros.scene.model import BoxType

_BOX_WORDS: dict[BoxType, str] = {
    "bicycle": "bicycle bike cyclist bicyclist motorcycle motorbike motorcyclist scooter",
    "pedestrian": "pedestrian person human people walker child adult",
    "vehicle": "vehicle car truck bus van trailer tram lorry suv pickup",
    "sign": "sign",
}


def words(text: str) -> list[str]:
    """The lower-case words of a topic, a frame or a label."""
    return re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())


def box_type(label: str) -> BoxType:
    """MIMIC's class for a data set's or a tracker's label."""
    said = set(words(label))
    if "rack" in said:
        return "unknown"
    return next(
        (kind for kind, known in _BOX_WORDS.items() if said & set(known.split())), "unknown"
    )
