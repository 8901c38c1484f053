"""Loads for the player. Usage, in a ROS environment: python -m benchmarks.live_play LOAD SCENE"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.highlevel import AnyReader

from benchmarks.live_processes import OURS, ROSBAG2, Process, graph
from benchmarks.measure import cat, report
from benchmarks.workloads import bag_of
from mimic_ros import bag_to_scene, load_scene, scene_to_bag
from mimic_ros.nodes.raw_subscription import RawSubscription
from mimic_ros.ros.types import Topic


def _schedule(bag: Path) -> dict[Topic, list[int]]:
    """When each message of the topics that are not latched is due."""
    times = defaultdict(list)
    with AnyReader([bag]) as reader:
        for link, due, _ in reader.messages():
            if link.topic not in ("/tf_static", "/ego/path") and not link.topic.startswith(
                "/mimic"
            ):
                times[Topic(link.topic, link.msgtype)].append(due)
    return times


def _arrivals(subscriptions: list[RawSubscription], player: Process) -> dict[Topic, list[int]]:
    times, running = defaultdict(list), True
    while running:
        running = player.running()
        time.sleep(0.05)
        if not any(times.values()):
            player.idle_seconds = player.cpu_seconds
        for each in subscriptions:
            times[each.topic] += [info["received_timestamp"] for _, info in each.take()]
    return times


def real_time(node: Any, scene: Path) -> None:
    """Six JPEG cameras, a lidar and 60 actors. Lateness counts from the most punctual message."""
    print(f"\nplay, {scene.name} in real time")
    bag = bag_of(scene)
    due, results = _schedule(bag), []
    subscriptions = [RawSubscription(node, topic, 400, reliable=True) for topic in due]
    players = {"product": (scene, [*OURS, "play", scene])}
    if ROSBAG2:
        # Without the delay it loses its first messages.
        players["rosbag2"] = bag, [*ROSBAG2, "play", bag, "--delay", "3.3", "--clock", "40"]
    for name, (source, command) in players.items():
        subprocess.run(cat(source, Path(os.devnull)), check=True)
        arrived = _arrivals(subscriptions, player := Process(command))
        lost = sum(len(due[topic]) - len(arrived[topic]) for topic in due)
        # A camera's first CameraInfo is sent ahead of its time.
        late = np.array(
            [b - a for t in due for a, b in zip(due[t][1:], arrived[t][1:], strict=False)]
        )
        results.append(
            (np.percentile(late - late.min(), 99) / 1e6, player.cpu_seconds - player.idle_seconds)
        )
        print(
            f"  {name:<9}{lost} lost, p99 {results[-1][0]:.2f} ms late, "
            f"{results[-1][1]:.2f} s of CPU after {player.idle_seconds:.2f} to start, {player.megabytes:.0f} MB"
        )
    if ROSBAG2:
        report("times rosbag2's lateness", results[0][0] / results[1][0], most=1)
        report("times rosbag2's CPU", results[0][1] / results[1][1], most=1)


def first_message(node: Any, scene: Path) -> None:
    """From the command to the first transform, at a subscriber that was running."""
    print("\nplay, first message, 50 runs")
    with tempfile.TemporaryDirectory() as work:
        due = _schedule(scene_to_bag(scene, Path(work, "bag"), duration=0.3).path)
    subscriptions = [RawSubscription(node, topic, 400, reliable=True) for topic in due]
    waits, lost = [], 0
    for _ in range(50):
        started = time.time_ns()
        arrived = _arrivals(subscriptions, Process([*OURS, "play", scene, "--duration=0.3"]))
        waits.append((next(arrived[each][0] for each in due if each.name == "/tf") - started) / 1e9)
        lost += sum(len(due[topic]) - len(arrived[topic]) for topic in due)
    report("seconds, median", float(np.median(waits)))
    report("seconds, longest", max(waits), most=1.5)
    report("lost", lost, most=0)


def _amounts(scene: Path) -> int:
    found = load_scene(scene)
    owners = (found.ego_vehicle, *found.actors)
    return found.frame_count + sum(len(each.trajectory.timestamps) for each in owners)


def round_trip(_: Any, scene: Path) -> None:
    """The start of a scene from our player to our recorder, beside the same through a bag."""
    print(f"\nplay into record, 20 s of {scene.name}")
    with tempfile.TemporaryDirectory() as work:
        live, bag = Path(work, "live"), scene_to_bag(scene, Path(work, "bag"), duration=20).path
        recorder = subprocess.Popen([*OURS, "record", live], stdout=subprocess.DEVNULL)
        subprocess.run([*OURS, "play", scene, "--duration=20"], stdout=subprocess.DEVNULL)
        stopped = time.monotonic()
        recorder.send_signal(signal.SIGTERM)
        recorder.wait()
        report("seconds from Ctrl-C to the scene", time.monotonic() - stopped)
        sent = _amounts(bag_to_scene(bag, Path(work, "offline")).path)
        report(f"lost of {sent} frames and poses", sent - _amounts(live), most=0)


if __name__ == "__main__":
    with graph() as own:
        loads = {each.__name__: each for each in (real_time, first_message, round_trip)}
        loads[sys.argv[1]](own, Path(sys.argv[2]))
