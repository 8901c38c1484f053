"""An RViz 2 layout for the topics of a timeline."""

import math
import struct
from typing import Any

import yaml

from mimic_ros.convert.timeline import Timeline
from mimic_ros.kinds.camera.camera_info import ros_model
from mimic_ros.rig.resolver import COMPRESSED, info_topic_beside
from mimic_ros.ros import types
from mimic_ros.scene.formats.ply import read_ply
from mimic_ros.scene.model import Camera
from mimic_ros.stream.sensor_feed import SensorFeed
from mimic_ros.util.errors import MimicError

TITLE = "# An RViz 2 layout from mimic_ros.\n"

_WINDOW = 1600, 950
_OPEN_CAMERAS = 4  # Each costs a decode and a render for every frame.


def rviz_layout(timeline: Timeline) -> str:
    """The text of a .rviz file. view.launch.py reads the topic from its second line."""
    plan, frames, names = timeline.plan, timeline.plan.wiring.frames, timeline.plan.wiring.topics
    sent = {topic.name: topic for source in timeline.sources for topic in source.topics}
    placed = plan.localized and len(plan.ego) > 0
    displays = [
        _display("Grid", "Grid") | {"Cell Size": 10, "Plane Cell Count": 100, "Alpha": 0.2},
        _display("TF", "TF", enabled=False),
    ]
    if names.path in sent:
        displays.append(_display("Path", "Route", names.path, latched=True, Color="255; 255; 255"))
    for name, topic in (
        ("Actors", names.actor_markers),
        ("Traffic lights", names.traffic_light_markers),
    ):
        if topic in sent:
            displays.append(_display("MarkerArray", name, topic))
    cameras = [feed for feed in timeline.feeds if isinstance(feed.sensor, Camera)]
    displays += [
        _cloud(feed)
        for feed in timeline.feeds
        if getattr(sent.get(feed.route.topic), "type", "") == types.CLOUD
    ]
    views = [_camera(feed, enabled=index < _OPEN_CAMERAS) for index, feed in enumerate(cameras)]
    anchor = (
        frames.vehicle
        if placed or any(feed.mount.fixed is not None for feed in timeline.feeds)
        else next((feed.route.frame for feed in timeline.feeds[::-1]), frames.display)
    )
    orbit = {
        "Class": "rviz_default_plugins/Orbit",
        "Name": "Current View",
        "Target Frame": anchor,
        "Distance": 45,
        "Pitch": 0.5,
        "Yaw": _behind(timeline),
    }
    layout = {
        "Panels": [{"Class": "rviz_common/Displays", "Name": "Displays"}],
        "Visualization Manager": {
            "Class": "",
            "Name": "root",
            "Enabled": True,
            "Global Options": {
                "Fixed Frame": frames.display if placed else anchor,
                "Background Color": "24; 26; 30",
                "Frame Rate": 30,
            },
            "Displays": displays + views,
            "Tools": [
                {"Class": f"rviz_default_plugins/{tool}"}
                for tool in ("MoveCamera", "Select", "Measure")
            ],
            "Views": {"Current": orbit},
        },
        "Window Geometry": {
            "Width": _WINDOW[0],
            "Height": _WINDOW[1],
            "QMainWindow State": _docks([view["Name"] for view in views]),
        },
    }
    topic = next((each["Topic"]["Value"] for each in displays + views if "Topic" in each), "")
    text = yaml.safe_dump(layout, sort_keys=False, allow_unicode=True, width=1 << 20)
    return f"{TITLE}# It is loaded once this has a subscriber: {topic}\n{text}"


def _behind(timeline: Timeline) -> float:
    plan = timeline.plan
    x, y, z, w = (
        plan.ego.poses[min(plan.window.rows(plan.ego.instants).start, len(plan.ego) - 1), 3:]
        if len(plan.ego)
        else (0, 0, 0, 1)
    )
    return round(
        (math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z)) + math.pi) % (2 * math.pi), 3
    )


def _display(
    kind: str,
    name: str,
    topic: str | None = None,
    *,
    enabled: bool = True,
    latched: bool = False,
    **properties: object,
) -> dict[str, Any]:
    display = {
        "Class": f"rviz_default_plugins/{kind}",
        "Name": name,
        "Enabled": enabled,
        "Value": enabled,
        **properties,
    }
    if topic:
        durability = "Transient Local" if latched else "Volatile"
        display["Topic"] = {
            "Value": topic,
            "Depth": 5,
            "Reliability Policy": "Reliable",
            "Durability Policy": durability,
        }
    return display


def _cloud(feed: SensorFeed) -> dict[str, Any]:
    name = f"{feed.sensor.name} ({feed.sensor.kind})"
    if feed.sensor.kind == "radar":
        look = {
            "Style": "Spheres",
            "Size (m)": 0.4,
            "Color Transformer": "FlatColor",
            "Color": "255; 80; 255",
        }
    else:
        try:
            fields = read_ply(feed.frames[0].filepath).dtype.names or ()
        except MimicError:
            fields = ()  # The player names a broken file when it comes to it.
        channel = next((each for each in fields if "intensity" in each.lower()), None)
        colouring = (
            "RGB8" if {"rgb", "red"} & set(fields) else "Intensity" if channel else "AxisColor"
        )
        look = {"Style": "Points", "Size (Pixels)": 2, "Color Transformer": colouring}
        look |= {"Channel Name": channel} if colouring == "Intensity" else {}
    return _display("PointCloud2", name, feed.route.topic) | look


def _camera(feed: SensorFeed, *, enabled: bool) -> dict[str, Any]:
    assert isinstance(feed.sensor, Camera)
    raw, lens = feed.route.topic.removesuffix(COMPRESSED), feed.sensor.lens()
    # The Camera display draws through P alone, and looks for the CameraInfo beside the image.
    pinhole = (
        lens
        and lens.distortion
        and ros_model(lens)
        and not (lens.distortion.terms or lens.distortion.fisheye)
    )
    beside = feed.route.camera_info == info_topic_beside(raw)
    name = f"{feed.sensor.name} (camera)"
    if pinhole and beside and (feed.mount.moves or feed.mount.fixed is not None):
        overlay = {
            "Image Rendering": "background and overlay",
            "Overlay Alpha": 0.5,
            "Visibility": {"Value": True, "Grid": False},
        }
        return _display("Camera", name, raw, enabled=enabled) | overlay
    return _display("Image", name, raw, enabled=enabled)


def _docks(cameras: list[str]) -> str:
    """Qt's saved window state, with the display list on the left and the cameras in a row below."""

    def area(side: int, size: tuple[int, int], vertical: bool, names: list[str]) -> bytes:
        share = size[vertical] // min(len(names), _OPEN_CAMERAS)
        data = struct.pack(">iiiBBi", side, *size, 0xFC, 2 if vertical else 1, len(names))
        for index, name in enumerate(names):
            text = name.encode("utf-16-be")
            data += struct.pack(
                f">Bi{len(text)}sBiiii",
                0xFB,
                len(text),
                text,
                index < _OPEN_CAMERAS,
                index * share,
                share,
                50,
                0xFFFFFF,
            )
        return data

    areas = [
        area(0, (260, 550), True, ["Displays"]),
        *([area(3, (_WINDOW[0], 300), False, cameras)] if cameras else []),
    ]
    middle_and_corners = struct.pack(">6i", _WINDOW[0] - 270, 550, 4, 4, 8, 8)
    toolbar = struct.pack(
        ">B4i10sB4i", 0xFC, 1, 2, 1, 10, "Tools".encode("utf-16-be"), 1, 0, -1, 0, 0
    )
    return (
        struct.pack(">iiBi", 0xFF, 0, 0xFD, len(areas))
        + b"".join(areas)
        + middle_and_corners
        + toolbar
    ).hex()
