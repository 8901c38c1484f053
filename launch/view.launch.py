"""Shows a source in RViz, in a loop: `ros2 launch mimic_ros view.launch.py scene:=SOURCE`."""

import atexit
import os
import shutil
import tempfile

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from mimic_ros.jobs.rviz import write_rviz_layout
from mimic_ros.nodes.launching import node_action

OPTIONAL = ("config", "sensors", "scene_name", "root")


def start(context: LaunchContext) -> list[Action]:
    given = context.launch_configurations
    source = os.path.expanduser(given["scene"])
    options = {name: given[name] for name in OPTIONAL if given[name]}
    folder = tempfile.mkdtemp(prefix="mimic-ros-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    # RViz's camera overlay knows only a pinhole.
    layout = write_rviz_layout(source, f"{folder}/scene.rviz", rectify=True, **options)
    player = {
        "source": source,
        "rate": given["rate"],
        "loop": "true",
        "rectify": "true",
        "wait_for": layout.first_topic,
        "timeout": "300",
    }
    return [
        Node(
            package="rviz2",
            executable="rviz2",
            arguments=["-d", str(layout.path)],
            parameters=[{"use_sim_time": True}],
            on_exit=Shutdown(),
        ),
        node_action("scene_player", player | options),
    ]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "scene", description="a scene, a bag, a KITTI drive or a nuScenes folder"
            ),
            DeclareLaunchArgument("rate", default_value="1", description="the speed"),
            *(
                DeclareLaunchArgument(name, default_value="", description="as for scene_player")
                for name in OPTIONAL
            ),
            OpaqueFunction(function=start),
        ]
    )
