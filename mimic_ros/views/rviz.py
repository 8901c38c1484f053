"""An RViz 2 layout for the topics of a timeline."""

import math
from contextlib import suppress
from typing import Any

import numpy as np
import yaml

from mimic_ros.convert.timeline import Timeline
from mimic_ros.geometry.poses import camera_yaw, matrices_from_poses
from mimic_ros.kinds.camera.camera_info import ros_model
from mimic_ros.rig.resolver import COMPRESSED, info_topic_beside
from mimic_ros.ros import types
from mimic_ros.scene.formats.images import ImageFile
from mimic_ros.scene.formats.ply import read_ply
from mimic_ros.scene.model import Camera
from mimic_ros.stream.sensor_feed import SensorFeed
from mimic_ros.util.errors import MimicError
from mimic_ros.views.rviz_docks import Picture, window_geometry

TITLE = "# An RViz 2 layout from mimic_ros.\n"


def rviz_layout(timeline: Timeline) -> str:
    """The text of a .rviz file. view.launch.py reads the topic from its second line."""
    plan, frames, names = timeline.plan, timeline.plan.wiring.frames, timeline.plan.wiring.topics
    sent = {topic.name: topic.type for source in timeline.sources for topic in source.topics}
    feeds = [feed for feed in timeline.feeds if feed.route.topic in sent]
    cameras = [feed for feed in feeds if isinstance(feed.sensor, Camera)]
    clouds = [feed for feed in feeds if sent[feed.route.topic] == types.CLOUD]
    has_poses = plan.localized and len(plan.ego) > 0
    lidars = [feed for feed in clouds if feed.sensor.kind == "lidar"] or clouds
    # RViz shows one TF tree. Where no lidar is in the vehicle's, one is shown in its own frame.
    alone = lidars[0] if lidars and not any(each.mount.has_transform for each in lidars) else None
    has_vehicle = not alone and (has_poses or any(each.mount.has_transform for each in feeds))
    target = alone.route.frame if alone else frames.vehicle
    displays = [
        _display("Grid", "Grid") | {"Cell Size": 10, "Plane Cell Count": 100, "Alpha": 0.2},
        _display("TF", "TF", enabled=False) | {"Marker Scale": 5, "Show Arrows": False},
    ]
    if has_vehicle:
        axes = {"Reference Frame": frames.vehicle, "Length": 2, "Radius": 0.15}
        displays.append(_display("Axes", "Vehicle") | axes)
    in_world = has_vehicle and has_poses
    line = {"Color": "255; 255; 255", "Line Style": "Billboards", "Line Width": 0.15, "Alpha": 0.6}
    if names.path in sent:
        displays.append(
            _display("Path", "Route", names.path, enabled=in_world, latched=True) | line
        )
    if (topic := names.actor_markers) in sent:
        no_labels = {"Namespaces": {"labels": False}}
        displays.append(_display("MarkerArray", "Actors", topic, enabled=in_world) | no_labels)
    if (topic := names.traffic_light_markers) in sent:
        displays.append(_display("MarkerArray", "Traffic lights", topic, enabled=has_vehicle))
    displays += [
        _cloud(feed, enabled=feed is alone or (has_vehicle and feed.mount.has_transform))
        for feed in clouds
    ]
    views = [_camera(feed, overlay=has_vehicle and feed.mount.has_transform) for feed in cameras]
    pictures = [_picture(view["Name"], feed) for view, feed in zip(views, cameras, strict=True)]
    follower = {
        "Class": "rviz_default_plugins/ThirdPersonFollower",
        "Name": "Current View",
        "Target Frame": target,
        "Distance": 45,
        "Pitch": 0.5,
        "Yaw": round(math.pi, 3),
    }
    layout = {
        "Panels": [
            {
                "Class": "rviz_common/Displays",
                "Name": "Displays",
                "Property Tree Widget": {"Splitter Ratio": 0.65},
            }
        ],
        "Visualization Manager": {
            "Class": "",
            "Name": "root",
            "Enabled": True,
            "Global Options": {
                "Fixed Frame": frames.display if in_world else target,
                "Background Color": "24; 26; 30",
                "Frame Rate": 30,
            },
            "Displays": displays + views,
            "Tools": [
                {"Class": f"rviz_default_plugins/{tool}"}
                for tool in ("MoveCamera", "Select", "Measure")
            ],
            # A fixed frame that TF does not know is an error, unless TF is not asked.
            "Transformation": {
                "Current": {
                    "Class": "rviz_default_plugins/TF" if has_vehicle else "rviz_common/Identity"
                }
            },
            "Views": {"Current": follower},
        },
        "Window Geometry": window_geometry(pictures, has_3d=bool(clouds or in_world)),
    }
    shown = [each for each in displays + views if each["Enabled"] and "Topic" in each]
    topic = shown[0]["Topic"]["Value"] if shown else ""
    text = yaml.safe_dump(layout, sort_keys=False, allow_unicode=True, width=1 << 20)
    return f"{TITLE}# It is loaded once this has a subscriber: {topic}\n{text}"


def _picture(name: str, feed: SensorFeed) -> Picture:
    try:
        header = ImageFile(feed.frames[0].filepath).header
        aspect = header.width / header.height
    except MimicError:
        aspect = 16 / 9  # The player names a broken file when it comes to it.
    if (pose := feed.mount.fixed) is None:
        return Picture(name, aspect, 0.0, 0.0)
    return Picture(name, aspect, camera_yaw(matrices_from_poses(pose)), float(pose[1]))


def _display(
    kind: str,
    name: str,
    topic: str | None = None,
    *,
    enabled: bool = True,
    latched: bool = False,
) -> dict[str, Any]:
    display = {
        "Class": f"rviz_default_plugins/{kind}",
        "Name": name,
        "Enabled": enabled,
        "Value": enabled,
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


def _cloud(feed: SensorFeed, *, enabled: bool) -> dict[str, Any]:
    lack = "" if feed.mount.has_transform else ", no extrinsics"
    name = f"{feed.sensor.name} ({feed.sensor.kind}{lack})"
    display = _display("PointCloud2", name, feed.route.topic, enabled=enabled)
    if feed.sensor.kind == "radar":
        colour = {"Color Transformer": "FlatColor", "Color": "255; 80; 255"}
        return display | {"Style": "Spheres", "Size (m)": 0.25} | colour
    return display | {"Style": "Points", "Size (Pixels)": 2} | _colouring(feed)


def _colouring(feed: SensorFeed) -> dict[str, Any]:
    """By colour, intensity or height, as the first sweep allows."""
    with suppress(MimicError):
        points = read_ply(feed.frames[0].filepath)
        fields = points.dtype.names or ()
        if {"rgb", "red"} & set(fields):
            return {"Color Transformer": "RGB8"}
        for channel in (each for each in fields if "intensity" in each.lower()):
            values = points[channel][np.isfinite(points[channel])]
            # A few reflectors would otherwise squeeze all else into one colour.
            least, most = np.percentile(values, [0, 99]).tolist() if values.size else (0, 0)
            if most > least:
                return {
                    "Color Transformer": "Intensity",
                    "Channel Name": channel,
                    "Autocompute Intensity Bounds": False,
                    "Min Intensity": least,
                    "Max Intensity": most,
                }
    return {"Color Transformer": "AxisColor"}


def _camera(feed: SensorFeed, *, overlay: bool) -> dict[str, Any]:
    assert isinstance(feed.sensor, Camera)
    raw, lens = feed.route.topic.removesuffix(COMPRESSED), feed.sensor.lens()
    # The Camera display draws through P alone, and looks for the CameraInfo beside the image.
    pinhole = lens and lens.is_pinhole and ros_model(lens)
    beside = feed.route.camera_info == info_topic_beside(raw)
    name = f"{feed.sensor.name} (camera)"
    if not (overlay and pinhole and beside):
        return _display("Image", name, raw)
    return _display("Camera", name, raw) | {
        "Image Rendering": "background and overlay",
        "Overlay Alpha": 0.3,
        "Visibility": {"Value": True} | dict.fromkeys(("Grid", "TF", "Vehicle", "Route"), False),
    }
