"""Converts finished journals one after another, in another process, so that recording never waits."""

import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from mimic_ros.options import ToSceneOptions

_PROGRAM = "from mimic_ros.cli.main import finish_for_recorder; finish_for_recorder()"


class Converter:
    """Runs `mimic-ros to-scene FOLDER FOLDER` with `options`, and passes its lines to `say`."""

    def __init__(self, options: ToSceneOptions, say: Callable[[str], object]) -> None:
        self._options, self._say, self._pool = options, say, ThreadPoolExecutor(1)
        self._results: list[Future[bool]] = []
        self._process: subprocess.Popen[str] | None = None
        self._abandoned = False

    def submit(self, folder: Path) -> None:
        """Convert a folder's journal when its turn comes."""
        self._results.append(self._pool.submit(self._convert, folder))

    def _convert(self, folder: Path) -> bool:
        if self._abandoned:
            return False
        command = [
            "nice",
            sys.executable,
            "-c",
            _PROGRAM,
            *self._options.flags(),
            "--",
            str(folder),
            str(folder),
        ]
        # In a session of its own, so that the Ctrl-C that ends the recording does not end this.
        self._process = process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        if self._abandoned:
            process.terminate()
        for line in process.communicate()[0].splitlines():
            if not self._abandoned:
                self._say(line)
        return process.returncode == 0

    @property
    def backlog(self) -> int:
        """How many journals are still to be converted."""
        return sum(not each.done() for each in self._results)

    def abandon(self) -> None:
        """Stop, and leave the journals that remain."""
        self._abandoned = True
        if self._process:
            self._process.terminate()

    def finish(self) -> bool:
        """Wait, and say whether every conversion succeeded."""
        self._pool.shutdown()
        return all(each.result() for each in self._results)
