"""Small messages that MIMIC does not model, into a scene and back."""

from pathlib import Path

from rosbags.rosbag2 import StoragePlugin, Writer

from benchmarks.measure import PRODUCT, race, report, script
from mimic_ros import bag_to_scene
from mimic_ros.geometry.time import MILLISECOND, SECOND
from mimic_ros.ros import cdr, types

_KINDS = (types.IMU, "geometry_msgs/msg/TwistStamped", "sensor_msgs/msg/Temperature")


def _bag(path: Path, count: int) -> Path:
    """An IMU and 29 other topics, with 1,000 messages a second in all."""
    with Writer(path, version=8, storage_plugin=StoragePlugin.MCAP) as writer:
        kinds = [_KINDS[min(number, 1 + number % 2)] for number in range(30)]
        links = [
            writer.add_connection(f"/topic_{number}", kind, typestore=types.typestore(kind))
            for number, kind in enumerate(kinds)
        ]
        messages = [cdr.encode(kind, {"header": cdr.header("base_link")}) for kind in kinds]
        for step in range(count):
            stamp, number = 1_750_000_000 * SECOND + step * MILLISECOND, step % 30
            writer.write(links[number], stamp + 1000, cdr.restamped(messages[number], stamp))
    return path


def run(work: Path) -> None:
    """A million messages each way, and how memory grows to three million."""
    out, counts = work / "out", (1_000_000, 3_000_000)
    bags = [_bag(work / f"extras_{count}", count) for count in counts]
    scenes = [bag_to_scene(each, each.with_suffix(".scene")).path for each in bags]
    for job, (source, longer) in (("to-scene", bags), ("to-bag", scenes)):
        commands = {
            "product": [PRODUCT, job, source, out],
            "rosbags": script("copy_bag", bags[0], out),
            "product, three million": [PRODUCT, job, longer, out],
        }
        ours, peer, more = race(f"{job}: a million extra messages", commands, out).values()
        report("times as fast as rosbags", peer.seconds / ours.seconds, least=3)
        report(
            "bytes a message",
            (more.memory_mb - ours.memory_mb) * 1e6 / (counts[1] - counts[0]),
            most=40,
        )
