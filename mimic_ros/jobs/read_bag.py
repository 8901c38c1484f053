"""Reads a bag as a scene whose images and clouds stay in the bag until they are used."""

from dataclasses import dataclass
from pathlib import Path

from mimic_ros.bag.reader import BagReader
from mimic_ros.errors import MimicError
from mimic_ros.rig.model import LoadedRig
from mimic_ros.scene.poses_file import read_tum
from mimic_ros.scene.storage import PathLike
from mimic_ros.stream.assembler.assemble import Assembly, assemble
from mimic_ros.stream.assembler.findings import Findings, TopicFinding
from mimic_ros.stream.assembler.inbox import Inbox
from mimic_ros.stream.assembler.payloads import Payloads
from mimic_ros.stream.received import Channel

_MOST_LISTED = 30


@dataclass(frozen=True, eq=False)
class ReadBag:
    """An assembled bag, and the account of it."""

    assembly: Assembly
    findings: Findings
    channels: list[Channel]
    files: list[Path]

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
    path: Path, rig: LoadedRig, *, poses: PathLike | None = None, lossy: bool = False
) -> ReadBag:
    """Go through the bag once, and decide what it holds."""
    track = None if poses is None else read_tum(Path(poses))
    reader, findings = BagReader(path), Findings()
    inbox = Inbox(findings, rig.rig.excludes)
    try:
        for message in reader.messages(
            lambda channel, error: findings.damaged(channel.topic, error)
        ):
            inbox.add(*message)
        for note in reader.catalogue.notes:
            findings.note(note)
        channels = list(reader.catalogue.channels.values())
        assembly = assemble(
            inbox.close(channels), rig.rig, findings, Payloads(str(path), lossy=lossy), track
        )
    except MimicError as error:
        if str(error).startswith(("/", str(path))):
            raise
        raise MimicError(f"{path}: {error}") from None
    return ReadBag(assembly, findings, channels, reader.files)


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
