"""Turns the recorder's journals into scenes, in the folders where they lie."""

import dataclasses
import fcntl
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from mimic_ros.bag.files import EXTRAS_FILE, JOURNAL_FILE
from mimic_ros.convert.registry import load_rig
from mimic_ros.jobs.info import Description, SourceInfo
from mimic_ros.jobs.pieces import has_journal, journal_folders, piece_folders
from mimic_ros.jobs.progress import Progress, silent
from mimic_ros.jobs.read_bag import NothingToConvertError
from mimic_ros.jobs.scene_writer import SceneSummary, write_scenes
from mimic_ros.options import PathLike, ToSceneOptions
from mimic_ros.rig.model import ENTRY_TYPES
from mimic_ros.rig.text import TITLE
from mimic_ros.scene.edits.join import join
from mimic_ros.scene.layout import LIGHTS_FILE, RIG_FILE, SCENE_FILE
from mimic_ros.scene.model import GeodeticOrigin
from mimic_ros.scene.replacing import PIECE_FILE, is_our_file
from mimic_ros.scene.storage import load_scene
from mimic_ros.stream.findings import Findings, Outcome, TopicFinding
from mimic_ros.util.disk import sync_entry
from mimic_ros.util.errors import Fault, MimicError, UsageError, listed
from mimic_ros.util.output import remove_abandoned, stranger_in, unwritable

_DRAFT = ".converting"
_NOT_LOST = (Outcome.TAKEN, Outcome.KEPT, Outcome.REPEATED, Outcome.EMPTY)
# With any of these, the scene holds less than its journal.
_LOSSY_OPTIONS = ("start", "duration", "sensors", "poses", "images", "rectify", "deskew", "cut_ego")


def finish_recording(
    path: Path, options: ToSceneOptions, progress: Progress = silent, *, by_recorder: bool = False
) -> SceneSummary:
    """Convert a recording's journal, or that of each of its pieces. One failure stops no other.

    `by_recorder` says that the options are those that the user gave to `record`.
    """
    if options.split is not None:
        raise UsageError("--split cannot cut a journal where it lies; name another folder as SCENE")
    if has_journal(path):
        return _finish(path, options, progress, by_recorder=by_recorder)
    notes, errors, summaries = list[str](), list[Fault](), list[SceneSummary]()
    for piece in journal_folders(path):
        if (piece / SCENE_FILE).exists() and not options.force:
            notes.append(
                f"{piece} has its scene already, and a journal that --force converts again"
            )
            continue
        try:
            summaries.append(_finish(piece, options, progress, by_recorder=by_recorder))
        except NothingToConvertError:
            fate = (
                "is kept, though it holds no sensor and no pose"
                if has_journal(piece)
                else "was empty, and is removed"
            )
            notes.append(f"{piece / JOURNAL_FILE} {fate}")
        except MimicError as error:
            errors.append(Fault("", str(error)))
    return _summary_of_all(path, summaries, notes, errors)


def _summary_of_all(
    path: Path, new: Sequence[SceneSummary], notes: list[str], errors: list[Fault]
) -> SceneSummary:
    """It describes the pieces that were scenes already too."""
    pieces = sorted({*piece_folders(path), *(each.path for each in new)})
    folders = [each for each in pieces if (each / SCENE_FILE).is_file()]
    if not folders:
        raise MimicError(
            str(errors[0]) if errors else f"{path}: holds no sensor and no pose; {notes[0]}"
        )
    info = describe_pieces(folders)
    infos = [each.info for each in new]
    topics: dict[tuple[str, Outcome], TopicFinding] = {}
    for each in (topic for info in infos for topic in info.topics):
        earlier = topics[key].messages if (key := (each.topic, each.outcome)) in topics else 0
        topics[key] = dataclasses.replace(each, messages=each.messages + earlier)
    info = dataclasses.replace(
        info,
        topics=list(topics.values()),
        missing=list(dict.fromkeys(line for each in (info, *infos) for line in each.missing)),
        notes=list(
            dict.fromkeys(
                [*(line for each in infos for line in (*each.notes, *info.notes)), *notes]
            )
        ),
        poses_from=infos[-1].poses_from if infos else "",
        incomplete=any(each.incomplete for each in infos),
    )
    return SceneSummary(
        path, folders, info, [*errors, *(fault for each in new for fault in each.errors)]
    )


def describe_pieces(folders: Sequence[Path]) -> SourceInfo:
    """What the finished pieces of a recording hold together, under the topics of their rig."""
    scene, description = join([load_scene(each) for each in folders])[0], Description()
    description.add(scene)
    findings, rig = Findings(), load_rig(None)
    for folder in folders:
        with suppress(MimicError):
            old, rig = rig.rig.frames.world, load_rig(folder / RIG_FILE)
            if old and (world := rig.rig.frames.world) and world != old:
                findings.note(
                    f"the world changes from {old} to {world} in {folder}, where TF first had that"
                )
    return description.info(rig, findings)


def _finish(
    folder: Path, options: ToSceneOptions, progress: Progress, *, by_recorder: bool
) -> SceneSummary:
    """Put a journal's scene beside it. The journal goes once the disk has all of it in that scene."""
    journal, draft = folder / JOURNAL_FILE, folder / _DRAFT
    if (folder / SCENE_FILE).exists() and not options.force:
        raise MimicError(
            f"{folder}: holds a scene already; pass --force to make it again from {JOURNAL_FILE}"
        )
    try:
        with _locked(journal):
            shutil.rmtree(draft, ignore_errors=True)
            remove_abandoned(folder)
            _require_only_ours(folder, options.config)
            try:
                summary, findings = write_scenes(
                    journal, draft, options, progress, _shared_origin(folder)
                )
                _move_up(draft, folder)
            except NothingToConvertError as error:
                if error.holds_nothing:
                    _remove_empty(folder)
                raise
            finally:
                shutil.rmtree(draft, ignore_errors=True)
            sync_entry(folder)
            if lacking := _not_in_the_scene(findings, options, by_recorder=by_recorder):
                summary.info.notes.append(
                    f"{journal} is kept, since the scene lacks some of it ({listed(lacking, 5)}); "
                    "--force converts it again"
                )
            else:
                journal.unlink()
    except OSError as error:
        raise unwritable(folder, error) from None
    return dataclasses.replace(summary, path=folder, scenes=[folder])


def _not_in_the_scene(
    findings: Findings, options: ToSceneOptions, *, by_recorder: bool
) -> list[str]:
    """The topics and options for which a journal must stay."""
    dropped = (*_NOT_LOST, Outcome.EXCLUDED) if by_recorder else _NOT_LOST
    lacking = [each.topic for each in findings.topics() if each.outcome not in dropped]
    if findings.damaged_parts:
        lacking.append("damaged parts")
    if not by_recorder:
        lossy = (each for each in options.listed() if each[0] in _LOSSY_OPTIONS)
        lacking += [
            str(option.flag)
            for name, default, option in lossy
            if getattr(options, name) not in (default, "png")
        ]
    return lacking


@contextmanager
def _locked(journal: Path) -> Iterator[None]:
    with journal.open("rb") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise MimicError(
                f"{journal}: is still being recorded or converted; wait for that to end"
            ) from None
        except OSError:
            pass  # Some network file systems have no locks.
        yield


def _require_only_ours(folder: Path, config: PathLike | None) -> None:
    """The new scene takes the place of an older one's files, and must take that of no others."""
    for name in (f"{kind}s" for kind in ENTRY_TYPES):
        files = {str(each.relative_to(folder / name)) for each in (folder / name).rglob("*")}
        if reason := stranger_in(
            folder / name, {each for each in files if is_our_file(f"{name}/{each}")}
        ):
            raise MimicError(f"{folder / name}: {reason}; move that away first")
    rig = folder / RIG_FILE
    is_config = config is not None and Path(config).resolve() == rig.resolve()
    is_ours = (
        (folder / SCENE_FILE).exists()
        or not rig.exists()
        or rig.read_bytes().startswith(TITLE[:24].encode())
    )
    if not (is_ours or is_config):
        raise MimicError(f"{rig}: would be replaced; pass it as --config, or move it away")


def _remove_empty(folder: Path) -> None:
    (folder / JOURNAL_FILE).unlink()
    if folder.name.isdecimal() and {each.name for each in folder.iterdir()} <= {PIECE_FILE}:
        shutil.rmtree(folder)


def _shared_origin(piece: Path) -> GeodeticOrigin | None:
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
    for name in (SCENE_FILE, EXTRAS_FILE, LIGHTS_FILE):
        (folder / name).unlink(missing_ok=True)
    for entry in sorted(draft.iterdir(), key=lambda entry: entry.name == SCENE_FILE):
        with suppress(FileNotFoundError, NotADirectoryError):
            shutil.rmtree(folder / entry.name)
        entry.replace(folder / entry.name)
