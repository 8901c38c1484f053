"""Picks one vehicle from a bag that holds several, whose TF trees use the same frame names."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from mimic_ros.rig.model import Rig
from mimic_ros.stream.findings import Findings
from mimic_ros.stream.streams import Series, Streams
from mimic_ros.util.errors import MimicError, listed, suggestion


def keep_one_vehicle(streams: Streams, rig: Rig, findings: Findings) -> None:
    """Take the other vehicles' streams away. Their topics are kept as they are."""
    spaces = _clashing_namespaces(streams.links)
    stated = rig.namespace and "/" + rig.namespace.strip("/")
    if stated and stated not in spaces and spaces:
        raise MimicError(
            f"namespace: no vehicle has its TF under {stated}; {suggestion(stated, spaces)}"
        )
    if not spaces:
        return

    def owner(topic: str) -> str | None:
        return max(
            (each for each in spaces if topic.startswith(each.rstrip("/") + "/")),
            key=len,
            default=None,
        )

    named = [owner(each.topic) for each in rig.entries() if each.topic]
    sensors = [owner(topic) for topic in streams.by_topic]
    own = stated or max(spaces, key=lambda each: (named.count(each), sensors.count(each)))
    others = {
        each.topic: space
        for each in streams.channels
        if (space := owner(each.topic)) not in (own, None)
    }
    for topic, space in others.items():
        findings.skip(topic, f"belongs to the vehicle under {space}")
        streams.by_topic.pop(topic, None)
        streams.calibrations.pop(topic, None)
    for series in (streams.links, streams.series):
        series[:] = [each for each in series if each.topic not in others]
    rest = [each for each in spaces if each != own]
    findings.note(
        f"the scene is of the vehicle under {own}, not {listed(rest, 5)}; `namespace: {rest[0]}` in the rig chooses"
    )


def _clashing_namespaces(links: Sequence[Series]) -> list[str]:
    """Those whose /tf and /tf_static put one frame in different places."""
    by_child: dict[str, dict[str, Series]] = defaultdict(dict)
    for link in links:
        space, _, name = link.topic.rpartition("/")
        if name in ("tf", "tf_static"):
            by_child[link.child][space or "/"] = link
    clashing: set[str] = set()
    for spaces in by_child.values():
        # A relay of one tree under another name has the same poses.
        ends = np.array([each.values[[0, -1], :3] for each in spaces.values()])
        if len(spaces) > 1 and np.ptp(ends, axis=0).max(axis=1).min() > 0.01:
            clashing |= spaces.keys()
    return sorted(clashing)
