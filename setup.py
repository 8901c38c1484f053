"""Builds the package for pip and for colcon."""

from glob import glob

from setuptools import find_packages, setup

NODES = ("scene_player", "scene_recorder", "scene_to_bag", "bag_to_scene")

setup(
    name="mimic_ros",
    version="0.1.0",
    description="Converts, replays and records MIMIC driving scenes with ROS 2.",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=["mimic_ros", "mimic_ros.*"]),
    package_data={"mimic_ros": ["py.typed"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/mimic_ros"]),
        ("share/mimic_ros", ["package.xml"]),
        ("share/mimic_ros/launch", glob("launch/*.launch.py")),
        ("share/mimic_ros/config", glob("config/*.*")),
        ("share/mimic_ros/config/rigs", glob("config/rigs/*.yaml")),
    ],
    install_requires=[
        "apsw>=3.44",
        "isal>=1.0",
        "lz4>=3.1",
        "mcap>=1.3",
        "msgspec>=0.19",
        "numpy>=1.21",
        "opencv-python-headless>=4.5.4",
        "osi-python>=3.8",
        "pymap3d>=3.0",
        "PyYAML>=5.4",
        "rosbags>=0.11.9,<0.12",
        "tqdm>=4.57",
        "transforms3d>=0.4.2",
        "zstandard>=0.19",
    ],
    extras_require={
        "dask": ["distributed>=2023.1"],
        "test": [
            "distributed",
            "hypothesis",
            "jsonschema",
            "kitti2mcap",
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
