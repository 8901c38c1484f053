"""Reads a bag as a scene whose images and clouds stay in the bag until they are used."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from mimic_ros.bag.reader import BagReader
from mimic_ros.bag.received import Channel, Excerpt
from mimic_ros.convert.assembler import Assembly, assemble
from mimic_ros.convert.collector import Collector
from mimic_ros.convert.window_read import is_steady, may_lack_more, plan_excerpt
from mimic_ros.geometry.time import FOREVER, Window
from mimic_ros.geometry.track import REACH
from mimic_ros.kinds.payloads import Payloads
from mimic_ros.options import PathLike, WindowOptions
from mimic_ros.rig.model import LoadedRig, Rig
from mimic_ros.scene.edits.crop import Cropper
from mimic_ros.scene.edits.sensors import map_sensors, with_frames
from mimic_ros.scene.formats.poses_file import read_poses
from mimic_ros.scene.model import frames_of
from mimic_ros.stream.findings import Findings, TopicFinding
from mimic_ros.stream.selection import window_of
from mimic_ros.stream.streams import Streams
from mimic_ros.util.errors import MimicError

_MOST_LISTED = 30


@dataclass(frozen=True, eq=False)
class ReadBag:
    """An assembled bag, and the account of it. Of an excerpt, only `window` may be used."""

    assembly: Assembly
    findings: Findings
    channels: list[Channel]
    files: list[Path]
    window: Window | None = None

    def topics(self) -> list[TopicFinding]:
        """What became of each topic."""
        return self.findings.topics(self.channels)

    @property
    def empty(self) -> bool:
        """Whether the bag holds nothing that a scene can."""
        scene = self.assembly.scene
        return not (
            scene.sensors
            or len(scene.ego_vehicle.trajectory.timestamps)
            or scene.actors
            or scene.traffic_lights
        )


def read_bag(
    path: Path,
    rig: LoadedRig,
    *,
    poses: PathLike | None = None,
    lossy: bool = False,
    selection: WindowOptions | None = None,
) -> ReadBag:
    """Go through the bag once, and decide what it holds; for a short `selection`, near that only."""
    track = None if poses is None else read_poses(Path(poses))
    payloads = Payloads(str(path), lossy=lossy)
    if selection and selection.is_window and track is None:
        with suppress(MimicError):  # The whole bag may have what is missed, or else says so too.
            if found := _read_excerpt(path, rig.rig, payloads, selection):
                return found
    reader, findings = BagReader(path), Findings()
    try:
        streams = _gather(reader, Collector(findings, rig.rig.excludes), findings)
        assembly = assemble(streams, rig.rig, findings, payloads, track)
    except MimicError as error:
        if str(error).startswith(("/", str(path))):
            raise
        raise MimicError(f"{path}: {error}") from None
    return ReadBag(assembly, findings, streams.channels, reader.files)


def _gather(
    reader: BagReader, collector: Collector, findings: Findings, excerpt: Excerpt | None = None
) -> Streams:
    for message in reader.messages(
        lambda channel, error: findings.damaged(channel.topic, error), excerpt
    ):
        collector.add(*message)
    for note in reader.catalogue.notes:
        findings.note(note)
    findings.incomplete = reader.catalogue.incomplete
    streams = collector.close(list(reader.catalogue.channels.values()))
    streams.excerpt = excerpt
    return streams


def _read_excerpt(
    path: Path, rig: Rig, payloads: Payloads, selection: WindowOptions
) -> ReadBag | None:
    """None wherever the whole bag might give the window something else."""
    reader, findings = BagReader(path), Findings()
    if (received := reader.survey()) is None:
        return None
    collector = Collector(findings, rig.excludes)
    counts = {
        each: count for each, count in reader.catalogue.totals.items() if collector.wants(each)
    }
    if (excerpt := plan_excerpt(received, counts, window_of(selection, path, 0, FOREVER))) is None:
        return None
    streams = _gather(reader, collector, findings, excerpt)
    if reader.catalogue.notes or not is_steady(streams, excerpt):
        return None
    assembly = assemble(streams, rig, findings, payloads)
    scene, complete = assembly.scene, assembly.complete
    if assembly.clock_offsets or (streams.manifests and findings.notes()):
        return None
    first, last = Cropper(scene, {}).span()
    window = window_of(selection, path, first, last)
    start, end = window.start - REACH, window.end + REACH
    if max(start, -FOREVER) < complete.start or min(end, FOREVER) > complete.end:
        return None
    if may_lack_more(scene, assembly.topics, excerpt, first):
        return None
    # Frames at the loose ends may lack poses, which edits would complain of.
    trimmed = map_sensors(
        scene,
        lambda each: with_frames(each, frames_of(each)[complete.rows(scene.frame_instants(each))]),
    )
    return ReadBag(
        replace(assembly, scene=trimmed), findings, streams.channels, reader.files, window
    )


def refusal(path: object, bag: ReadBag) -> MimicError:
    """The error for a bag that holds nothing that a scene can."""
    topics = bag.topics()
    listed = "; ".join(
        f"{each.topic} ({each.type}: {each.detail})" for each in topics[:_MOST_LISTED]
    )
    more = f"; and {len(topics) - _MOST_LISTED} more" * (len(topics) > _MOST_LISTED)
    notes = "".join(f" Also, {note}." for note in bag.findings.notes()[:3])
    needed = (
        "A scene needs images, PointCloud2, RadarScan, or poses (TF, odometry, NavSatFix with Imu)"
    )
    return MimicError(
        f"{path}: holds no sensor and no pose. Its topics: {listed or 'none'}{more}.{notes} {needed}"
    )
