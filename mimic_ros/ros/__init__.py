"""ROS 2 topics, types and their serialization, with no ROS install."""
