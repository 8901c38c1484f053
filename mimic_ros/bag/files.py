"""Which files make up a bag."""

import re
from pathlib import Path

from mimic_ros.bag.metadata import METADATA_FILE, METADATA_KEY

JOURNAL_FILE = "journal.mcap"
EXTRAS_FILE = "extra_topics.mcap"
NEIGHBOURS = 0  # The publish time of a journal's message that belongs to another piece.
SQLITE_MAGIC = b"SQLite format 3\0"

_LISTED_FILE = re.compile(
    r"^\s*- (?:path: )?[\"']?(?:.*/)?([^/\s\"']+\.(?:mcap|db3))", re.MULTILINE
)
_BAG_FILE = re.compile(r"[^.].*\.(mcap|db3|bag)(\.zstd?)?", re.IGNORECASE | re.DOTALL)


def bag_files(path: Path) -> list[Path]:
    """The files of the bag at `path`, in order; none if it is no bag.

    The files themselves say all that metadata.yaml does, and are there when it is not.
    """
    folder = path.parent if path.name == METADATA_FILE else path
    if not folder.is_dir():
        return [path] if path.is_file() and path.suffix.lower() != ".json" else []
    names = {
        each.name for each in folder.iterdir() if _BAG_FILE.fullmatch(each.name) and each.is_file()
    }
    if JOURNAL_FILE in names:  # The scene beside it is made of it.
        return [folder / JOURNAL_FILE]
    # Other tools leave an unpacked copy beside a packed file.
    names -= {Path(name).stem for name in names}
    return [
        folder / name
        for name in sorted(names, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(20), name))
    ]


def is_bag_folder(folder: Path) -> bool:
    """Whether rosbag2 or our recorder made a folder."""
    metadata = folder / METADATA_FILE
    has_metadata = metadata.is_file() and METADATA_KEY.encode() in metadata.read_bytes()
    return has_metadata or (folder / JOURNAL_FILE).is_file()


def listed_files(folder: Path) -> set[str]:
    """The names of the files that a folder's metadata.yaml lists, without the suffix of packing."""
    metadata = folder / METADATA_FILE
    text = metadata.read_text("utf-8", "replace") if metadata.is_file() else ""
    return set(_LISTED_FILE.findall(text))
