"""The perspective and fisheye models, between rays and the normalised image plane."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from mimic_ros.geometry.arrays import Flags, Floats

_ALL = ("k1", "k2", "k3", "k4", "k5", "k6", "p1", "p2", "s1", "s2", "s3", "s4")
TERMS = {
    "simple_pinhole": (),
    "pinhole": (),
    "simple_radial": ("k1",),
    "radial": ("k1", "k2"),
    "opencv": _ALL,
    "opencv_fisheye": ("k1", "k2", "k3", "k4"),
    "fisheye624": _ALL,
}
FISHEYES = ("opencv_fisheye", "fisheye624")

_NEWTON_STEPS = 20
_CLOSE_ENOUGH = 1e-13
_SOLVED = 1e-9


class Distortion:
    """One model's polynomial. Its radius is tan(angle), or for a fisheye the angle itself."""

    def __init__(self, model: str, coefficients: Mapping[str, float]) -> None:
        self.fisheye = model in FISHEYES
        self.terms = {name: coefficients[name] for name in TERMS[model] if coefficients.get(name)}
        radial = [self.terms.get(f"k{order}", 0.0) for order in range(1, 7)]
        self._above = _trimmed([1.0, *(radial if self.fisheye else radial[:3])])
        self._below = _trimmed([1.0, *([] if self.fisheye else radial[3:])])

    @cached_property
    def fold(self) -> float:
        """The radius past which the image runs back over itself."""
        above, below = (np.poly1d(each[::-1]) for each in (self._above, self._below))
        # In s = r^2, the slope of r * above(s) / below(s) has the sign of this.
        slope = above * below + np.poly1d([2, 0]) * (above.deriv() * below - above * below.deriv())
        roots = np.concatenate([slope.roots, below.roots]).astype(complex)
        real = roots.real[(np.abs(roots.imag) < 1e-12) & (roots.real > 0)]
        limit = np.pi / 2 if self.fisheye else np.inf
        return min(float(np.sqrt(real.min())), limit) if len(real) else limit

    def project(self, x: Floats, y: Floats, z: Floats) -> tuple[Floats, Floats, Flags]:
        """Normalised image coordinates of points, and which are valid."""
        sideways = np.hypot(x, y)
        scale = np.arctan2(sideways, z) / np.maximum(sideways, 1e-300) if self.fisheye else 1 / z
        return *self._distort(x * scale, y * scale), (z > 0) & (sideways * scale < self.fold)

    def unproject(self, a: Floats, b: Floats) -> tuple[Floats, Flags]:
        """Unit rays of normalised image coordinates, and which are valid."""
        x, y, solved = self._undistort(a, b) if self.terms else (a, b, np.isfinite(a + b))
        radius = np.hypot(x, y)
        if self.fisheye:
            forward = np.cos(radius)
            scale = np.sinc(radius / np.pi)
        else:
            forward = scale = 1 / np.hypot(radius, 1)
        return np.stack([x * scale, y * scale, forward], -1), solved & (radius < self.fold)

    def _gain(self, square: Floats) -> Floats:
        return _polynomial(self._above, square) / _polynomial(self._below, square)

    def _distort(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        if not self.terms:
            return x, y
        gain = self._gain(x * x + y * y)
        a, b = x * gain, y * gain
        p1, p2, s1, s2, s3, s4 = others = [self.terms.get(name, 0.0) for name in _ALL[6:]]
        if not any(others):
            return a, b
        if self.fisheye:
            # fisheye624 adds these after the radial part, and names p1 and p2 the other way round.
            x, y, p1, p2 = a, b, p2, p1
        square, cross = x * x + y * y, 2 * x * y
        return (
            a + p1 * cross + p2 * (square + 2 * x * x) + square * (s1 + s2 * square),
            b + p2 * cross + p1 * (square + 2 * y * y) + square * (s3 + s4 * square),
        )

    def _undistort(self, a: Floats, b: Floats) -> tuple[Floats, Floats, Flags]:
        # A table of the radial part starts Newton's method on the right side of the fold.
        radii = np.tan(np.linspace(0, np.arctan(self.fold), 4096, endpoint=False))
        seen = np.hypot(a, b)
        scale = np.interp(seen, radii * self._gain(radii**2), radii) / np.maximum(seen, 1e-300)
        x, y = (a * scale).ravel(), (b * scale).ravel()
        goal_a, goal_b, miss = a.ravel(), b.ravel(), np.empty(a.size)
        rows, nudge = np.arange(a.size), 1e-7
        for _ in range(_NEWTON_STEPS):
            at_a, at_b = self._distort(x[rows], y[rows])
            miss[rows] = np.hypot(goal_a[rows] - at_a, goal_b[rows] - at_b)
            going = (miss[rows] > _CLOSE_ENOUGH) & (np.hypot(x[rows], y[rows]) < self.fold)
            rows, at_a, at_b = rows[going], at_a[going], at_b[going]
            if not len(rows):
                break
            ax, bx = np.subtract(self._distort(x[rows] + nudge, y[rows]), (at_a, at_b)) / nudge
            ay, by = np.subtract(self._distort(x[rows], y[rows] + nudge), (at_a, at_b)) / nudge
            off_a, off_b, determinant = goal_a[rows] - at_a, goal_b[rows] - at_b, ax * by - ay * bx
            x[rows] += (by * off_a - ay * off_b) / determinant
            y[rows] += (ax * off_b - bx * off_a) / determinant
        return x.reshape(a.shape), y.reshape(a.shape), miss.reshape(a.shape) < _SOLVED


def _trimmed(coefficients: list[float]) -> list[float]:
    return [float(each) for each in np.trim_zeros(np.array(coefficients), "b")]


def _polynomial(rising: list[float], x: Floats) -> Floats:
    total = np.full_like(x, rising[-1])
    for coefficient in rising[-2::-1]:
        total = total * x + coefficient
    return total
