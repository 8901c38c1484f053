"""The commands and examples in the README and the docs work."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from helpers.docs import PAGES, blocks, commands
from mimic_ros import load_scene, scene_to_bag
from mimic_ros.cli.parser import build_parser
from mimic_ros.convert.registry import VOCABULARY
from mimic_ros.rig import model

USERS_OWN = re.compile("kitti/|nuscenes |/fleet/|drive drive")


@pytest.fixture
def in_demo_folder(demo_scene, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scene_to_bag(shutil.copytree(demo_scene, "demo/scene"), "demo/bag")


@pytest.mark.usefixtures("in_demo_folder")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_page_is_true(page, cli):
    for arguments in commands(page):
        options = build_parser().parse_args(arguments)
        # `play` runs in the live tests, and the rest name data that only a user has.
        # `view` needs a screen and an extra, and has tests of its own.
        if options.command not in ("play", "record", "view") and not USERS_OWN.search(
            " ".join(arguments)
        ):
            assert cli(*arguments)[0] == 0, shlex.join(arguments)
    for code in blocks(page, "python"):
        exec(code, {})
    for text in blocks(page, "yaml"):
        Path("rig.yaml").write_text(text)
        assert scene_to_bag("demo/scene", "rigged", config="rig.yaml", rectify=True).size
    for text in blocks(page, "json"):
        Path("demo/scene/example.json").write_text(text)
        assert scene_to_bag(load_scene("demo/scene/example.json"), "example").size
    for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text()):
        linked = page.parent / (target or page.name)
        assert linked.exists(), target
        assert not anchor or anchor in [
            title.lower().replace(" ", "-")
            for title in re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
        ]


def test_every_rig_key_is_documented():
    docs = PAGES[0].parent / "docs"
    text = "".join(
        path.read_text() for path in (docs / "rig.md", docs.parent / "config/rigs/autoware.yaml")
    )
    keys = [*model.DEFAULT_TOPICS, *VOCABULARY.topics, *VOCABULARY.sections]
    for part in (
        model.Rig,
        model.PoseChoice,
        model.CameraRig,
        model.LidarRig,
        model.RadarRig,
    ):
        keys += [key for key in part.__struct_fields__ if key != "sections"]
    assert [key for key in keys if f"`{key}`" not in text and f"{key}:" not in text] == []
