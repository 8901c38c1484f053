"""`to-bag` beside `cat` and a script."""

from pathlib import Path

from benchmarks.measure import PRODUCT, cat, race, report, script
from benchmarks.workloads import POSES_A_SECOND, actor_heavy, sensor_heavy


def run(work: Path) -> None:
    """The two main workloads, and start-up."""
    out = work / "out"
    scene = sensor_heavy(work, 60)
    commands = {"product": [PRODUCT, "to-bag", scene, out], "script": script("to_bag", scene, out)}
    ours, plain, floor = race(
        "to-bag, sensor-heavy, 60 s", commands | {"cat": cat(scene, out)}, out
    ).values()
    report("times faster than the script", plain.seconds / ours.seconds, least=3)
    report("times cat", ours.seconds / floor.seconds, most=2.5)
    report("MB of memory", ours.memory_mb, most=150)

    scene = actor_heavy(work, 60)
    commands = {"product": [PRODUCT, "to-bag", scene, out], "script": script("to_bag", scene, out)}
    ours, plain = race("to-bag, actor-heavy, 60 s", commands, out).values()
    report("times faster than the script", plain.seconds / ours.seconds, least=7)

    (start,) = race("start-up", {"mimic-ros --help": [PRODUCT, "--help"]}, out).values()
    report("seconds", start.seconds, most=0.15)


def run_scaling(work: Path) -> None:
    """Ten times the length. Gigabytes make the kernel write back, which `cat` shows the cost of."""
    out = work / "out"
    for workload, rate in POSES_A_SECOND.items():
        scenes = {seconds: workload(work, seconds) for seconds in (20, 200)}
        commands = {f"{s} s": [PRODUCT, "to-bag", scene, out] for s, scene in scenes.items()}
        commands |= {f"cat, {s} s": cat(scene, out) for s, scene in scenes.items()}
        short, long, *floors = race(
            f"to-bag, {workload.__name__}, by length", commands, out
        ).values()
        report("times the time for ten times the length", long.seconds / short.seconds, most=10)
        report("the same for cat", floors[1].seconds / floors[0].seconds)
        report("MB of memory", long.memory_mb, most=150 + 500e-6 * rate * 200)
