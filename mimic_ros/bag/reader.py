"""Any bag as batches of messages: whole or split, packed or not, ROS 2 or ROS 1."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mimic_ros.bag.channels import Catalogue, Channel, Need
from mimic_ros.bag.files import JOURNAL_FILE, SQLITE_MAGIC, listed_files
from mimic_ros.bag.mcap_reader import McapReader
from mimic_ros.bag.mcap_records import MAGIC
from mimic_ros.bag.metadata import METADATA_FILE
from mimic_ros.bag.open_files import PackedFile
from mimic_ros.bag.records import Container, Records, Selection, Survey
from mimic_ros.bag.store import BagStore
from mimic_ros.geometry.time import Window
from mimic_ros.util.errors import MimicError, reading

_ROS1_MAGIC = b"#ROSBAG V2.0\n"
_MOST_UNINDEXED = 2  # A crash leaves the last file of a long bag without its index.


class Spool(NamedTuple):
    """Where a job has room for the messages that it `wants` to load later, apart from the frames."""

    folder: Path
    wants: Callable[[Channel], bool]


class BagReader:
    """Scans the bag, or after a `survey` any number of selections of it."""

    def __init__(
        self,
        path: Path,
        files: Sequence[Path],
        need_of: Callable[[Channel], Need],
        *,
        skims: bool = False,
        spool: Spool | None = None,
    ) -> None:
        """`skims` is for a job that can skip a message whose damage shows only when it is loaded."""
        self._skims, self._spool = skims, spool
        self.catalogue = Catalogue(need_of, spool.wants if spool else lambda _: False)
        self.store = BagStore(str(path), self._own_files(path, files))
        self._declared: dict[bytes, dict[int, Channel]] = {}
        self._surveyed: list[tuple[Container, Survey]] = []

    def _own_files(self, path: Path, files: Sequence[Path]) -> Sequence[Path]:
        """The files without those that metadata.yaml shows to be another bag's."""
        folder, notes = files[0].parent, self.catalogue.notes
        with reading(path):
            listed = set() if path == files[0] else listed_files(folder)
        here = {name for file in files for name in (file.name, file.stem)}
        if len(listed) > len(files) and (missing := sorted(listed - here)):
            notes.append(
                f"{folder / METADATA_FILE} lists files that are missing: {', '.join(missing[:5])}"
            )
            self.catalogue.incomplete = True
        series = set(map(_series, listed))
        own = [file for file in files if _series(file.name) in series]
        if not listed or not listed <= here or len(own) == len(files):
            return files
        others = ", ".join(file.name for file in files if file not in own)
        notes.append(f"{folder}: {others} is not read, since {METADATA_FILE} does not list it")
        return own

    def survey(self) -> Window | None:
        """When the messages were received, if the files' indexes say. It also counts them."""
        surveys = []
        for number in range(len(self.store.files)):
            if isinstance(self.store.file(number), PackedFile):
                return None
            if container := self._open(number):
                surveys.append((container, container.survey()))
        unindexed = sum(survey is None for _, survey in surveys)
        if unindexed > min(_MOST_UNINDEXED, len(surveys) // 2):
            return None
        for container, indexed in surveys:
            if survey := indexed or self._scanned(container):
                self._surveyed.append((container, survey))
                for channel, count in survey.counts.items():
                    channel.count += count
        spans = [survey.span for _, survey in self._surveyed if sum(survey.counts.values())]
        return (
            Window(min(each.start for each in spans), max(each.end for each in spans))
            if spans
            else None
        )

    def _scanned(self, container: Container) -> Survey | None:
        counts, times = Counter[int](), []
        for records in filter(len, container.records(None)):
            counts.update(records.channels.tolist())
            times += [int(records.received.min()), int(records.received.max())]
        by_channel = {self.catalogue.channels[number]: count for number, count in counts.items()}
        return _Scanned(Window(min(times), max(times) + 1), by_channel) if times else None

    def first_spans(self, channels: Collection[Channel], known: Window) -> dict[Channel, Window]:
        """After a survey: when each channel begins, unless that is surely inside `known`."""
        spans, later = dict[Channel, Window](), list(channels)
        for container, survey in self._surveyed:
            new = [each for each in later if survey.counts.get(each)]
            later = [each for each in later if not survey.counts.get(each)]
            if new and survey.span.end > known.end:
                is_scanned = isinstance(survey, _Scanned)
                firsts = repeat(survey.span) if is_scanned else container.first_spans(new)
                spans |= zip(new, firsts, strict=False)
        return spans

    def batches(self, selection: Selection | None = None) -> Iterator[tuple[Channel, Records]]:
        """The messages of the channels that are needed, each channel's in the order of the bag."""
        for container in self._containers(selection):
            for records in filter(len, container.records(selection)):
                self._spool_what_is_held(records)
                counts = np.bincount(records.channels)
                order = np.argsort(
                    records.channels.astype(np.min_scalar_type(len(counts))), kind="stable"
                )
                ends = np.cumsum(counts).tolist()
                for number in np.flatnonzero(counts).tolist():
                    channel, count = self.catalogue.channels[number], counts.item(number)
                    channel.count += 0 if selection else count
                    if channel.need:
                        rows = order[ends[number] - count : ends[number]]
                        if selection:
                            rows = rows[selection.admits(channel, records.received[rows])]
                        if len(rows):
                            yield channel, records[rows]

    def _spool_what_is_held(self, records: Records) -> None:
        # Without large messages between them, unpacking them again costs no more than a spool.
        is_sparse = 4 * len(records.data) < records.sizes.sum()
        if self._spool and is_sparse and self.store.is_packed(records.addresses.max().item()):
            start = self.store.spool(records.data.data, self._spool.folder)
            is_held = records.held == records.sizes
            records.addresses = np.where(is_held, start + records.starts, records.addresses)

    def _containers(self, selection: Selection | None) -> Iterator[Container]:
        if selection is None:
            yield from filter(None, map(self._open, range(len(self.store.files))))
            return
        windows = selection.windows(selection.spans)
        for container, (span, counts) in self._surveyed:
            if any(map(span.overlaps, windows)) or any(map(counts.get, selection.whole)):
                yield container

    def _open(self, number: int) -> Container | None:
        name, file = self.store.files[number], self.store.file(number)
        start = bytes(file.read(0, 16))
        if start.startswith(MAGIC):
            return McapReader(self.store, number, self.catalogue, self._declared, skims=self._skims)
        if start.startswith(SQLITE_MAGIC):
            from mimic_ros.bag.sqlite_reader import SqliteReader

            return SqliteReader(self.store, number, self.catalogue)
        if start.startswith(_ROS1_MAGIC):
            from mimic_ros.bag.ros1_reader import Ros1Reader

            return Ros1Reader(self.store, number, self.catalogue)
        damage = file.damage if isinstance(file, PackedFile) else None
        if damage and len(self.store.files) == 1:
            raise MimicError(f"{name}: {damage}; restore it from a copy")
        is_empty = MAGIC.startswith(start) and not damage
        if len(self.store.files) == 1 and not (is_empty and name.name == JOURNAL_FILE):
            raise MimicError(
                f"{name}: is neither a scene nor a bag; give scene.json, .mcap, .db3 or .bag"
            )
        self.catalogue.notes.append(
            f"{name}: is {'empty' if is_empty else 'not a bag file'}, and was skipped"
        )
        self.catalogue.incomplete = True
        if not is_empty:
            self.catalogue.damaged = True
            self.catalogue.unreadable_bytes += name.stat().st_size
        return None


class _Scanned(Survey):
    """Of a file that has no index."""


def _series(name: str) -> str:
    """What the files of one recording have in common: `drive` of `drive_12.mcap.zstd`."""
    return re.sub(r"(_\d+)?\.(mcap|db3|bag)(\.zstd?)?$", "", name)
