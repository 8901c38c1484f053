"""Which frames of someone else's bag are the vehicle and the world."""

from collections.abc import Sequence

from mimic_ros.scene.labels import words
from mimic_ros.stream.context import Context
from mimic_ros.stream.streams import Series
from mimic_ros.stream.tf_tree import is_world_name

_VEHICLE_NAMES = ("base_link", "base_footprint", "vehicle", "ego_vehicle", "body", "base")
_WORLD_WORDS = {"map", "odom", "world"}
EARTH_FRAMES = ("earth", "ecef")


def vehicle_frame(
    context: Context, frames: Sequence[str], sensor_frames: Sequence[str], topics: Sequence[Series]
) -> str:
    """A frame that is named as a vehicle is, or else what the odometry or the sensors hang on."""
    tree, children = context.tree, [each.child for each in topics if each.child]

    def reach(frame: str) -> int:
        return sum(tree.fixed(frame, each) is not None for each in sensor_frames)

    for name in _VEHICLE_NAMES:
        if named := [
            frame for frame in frames if frame == name or frame.endswith(("/" + name, "_base_link"))
        ]:
            return max(named, key=lambda frame: (reach(frame), frame == name))
    if children:
        return children[0]
    mounted = [
        frame for frame in sensor_frames if frame in tree.frames() and not is_world_name(frame)
    ]
    tops = [_rigid_top(context, frame) for frame in mounted]
    if tops or sensor_frames:
        return max(tops, key=tops.count, default="")
    moving = sorted(
        (
            edge
            for edge in tree.edges.values()
            if not edge.link.static and not is_world_name(edge.link.child)
        ),
        key=lambda edge: (-len(edge.track), edge.link.child),
    )
    if len(moving) > 1:
        context.findings.note(
            f"{moving[0].link.child} is taken for the vehicle; `frames: {{vehicle: FRAME}}` chooses"
        )
    return moving[0].link.child if moving else ""


def _rigid_top(context: Context, frame: str) -> str:
    edges = context.tree.edges
    while frame in edges and edges[frame].constant and not is_world_name(edges[frame].link.frame):
        frame = edges[frame].link.frame
    return frame


def world_above(context: Context, frame: str, vehicle: str) -> str:
    """The world that a frame lies in: `map`, or else the top of its tree."""
    if context.rig.frames.world:
        return context.rig.frames.world
    chain = context.tree.chain(frame)
    if frame != vehicle and _rigid_top(context, vehicle) in chain[1:]:
        return frame  # It hangs from the vehicle, so its parents are no world.
    # `earth` is centred on the planet, so it serves only where the poses are given in it.
    level = [each for each in chain if each not in EARTH_FRAMES]
    chain = level if level and level != [vehicle] else chain
    return next((each for each in chain if each.rpartition("/")[2] == "map"), chain[-1])


def worlds_below(context: Context, vehicle: str) -> list[str]:
    """Worlds that are published as children of the moving frame, as some lidar odometries do."""
    tree = context.tree
    named = {each.frame for each in context.streams.series if each.child}
    return [
        child
        for child, edge in sorted(tree.edges.items())
        if not edge.constant
        and (child in named or is_world_name(child) or _WORLD_WORDS & set(words(child)[:1]))
        and context.rig.frames.world is None
        and child not in tree.chain(vehicle)
        and tree.fixed(vehicle, edge.link.frame) is not None
    ]
