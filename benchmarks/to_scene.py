"""`to-scene` beside `cat` and a script."""

from pathlib import Path

from benchmarks.measure import PRODUCT, Command, race, report, script
from benchmarks.workloads import POSES_A_SECOND, actor_heavy, bag_of, drivers_bag, sensor_heavy


def rivals(bag: Path, out: Path) -> dict[str, Command]:
    """The product and the script."""
    return {"product": [PRODUCT, "to-scene", bag, out], "script": script("to_scene", bag, out)}


def run(work: Path) -> None:
    """Our two bags, and someone else's."""
    out, scene = work / "out", sensor_heavy(work, 200)
    commands = rivals(bag_of(scene), out) | {"cp -r of the scene": ["cp", "-r", scene, out]}
    ours, plain, copy = race("to-scene, sensor-heavy, 200 s", commands, out).values()
    report("times faster than the script", plain.seconds / ours.seconds, least=6)
    report("times faster than cp -r", copy.seconds / ours.seconds, least=1)

    ours, plain = race(
        "to-scene, actor-heavy, 200 s", rivals(bag_of(actor_heavy(work, 200)), out), out
    ).values()
    report("times faster than the script", plain.seconds / ours.seconds, least=12)

    ours, plain = race(
        "to-scene, raw drivers, 10 s", rivals(drivers_bag(work, 10), out), out
    ).values()
    report("times faster than the script", plain.seconds / ours.seconds, least=6)
    report("times the script's PNG size", ours.png_mb / plain.png_mb, most=1.15)


def run_scaling(work: Path) -> None:
    """Ten times the length."""
    out = work / "out"
    cases = {
        workload.__name__: ({s: bag_of(workload(work, s)) for s in (20, 200)}, rate)
        for workload, rate in POSES_A_SECOND.items()
    }
    cases["raw drivers"] = {s: drivers_bag(work, s) for s in (4, 40)}, 100
    for name, (bags, rate) in cases.items():
        commands = {
            f"{seconds} s": [PRODUCT, "to-scene", bag, out] for seconds, bag in bags.items()
        }
        short, long = race(f"to-scene, {name}, by length", commands, out).values()
        report("times the time for ten times the length", long.seconds / short.seconds, most=10)
        report("MB of memory", long.memory_mb, most=200 + 500e-6 * rate * max(bags))
