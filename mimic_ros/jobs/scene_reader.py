"""Reads any source from Python, with no copy first."""

from collections.abc import Iterator
from typing import Any

from mimic_ros.geometry.arrays import Floats
from mimic_ros.geometry.time import ROS_SECONDS, SECOND
from mimic_ros.jobs.sources import Reading, open_source
from mimic_ros.options import PathLike, SourceOptions
from mimic_ros.reader.messages import decoded_messages
from mimic_ros.reader.posed_scene import PosedScene
from mimic_ros.reader.samples import Sample, Samples
from mimic_ros.scene.formats.extras_file import extra_topics_of
from mimic_ros.scene.model import Scene
from mimic_ros.util.errors import MimicError, suggestion


class SceneReader:
    """Timestamps are the scene's seconds. It can be pickled, as for a data loader's workers."""

    def __init__(self, source: object, config: PathLike | None = None, **options: Any) -> None:
        """`source` is any SOURCE or a scene. `options` are `root` and `scene_name`."""
        opened = open_source(source, Reading(SourceOptions(config=config, **options)))
        self._posed, self._name = PosedScene(opened.scene), opened.name

    @property
    def scene(self) -> Scene:
        """With all that the rig supplies."""
        return self._posed.scene

    def _instant(self, timestamp: float) -> int:
        if not abs(timestamp) < ROS_SECONDS * 2:
            raise MimicError(f"{self._name}: {timestamp} is no timestamp; give the scene's seconds")
        return int(self.scene.instants([timestamp]).item())

    def pose(self, timestamp: float, sensor: str | None = None) -> Floats | None:
        """The 4x4 matrix of the vehicle, or of a sensor, to the world; None where it is unknown."""
        index = None if sensor is None else self._posed.index(sensor)
        return self._posed.pose(self._instant(timestamp), index) if self._posed.localized else None

    def samples(self, sensor: str) -> Samples:
        """A sequence with one sample for each frame of that sensor."""
        index = self._posed.index(sensor)
        return Samples(self._posed, index, range(len(self._posed.frame_instants[index])))

    def at(self, timestamp: float) -> Sample:
        """The sample at any time."""
        return Sample(self._posed, self._instant(timestamp))

    def messages(self, topic: str) -> Iterator[tuple[float, Any]]:
        """The timestamp and the decoded content of each message of an extra topic."""
        extras = extra_topics_of(self.scene)
        topics = extras.topics if extras else []
        if not (found := [each for each in topics if each.topic.name == topic]):
            hint = suggestion(topic, (each.topic.name for each in topics))
            raise MimicError(f"{self._name}: has no extra topic {topic}; {hint}")
        origin = self.scene.time_origin_ns
        return (
            ((instant - origin) / SECOND, message)
            for each in found
            for instant, message in decoded_messages(each, self._name)
        )
