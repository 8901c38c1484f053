"""Tells what one run of ours wrote, which is all that `--force` may delete."""

import os
import re
from collections.abc import Collection
from pathlib import Path

from mimic_ros.scene.formats.scene_json import files_named
from mimic_ros.scene.layout import RIG_FILE, SCENE_FILE
from mimic_ros.util.output import stranger_in

PIECE_FILE = ".piece"  # In each scene of a `--split`: which run wrote it.
_OUR_JSON = re.compile(rb'\{\r?\n "format_version": \d+,\r?\n "time_origin_ns": ')
_OUR_FILE = re.compile(
    r"(camera|lidar|radar)s/\w+/\d{6,}\.(jpg|png|ply)|traffic_lights\.(osi|mcap)|extra_topics\.mcap"
)


def piece_name(number: int) -> str:
    """The folder of one scene of a `--split`."""
    return f"{number:04d}"


def mark_piece(folder: Path, run: object) -> None:
    """Say which run a piece belongs to. Numbered folders alone may be anyone's."""
    (folder / PIECE_FILE).write_text(f"{run}\n{folder.name}\n")


def run_of(folder: Path) -> bytes | None:
    """The run that wrote a piece under this name, or None if it is no piece."""
    lines = (folder / PIECE_FILE).read_bytes().split() if (folder / PIECE_FILE).is_file() else []
    return lines[0] if lines[1:] == [os.fsencode(folder.name)] else None


def is_our_file(relative: str) -> bool:
    """Whether a path inside a scene is one that `lay_out` writes."""
    return bool(_OUR_FILE.fullmatch(relative))


def why_not_a_scene(path: Path, also: Collection[str] = ()) -> str | None:
    """Why `path` is not just a scene that we wrote, with the files `also`; None if it is."""
    if not (path / SCENE_FILE).is_file():
        return "is not a scene"
    if not _OUR_JSON.match(text := (path / SCENE_FILE).read_bytes()):
        return f"holds {SCENE_FILE}, which mimic_ros did not write"
    return stranger_in(
        path, {SCENE_FILE, RIG_FILE, PIECE_FILE, *also, *filter(is_our_file, files_named(text))}
    )


def why_not_scenes(path: Path) -> str | None:
    """The same for one scene, or for the pieces that one run of `--split` wrote."""
    if not path.is_dir() or (path / SCENE_FILE).is_file():
        return why_not_a_scene(path)
    pieces = sorted(each for each in path.iterdir() if each.name != ".DS_Store")
    run = next(filter(None, map(run_of, pieces)), None)
    for piece in pieces:
        if run is None or run_of(piece) != run:
            return (
                f"holds {piece.name}, which is no piece of the same --split"
                if run
                else f"is not a scene, and holds {piece.name}"
            )
        if reason := why_not_a_scene(piece):
            return f"its piece {piece.name} {reason}"
    return None
