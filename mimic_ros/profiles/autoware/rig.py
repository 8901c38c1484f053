"""Autoware's section of the rig."""

import re
from typing import Annotated

from msgspec import Meta, Struct

from mimic_ros.rig.model import Rig
from mimic_ros.util.structs import UnfitError, expected

SECTION = "traffic_signals"


def _read_groups(value: object) -> list[int]:
    ids = [str(each) for each in (value if isinstance(value, list) else [value])]
    if not all(re.fullmatch(r"-?\d{1,18}", each, re.ASCII) for each in ids):
        raise UnfitError(expected("a Lanelet2 id, or a list of them", value))
    return list(map(int, ids))


class Signals(Struct, kw_only=True):
    """Each bulb's traffic light groups in Autoware's map."""

    # By OSI tracking id.
    groups: dict[str, Annotated[list[int], Meta(extra={"read": _read_groups})]] = {}
    predictions: bool = True  # False for the wire format before autoware_msgs 1.8.


def signals_of(rig: Rig) -> Signals:
    """The section, or its defaults."""
    section: Signals = rig.sections.get(SECTION, Signals())
    return section
