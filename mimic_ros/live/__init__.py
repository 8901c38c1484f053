"""The logic of playing and recording that needs no rclpy."""
