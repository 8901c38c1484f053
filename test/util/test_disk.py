import errno
import fcntl
import os
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mimic_ros import bag_to_scene, scene_to_bag
from mimic_ros.util import disk
from mimic_ros.util.output import remove_abandoned, staged

SIZES = st.sampled_from([0, 1, 4095, 4096, 4097, 300_000, (4 << 20) - 1, 4 << 20, 9_000_001])
NOISE = os.urandom(9_000_100)


@given(st.lists(st.none() | SIZES, max_size=8))
def test_a_file_holds_just_what_was_appended_at_each_sync(tmp_path_factory, steps):
    path, expected = tmp_path_factory.mktemp("disk") / "file", b""
    file = disk.AppendFile(path)
    for index, size in enumerate([*steps, None]):
        if size is None:
            file.sync()
            assert path.read_bytes() == expected
        else:
            file.append([data := NOISE[index : index + size], memoryview(b"!")])
            expected += data + b"!"
    file.close()
    path.unlink()


@pytest.mark.parametrize("size", [0, 100, 256 << 10, 300_001, 9_000_001])
def test_a_whole_file_where_direct_writes_are_refused_too(tmp_path, monkeypatch, size):
    def cached_only(descriptor, data, position, pwrite=os.pwrite):
        if fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_DIRECT:
            raise OSError(errno.EINVAL, "Invalid argument")
        return pwrite(descriptor, data[:1_000_000], position)

    disk.write_file(tmp_path / "direct", [b"head", NOISE[:size]])
    monkeypatch.setattr(os, "pwrite", cached_only)
    disk.write_file(tmp_path / "cached", [b"head", NOISE[:size]])
    for name in ("direct", "cached"):
        assert (tmp_path / name).read_bytes() == b"head" + NOISE[:size]


@pytest.mark.parametrize("job", [scene_to_bag, bag_to_scene])
def test_new_output_is_synced_before_it_has_its_name(draft, tmp_path, monkeypatch, job):
    draft.lidar()
    scene, out, synced = draft.save(), tmp_path / "new/out", {}
    monkeypatch.setattr(
        os, "fsync", lambda each: synced.update({os.fstat(each).st_ino: out.exists()})
    )
    job(scene, out)
    assert {synced[each.stat().st_ino] for each in (out, *out.rglob("*"))} == {False}
    assert synced[out.parent.stat().st_ino]
    assert tmp_path.stat().st_ino in synced


def test_a_stage_whose_removal_was_cut_short_goes_with_the_next_run(tmp_path, monkeypatch):
    def cut_short(*_, **__):
        raise OSError

    with monkeypatch.context() as patch:
        patch.setattr("shutil.rmtree", cut_short)
        with suppress(KeyError), staged(tmp_path / "out", force=False, objection=str) as draft:
            draft.mkdir()
            raise KeyError
    assert list(tmp_path.iterdir())
    remove_abandoned(tmp_path)
    assert not list(tmp_path.iterdir())
