"""One file for each encoding of lidar and radar data."""
