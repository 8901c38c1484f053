"""Live loads. Usage, in a ROS environment: python -m benchmarks.live_loads LOAD SCENE"""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measure import cat, report, script
from mimic_ros import bag_to_scene, load_scene, scene_to_bag, source_info
from mimic_ros.jobs.sending import prepare_sending
from mimic_ros.kinds.camera.messages import encode_raw
from mimic_ros.nodes.dds_profile import profile_variable, shipped_profile
from mimic_ros.nodes.interfaces import interface
from mimic_ros.nodes.runtime import qos, ros_node
from mimic_ros.options import SendOptions
from mimic_ros.ros import cdr, types

# The product, with the time of each publish call noted against the time at which it was due.
_WATCHED_PLAYER = """
import atexit, json, os, sys, time
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # As `run` does, which here comes after numpy is loaded.
from mimic_ros.cli.main import run
from mimic_ros.nodes.publishers import Publishers
from mimic_ros.nodes.player import Player
log, calls, send, publish = sys.argv.pop(1), [], Player._send_instant, Publishers.publish
def noted_send(player):
    calls.append([time.time() + player._head.seconds_until(player._ahead.due)])
    return send(player)
def noted_publish(publishers, packets):
    for packet in packets:
        if calls:
            calls[-1] += (packet[0].name, time.time())
        publish(publishers, [packet])
Player._send_instant, Publishers.publish = noted_send, noted_publish
atexit.register(lambda: json.dump([[c[i], c[0], c[i + 1]] for c in calls for i in range(1, len(c), 2)], open(log, "w")))
run()
"""
# The product, on a disk that takes nothing for one second.
_STALLED_RECORDER = """
import os, time
from mimic_ros.cli.main import run
writev, stalls = os.writev, [time.monotonic() + 15]
def stalling(*arguments):
    if stalls and time.monotonic() > stalls[0]:
        stalls.clear()
        time.sleep(1)
    return writev(*arguments)
os.writev = stalling
run()
"""


def _peak_megabytes(process: subprocess.Popen[Any]) -> float:
    lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
    return next(
        (int(line.split()[1]) * 1.024e-3 for line in lines if line.startswith("VmHWM")), 0.0
    )


def _play(node: Any, name: str, command: list[Any], scene: Path) -> dict[str, float]:
    """Subscribe to every topic of a scene while a player runs, and measure it."""
    import rclpy

    arrivals, memory = defaultdict(list), 0.0
    topics = [
        each for each in prepare_sending(scene, SendOptions()).timeline.topics() if not each.latched
    ]
    subscriptions = [
        node.create_subscription(
            interface(each.type),
            each.name,
            lambda _, topic=each.name: arrivals[topic].append(time.time()),
            qos(400),
            raw=True,
        )
        for each in topics
    ]
    executor = rclpy.executors.SingleThreadedExecutor()
    executor.add_node(node)
    with tempfile.NamedTemporaryFile("r") as log:
        process = subprocess.Popen(
            [log.name if each is None else each for each in command], stdout=subprocess.DEVNULL
        )
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            memory, until = max(memory, _peak_megabytes(process)), time.monotonic() + 0.5
            while time.monotonic() < until:
                executor.spin_once(timeout_sec=0.1)
        calls = json.load(log)
    executor.remove_node(node)
    for each in subscriptions:
        node.destroy_subscription(each)
    sent = defaultdict(list)
    for topic, due, _ in calls:
        sent[topic].append(due)
    late = [
        arrived - due
        for each in topics
        for due, arrived in zip(sent[each.name], arrivals[each.name], strict=False)
    ]
    figures = {
        "lost": sum(len(sent[each.name]) - len(arrivals[each.name]) for each in topics),
        "ms late at publish (p99)": np.percentile([called - due for _, due, called in calls], 99)
        * 1e3,
        "ms late at the subscriber (p99)": np.percentile(late, 99) * 1e3,
        "MB": memory,
        "CPU seconds": ended[2].ru_utime + ended[2].ru_stime,
    }
    print(
        f"  {name:<9}" + ", ".join(f"{value:.4g} {what}" for what, value in figures.items()),
        flush=True,
    )
    return figures


def _both(node: Any, scene: Path) -> tuple[dict[str, float], dict[str, float]]:
    os.environ[profile_variable()] = str(shipped_profile())
    subprocess.run(cat(scene, Path(os.devnull)), check=True)  # Or the first player warms the cache.
    ours = _play(
        node, "product", [sys.executable, "-c", _WATCHED_PLAYER, None, "play", scene], scene
    )
    return ours, _play(node, "script", [*script("play", scene), None], scene)


def real_time(node: Any, scene: Path) -> None:
    """Six JPEG cameras, a lidar and 60 actors."""
    print("\nplay, sensor-heavy, 60 s in real time")
    ours, plain = _both(node, scene)
    for what, most in zip(list(ours)[:4], (0, 3, 10, 150), strict=True):
        report(what, ours[what], most=most)
    report("times the script's CPU", ours["CPU seconds"] / plain["CPU seconds"], most=0.5)


def flood(node: Any, scene: Path) -> None:
    """3 MB clouds, 100 a second."""
    print("\nplay, 3 MB clouds at 300 MB/s for 10 s")
    report("lost", _both(node, scene)[0]["lost"], most=0)


def raw_cameras(node: Any, scene: Path) -> None:
    """Six best-effort drivers, each frame 4.3 MB."""
    print("\nrecord, six raw 1600x900 cameras at 10 Hz for 30 s, with a disk stall of 1 s")
    image = b"".join(encode_raw("camera", 0, np.full((900, 1600, 3), 128, np.uint8)))
    publishers = [
        node.create_publisher(
            interface(types.IMAGE), f"/camera_{number}/image_raw", qos(5, reliable=False)
        )
        for number in range(6)
    ]
    recorder = subprocess.Popen(
        [sys.executable, "-c", _STALLED_RECORDER, "record", scene], stdout=subprocess.DEVNULL
    )
    while not all(each.get_subscription_count() for each in publishers):
        time.sleep(0.1)
    start = time.monotonic() + 1
    for step in range(1800):
        time.sleep(max(start + step / 60 - time.monotonic(), 0))
        publishers[step % 6].publish(cdr.restamped(image, time.time_ns()))
    time.sleep(1)
    memory = _peak_megabytes(recorder)
    recorder.send_signal(signal.SIGTERM)
    recorder.wait()
    report("lost", 1800 - sum(len(each.images_data) for each in load_scene(scene).sensors), most=0)
    report("MB", memory, most=500)
    shutil.rmtree(scene)


def many_topics(node: Any, scene: Path) -> None:
    """Small messages from best-effort drivers."""
    print("\nrecord, 300 topics at 20,000 messages a second in all, for 15 s")
    kind, count = "sensor_msgs/msg/Temperature", 300_000
    message = cdr.encode(kind, {"header": cdr.header("base_link")})
    publishers = [
        node.create_publisher(interface(kind), f"/topic_{number}", qos(10, reliable=False))
        for number in range(300)
    ]
    recorder = subprocess.Popen(
        [sys.executable, "-m", "mimic_ros", "record", scene], stdout=subprocess.DEVNULL
    )
    while not all(each.get_subscription_count() for each in publishers):
        time.sleep(0.1)
    start = time.monotonic() + 2
    for step in range(count):
        if step % 20 == 0:
            time.sleep(max(start + step / 20_000 - time.monotonic(), 0))
        publishers[step % 300].publish(cdr.restamped(message, time.time_ns()))
    report("messages a second", count / (time.monotonic() - start))
    time.sleep(1)
    recorder.send_signal(signal.SIGTERM)
    recorder.wait()
    report("lost", count - sum(each.messages for each in source_info(scene).topics), most=0)
    shutil.rmtree(scene)


def _amounts(scene: Path) -> int:
    found = load_scene(scene)
    owners = (found.ego_vehicle, *found.actors)
    return found.frame_count + sum(len(each.trajectory.timestamps) for each in owners)


def round_trip(_: Any, scene: Path) -> None:
    """The start of a scene from our player to our recorder, beside the same through a bag."""
    print(f"\nplay into record, 20 s of {scene.name}")
    product = [sys.executable, "-m", "mimic_ros"]
    with tempfile.TemporaryDirectory() as work:
        live, bag = Path(work, "live"), scene_to_bag(scene, Path(work, "bag"), duration=20).path
        recorder = subprocess.Popen([*product, "record", live], stdout=subprocess.DEVNULL)
        subprocess.run([*product, "play", scene, "--duration=20"], stdout=subprocess.DEVNULL)
        stopped = time.monotonic()
        recorder.send_signal(signal.SIGTERM)
        recorder.wait()
        report("seconds from Ctrl-C to the scene", time.monotonic() - stopped)
        sent = _amounts(bag_to_scene(bag, Path(work, "offline")).path)
        report(f"lost of {sent} frames and poses", sent - _amounts(live), most=0)


LOADS = {each.__name__: each for each in (real_time, flood, raw_cameras, many_topics, round_trip)}

if __name__ == "__main__":
    with ros_node("benchmark") as own:
        LOADS[sys.argv[1]](own, Path(sys.argv[2]))
