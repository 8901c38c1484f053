"""The entry point, and the one place where errors become a line and an exit status."""

import gc
import os
import shlex
import signal
import sys
from collections.abc import Callable, Sequence
from typing import NoReturn

from mimic_ros.cli import terminal
from mimic_ros.cli.parser import build_parser
from mimic_ros.util.errors import FaultsError, MimicError, UsageError
from mimic_ros.util.signals import stop_signals


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    parser = build_parser()
    values = vars(parser.parse_args(arguments))
    if (name := values.pop("command")) is None:
        parser.print_help()
        return 2

    def command() -> int:
        from mimic_ros.cli import commands

        return int(getattr(commands, name.replace("-", "_"))(**values))

    return guarded(command)


def guarded(work: Callable[[], int], complain: Callable[[str], object] = terminal.complain) -> int:
    """The status that `work` returns, or that of its error after one line about it."""
    try:
        return work()
    except MimicError as error:
        several = isinstance(error, FaultsError) and len(error.faults) > 1
        listed = several and str(getattr(error, "document", "")).endswith(".json")
        complain(f"{error}; `mimic-ros check` lists them all" if listed else str(error))
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt as interrupt:
        complain("interrupted; nothing was left half written")
        return 128 + int(interrupt.args[0] if interrupt.args else signal.SIGINT)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except OSError as error:
        complain(
            f"{error.filename or 'a file'}: {error.strerror or error}; check the path and the disk"
        )
        return 1
    except ModuleNotFoundError as error:
        install = f"{shlex.quote(sys.executable)} -m pip install -r requirements.txt"
        complain(
            f"{sys.executable} lacks the library {error.name}; run `{install}` in the clone, "
            "or build with the Python that has it, as docs/install.md shows"
        )
        return 1
    except MemoryError:
        complain("out of memory; free some, or take a shorter part of the source")
        return 1


class _Signalled(KeyboardInterrupt):
    """Carries the signal's number."""


def _interrupt(number: int, _: object) -> NoReturn:
    raise _Signalled(number)


def _interrupt_again(lost: "sys.UnraisableHookArgs") -> None:
    # Python prints and drops whatever is raised inside a finalizer, where a signal may land.
    if not isinstance(lost.exc_value, _Signalled):
        sys.__unraisablehook__(lost)
        return
    from threading import Timer

    timer = Timer(0.01, os.kill, (os.getpid(), *lost.exc_value.args))
    timer.daemon = True
    timer.start()


def run() -> NoReturn:
    """`mimic-ros`."""
    run_process(main)


def finish_for_recorder() -> NoReturn:
    """`to-scene FOLDER FOLDER` with the options that the user gave to `record`."""
    values = vars(build_parser().parse_args(["to-scene", *sys.argv[1:]]))
    del values["command"], values["source"]

    def command() -> int:
        from mimic_ros.cli import commands

        return commands.finish_for_recorder(**values)

    run_process(lambda: guarded(command))


def run_process(work: Callable[[], int]) -> NoReturn:
    """Set up what only a whole process may, do the work, and exit with its status."""
    # Our matrices are tiny, so BLAS threads only cost time to start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    # Loading a scene makes millions of short-lived objects and no cycles.
    gc.set_threshold(200_000, 20, 20)
    _reuse_large_buffers()
    for number in stop_signals():
        signal.signal(number, _interrupt)
    sys.unraisablehook = _interrupt_again
    status = work()
    if "velodyne_decoder" not in sys.modules:  # It prints whatever is left of it as leaks.
        gc.freeze()  # Spares the last collection, of a heap that is about to go.
    sys.exit(status)


def _reuse_large_buffers() -> None:
    """glibc gives each frame's memory back to the kernel, and pays a page fault for each 4 kB of the next."""
    import ctypes

    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        trim_threshold, mmap_threshold = -1, -3
        mallopt(trim_threshold, 64 << 20)
        mallopt(mmap_threshold, 32 << 20)
