"""Which instants and sensors `--start`, `--duration` and `--sensors` stand for."""

from mimic_ros.geometry.time import FOREVER, ROS_SECONDS, Window, format_instant, to_nanoseconds
from mimic_ros.options import Names, WindowOptions, split_names
from mimic_ros.scene.model import Scene
from mimic_ros.scene.names import sensor_tokens
from mimic_ros.util.errors import MimicError, suggestion


def window_of(options: WindowOptions, source: object, first: int, last: int) -> Window:
    """The window for a source that lasts from `first` to `last`."""
    start = first + int(to_nanoseconds(options.start))
    if start > last:
        problem = f"lasts {format_instant(last - first)} s, so nothing follows --start"
        raise MimicError(f"{source}: {problem}; give seconds from the first instant")
    endless = options.duration is None or options.duration >= ROS_SECONDS
    end = FOREVER if endless else start + int(to_nanoseconds(options.duration or 0))
    return Window(start if options.start else -FOREVER, min(end, FOREVER))


def offsets_of(options: WindowOptions) -> Window:
    """The window for a source whose first instant is 0."""
    return window_of(options, "", 0, FOREVER)


def chosen_sensors(wanted: Names | None, source: object, scene: Scene) -> list[bool]:
    """For each sensor, whether it is wanted, by its name or by the token made of that."""
    names = list(zip([each.name for each in scene.sensors], sensor_tokens(scene), strict=True))
    if wanted is None:
        return [True] * len(names)
    known = {name for aliases in names for name in aliases}
    if isinstance(wanted, str):
        wanted = [wanted] if wanted in known else split_names(wanted)
    for name in wanted:
        if name and name not in known:
            hint = suggestion(name, [aliases[0] for aliases in names])
            raise MimicError(f"{source}: has no sensor {name!r}; {hint}")
    # A name that is one sensor's own is not also another's token.
    own = {name for name, _ in names}
    return [name in wanted or (token in wanted and token not in own) for name, token in names]
