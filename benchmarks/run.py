"""Runs the suites named on the command line, or all. Needs about 40 GB under TMPDIR."""

import compileall
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import (
    data_sets,
    edits,
    extras,
    fleet,
    live,
    raw_sensors,
    reading,
    shapes,
    to_bag,
    to_scene,
)
from benchmarks.measure import ROUNDS

SUITES = {
    "to-bag": to_bag.run,
    "to-bag-scaling": to_bag.run_scaling,
    "to-scene": to_scene.run,
    "to-scene-scaling": to_scene.run_scaling,
    "play": live.run_play,
    "record": live.run_record,
    "edits": edits.run,
    "autoware": edits.run_autoware,
    "data-sets": data_sets.run,
    "batch": data_sets.run_batches,
    "shapes": shapes.run,
    "long-bag": shapes.run_long_bag,
    "containers": shapes.run_containers,
    "split": shapes.run_split,
    "extras": extras.run,
    "packets": raw_sensors.run_packets,
    "video": raw_sensors.run_video,
    "odometry": raw_sensors.run_odometry,
    "reader": reading.run_reader,
    "view": reading.run_view,
    "fleet": fleet.run,
    "fleet-split": fleet.run_split,
    "features": shapes.run_features,
}

if __name__ == "__main__":
    names = sys.argv[1:] or list(SUITES)
    if unknown := set(names) - set(SUITES):
        sys.exit(f"no suite {unknown.pop()}; choose from {', '.join(SUITES)}")
    # pip compiles what it installs. A checkout may be barred from doing that as it runs.
    compileall.compile_dir(Path(__file__).parents[1] / "mimic_ros", quiet=1)
    print(f"Python {sys.version.split()[0]}, {os.cpu_count()} cores, best of {ROUNDS}")
    with TemporaryDirectory(prefix="mimic-ros-bench-") as work:
        for name in names:
            SUITES[name](Path(work))
