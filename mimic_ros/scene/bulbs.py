"""What a traffic light detection means and how it looks."""

import colorsys
from typing import Any, NamedTuple

import numpy as np

from mimic_ros.geometry.arrays import Floats
from mimic_ros.geometry.time import MILLISECOND
from mimic_ros.scene.formats.osi import is_flashing, likeliest, placement

FLASH_PHASE = 500 * MILLISECOND
Rgb = tuple[float, float, float]

_USUAL_DIAMETER = 0.2  # Drawn where a trace gives no size.
_DARK = 0.2
_UNKNOWN_COLOUR = (0.6, 0.6, 0.6)
_COLOURS = {
    "red": (1.0, 0.0, 0.0),
    "yellow": (1.0, 0.8, 0.0),
    "green": (0.0, 1.0, 0.2),
    "blue": (0.0, 0.3, 1.0),
    "white": (1.0, 1.0, 1.0),
}
_XYZ_TO_SRGB = np.array(
    [[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]]
)


class Disc(NamedTuple):
    """A bulb to draw. `matrix` places it, and its x axis is the view normal."""

    matrix: Floats
    depth: float
    width: float
    height: float
    colour: Rgb


def word(state: Any, field: str) -> str:
    """An OSI enum field, such as `color` or `type`, as a plain word, such as `arrow_left`."""
    values = state.DESCRIPTOR.fields_by_name[field].enum_type.values_by_number
    return str(values[getattr(state, field)].name).lower().removeprefix(f"{field}_")


def class_name(state: Any) -> str:
    """`red/arrow_left/constant`."""
    return "/".join(word(state, field) for field in ("color", "icon", "mode"))


def bulb_to_vehicle(light: Any, sensor2vehicle: Floats) -> Floats | None:
    """Where a detection is, or None if it does not say."""
    matrix = placement(light.base)
    known = light.base.HasField("position") and np.isfinite(matrix + sensor2vehicle).all()
    return sensor2vehicle @ matrix if known else None


def discs(data: Any, instant: int) -> list[Disc]:
    """The bulbs of a `SensorData` that have a position, as they look at `instant`."""
    sensor2vehicle, result = placement(data.mounting_position), []
    for light in data.traffic_light:
        if (matrix := bulb_to_vehicle(light, sensor2vehicle)) is not None:
            size = light.base.dimension
            width, height = (
                each if each > 0 else _USUAL_DIAMETER for each in (size.width, size.height)
            )
            depth = size.length if size.length > 0 else 0.02
            result.append(Disc(matrix, depth, width, height, _look(light, instant)))
    return result


def _look(light: Any, instant: int) -> Rgb:
    state = likeliest(light)
    meant = (
        _UNKNOWN_COLOUR if state is None else _COLOURS.get(word(state, "color"), _UNKNOWN_COLOUR)
    )
    dark = state is not None and (state.mode == state.MODE_OFF or state.is_out_of_service)
    dark = dark or (is_flashing(light) and instant // FLASH_PHASE % 2 == 1)
    colour = np.nan_to_num(_described(light.color_description) or meant).clip(0, 1)
    red, green, blue = (colour * (_DARK if dark else 1)).tolist()
    return red, green, blue


def _described(colour: Any) -> Rgb | None:
    for name in ("rgb", "rgbir"):
        if colour.HasField(name):
            part = getattr(colour, name)
            return part.red, part.green, part.blue
    if colour.HasField("hsv") and np.isfinite(colour.hsv.hue):
        return colorsys.hsv_to_rgb(
            colour.hsv.hue / 360 % 1, colour.hsv.saturation, colour.hsv.value
        )
    if colour.HasField("cmyk"):
        ink, light = colour.cmyk, 1 - colour.cmyk.key
        return (1 - ink.cyan) * light, (1 - ink.magenta) * light, (1 - ink.yellow) * light
    if colour.HasField("luv") and colour.luv.v > 0:
        # OSI's u and v run from 0 to 1, which makes them CIE 1976 chromaticities.
        u, v = colour.luv.u, colour.luv.v
        xyz = np.array([9 * u, 4 * v, 12 - 3 * u - 20 * v]) * (colour.luv.luminance / (4 * v))
        red, green, blue = ((_XYZ_TO_SRGB @ xyz).clip(0, 1) ** (1 / 2.2)).tolist()
        return red, green, blue
    return (colour.grey.grey,) * 3 if colour.HasField("grey") else None
