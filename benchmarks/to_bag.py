"""`to-bag` beside `cat` and a script."""

from pathlib import Path

from benchmarks.measure import PRODUCT, cat, disk_alone, race, report, script
from benchmarks.workloads import POSES_A_SECOND, actor_heavy, sensor_heavy


def run(work: Path) -> None:
    """The two main workloads, and start-up."""
    out = work / "out"
    scene = sensor_heavy(work, 200)
    commands = {"product": [PRODUCT, "to-bag", scene, out], "script": script("to_bag", scene, out)}
    commands |= {"cat": cat(scene, out), "the disk alone": disk_alone(scene, out)}
    ours, plain, copy, _ = race("to-bag, sensor-heavy, 200 s", commands, out).values()
    report("times faster than the script", plain.seconds / ours.seconds, least=8)
    report("times faster than cat", copy.seconds / ours.seconds, least=2)

    scene = actor_heavy(work, 200)
    commands = {"product": [PRODUCT, "to-bag", scene, out], "script": script("to_bag", scene, out)}
    ours, plain = race("to-bag, actor-heavy, 200 s", commands, out).values()
    report("times faster than the script", plain.seconds / ours.seconds, least=15)

    (start,) = race("start-up", {"mimic-ros --help": [PRODUCT, "--help"]}, out).values()
    report("seconds", start.seconds, most=0.15)


def run_scaling(work: Path) -> None:
    """Ten times the length."""
    out = work / "out"
    for workload, rate in POSES_A_SECOND.items():
        commands = {f"{s} s": [PRODUCT, "to-bag", workload(work, s), out] for s in (20, 200)}
        short, long = race(f"to-bag, {workload.__name__}, by length", commands, out).values()
        report("times the time for ten times the length", long.seconds / short.seconds, most=10)
        report("MB of memory", long.memory_mb, most=150 + 500e-6 * rate * 200)
