"""The players and recorders that the live loads start, and what they use."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmarks.measure import Command
from mimic_ros.nodes.middleware import middleware
from mimic_ros.nodes.runtime import ros_node

OURS = [sys.executable, "-m", "mimic_ros"]
ROSBAG2 = ["ros2", "bag"] if shutil.which("ros2") else None


@contextmanager
def graph() -> Iterator[Any]:
    """A node. Every process that is started meanwhile gets the same DDS profile."""
    os.environ.update(middleware().profile())
    with ros_node("benchmark") as node:
        yield node


class Process:
    """The figures are those of the last look at it."""

    def __init__(self, command: Command) -> None:
        self.cpu_seconds = self.idle_seconds = self.megabytes = 0.0
        self._log = tempfile.TemporaryFile("w+")  # noqa: SIM115
        self._popen = subprocess.Popen(command, stdout=self._log, stderr=self._log)

    def running(self) -> bool:
        """Look at it."""
        if self._popen.returncode is None:
            folder = Path(f"/proc/{self._popen.pid}")
            ticks = (folder / "stat").read_text().rpartition(")")[2].split()[11:13]
            self.cpu_seconds = sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
            if peak := (folder / "status").read_text().partition("VmHWM:")[2]:
                self.megabytes = int(peak.split()[0]) * 1.024e-3
        return self._popen.poll() is None

    def output(self) -> str:
        """What it has printed."""
        self._log.seek(0)
        return self._log.read()

    def stop(self, *, twice: bool = False) -> float:
        """Press Ctrl-C, and say how many seconds it took to end. `twice` leaves our journal as it is."""
        started = time.monotonic()
        self._popen.send_signal(signal.SIGINT)
        if twice:
            time.sleep(0.3)
            self._popen.send_signal(signal.SIGINT)
        self._popen.wait()
        return time.monotonic() - started
