"""`--force` replaces only what one run of ours wrote, and no output changes its source."""

import shutil
from pathlib import Path

import pytest

from helpers.judges import Bag
from mimic_ros import MimicError, bag_to_scene, scene_to_bag, source_info


@pytest.fixture
def bag(draft, tmp_path):
    draft.camera(times=[10, 11])
    return scene_to_bag(draft.save(), tmp_path / "bag").path


@pytest.mark.parametrize(
    "stranger", ["cameras/front/000000.labels.json", "cameras/front/000007.png", "lidars/a.txt"]
)
@pytest.mark.parametrize("piece", ["", "0001"])
def test_a_file_of_the_users_inside_a_scene_is_named_and_kept(
    bag, tmp_path, cli, refused, stranger, piece
):
    command = ["to-scene", bag, tmp_path / "out", "--force", *(["--split", 1] if piece else [])]
    assert cli(*command)[0] == cli(*command)[0] == 0
    (mine := tmp_path / "out" / piece / stranger).parent.mkdir(exist_ok=True)
    mine.write_text("mine")
    assert stranger in refused(*command)
    assert mine.read_text() == "mine"


@pytest.mark.parametrize("names", [("20260101", "20260102", "20260103"), ("0000", "0001")])
def test_numbered_scenes_of_several_runs_are_not_pieces(bag, tmp_path, refused, names):
    for name in names:
        bag_to_scene(bag, tmp_path / "days" / name)
    assert names[0] in refused("to-scene", bag, tmp_path / "days", "--force", "--split", 1)
    assert len(list(tmp_path.glob("days/*/scene.json"))) == len(names)


def test_a_file_that_appears_while_converting_is_kept(bag, tmp_path):
    out = bag_to_scene(bag, tmp_path / "out").path
    with pytest.raises(MimicError, match="late.txt"):
        bag_to_scene(bag, out, force=True, progress=lambda *_: (out / "late.txt").touch())


def test_what_others_wrote_is_never_replaced(bag, draft, foreign, tmp_path, refused):
    foreign.cloud()
    theirs = foreign.write("theirs")
    file = Path(shutil.copy(next(theirs.glob("*.mcap")), tmp_path / "theirs.mcap"))
    shutil.copy(file, bag / "other.mcap")
    photo = shutil.copy(draft.folder / "data/1.png", tmp_path / "photo.png")
    for target, cause in (
        (theirs, "mimic_ros wrote"),
        (file, "mimic_ros wrote"),
        (bag, "other.mcap"),
    ):
        assert cause in refused("to-bag", draft.folder, target, "--force")
    assert "mimic_ros drew" in refused("preview", draft.folder, photo, "--force")
    assert "scene.json" in refused("to-scene", theirs, draft.folder, "--force")


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("to-bag", "a.mcap"),
        ("to-bag", "a.db3"),
        ("preview", "a.png"),
        ("preview", "a.webp"),
        ("rviz", "a.rviz"),
    ],
)
def test_single_files_of_ours_are_replaced(bag, tmp_path, cli, command, name):
    assert [cli(command, bag, tmp_path / name, "--force")[0] for _ in range(2)] == [0, 0]


def test_a_copy_is_not_written_into_a_bag(bag, draft, refused):
    for source in (bag, draft.folder):
        assert "would become part of the bag" in refused("to-bag", source, bag / "copy.mcap")
    assert source_info(bag).sensors[0].frames == 2


def test_a_name_gives_the_format_that_it_promises(bag, tmp_path, refused):
    path = scene_to_bag(bag, tmp_path / "y.db3").path
    assert path.read_bytes().startswith(b"SQLite format 3")
    assert len(Bag(path)["/cameras/front/image_raw/compressed"]) == 2
    assert "asks for sqlite3" in refused(
        "to-bag", bag, tmp_path / "z.db3", "--storage", "mcap", status=2
    )
    for name in ("old.bag", "packed.mcap.zstd"):
        assert "to-bag writes no" in refused("to-bag", bag, tmp_path / name, status=2)
    assert "a scene is a folder" in refused("to-scene", bag, tmp_path / "scene.mcap", status=2)
