import json
import subprocess
import sys


def test_help_imports_nothing_slow():
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "mimic_ros", "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert "to-bag" in result.stdout
    assert not any(name in result.stderr for name in ("numpy", "msgspec", "rosbags", "cv2", "osi3"))


def test_info_tells_what_a_scene_holds(draft, cli):
    draft.camera("front\x1b[2J", times=[10, 10.5, 11]), draft.actor(1, [10], boxtype="sign")
    status, text, _ = cli("info", draft.save() / "scene.json")
    assert (status, "\x1b" in text) == (0, False)
    assert all(
        part in text
        for part in ("2.0 s, 21 poses over 20.0 m", "3 frames  2.0 Hz  32x24 pinhole", "1 sign")
    )
    info = json.loads(cli("info", draft.folder, "--json")[1])
    assert (info["start_ns"], info["sensors"][0]["name"], info["actors"]) == (
        10**10,
        "front\x1b[2J",
        {"sign": 1},
    )


def test_check_fails_on_errors_and_not_on_warnings(draft, cli):
    draft.camera(extrinsics=None)
    assert cli("check", draft.save())[0] == 0
    assert cli("check", draft.folder, "--strict")[0] == 1
    image = draft.folder / "data/1.png"
    image.write_bytes(image.read_bytes()[:200] + b"damage" + image.read_bytes()[206:])
    status, text, errors = cli("check", draft.folder, "--json")
    report = json.loads(text)
    assert (status, errors, report["ok"]) == (1, "", False)
    assert report["errors"][0]["place"] == "ego_vehicle.sensors.cameras[0].images_data[0].filepath"


def test_a_path_that_is_no_source_is_named(refused, tmp_path):
    assert "does not exist" in refused("info", tmp_path / "new\nline")
    assert "is not a scene or a bag" in refused("to-bag", tmp_path, tmp_path / "bag")


def test_demo_makes_a_scene_and_its_bag(cli, tmp_path):
    status, text, _ = cli("demo", tmp_path / "demo")
    assert (status, "opencv_fisheye" in text) == (0, True)
    assert (tmp_path / "demo/bag/metadata.yaml").is_file()
    assert (tmp_path / "demo/preview.png").is_file()
    assert cli("check", tmp_path / "demo/scene")[1].endswith(": ok\n")
