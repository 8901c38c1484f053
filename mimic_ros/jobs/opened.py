"""A source, ready to be written or sent."""

from dataclasses import dataclass, field
from pathlib import Path

from mimic_ros.geometry.time import Window
from mimic_ros.kinds.extras.roles import is_measured
from mimic_ros.rig.model import LoadedRig
from mimic_ros.scene.formats.extras_file import extra_topics_of
from mimic_ros.scene.model import Scene
from mimic_ros.stream.findings import Findings


@dataclass(frozen=True, eq=False)
class Opened:
    """A checked scene with all that the rig supplies, and the rig that names its topics."""

    scene: Scene
    rig: LoadedRig
    name: str
    paths: list[Path] = field(default_factory=list)
    findings: Findings = field(default_factory=Findings)
    # Of a bag: the topics of each sensor, and how far ahead other clocks run.
    topics: list[list[str]] | None = None
    clock_offsets: dict[int, int] = field(default_factory=dict)
    window: Window | None = None  # Where only part of a bag was read: the instants to use.

    @property
    def empty(self) -> bool:
        """Whether it holds nothing that a scene can."""
        scene, extras = self.scene, extra_topics_of(self.scene)
        return not (
            scene.sensors
            or len(scene.ego_vehicle.trajectory.timestamps)
            or scene.actors
            or scene.traffic_lights
            or any(
                is_measured(each.topic.name, each.topic.type)
                for each in (extras.topics if extras else ())
            )
        )
