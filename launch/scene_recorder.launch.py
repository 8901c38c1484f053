"""Starts scene_recorder. Its arguments are the parameters in config/scene_recorder.yaml."""

import runpy
from pathlib import Path

from launch import LaunchDescription

node_launch = runpy.run_path(str(Path(__file__).with_name("common.py")))["node_launch"]


def generate_launch_description() -> LaunchDescription:
    return node_launch("scene_recorder")
