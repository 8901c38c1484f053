"""Any bag as one stream of little-endian CDR: whole or split, packed or not, ROS 2 or ROS 1."""

import tempfile
import weakref
from collections.abc import Callable
from functools import partial
from pathlib import Path

from rosbags.serde import SerdeError

from mimic_ros.bag.compression import decompress, decompressed_pieces, is_zstd
from mimic_ros.bag.container import Catalogue, Container, Messages, OpenFile
from mimic_ros.bag.files import SQLITE_MAGIC, bag_files, listed_files
from mimic_ros.bag.mcap_reader import McapReader
from mimic_ros.bag.mcap_records import MAGIC
from mimic_ros.bag.metadata import METADATA_FILE
from mimic_ros.bag.received import Channel, Excerpt, Load
from mimic_ros.geometry.time import Window
from mimic_ros.ros import cdr
from mimic_ros.ros.types import Bytes, typestore
from mimic_ros.util.errors import DamagedError, MimicError, reading

_ROS1_MAGIC = b"#ROSBAG V2.0\n"
_LITTLE_ENDIAN = b"\0\1"
_MOST_GROWTH = 1000  # A packed file may unpack to this many times its size, or to 1 GiB.


class BagReader:
    """Reads once, front to back. Each message comes with a way to load it again."""

    def __init__(self, path: Path) -> None:
        # Once it has freed a large block, glibc reuses frames' memory instead of mapping it anew.
        bytes(12 << 20)
        self.catalogue = Catalogue()
        self._surveyed: list[Container] = []
        with reading(path):
            self.files = bag_files(path)
            metadata = self.files[0].with_name(METADATA_FILE)
            if path != self.files[0] and metadata.is_file():
                listed = listed_files(metadata.parent)
                here = {name for file in self.files for name in (file.name, file.stem)}
                if len(listed) > len(self.files) and (missing := sorted(listed - here)):
                    self.catalogue.notes.append(
                        f"{metadata} lists files that are missing: {', '.join(missing[:5])}"
                    )

    def survey(self) -> Window | None:
        """When the messages were received, if every file's index says. It also counts them."""
        spans = []
        for path in self.files:
            container = self._open(path, unpack=False)
            if container is None or (span := container.survey()) is None:
                return None
            self._surveyed.append(container)
            spans.append(span)
        return Window(min(each.start for each in spans), max(each.end for each in spans))

    def messages(
        self, on_damage: Callable[[Channel, Exception], object], excerpt: Excerpt | None = None
    ) -> Messages:
        """The messages that the assembler needs. An excerpt needs a survey first."""
        for container in self._surveyed if excerpt else filter(None, map(self._open, self.files)):
            for message in container.messages(excerpt):
                channel, time, data, load = message
                if excerpt and not excerpt.admit(channel, time):
                    continue
                if data[:2] == _LITTLE_ENDIAN and channel.encoding == "cdr":
                    yield message
                    continue
                load = partial(_converted, channel, load)
                try:
                    data = load()
                except DamagedError as error:
                    on_damage(channel, error)
                else:
                    yield channel, time, data, load
        for channel, total in self.catalogue.totals.items() if excerpt else ():
            channel.count = total

    def _open(self, path: Path, *, unpack: bool = True) -> Container | None:
        name = str(path)
        with reading(path):
            file = OpenFile(name, path.open("rb"))
        if is_zstd(file.read(0, 4)):
            if not unpack:
                return None
            path, file = self._unpacked(path, file)
        start = bytes(file.read(0, 16))
        if start.startswith(MAGIC):
            return McapReader(file, self.catalogue)
        if start.startswith(SQLITE_MAGIC):
            from mimic_ros.bag.sqlite_reader import SqliteReader

            return SqliteReader(name, path, self.catalogue)
        if start.startswith(_ROS1_MAGIC):
            from mimic_ros.bag.ros1_reader import Ros1Reader

            return Ros1Reader(file, path, self.catalogue)
        if len(self.files) > 1:
            self.catalogue.notes.append(
                f"{name}: is {'not a bag file' if start else 'empty'}, and was skipped"
            )
            return None
        raise MimicError(
            f"{name}: is neither a scene nor a bag; give scene.json, .mcap, .db3 or .bag"
        )

    def _unpacked(self, path: Path, packed: OpenFile) -> tuple[Path, OpenFile]:
        copy = tempfile.NamedTemporaryFile(prefix="mimic-ros-")  # noqa: SIM115
        try:
            with path.open("rb") as stream:
                for piece in decompressed_pieces("zstd", stream):
                    copy.write(piece)
                    if copy.tell() > max(_MOST_GROWTH * packed.size, 1 << 30):
                        raise MimicError(
                            f"{path}: unpacks to over {_MOST_GROWTH} times its size; unpack it with zstd"
                        )
            copy.flush()
        except DamagedError as error:
            self.catalogue.notes.append(f"{path}: {error}")
            copy.flush()
        except OSError as error:
            raise MimicError(
                f"{path}: cannot be unpacked: {error.strerror}; set TMPDIR to a place with room"
            ) from None
        file = OpenFile(packed.name, Path(copy.name).open("rb"))  # noqa: SIM115
        weakref.finalize(file, copy.close)
        return Path(copy.name), file


def _converted(channel: Channel, load: Load) -> Bytes:
    data = load()
    if channel.encoding == "ros1":
        try:
            return typestore(channel.type).ros1_to_cdr(data, channel.type)
        except (SerdeError, IndexError, AssertionError, OverflowError):
            raise DamagedError(f"is not a whole {channel.type}") from None
    if is_zstd(data):
        data = memoryview(decompress("zstd", data))
    if data[:2] == _LITTLE_ENDIAN:
        return data
    return typestore(channel.type).serialize_cdr(
        cdr.decode(channel.type, data), channel.type, little_endian=True
    )
