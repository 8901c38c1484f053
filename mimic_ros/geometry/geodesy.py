"""Between WGS 84 and a world that is east-north-up about an origin.

A place is latitude and longitude in degrees, and metres above the ellipsoid.
"""

from collections.abc import Sequence

import numpy as np

from mimic_ros.geometry.arrays import Floats
from mimic_ros.geometry.poses import poses_from_matrices


def to_geodetic(positions: Floats, origin: Sequence[float]) -> Floats:
    """The places (N, 3) of positions in the world."""
    import pymap3d

    if not len(positions):
        return positions
    return np.column_stack(pymap3d.enu2geodetic(*positions.T, *origin))


def local_frames(places: Floats, origin: Sequence[float]) -> Floats:
    """The pose of each place's own east-north-up frame, which tilts as the Earth curves."""
    import pymap3d

    latitude, longitude, _ = places.T
    matrices = np.tile(np.eye(4), (len(places), 1, 1))
    matrices[:, :3, 3] = to_world(places, origin)
    for column, axis in enumerate(np.eye(3)):
        earth_fixed = pymap3d.enu2uvw(*axis, latitude, longitude)
        matrices[:, :3, column] = np.column_stack(pymap3d.uvw2enu(*earth_fixed, *origin[:2]))
    return poses_from_matrices(matrices)


def places_of(earth_centred: Floats) -> Floats:
    """The places (N, 3) of earth-centred, earth-fixed positions."""
    import pymap3d

    return np.column_stack(pymap3d.ecef2geodetic(*earth_centred.T))


def earth_pose(origin: Sequence[float]) -> Floats:
    """The pose of the world in the earth-centred frame."""
    import pymap3d

    matrix = np.eye(4)
    matrix[:3, :3] = np.column_stack([pymap3d.enu2uvw(*axis, *origin[:2]) for axis in np.eye(3)])
    matrix[:3, 3] = pymap3d.geodetic2ecef(*origin)
    return poses_from_matrices(matrix)


def to_world(places: Floats, origin: Sequence[float]) -> Floats:
    """The positions (N, 3) of places."""
    import pymap3d

    return np.column_stack(pymap3d.geodetic2enu(*places.T, *origin))
