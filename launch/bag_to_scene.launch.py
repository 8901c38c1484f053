"""Starts bag_to_scene. Its arguments are the parameters in config/bag_to_scene.yaml."""

from launch import LaunchDescription

from mimic_ros.nodes.launching import node_launch


def generate_launch_description() -> LaunchDescription:
    return node_launch("bag_to_scene")
