"""The MIMIC model and its files. No ROS."""
