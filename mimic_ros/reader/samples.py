"""All that a scene holds at the instant of one frame."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, overload

import numpy as np

from mimic_ros.geometry.arrays import Floats, Pixels, Points
from mimic_ros.geometry.poses import inverse, transformed
from mimic_ros.geometry.time import SECOND
from mimic_ros.reader.posed_scene import PosedScene
from mimic_ros.reader.shutter import ImagePoints
from mimic_ros.scene.formats.images import ImageFile
from mimic_ros.scene.formats.ply import read_ply
from mimic_ros.scene.model import Actor

_CLOUDS = ("lidar", "radar")


class PlacedActor(NamedTuple):
    """`pose` takes the middle of its box to the world."""

    actor: Actor
    pose: Floats


class Bulb(NamedTuple):
    """One bulb of a traffic light, as it most probably is. `pose` is to the world, or None."""

    id: int
    pose: Floats | None
    colour: str
    icon: str
    mode: str
    probability: float


class Sample:
    """Each sensor gives its frame nearest to `timestamp`, or None if it has none within 0.6 s.

    What needs a pose or a calibration that the scene lacks is None too.
    """

    def __init__(self, posed: PosedScene, instant: int, own: tuple[int, int] | None = None) -> None:
        """`own` is the sensor and the frame that it stands for, since two frames may share an instant."""
        self._posed, self._instant, self._own = posed, instant, own
        self.timestamp = (instant - posed.scene.time_origin_ns) / SECOND

    def __repr__(self) -> str:
        return f"<Sample at {self.timestamp} s>"

    def _frame(self, name: str, *kinds: str) -> tuple[int, int] | None:
        sensor = self._posed.index(name, *kinds)
        if self._own and self._own[0] == sensor:
            return self._own
        index = self._posed.nearest(sensor, self._instant)
        return None if index is None else (sensor, index)

    def image(self, camera: str) -> Pixels | None:
        """RGB, as rows, columns and three channels, of 8 or 16 bits."""
        found = self._frame(camera, "camera")
        return found and ImageFile(self._posed.frame(*found).filepath).rgb()

    def points(self, sensor: str) -> Points | None:
        """A lidar's or a radar's cloud as it is stored, with every field."""
        found = self._frame(sensor, *_CLOUDS)
        return found and np.array(read_ply(self._posed.frame(*found).filepath))

    def xyz(self, sensor: str, frame: str = "world") -> Floats | None:
        """Its points (N, 3), deskewed, in "world", "vehicle", "sensor" or another sensor's frame.

        The rows are those of `points`. A beam that saw nothing is NaN.
        """
        if (found := self._frame(sensor, *_CLOUDS)) is None:
            return None
        posed = self._posed
        xyz, sensor2world = posed.sweep(*found)
        if sensor2world is None:
            fixed = posed.sensors[found[0]].extrinsics
            if frame == "vehicle" and fixed is not None:
                return transformed(fixed, xyz)
            return xyz.copy() if frame in ("sensor", sensor) else None
        if frame == "world":
            return transformed(sensor2world, xyz) if posed.localized else None
        if frame in ("sensor", sensor):
            pose = posed.frame_pose(*found)
        elif frame == "vehicle":
            pose = posed.pose(self._instant)
        elif other := self._frame(frame):
            pose = posed.frame_pose(*other)
        else:
            pose = posed.pose(self._instant, posed.index(frame))
        return None if pose is None else transformed(inverse(pose) @ sensor2world, xyz)

    def project(self, sensor: str, camera: str) -> ImagePoints | None:
        """The points of a lidar or a radar that lie in a camera's image, by its pose at its own timestamp."""
        cloud, image = self._frame(sensor, *_CLOUDS), self._frame(camera, "camera")
        if not (cloud and image and (exposure := self._posed.exposure(*image))):
            return None
        xyz, sensor2world = self._posed.sweep(*cloud)
        return None if sensor2world is None else exposure.project(xyz, sensor2world)

    @property
    def actors(self) -> list[PlacedActor]:
        """Those that exist at `timestamp`."""
        return list(map(PlacedActor, *self._posed.actors_at(self._instant)))

    @property
    def traffic_lights(self) -> list[Bulb]:
        """The bulbs of the latest detections."""
        return [
            bulb
            for each in self._posed.detections(self._instant)
            for bulb in _bulbs(*each, localized=self._posed.localized)
        ]


def _bulbs(data: Any, vehicle: Floats | None, *, localized: bool) -> Iterator[Bulb]:
    from mimic_ros.scene.bulbs import bulb_to_vehicle, word
    from mimic_ros.scene.formats.osi import best_candidate, placement

    for light in data.traffic_light:
        place = bulb_to_vehicle(light, placement(data.mounting_position))
        best = best_candidate(light)
        colour, icon, mode = (
            word(best.classification, each) if best else "unknown"
            for each in ("color", "icon", "mode")
        )
        pose = vehicle @ place if localized and vehicle is not None and place is not None else None
        yield Bulb(
            light.header.tracking_id.value,
            pose,
            colour,
            icon,
            mode,
            best.probability if best else 0.0,
        )


class Samples(Sequence[Sample]):
    """One for each frame of a sensor. It can be pickled."""

    def __init__(self, posed: PosedScene, sensor: int, rows: range) -> None:
        self._posed, self._sensor, self._rows = posed, sensor, rows

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: int) -> Sample: ...

    @overload
    def __getitem__(self, index: slice) -> "Samples": ...

    def __getitem__(self, index: int | slice) -> "Sample | Samples":
        if isinstance(index, slice):
            return Samples(self._posed, self._sensor, self._rows[index])
        row = self._rows[index]
        return Sample(
            self._posed, self._posed.frame_instants[self._sensor].item(row), (self._sensor, row)
        )
