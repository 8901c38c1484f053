"""What stands and moves in the demo street. The road runs along x."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from mimic_ros.geometry.arrays import Floats
from mimic_ros.scene.model import BoxType

Triple = tuple[float, float, float]

CROSSING = (49.0, 59.0)  # Where the side street lies, in x.
KERB = 6.0
ZEBRA = (44.5, 47.5)
BULB_RADIUS = 0.17
BULBS: dict[str, Triple] = {
    "red": (59.7, -2.0, 5.42),
    "yellow": (59.7, -2.0, 5.0),
    "green": (59.7, -2.0, 4.58),
}
_BULB_COLOURS: dict[str, Triple] = {
    "red": (255, 30, 20),
    "yellow": (255, 200, 0),
    "green": (20, 255, 90),
}
_GLASS, _RUBBER, _STEEL, _SKIN = (45, 62, 80), (28, 28, 30), (95, 100, 105), (215, 165, 130)


class Solid(NamedTuple):
    """A box along the world's axes, or the ellipsoid inside it. The centre is at time 0."""

    centre: Triple
    size: Triple
    colour: Triple
    look: str = "box"  # Or `round`, `building` (with windows), `lamp` (round and unshaded).
    velocity: Triple = (0, 0, 0)


@dataclass(frozen=True)
class Body:
    """An actor. Its parts are in shares of its size, about its centre, x forward."""

    name: str
    boxtype: BoxType
    label: str
    size: Triple
    start: tuple[float, float]
    quarter_turns: int
    speed: float
    parts: list[Solid] = field(default_factory=list)
    clearance: float = 0.0

    @property
    def rotation(self) -> Floats:
        """Body to world."""
        cosine, sine = [(1, 0), (0, 1), (-1, 0), (0, -1)][self.quarter_turns]
        return np.array([[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1]], float)

    @property
    def velocity(self) -> Floats:
        """In the world."""
        return self.rotation[:, 0] * self.speed

    @property
    def centre(self) -> Floats:
        """At time 0."""
        return np.array([*self.start, self.clearance + self.size[2] / 2])

    def solids(self) -> list[Solid]:
        """Its parts in the world."""
        return [
            part._replace(
                centre=tuple(self.centre + self.rotation @ np.multiply(part.centre, self.size)),
                size=tuple(np.abs(self.rotation @ np.multiply(part.size, self.size))),
                velocity=tuple(self.velocity),
            )
            for part in self.parts
        ]


def _car(
    name: str,
    paint: Triple,
    start: tuple[float, float],
    turns: int,
    speed: float,
    *,
    van: bool = False,
) -> Body:
    cabin = 0.86 if van else 0.54
    parts = [
        Solid((0, 0, -0.12), (0.99, 0.98, 0.46), paint),
        Solid((-0.05, 0, 0.28), (cabin, 0.88, 0.34), _GLASS),
        Solid((-0.05, 0, 0.47), (cabin + 0.01, 0.9, 0.06), paint),
        Solid((-0.06, 0, 0.28), (0.5 if van else 0.03, 0.9, 0.34), paint),
    ]
    for end, lamp in ((1, (255, 250, 215)), (-1, (215, 25, 25))):
        parts.append(Solid((0.3 * end, 0, -0.33), (0.14, 1, 0.34), _RUBBER))
        parts += [Solid((0.49 * end, y, -0.01), (0.02, 0.2, 0.1), lamp) for y in (-0.35, 0.35)]
    size = (5.2, 2.0, 2.2) if van else (4.4, 1.8, 1.5)
    return Body(name, "vehicle", "van" if van else "car", size, start, turns, speed, parts)


def _walker(name: str, coat: Triple, start: tuple[float, float], turns: int, speed: float) -> Body:
    parts = [
        *(Solid((side, side, -0.26), (0.45, 0.34, 0.48), (40, 50, 85)) for side in (-0.2, 0.2)),
        Solid((0, 0, 0.16), (0.75, 1, 0.38), coat),
        Solid((0, 0, 0.425), (0.55, 0.4, 0.15), _SKIN, "round"),
    ]
    return Body(name, "pedestrian", "adult", (0.45, 0.6, 1.78), start, turns, speed, parts)


_CYCLIST = [
    *(Solid((x, 0, -0.3), (0.4, 0.14, 0.4), _RUBBER, "round") for x in (-0.3, 0.3)),
    Solid((-0.02, 0, -0.12), (0.14, 0.6, 0.36), (40, 50, 85)),
    Solid((0, 0, 0.2), (0.22, 1, 0.32), (250, 150, 20)),
    Solid((0.04, 0, 0.43), (0.14, 0.45, 0.14), (240, 240, 240), "round"),
]
_SIGN = [
    Solid((0, 0, 0), (0.6, 1, 1), (20, 80, 200)),
    Solid((0.3, 0, 0), (0.4, 0.6, 0.6), (250, 250, 250), "round"),
]

BODIES = [
    _car("parked_0", (200, 40, 40), (20, -4.8), 0, 0),
    _car("oncoming", (240, 200, 40), (40, 1.75), 2, 8),
    _car("crossing", (40, 160, 110), (56.5, -15), 1, 9),
    _car("parked_1", (50, 100, 200), (12, -4.8), 0, 0),
    _car("parked_2", (235, 235, 235), (19, 4.8), 2, 0, van=True),
    _car("parked_3", (120, 60, 150), (31, 4.8), 2, 0),
    _car("waiting", (230, 110, 30), (65, 1.75), 2, 0),
    _walker("crosser", (230, 60, 130), (46, -1.5), 1, 1.5),
    _walker("stroller", (60, 190, 220), (27, -7), 2, 1.2),
    _walker("shopper", (250, 220, 70), (22, 7.2), 0, 1.1),
    Body("cyclist", "bicycle", "cyclist", (1.8, 0.55, 1.75), (28, -4.3), 0, 3.0, _CYCLIST),
    Body(
        "crossing_sign",
        "sign",
        "pedestrian crossing",
        (0.1, 0.8, 0.8),
        (43, -6.4),
        2,
        0,
        _SIGN,
        2.2,
    ),
]


def _scenery() -> list[Solid]:
    random = np.random.default_rng(7)
    walls: list[Triple] = [
        (205, 170, 135),
        (180, 105, 85),
        (220, 212, 195),
        (150, 165, 180),
        (200, 185, 120),
    ]
    solids = [
        Solid((60, -6.5, 3), (0.16, 0.16, 6), _STEEL),
        Solid((60, -4.2, 5.9), (0.12, 4.6, 0.12), _STEEL),
        Solid((59.95, -2.0, 5.0), (0.4, 0.56, 1.5), _RUBBER),
        Solid((43, -6.4, 1.1), (0.08, 0.08, 2.2), _STEEL),
        Solid((135, 0, 8), (12, 60, 16), walls[2], "building"),
    ]
    for side in (-1, 1):
        for x in (-28, -14, 0, 14, 25.5, 39, 69, 83, 97, 111):
            height, wall = random.uniform(7, 16), walls[random.integers(len(walls))]
            solids.append(
                Solid(
                    (x, side * random.uniform(15, 16), height / 2),
                    (12.5, 10, height),
                    wall,
                    "building",
                )
            )
        for x in (-8, 8 + 2 * side, 20, 35, 66, 80):
            leaves = (70, random.uniform(125, 160), 60)
            solids.append(Solid((x, side * 8.4, 1.4), (0.3, 0.3, 2.8), (95, 70, 50)))
            solids.append(Solid((x, side * 8.4, 4.2), (3.0, 3.0, 3.6), leaves, "round"))
    return solids


_FIXTURES = [*_scenery(), *(solid for body in BODIES for solid in body.solids())]


def lit_bulbs(time: float) -> set[str]:
    """The colours that show, in a cycle of 12 s."""
    phases = ((3, {"red"}), (4, {"red", "yellow"}), (9, {"green"}), (11, {"yellow"}), (12, {"red"}))
    return next(lit for end, lit in phases if time % 12 < end)


def solids_at(time: float) -> list[Solid]:
    """Everything but the ground, with the bulbs as they are at `time`."""
    size = (0.1, 2 * BULB_RADIUS, 2 * BULB_RADIUS)
    lit = lit_bulbs(time)
    bulbs = [
        Solid(centre, size, _BULB_COLOURS[name] if name in lit else (55, 55, 55), "lamp")
        for name, centre in BULBS.items()
    ]
    return [*_FIXTURES, *bulbs]


def ego_motion(times: Floats) -> tuple[Floats, Floats, Floats]:
    """Rear-axle poses (N, 4, 4), linear and angular velocities: it slows for the red light."""
    beat, sway = np.pi / 3, 0.9
    x = 7 * times + 3 / beat * np.sin(beat * times)
    vx = 7 + 3 * np.cos(beat * times)
    ax = -3 * beat * np.sin(beat * times)
    y = -1.6 + 0.3 * np.sin(sway * times)
    vy = 0.3 * sway * np.cos(sway * times)
    ay = -0.3 * sway**2 * np.sin(sway * times)
    yaw, zero = np.arctan2(vy, vx), np.zeros_like(times)
    matrices = np.tile(np.eye(4), (len(times), 1, 1))
    matrices[:, 0, 0] = matrices[:, 1, 1] = np.cos(yaw)
    matrices[:, 1, 0], matrices[:, 0, 1] = np.sin(yaw), -np.sin(yaw)
    matrices[:, 0, 3], matrices[:, 1, 3] = x, y
    yaw_rate = (vx * ay - vy * ax) / (vx * vx + vy * vy)
    return matrices, np.stack([vx, vy, zero], axis=1), np.stack([zero, zero, yaw_rate], axis=1)
