"""Shows a source in RViz, in a loop: `ros2 launch mimic_ros view.launch.py scene:=SOURCE`."""

import atexit
import os
import runpy
import shutil
import subprocess
import tempfile
from pathlib import Path

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.substitutions import ExecutableInPackage

node_action = runpy.run_path(str(Path(__file__).with_name("common.py")))["node_action"]

OPTIONAL = {"config": "--config", "sensors": "--sensors", "scene_name": "--scene", "root": "--root"}


def start(context: LaunchContext) -> list[Action]:
    given = context.launch_configurations
    source = os.path.expanduser(given["scene"])
    options = {name: os.path.expanduser(given[name]) for name in OPTIONAL if given[name]}
    folder = tempfile.mkdtemp(prefix="mimic-ros-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    # RViz's camera overlay knows only a pinhole.
    flags = ["--rectify", *(f"{OPTIONAL[name]}={value}" for name, value in options.items())]
    program = ExecutableInPackage("mimic-ros", "mimic_ros").perform(context)
    layout = Path(folder, "scene.rviz")
    made = subprocess.run(
        [program, "rviz", *flags, "--", source, layout], capture_output=True, text=True
    )
    if made.returncode:
        raise RuntimeError(made.stderr.strip())
    player = {
        "source": source,
        "rate": given["rate"],
        "loop": "true",
        "rectify": "true",
        "wait_for": layout.read_text().splitlines()[1].partition(": ")[2],
        "timeout": "300",
    }
    return [
        Node(
            package="rviz2",
            executable="rviz2",
            arguments=["-d", str(layout)],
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
