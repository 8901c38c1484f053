"""What the events of all sensors have in common."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from mimic_ros.geometry.arrays import Integers, distinct
from mimic_ros.geometry.time import SECOND
from mimic_ros.rig.resolver import Route
from mimic_ros.ros.types import Message
from mimic_ros.scene.frame_list import FrameList
from mimic_ros.scene.model import Sensor, frames_of
from mimic_ros.scene.mounts import Mount, mount_of
from mimic_ros.scene.payload import is_slow
from mimic_ros.scene.sweeps import Sweeps, sweeps_of
from mimic_ros.stream.events import EventSource
from mimic_ros.stream.manifest import flags_of, json_message, usual_flags
from mimic_ros.stream.manifest_v2 import Details
from mimic_ros.stream.plan import Plan
from mimic_ros.util.errors import counted


class SensorFeed(ABC):
    """One sensor's frames inside the window, with where and when each is sent."""

    def __init__(self, plan: Plan, sensor: Sensor, route: Route) -> None:
        self.plan, self.sensor, self.route = plan, sensor, route
        every = sweeps_of(plan.scene, sensor)
        rows = plan.window.rows(every.middles)
        self.earliest_stamp = int(every.starts.min(initial=plan.first))
        self.sweeps = Sweeps(*(column[rows] for column in every))
        self.frames = frames_of(sensor)[rows]
        self.usual_flags = usual_flags(sensor)
        self.mount = mount_of(plan.scene, sensor, plan.ego, rigid=route.rigid)
        if self.mount.in_world and not plan.localized:
            self.mount = Mount(plan.ego, self.mount.fixed)
        self.late_notes: dict[str, None] = {}  # What turns up only while frames are sent.
        self._repeats = _repeats(self.sweeps)

    @abstractmethod
    def sources(self, number: int) -> list[EventSource]:
        """The events of the timeline's sensor `number`."""

    def pose_instants(self) -> Integers:
        """When TF must place the sensor."""
        return distinct(*self.sweeps, self.plan.window.inside(self.mount.motion.instants))

    def notes(self) -> Iterator[str]:
        """What a user should know of its messages."""
        plan, mount = self.plan, self.mount
        if plan.localized and (mount.in_world or (mount.fixed is not None and len(plan.ego))):
            _, known = mount.to_world(self.sweeps.stamps)
            if not known.all():
                lost = counted(int((~known).sum()), "frame")
                yield f"{lost} without a pose, in a dropout or beyond the trajectory"
        yield from self.late_notes

    @property
    def slow(self) -> bool:
        """Whether making its frames is worth a thread."""
        frames = self.frames[:1] if isinstance(self.frames, FrameList) else self.frames
        return any(is_slow(frame.filepath) for frame in frames)

    def details(
        self, index: int, stamp: int, *, own_rgb: bool = False, earlier: int = 0, moved: int = 0
    ) -> Sequence[Message]:
        """What a frame's message does not carry.

        A cloud is stamped `earlier` ns from its own stamp, and a right image is `moved` to its left one's.
        """
        flags = flags_of(self.frames[index])
        if earlier:
            flags["stamp_offset"] = (
                int(self.sweeps.stamps[index] - self.sweeps.middles[index]) + earlier
            ) / SECOND
        # Compared as text too, since 1, 1.0 and true are different JSON.
        unusual: dict[str, Any] = {
            name: value
            for name, value in flags.items()
            if value is not (usual := self.usual_flags[name]) and repr(value) != repr(usual)
        }
        if not (unusual or own_rgb or moved):
            return ()
        repeat = self._repeats.get(index, 0)
        details = Details(
            stamp=stamp,
            topic=self.route.topic,
            repeat=repeat,
            flags=unusual,
            own_rgb=own_rgb,
            moved_ns=moved,
        )
        return [json_message(details)]


def _repeats(sweeps: Sweeps) -> dict[int, int]:
    """For each frame that shares its stamp with ones sent before it, how many those are."""
    if (np.diff(sweeps.stamps) > 0).all():
        return {}
    seen: Counter[int] = Counter()
    repeats = {}
    for index in np.argsort(sweeps.ends, kind="stable").tolist():
        stamp = int(sweeps.stamps[index])
        repeats[index] = seen[stamp]
        seen[stamp] += 1
    return repeats
