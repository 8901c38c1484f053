"""The ground in a sweep. It cannot tell how far a vehicle has gone, but it keeps it level."""

import numpy as np

from mimic_ros.geometry.arrays import Flags, Floats, Integers
from mimic_ros.geometry.poses import matrix_from_euler, transformed

_CELL = 1.5  # Metres.
_SIDE = 128  # Cells of a grid that wraps around, and so follows the vehicle.
_CLEARANCE = 0.3  # Points this near the lowest of their cell are ground.
_FEWEST_CELLS = 30


def _cells(points: Floats) -> tuple[Integers, Integers]:
    """Each point's cell in the grid, and a number for that cell that does not wrap."""
    across, along = np.floor(points[:, :2].T / _CELL).astype(np.int64)
    return across % _SIDE + along % _SIDE * _SIDE, across + (along << 32)


def split_ground(points: Floats) -> tuple[Flags, Flags]:
    """Of points with z up: those that stand clear of the ground, and those on ground with nothing above it."""
    cells, heights = _cells(points)[0], points[:, 2]
    lowest, order = np.zeros(_SIDE**2), np.argsort(-heights)
    lowest[cells[order]] = heights[order]
    above = heights > lowest[cells] + _CLEARANCE
    return above, np.bincount(cells[above], minlength=_SIDE**2)[cells] == 0


class HeightMap:
    """The mean height of the open ground in each cell of the world."""

    def __init__(self) -> None:
        self._numbers = np.full(_SIDE**2, -1)
        self._sums, self._counts = np.zeros((2, _SIDE**2))

    def add(self, points: Floats) -> None:
        """Add ground points."""
        cells, numbers = _cells(points)
        stale = cells[self._numbers[cells] != numbers]
        self._sums[stale] = self._counts[stale] = 0
        self._numbers[cells] = numbers
        self._sums += np.bincount(cells, points[:, 2], _SIDE**2)
        self._counts += np.bincount(cells, minlength=_SIDE**2)

    def levelled(self, matrix: Floats, ground: Floats) -> Floats:
        """A vehicle's pose with the height, roll and pitch that lay its ground points on the map."""
        points = transformed(matrix, ground)
        cells, numbers = _cells(points)
        known = (self._numbers[cells] == numbers) & (self._counts[cells] > 0)
        if np.count_nonzero(np.bincount(cells[known])) < _FEWEST_CELLS:
            return matrix
        points, cells = points[known], cells[known]
        gaps = self._sums[cells] / self._counts[cells] - points[:, 2]
        terms = np.column_stack([np.ones(len(points)), points[:, :2] - matrix[:2, 3]])
        plane = np.zeros(3)
        for spread in (0.3, 0.1, 0.03, 0.03):  # Kerbs and the roofs of cars count less each time.
            weighted = terms.T / (1 + ((gaps - terms @ plane) / spread) ** 2) ** 2
            plane = np.linalg.solve(weighted @ terms + np.eye(3) * 1e-3, weighted @ gaps)
        result = matrix_from_euler(matrix[:3, 3] + (0, 0, plane[0]), (plane[2], -plane[1], 0))
        result[:3, :3] = result[:3, :3] @ matrix[:3, :3]
        return result
