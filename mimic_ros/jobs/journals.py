"""Turns the recorder's journals into scenes, in the folders where they lie."""

import fcntl
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from mimic_ros.bag.files import JOURNAL_FILE
from mimic_ros.scene.layout import SCENE_FILE
from mimic_ros.scene.model import GeodeticOrigin
from mimic_ros.scene.storage import load_scene
from mimic_ros.util.errors import MimicError
from mimic_ros.util.output import sync, unwritable

T = TypeVar("T")

_DRAFT = ".converting"


def finish_journal(
    folder: Path, convert: Callable[[Path, Path], tuple[T, bool]], *, force: bool
) -> T:
    """Replace a folder's journal by its scene, once that is on the disk.

    `convert` writes a scene from a bag, and also says whether the journal can go.
    """
    journal, draft = folder / JOURNAL_FILE, folder / _DRAFT
    if (folder / SCENE_FILE).exists() and not force:
        raise MimicError(
            f"{folder}: holds a scene already; pass --force to make it again from {JOURNAL_FILE}"
        )
    try:
        with journal.open("rb") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise MimicError(
                    f"{journal}: is still being recorded or converted; wait for that to end"
                ) from None
            except OSError:
                pass  # Some network file systems have no locks.
            shutil.rmtree(draft, ignore_errors=True)
            try:
                result, spent = convert(journal, draft)
                sync(draft)
                _move_up(draft, folder)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
            sync(folder, recursive=False)
            if spent:
                journal.unlink()
    except OSError as error:
        raise unwritable(folder, error) from None
    return result


def shared_origin(piece: Path) -> GeodeticOrigin | None:
    """The geodetic origin of the pieces beside this one, so that all share one world."""
    for other in (
        sorted(piece.parent.glob(f"[0-9]*/{SCENE_FILE}"), reverse=True)[:3]
        if piece.name.isdecimal()
        else ()
    ):
        with suppress(MimicError):
            if origin := load_scene(other).geodetic_origin:
                return origin
    return None


def _move_up(draft: Path, folder: Path) -> None:
    # scene.json goes first and comes last, so that a folder that has one is whole.
    (folder / SCENE_FILE).unlink(missing_ok=True)
    for entry in sorted(draft.iterdir(), key=lambda entry: entry.name == SCENE_FILE):
        with suppress(FileNotFoundError, NotADirectoryError):
            shutil.rmtree(folder / entry.name)
        entry.replace(folder / entry.name)
