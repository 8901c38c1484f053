"""Output that appears whole or not at all, and never costs older data."""

import errno
import fcntl
import os
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mimic_ros.util.disk import make_folders, opened, sync, sync_entry
from mimic_ros.util.errors import MimicError

# A folder with such a name would pass for a file of a format that it does not have.
FILE_SUFFIXES = (".mcap", ".db3", ".bag", ".zst", ".zstd", ".json")
_STAGE_PREFIX = ".mimic-ros-partial-"


@contextmanager
def staged(
    destination: Path,
    *,
    force: bool,
    objection: Callable[[Path], str | None],
    sources: Iterable[Path] = (),
) -> Iterator[Path]:
    """Yield a path to write a file or folder at, and move it to `destination` once it is on the disk.

    `objection` says why an existing destination may not be replaced even with `force`.
    """
    try:
        target = Path(os.path.realpath(destination))
        replacing = must_replace(destination, force=force, objection=objection, sources=sources)
        make_folders(target.parent)
        remove_abandoned(target.parent)
        with _stage(target.parent) as stage:
            draft = stage / target.name
            yield draft
            sync(draft)
            if replacing:
                # Someone may have put a file of their own there since.
                must_replace(destination, force=force, objection=objection)
                replace_with(draft, target)
            elif _occupied(target):
                raise MimicError(f"{destination}: appeared while we wrote; choose another name")
            else:
                if target.is_dir():
                    target.rmdir()
                draft.rename(target)
                sync_entry(target.parent)
    except OSError as error:
        raise unwritable(destination, error) from None


def stranger_in(folder: Path, ours: Collection[str]) -> str | None:
    """An objection that names a file under `folder` whose relative path is not among `ours`."""
    for parent, folders, files in os.walk(folder):
        links = [name for name in folders if os.path.islink(os.path.join(parent, name))]
        prefix = os.path.relpath(parent, folder) + "/"
        for name in sorted(files + links):
            if name != ".DS_Store" and (relative := (prefix + name).removeprefix("./")) not in ours:
                return f"holds {relative}, which mimic_ros did not write"
    return None


def unwritable(destination: object, error: OSError) -> MimicError:
    """The error for output that the system could not write."""
    full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    remedy = "free some space or write elsewhere" if full else "choose a place that you can write"
    return MimicError(f"{destination}: cannot be written: {error.strerror or error}; {remedy}")


def _occupied(target: Path) -> bool:
    return any(target.iterdir()) if target.is_dir() else target.exists()


def must_replace(
    shown: Path,
    *,
    force: bool,
    objection: Callable[[Path], str | None],
    sources: Iterable[Path] = (),
) -> bool:
    """Whether something is at a destination that may be replaced. What may not be is an error."""
    target = Path(os.path.realpath(shown))
    if target == Path.cwd() or os.path.ismount(target):
        raise MimicError(f"{shown}: is the current folder or a mount; name a new folder inside it")
    if not _occupied(target):
        return False
    if any(Path(os.path.realpath(source)).is_relative_to(target) for source in sources):
        raise MimicError(f"{shown}: holds the source, which is never replaced; choose another name")
    if reason := objection(target):
        raise MimicError(f"{shown}: exists and {reason}, so it is kept; choose another name")
    if not force:
        raise MimicError(f"{shown}: exists; choose another name, or pass --force to replace it")
    return True


@contextmanager
def _stage(parent: Path) -> Iterator[Path]:
    """A hidden folder, locked for as long as its writer lives."""
    # Named before it is made, and removed in two places, since Ctrl-C can come at any line.
    stage = _new_name(parent, _STAGE_PREFIX)
    try:
        stage.mkdir(mode=0o700)
        with opened(stage) as descriptor:
            with suppress(OSError):  # Some network file systems have no locks.
                fcntl.flock(descriptor, fcntl.LOCK_EX)
                (stage / _lock_note()).touch()
            yield stage
            _remove_stage(stage)
    except BaseException:
        _remove_stage(stage)
        raise


def _new_name(parent: Path, prefix: str) -> Path:
    return parent / f"{prefix}{os.urandom(8).hex()}"


def _remove_stage(stage: Path) -> None:
    # Its lock note goes last, so that the next run finishes what a kill interrupts here.
    with suppress(OSError):
        for entry in sorted(stage.iterdir(), key=lambda each: each.name == _lock_note()):
            if entry.is_dir() and not entry.is_symlink():
                shutil.rmtree(entry)
            else:
                entry.unlink()
        stage.rmdir()


def _lock_note() -> str:
    # A folder's lock is not seen by other hosts, so each host clears only its own stages.
    return f".locked-on-{os.uname().nodename}"


def remove_abandoned(parent: Path) -> None:
    """Remove what killed writers left. Their locks died with them."""
    for stage in parent.glob(f"{_STAGE_PREFIX}*"):
        with suppress(OSError), opened(stage) as descriptor:
            if (stage / _lock_note()).exists():
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                _remove_stage(stage)


def replace_with(draft: Path, target: Path) -> None:
    """Put `draft` in the place of `target`. It must be on the disk already."""
    if draft.is_file() and target.is_file():
        draft.replace(target)
        sync_entry(target.parent)
        return
    # Outside the stage, so that a kill between the two renames leaves the old data be.
    aside = _new_name(target.parent, ".mimic-ros-replaced-")
    try:
        target.rename(aside)
        draft.rename(target)
        _discard(aside)
    except BaseException:
        if aside.exists() and draft.exists():
            aside.rename(target)
        elif aside.exists():
            _discard(aside)
        raise


def _discard(replaced: Path) -> None:
    sync_entry(replaced.parent)  # What took its place must be there after a power cut.
    # Deleted as a stage, so that the next run finishes what a kill interrupts.
    with suppress(OSError), _stage(replaced.parent) as stage:
        replaced.rename(stage / replaced.name)
