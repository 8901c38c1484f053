"""Poses, trajectories and lens models. No files, no ROS."""
