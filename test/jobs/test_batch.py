import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from distributed import Client

from helpers.containers import official_mcap
from helpers.drafts import Draft
from mimic_ros import convert_batch, load_scene


def fleet(folder, count, frames=3):
    scenes = []
    for number in range(count):
        draft = Draft(
            folder / f"day_{number // 2}" / f"drive_{number % 2 if number < 4 else number}"
        )
        cloud = draft.cloud(0)
        draft.lidar(
            lidar_pcds_data=[
                cloud | {"timestamp": 10 + index / 1e4} for index in range(frames + number)
            ]
        )
        scenes.append(draft.save())
    return scenes


def statuses(out):
    return [each["status"] for each in json.loads((out / "report.json").read_text())["results"]]


def bags(out):
    return {
        path.relative_to(out): path.read_bytes()
        for path in out.glob("*/*")
        if path.parent.name != ".origins"
    }


def test_a_failure_stops_nothing_and_a_second_run_does_only_what_is_left(tmp_path, cli):
    scenes, out = fleet(tmp_path, 5), tmp_path / "out"
    hidden = (scenes[1] / "data/1.ply").rename(tmp_path / "hidden.ply")
    status, text, _ = cli("batch", "to-bag", *scenes, "--out", out, "--jobs", "2")
    assert (status, statuses(out)) == (1, ["done", "failed", "done", "done", "done"])
    assert "1.ply: cannot be read" in text
    hidden.rename(scenes[1] / "data/1.ply")
    assert cli("batch", "to-bag", *scenes, "--out", out)[0] == 0
    assert statuses(out) == ["skipped", "done", "skipped", "skipped", "skipped"]
    assert (
        "with these options"
        in cli("batch", "to-bag", scenes[4], "--out", out, "--compression", "zstd")[1]
    )
    assert (
        cli("batch", "to-bag", scenes[4], "--out", out, "--compression", "zstd", "--force")[0] == 0
    )
    assert cli("batch", "to-scene", *out.glob("drive_*"), "--out", tmp_path / "home")[0] == 0
    assert len(list(tmp_path.glob("home/*/scene.json"))) == 5


def writer_of_a_partial_output(out, candidates):
    """Waits until one of the processes is in the middle of a bag, and gives its id."""
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        for process in candidates():
            try:
                if any(
                    f"{out}/.mimic-ros-partial" in os.readlink(each)
                    and os.readlink(each).endswith(".mcap")
                    for each in Path(f"/proc/{process}/fd").iterdir()
                ):
                    return process
            except OSError:
                continue
        time.sleep(0.005)
    raise AssertionError("no bag was being written")


def children(parent):
    return [
        int(each)
        for path in Path(f"/proc/{parent}/task").glob("*/children")
        for each in path.read_text().split()
    ]


needs_proc = pytest.mark.skipif(
    sys.platform != "linux", reason="finds the busy worker through /proc"
)


@needs_proc
@pytest.mark.parametrize("victim", ["worker", "batch"])
def test_a_killed_worker_or_an_interrupt_leaves_no_partial_output(tmp_path, victim):
    scenes, out = fleet(tmp_path, 3, frames=6000), tmp_path / "out"
    batch = subprocess.Popen(
        [
            sys.executable,
            "-m",
            "mimic_ros",
            "batch",
            "to-bag",
            *scenes,
            "--out",
            out,
            "--jobs",
            "2",
        ],
        stderr=subprocess.PIPE,
        text=True,
    )
    worker = writer_of_a_partial_output(out, lambda: children(batch.pid))
    os.kill(*((worker, signal.SIGKILL) if victim == "worker" else (batch.pid, signal.SIGTERM)))
    assert batch.communicate()[1].count("\n") == (victim == "batch")
    assert (statuses(out) == ["done"] * 3) == (victim == "worker") == (batch.returncode == 0)
    assert not list(out.glob(".mimic-ros-*"))


@needs_proc
def test_a_dask_cluster_that_loses_a_worker_gives_every_bag_of_a_local_run(tmp_path):
    scenes = fleet(tmp_path, 6, frames=4000)
    out = tmp_path / "cluster"
    contact = tmp_path / "scheduler.json"
    common = [
        "--scheduler-file",
        contact,
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    worker = [
        "distributed.cli.dask_worker",
        "--no-nanny",
        "--nthreads",
        "1",
        "--local-directory",
        tmp_path,
    ]
    processes = [
        subprocess.Popen([sys.executable, "-m", *each, *common])
        for each in (["distributed.cli.dask_scheduler", "--port", "0"], worker, worker)
    ]
    try:
        with Client(scheduler_file=contact, timeout=60) as client, ThreadPoolExecutor() as pool:
            client.wait_for_workers(2, timeout=60)
            running = pool.submit(
                convert_batch, "to-bag", scenes, out, scheduler=client.scheduler.address
            )
            os.kill(
                writer_of_a_partial_output(out, lambda: [each.pid for each in processes[1:]]),
                signal.SIGKILL,
            )
            assert {each.status for each in running.result(120)} <= {"done", "skipped"}
    finally:
        for process in processes:
            process.kill()
            process.wait()
    convert_batch("to-bag", scenes, tmp_path / "local")
    assert len(bags(out)) == 12
    assert bags(out) == bags(tmp_path / "local")


def test_a_source_or_rig_that_has_changed_is_converted_again(foreign, tmp_path, cli):
    for at in range(200):
        foreign.cloud(at=at / 10)
    bag = official_mcap(tmp_path / "drive.mcap", foreign.messages, chunk_size=2000)
    whole, out, rig = bag.read_bytes(), tmp_path / "out", foreign.rig("")

    def run():
        status = cli("batch", "to-scene", bag, "--out", out, "--config", rig)[0]
        (result,) = json.loads((out / "report.json").read_text())["results"]
        return status, result["status"], result["notes"], load_scene(out / "drive").sensors[0]

    bag.write_bytes(whole[: len(whole) // 10])
    first, second = run(), run()
    assert first[:2] == (0, "incomplete")
    assert any("cut short" in note for note in first[2])
    assert second[:3] == first[:3]
    bag.write_bytes(whole)
    first, second = run(), run()
    assert (first[1], second[1], len(first[3].lidar_pcds_data)) == ("done", "skipped", 200)
    assert first[2] == second[2] != []
    rig.write_text("lidars: {lidar: {min_cut_off_range: 3}}")
    assert run()[3].min_cut_off_range == 3
    bag.write_bytes(whole[: len(whole) // 10])
    status, state, _, lidar = run()
    assert (status, state, len(lidar.lidar_pcds_data)) == (1, "failed", 200)


def test_an_edited_output_and_the_report_of_other_sources_are_kept(tmp_path, cli):
    (one, other), out = fleet(tmp_path, 2), tmp_path / "out"
    for scene in (one, other):
        assert cli("batch", "to-scene", scene, "--out", out)[0] == 0
    assert statuses(out) == ["done", "done"]
    for scene in (one, out / one.name):
        with (scene / "scene.json").open("a") as file:
            file.write("\n")
    assert "has been edited" in cli("batch", "to-scene", one, "--out", out)[1]


@pytest.mark.parametrize("option", ["--duration", "--split"])
def test_a_batch_refuses_a_length_of_zero(tmp_path, refused, option):
    assert "is 0.0" in refused(
        "batch", "to-scene", *fleet(tmp_path, 1), "--out", tmp_path / "out", option, 0, status=2
    )
