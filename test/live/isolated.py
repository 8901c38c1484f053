"""Runs the Python of a ROS environment where it can reach nothing but its own processes.

Usage: isolated.py ENVIRONMENT ARGUMENTS... It gets a network with only loopback and its own
shared memory, and whatever it starts ends with it.
"""

import fcntl
import os
import socket
import struct
import subprocess
import sys
from pathlib import Path

UNSHARE = [
    "unshare",
    "--map-root-user",
    "--net",
    "--mount",
    "--pid",
    "--fork",
    "--kill-child",
    "--mount-proc",
]
SET_INTERFACE_FLAGS, UP = 0x8914, 1


def obstacle(environment):
    if not (environment / ".ready").exists():
        return f"{environment.name} could not be set up"
    if subprocess.run([*UNSHARE, "true"], capture_output=True).returncode:
        return "this system does not allow `unshare`, which keeps them from your own ROS graph"
    return None


def inside(environment, arguments):
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP))
    subprocess.run(["mount", "-t", "tmpfs", "tmpfs", "/dev/shm"], check=True)
    foreign = ("ROS_", "RMW_", "AMENT_", "FASTDDS_", "FASTRTPS_", "PYTHONPATH", "LD_LIBRARY_PATH")
    variables = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
    variables |= {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "ROS_LOG_DIR": "/dev/shm/log",
        "AMENT_PREFIX_PATH": str(environment),
        "PATH": f"{environment}/bin:{os.environ['PATH']}",
    }
    return subprocess.run([environment / "bin/python", *arguments], env=variables).returncode


if __name__ == "__main__":
    if sys.argv[1] == "--inside":
        sys.exit(inside(Path(sys.argv[2]), sys.argv[3:]))
    folder = Path(sys.argv[1]).absolute()
    if reason := obstacle(folder):
        print(f"SKIPPED: all that needs live ROS, since {reason}.")
        sys.exit(bool(os.environ.get("MIMIC_ROS_NO_SKIPS")))
    os.execvp(
        "unshare", [*UNSHARE, sys.executable, __file__, "--inside", str(folder), *sys.argv[2:]]
    )
