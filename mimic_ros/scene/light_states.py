"""Which messages of a traffic light trace still hold at an instant."""

import numpy as np

from mimic_ros.geometry.arrays import Integers, distinct
from mimic_ros.geometry.time import SECOND, usual_step
from mimic_ros.scene.formats.osi import LightTrace

_ALWAYS = 2**61


class LightStates:
    """Each OSI sensor's last message holds until its next, or until that is long overdue."""

    def __init__(self, trace: LightTrace) -> None:
        self._sensors = []
        for sensor in np.unique(trace.sensor_ids):
            rows = np.flatnonzero(trace.sensor_ids == sensor)
            step = usual_step(trace.instants[rows])
            self._sensors.append(
                (rows, trace.instants[rows], max(5 * step, SECOND) if step else _ALWAYS)
            )

    def at(self, instant: int) -> list[int]:
        """The indices of the messages that hold."""
        return [
            int(rows[last])
            for rows, instants, patience in self._sensors
            if (last := int(np.searchsorted(instants, instant, "right")) - 1) >= 0
            and instant - instants[last] <= patience
        ]

    def expiries(self) -> Integers:
        """The instants at which a message stops holding with none to follow it."""
        return distinct(
            *(
                instants[np.diff(instants, append=2 * _ALWAYS) > patience] + patience + 1
                for _, instants, patience in self._sensors
                if patience != _ALWAYS
            )
        )
