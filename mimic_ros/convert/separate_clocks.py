"""Names the sensors that are on another clock, and keeps them from the poses of a different time."""

from collections.abc import Sequence

import numpy as np

from mimic_ros.geometry.time import LONGEST_LATENCY, SECOND
from mimic_ros.geometry.track import NO_TRACK
from mimic_ros.scene.edits.crop import EGO
from mimic_ros.stream import clocks
from mimic_ros.stream.context import Ego, Found
from mimic_ros.stream.findings import Findings


def separate_clocks(found: Sequence[Found], ego: Ego, findings: Findings) -> dict[int, int]:
    """How far ahead the clock of each such sensor runs, by its index, as `Cropper` takes it."""
    streams = {
        index: each.binding.stream
        for index, each in enumerate(found)
        if each.binding.stream and not each.binding.declared
    }
    if not streams:
        return {}
    shared = ego.stream and any(
        not clocks.clock_offset(each, ego.stream) for each in streams.values()
    )
    main = ego.stream if ego.stream and shared else max(streams.values(), key=len)
    offsets = {index: clocks.clock_offset(each, main) for index, each in streams.items()}
    if ego.stream and not shared:
        offsets[EGO] = clocks.clock_offset(ego.stream, main)
        ahead = clocks.describe_offset(offsets[EGO])
        if abs(np.median(ego.stream.received - ego.stream.stamps)) > LONGEST_LATENCY:
            findings.note(f"the ego poses on {ego.stream.topic} are on another clock, {ahead}")
        if len(ego.track) == 1:  # It would stand still through the sensors' time too.
            ego.track, ego.linear, ego.angular = NO_TRACK, None, None
    for index, stream in streams.items():
        sensor, apart = found[index].sensor, offsets[index] - offsets.get(EGO, 0)
        key = f"`{sensor.kind}s: {{{sensor.name}: {{time_offset: {-(apart or offsets[index]) / SECOND:.3f}}}}}`"
        if apart or offsets[index]:
            findings.partly(stream.topic)  # Its receive times, which show the offset, are not kept.
            findings.missing.append(
                f"{stream.topic} is on another clock, {clocks.describe_offset(apart or offsets[index])}; {key} moves it"
            )
        if apart and np.any(ego.track.at(stream.stamps)[1]):
            sensor.extrinsics = sensor.trajectory = None
            findings.note(
                f"{sensor.name} is left unplaced, since its stamps would give it the poses of another time"
            )
    return {index: offset for index, offset in offsets.items() if offset}
