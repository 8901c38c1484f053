"""Nothing is overwritten or half written, whatever happens to the process."""

import os
import resource
import signal
import subprocess
import sys
import time

import pytest

from helpers.judges import Bag

COMMAND = [sys.executable, "-m", "mimic_ros"]


def contents(folder):
    return {
        path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")
    }


@pytest.fixture
def out(draft, cli, tmp_path):
    """A folder that holds one good bag."""
    draft.camera(times=[10, 11])
    assert cli("to-bag", draft.save(), tmp_path / "out/bag")[0] == 0
    return tmp_path / "out"


def test_an_existing_bag_is_replaced_only_with_force(draft, out, cli, refused):
    before = contents(out)
    assert "--force" in refused("to-bag", draft.folder, out / "bag")
    assert contents(out) == before
    assert cli("to-bag", draft.folder, out / "bag", "--force", "--storage", "sqlite3")[0] == 0
    assert sorted(map(str, contents(out))) == ["bag", "bag/bag_0.db3", "bag/metadata.yaml"]


def test_force_replaces_nothing_but_a_bag(draft, out, refused, tmp_path):
    (out / "bag/notes.txt").write_text("mine")
    (out / "trace.mcap").write_text("mine")
    before = contents(tmp_path)
    for target, cause in (
        (out / "bag", "notes.txt"),
        (out, "not a bag"),
        (out / "trace.mcap", "not a ROS 2 bag"),
        (draft.folder, "source"),
        (tmp_path, "source"),
    ):
        assert cause in refused("to-bag", draft.folder, target, "--force")
    assert contents(tmp_path) == before


def test_an_empty_folder_is_a_fine_destination(draft, out, cli):
    (out / "empty").mkdir()
    assert cli("to-bag", draft.folder, out / "empty")[0] == 0
    assert Bag(out / "empty").entries


@pytest.mark.parametrize("replacement", [None, os.mkdir, os.mkfifo])
def test_a_missing_file_harms_nothing(draft, out, refused, replacement):
    before, last = contents(out), draft.folder / "data/2.png"
    last.unlink()
    if replacement:
        replacement(last)
    for name in ("bag", "new", "new.mcap"):
        assert f"{last}: " in refused("to-bag", draft.folder, out / name, "--force")
    assert contents(out) == before


@pytest.mark.parametrize("options", [[], ["--compression", "zstd"], ["--storage", "sqlite3"]])
def test_a_disk_that_fills_harms_nothing(demo_scene, out, options):
    before = contents(out)
    result = subprocess.run(
        [*COMMAND, "to-bag", demo_scene, out / "bag", "--force", *options],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000,) * 2),
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert f"{out / 'bag'}: cannot be written" in result.stderr
    assert contents(out) == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_harms_nothing(draft, out, cli, number):
    before, images = contents(out), draft.sensors["cameras"][0]["images_data"]
    images += [images[0] | {"timestamp": 11 + index / 1000} for index in range(1, 20_000)]
    process = subprocess.Popen(
        [*COMMAND, "to-bag", draft.save(), out / "bag", "--force", "--images", "raw"],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_IGN),  # As a script's `&` does.
        stderr=subprocess.PIPE,
        text=True,
    )
    while not list(out.glob(".*/bag/*.mcap")):
        assert process.poll() is None
        time.sleep(0.005)
    process.send_signal(number)
    errors = process.communicate()[1]
    if number == signal.SIGKILL:
        # What a killed writer leaves is hidden, and the next one clears it.
        assert cli("to-bag", draft.folder, out / "next.mcap", "--duration", "0.1")[0] == 0
        (out / "next.mcap").unlink()
    else:
        assert (process.returncode, errors.count("\n")) == (128 + number, 1)
    assert contents(out) == before


def test_an_interrupt_inside_a_finalizer_is_not_lost():
    program = """
import signal, time, weakref
from mimic_ros.cli.main import guarded, run_process
def work():
    watcher = weakref.ref(doomed := set(), lambda _: signal.raise_signal(signal.SIGINT))
    del doomed
    time.sleep(20)
    return 0
run_process(lambda: guarded(work))
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (130, 1)
