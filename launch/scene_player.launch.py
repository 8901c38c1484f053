"""Starts scene_player. Its arguments are the parameters in config/scene_player.yaml."""

from launch import LaunchDescription

from mimic_ros.nodes.launching import node_launch


def generate_launch_description() -> LaunchDescription:
    return node_launch("scene_player")
