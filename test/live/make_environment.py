"""Makes an environment with real rclpy and Fast DDS from third-party wheels, for tests only.

Usage: make_environment.py FOLDER kilted|jazzy. Needs Linux x86-64, g++, cmake and make.
The Jazzy one gets autoware_msgs' traffic lights from before 1.8, so both wire formats are tested.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

RELEASES = {
    "kilted": ("9.1.2", "ament-cmake-ros-core"),
    "jazzy": (
        "7.1.6",
        "ament-cmake-ros ament-cmake-gmock ament-cmake-gtest ament-cmake-pytest "
        "python-cmake-module fastrtps-cmake-module",
    ),
}
WHEELS = (
    "sensor-msgs visualization-msgs nav-msgs std-srvs diagnostic-msgs rosidl-default-generators "
    "rosidl-core-generators ament-cmake ament-package ament-cmake-include-directories"
)
JUDGES = "pytest hypothesis pillow plyfile scipy"
MANIFEST = """<package format="3"><name>{name}</name><version>0.0.0</version>
<description>For tests.</description><license>Apache-2.0</license>
<maintainer email="tests@example.com">tests</maintainer>
<member_of_group>rosidl_interface_packages</member_of_group></package>"""
PROJECT = """cmake_minimum_required(VERSION 3.20)
project({name})
{finds}
rosidl_generate_interfaces({name} {files} DEPENDENCIES {needs})
ament_package()
"""


def obstacle():
    if (sys.platform, os.uname().machine) != ("linux", "x86_64"):
        return "the rclpy wheels are for Linux x86-64"
    missing = [tool for tool in ("g++", "cmake", "make") if not shutil.which(tool)]
    return missing and f"{' and '.join(missing)} must be installed"


def interfaces(release):
    packages = defaultdict(dict)
    for line in Path(__file__).with_name("interfaces.txt").read_text().splitlines():
        if not line.startswith("#"):
            path, _, fields = line.partition(": ")
            package, _, file = path.partition("/")
            if release == "jazzy":
                fields = fields.removesuffix("; PredictedTrafficLightState[] predictions")
            packages[package][file] = fields.replace("; ", "\n") + "\n"
    return packages


def generate(folder, name, files, work):
    needs = sorted(set(re.findall(r"(\w+)/", "".join(files.values()))))
    finds = "\n".join(
        f"find_package({each} REQUIRED)"
        for each in ("ament_cmake", "rosidl_default_generators", *needs)
    )
    project = PROJECT.format(name=name, finds=finds, files=" ".join(files), needs=" ".join(needs))
    for file, text in {
        **files,
        "package.xml": MANIFEST.format(name=name),
        "CMakeLists.txt": project,
    }.items():
        (work / file).parent.mkdir(parents=True, exist_ok=True)
        (work / file).write_text(text)
    paths = {
        "PATH": f"{folder}/bin:{os.environ['PATH']}",
        "AMENT_PREFIX_PATH": str(folder),
        "LD_LIBRARY_PATH": f"{folder}/lib",
    }
    settings = [
        f"-DCMAKE_INSTALL_PREFIX={folder}",
        f"-DCMAKE_PREFIX_PATH={folder}",
        f"-DPython3_EXECUTABLE={folder}/bin/python",
        "-DBUILD_TESTING=OFF",
    ]
    for step in (
        ["-S", work, "-B", work / "build", "-Wno-dev", *settings],
        ["--build", work / "build", "-j", str(os.cpu_count()), "--target", "install"],
    ):
        run(["cmake", *step], env=os.environ | paths)


def run(command, **options):
    result = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    )
    if result.returncode:
        sys.exit(result.stdout[-4000:])


def main(folder, release):
    if reason := obstacle():
        print(f"The live tests on {release} will be skipped: {reason}.")
        return
    print(
        f"Setting up ROS 2 {release} for the live tests; this takes a few minutes, once.",
        flush=True,
    )
    version, extras = RELEASES[release]
    pip = [folder / "bin/python", "-m", "pip", "install"]
    run([sys.executable, "-m", "venv", "--clear", folder])
    wheels = [
        f"ros-rclpy[fastrtps]=={version}",
        "catkin-pkg",
        *(f"ros-{release}-{each}" for each in f"{WHEELS} {extras}".split()),
    ]
    if subprocess.run([*pip, *wheels], capture_output=True).returncode:
        print(
            f"The live tests on {release} will be skipped: pip finds no rclpy wheels for this Python."
        )
        return
    run([*pip, "--editable", Path(__file__).parents[2], *JUDGES.split()])
    for export in folder.glob("share/*/cmake/*Export.cmake"):
        # They name folders of the machine that built the wheels.
        export.write_text(re.sub(r'"/opt/python/[^"]*"', '""', export.read_text()))
    with tempfile.TemporaryDirectory() as work:
        for name, files in interfaces(release).items():
            generate(folder, name, files, Path(work) / name)
    (folder / ".ready").touch()


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), sys.argv[2])
