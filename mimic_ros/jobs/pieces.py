"""The folders of a recording or of a `--split`: scenes, journals, or some of each."""

from pathlib import Path

from mimic_ros.bag.files import JOURNAL_FILE
from mimic_ros.scene.layout import SCENE_FILE
from mimic_ros.scene.replacing import run_of


def piece_folders(path: Path) -> list[Path]:
    """The numbered pieces in a folder, in order; none unless a run of ours made them."""
    numbered = [each for each in path.iterdir() if each.name.isdecimal()] if path.is_dir() else []
    pieces = [each for each in numbered if has_journal(each) or (each / SCENE_FILE).is_file()]
    is_ours = any(has_journal(each) or run_of(each) for each in pieces)
    return sorted(pieces, key=lambda each: int(each.name)) if is_ours else []


def has_journal(folder: Path) -> bool:
    """Whether a folder holds the journal of a recording."""
    return (folder / JOURNAL_FILE).is_file()


def journal_folders(path: Path) -> list[Path]:
    """The folder of a recording, or those of its pieces, that still hold a journal."""
    return [each for each in (path, *piece_folders(path)) if has_journal(each)]
