"""Builds the package for pip and for colcon."""

from glob import glob
from pathlib import Path

from setuptools import find_packages, setup

LINES = Path(__file__).with_name("requirements.txt").read_text().splitlines()
LIBRARIES = [line for line in LINES if not line.startswith("#")]
EXTRAS = {
    "dask": ["distributed>=2023.1"],
    "odometry": ["kiss-icp>=1.2"],
    "packets": ["velodyne-decoder>=3.1"],
    "video": ["av>=16"],
    "view": ["rerun-sdk>=0.47,<0.48"],
}
NODES = ("scene_player", "scene_recorder", "scene_to_bag", "bag_to_scene")

setup(
    name="mimic_ros",
    version="0.2.0",
    description="Converts, replays and records MIMIC driving scenes with ROS 2.",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=["mimic_ros", "mimic_ros.*"]),
    package_data={"mimic_ros": ["py.typed"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/mimic_ros"]),
        ("share/mimic_ros", ["package.xml"]),
        ("share/mimic_ros/launch", glob("launch/*.py")),
        ("share/mimic_ros/config", glob("config/*.*")),
        ("share/mimic_ros/config/rigs", glob("config/rigs/*.yaml")),
    ],
    install_requires=["numpy>=1.21", "opencv-python-headless>=4.5.4", *LIBRARIES],
    extras_require={
        **EXTRAS,
        "test": [
            *(library for name in ("odometry", "packets", "video") for library in EXTRAS[name]),
            "distributed",
            "hypothesis",
            "jsonschema",
            "kitti2mcap; python_version >= '3.11'",
            "mcap-ros2-support",
            "mypy",
            "pillow",
            "plyfile",
            "pycolmap",
            "pykitti",
            "pytest",
            "pytest-xdist",
            "ruff",
            "scipy",
            "types-protobuf",
            "types-PyYAML",
            "types-tqdm",
            # For nuscenes-devkit, which the Makefile installs without its pin on numpy 1.
            *("cachetools", "descartes", "matplotlib", "pyquaternion", "scikit-learn", "shapely"),
        ],
    },
    entry_points={
        "console_scripts": [
            "mimic-ros = mimic_ros.cli.main:run",
            *(f"{node} = mimic_ros.cli.executables:{node}" for node in NODES),
        ]
    },
)
