"""Cuts time windows out of a scene, each with the poses that its frames need."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
from msgspec.structs import replace

from mimic_ros.geometry.arrays import Integers, distinct
from mimic_ros.geometry.time import FOREVER, Window
from mimic_ros.geometry.track import REACH, dropouts
from mimic_ros.scene.edits.sensors import map_sensors, with_frames
from mimic_ros.scene.formats.extras_file import extra_topics_of
from mimic_ros.scene.model import Actor, Scene, Sensor, WorldTrajectory, frames_of
from mimic_ros.scene.payload import Computed
from mimic_ros.scene.span import light_trace
from mimic_ros.scene.sweeps import sweeps_of

EGO = -1  # Stands for the ego trajectory and the actors among the indices of sensors.


class Cropper:
    """`offsets` says how far ahead the clock of a sensor, or of `EGO`, runs."""

    def __init__(self, scene: Scene, offsets: Mapping[int, int]) -> None:
        self._scene = scene
        self._offsets = [offsets.get(index, 0) for index in range(len(scene.sensors))]
        self._ego_offset = offsets.get(EGO, 0)
        self._sweeps = [sweeps_of(scene, sensor) for sensor in scene.sensors]
        self._lights = light_trace(scene, scene.track(scene.ego_vehicle.trajectory))
        moving = [
            scene.ego_vehicle.trajectory,
            *(each.trajectory for each in scene.actors if not each.permanent),
        ]
        mounted = [each.trajectory for each in scene.sensors if each.trajectory is not None]
        every = [*moving, *mounted, *(each.trajectory for each in scene.actors if each.permanent)]
        self._own = {id(each): scene.instants(each.timestamps) for each in every}
        self.instants = distinct(
            *(self._own[id(each)] - self._ego_offset for each in moving),
            *(self._own[id(each)] for each in mounted),
            *(
                sweeps.middles - offset
                for sweeps, offset in zip(self._sweeps, self._offsets, strict=True)
            ),
            *([self._lights.instants] if self._lights else []),
        )
        lives = [
            (-FOREVER, FOREVER) if actor.permanent or not len(own) else (own[0], own[-1])
            for actor, own in ((each, self._own[id(each.trajectory)]) for each in scene.actors)
        ]
        self._firsts, self._lasts = np.array(lives, np.int64).reshape(-1, 2).T
        self._extras = extra_topics_of(scene)
        if self._extras and not len(self.instants):
            self.instants = distinct(*(each.instants for each in self._extras.topics))

    def span(self) -> tuple[int, int]:
        """The first instant and the last."""
        return (int(self.instants[0]), int(self.instants[-1])) if len(self.instants) else (0, 0)

    def pieces(self, window: Window, length: int) -> Iterator[Window]:
        """Windows of `length` that cover `window`, without those in which nothing happens."""
        inside = window.inside(self.instants)
        start = max(window.start, int(self.instants[0]))
        for number in distinct((inside - start) // length).tolist():
            yield Window(start + number * length, min(start + (number + 1) * length, window.end))

    def has_extras(self, window: Window) -> bool:
        """Whether any extra topic has a message inside `window`."""
        return any(
            len(window.inside(each.instants))
            for each in (self._extras.topics if self._extras else ())
        )

    def crop(self, window: Window, share: Window | None = None) -> Scene:
        """The frames, actors and lights inside `window`, and the extra topics there or inside `share`."""
        scene = self._scene
        rows = [
            window.moved(offset).rows(sweeps.middles)
            for sweeps, offset in zip(self._sweeps, self._offsets, strict=True)
        ]
        edges = [
            edge - offset
            for sweeps, kept, offset in zip(self._sweeps, rows, self._offsets, strict=True)
            for edge in (*sweeps.starts[kept][:1].tolist(), *sweeps.ends[kept][-1:].tolist())
        ]
        needed = Window(min([window.start, *edges]), max([window.end - 1, *edges]) + 1)
        kept_rows = iter(rows)

        def crop_sensor(sensor: Sensor) -> Sensor:
            trajectory = sensor.trajectory and self._around(sensor.trajectory, needed, REACH)
            return replace(
                with_frames(sensor, frames_of(sensor)[next(kept_rows)]), trajectory=trajectory
            )

        cropped = map_sensors(scene, crop_sensor)
        cropped.ego_vehicle.trajectory = self._around(
            scene.ego_vehicle.trajectory, needed.moved(self._ego_offset), REACH
        )
        cropped.extra_topics = self._extras and self._extras.within(share or window)
        cropped.actors = list(self._actors(window.moved(self._ego_offset)))
        if self._lights and scene.traffic_lights:
            indices = range(len(self._lights))[window.rows(self._lights.instants)]
            messages = partial(map, self._lights.serialized, indices)
            cropped.traffic_lights = Computed(scene.traffic_lights, messages) if indices else None
        return cropped

    def _actors(self, window: Window) -> Iterator[Actor]:
        alive = (self._firsts < window.end) & (self._lasts >= window.start)
        # Most of a long drive's actors come and go inside one piece.
        whole = (self._firsts >= window.start) & (self._lasts < window.end) | (
            self._lasts == FOREVER
        )
        for index in np.flatnonzero(alive).tolist():
            actor = self._scene.actors[index]
            yield (
                actor
                if whole[index]
                else replace(actor, trajectory=self._around(actor.trajectory, window, 0))
            )

    def _around(self, trajectory: WorldTrajectory, window: Window, reach: int) -> WorldTrajectory:
        own = self._own[id(trajectory)]
        if len(own) < 2:
            return trajectory
        if own[0] - reach >= window.end or own[-1] + reach < window.start:
            return trajectory.rows(slice(0))
        return trajectory.rows(_bracket(own, window))


def _bracket(own: Integers, window: Window) -> slice:
    """The rows from the last pose before the window to the first after it."""
    first = min(max(int(np.searchsorted(own, window.start, "right")) - 1, 0), len(own) - 2)
    last = max(min(int(np.searchsorted(own, window.end - 1)), len(own) - 1), first + 1)
    # A dropout shows only beside ordinary steps, and must not become one of them.
    gaps = dropouts(own) if np.diff(own[first : last + 1]).max() > 10**9 else None
    while gaps is not None and (gaps[first:last] != dropouts(own[first : last + 1])).any():
        first, last = max(first - 1, 0), min(last + 1, len(own) - 1)
    return slice(first, last + 1)
