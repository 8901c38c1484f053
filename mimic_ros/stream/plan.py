"""The decisions that every part of a timeline shares."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from msgspec.structs import replace

from mimic_ros.geometry.arrays import Floats, Integers, distinct
from mimic_ros.geometry.time import SECOND, Window
from mimic_ros.geometry.track import Track
from mimic_ros.options import SendOptions
from mimic_ros.rig.model import LoadedRig, Rig
from mimic_ros.rig.resolver import Wiring, wire
from mimic_ros.scene.edits.rebase import with_vehicle_origin
from mimic_ros.scene.edits.sensors import keep_sensors
from mimic_ros.scene.extra_topics import ExtraTopics
from mimic_ros.scene.formats.extras_file import extra_topics_of
from mimic_ros.scene.model import Scene
from mimic_ros.scene.span import all_instants, light_trace
from mimic_ros.stream.selection import chosen_sensors, window_of

if TYPE_CHECKING:
    from mimic_ros.scene.formats.osi import LightTrace


class Live(NamedTuple):
    """What differs on a live graph."""

    wall_time: bool = False
    # The fields of a message type as it is installed, or None if it is not.
    installed_fields: Callable[[str], list[str] | None] = lambda _: None


@dataclass(frozen=True, eq=False)
class Plan:
    """`scene` holds only the chosen sensors, and actors only if they are published."""

    scene: Scene
    rig: Rig
    wiring: Wiring
    options: SendOptions
    live: Live | None
    ego: Track
    lights: "LightTrace | None"
    extras: ExtraTopics | None
    first: int  # Of the whole scene, so that a choice of sensors moves nothing.
    window: Window
    instants: Integers  # All that the whole scene has inside the window, and the window's edges.

    @property
    def localized(self) -> bool:
        """Whether anything may say where the vehicle is."""
        return self.options.publish != "sensors"

    @cached_property
    def display_origin(self) -> Floats:
        """Whole metres near the start, since RViz draws in float32."""
        owners = [self.scene.ego_vehicle, *self.scene.sensors, *self.scene.actors]
        for trajectory in (owner.trajectory for owner in owners):
            if trajectory is not None and len(trajectory.timestamps):
                return np.round(trajectory.object2world[0, :3, 3]) + 0.0
        return np.zeros(3)

    def shift(self, earliest_stamp: int) -> int:
        """Whole seconds that keep every stamp from 0, which means "latest" to tf2."""
        late_enough = -((min(self.first, SECOND) - SECOND) // SECOND)
        return max(late_enough, -earliest_stamp // SECOND + 1) * SECOND


def make_plan(
    scene: Scene, name: object, rig: LoadedRig, options: SendOptions, live: Live | None
) -> Plan:
    """Apply the options to a checked scene. `name` is what errors call it."""
    if any(rig.rig.rear_axle):
        scene = with_vehicle_origin(scene, np.array(rig.rig.rear_axle))
    wiring = wire(scene, rig, options.images)
    scene = replace(scene, extra_topics=(extras := extra_topics_of(scene)))
    ego = scene.track(scene.ego_vehicle.trajectory)
    lights = light_trace(scene, ego)
    instants = all_instants(scene, lights)
    first, last = int(instants[0]), int(instants[-1])
    window = window_of(options, name, first, last)
    edges = np.array([max(window.start, first), min(window.end - 1, last)])

    chosen = chosen_sensors(options.sensors, name, scene)
    scene = keep_sensors(scene, chosen)
    wiring.routes = [route for route, keep in zip(wiring.routes, chosen, strict=True) if keep]
    if options.publish != "all":
        scene, lights = replace(scene, actors=[], traffic_lights=None), None
    inside = distinct(window.inside(instants), edges)
    return Plan(scene, rig.rig, wiring, options, live, ego, lights, extras, first, window, inside)
