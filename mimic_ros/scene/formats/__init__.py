"""The files of a scene: JSON, PLY, images, OSI, calibrations and poses."""
