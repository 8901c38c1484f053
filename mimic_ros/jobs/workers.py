"""Local worker processes as a `concurrent.futures.Executor` that outlives the death of one.

The standard process pool fails every task, and stays broken, when one worker is killed.
"""

import gc
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from mimic_ros.util.errors import MimicError

_ATTEMPTS = 2
_SERVE = "from mimic_ros.cli.main import run_process; from mimic_ros.jobs.workers import serve; run_process(serve)"


class LocalWorkers(ThreadPoolExecutor):
    """Each thread keeps one process, so that what a task has loaded serves the next."""

    def __init__(self, count: int) -> None:
        super().__init__(count)
        self._own = threading.local()
        self._processes: list[subprocess.Popen[bytes]] = []
        self._closing = False

    def submit(self, work: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future[Any]:
        """Run a picklable function in a worker, and once more in a new one if that dies."""
        return super().submit(self._call, pickle.dumps((work, arguments, options)))

    def _call(self, task: bytes) -> Any:
        for _ in range(_ATTEMPTS):
            if self._closing:
                break
            if getattr(self._own, "process", None) is None:
                # In a session of its own, so that only we tell it to stop.
                self._own.process = subprocess.Popen(
                    [sys.executable, "-c", _SERVE],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    start_new_session=True,
                )
                self._processes.append(self._own.process)
            process = self._own.process
            try:
                process.stdin.write(task)
                process.stdin.flush()
                return pickle.load(process.stdout)
            except (OSError, EOFError, pickle.UnpicklingError):
                process.wait()
                self._own.process = None
        raise MimicError(
            "its worker died twice, perhaps out of memory; try it by itself, or with fewer --jobs"
        )

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Stop the workers. With `cancel_futures`, they also drop what they are doing."""
        self._closing = cancel_futures
        for process in self._processes if cancel_futures else ():
            process.terminate()
        super().shutdown(wait, cancel_futures=cancel_futures)
        for process in self._processes:
            with suppress(OSError):
                process.communicate()


def serve() -> int:
    """A worker's life: do the tasks that come on standard input, until it closes."""
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # So that a library's print cannot spoil a result.
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        while True:
            work, arguments, options = pickle.load(sys.stdin.buffer)
            pickle.dump(work(*arguments, **options), results)
            results.flush()
            gc.collect()  # A task leaves its timeline in cycles.
    return 0
