import copy
import json
from enum import Enum, auto
from pathlib import Path
from types import SimpleNamespace

import jsonschema
import numpy as np
import pytest

from helpers.drafts import driving, matrix, trajectory
from helpers.judges import Bag
from mimic_ros import FaultsError, MimicError, check_scene, load_scene, save_scene, scene_to_bag
from mimic_ros.scene.model import json_schema


def raw_messages(bag):
    return [(entry.topic, entry.time, entry.raw) for entry in bag.entries]


@pytest.mark.parametrize(
    "retype",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace('"opencv"', '"OPENCV"').replace('"vehicle"', '"Vehicle"'),
        lambda text: text.replace("undistorded", "undistorted"),
        lambda text: text.replace('"width": 32', '"width": 32.0'),
        lambda text: text.replace('"fx": 30', '"fx": "30"'),
        lambda text: text.replace("data/", "data\\\\"),
        lambda text: text.replace("data/", "./data/"),
        lambda text: text.replace('"format_version": 1', '"$schema": "x", "time_origin_ns": null'),
    ],
)
def test_a_file_as_people_type_it_gives_the_clean_result(draft, tmp_path, retype):
    camera = draft.camera(camera_model="opencv", distortion_parameters={"k1": 0.1})
    camera["images_data"].append(draft.image(10.6, undistorded=True))
    draft.actor(1, [10, 11])
    clean, text = draft.bag(), json.dumps(draft.json, indent=1)
    assert retype(text) != text
    (draft.folder / "scene.json").write_bytes(retype(text).encode())
    assert raw_messages(Bag(scene_to_bag(draft.folder, tmp_path / "typed").path)) == raw_messages(
        clean
    )


def test_all_faults_are_reported_at_once_with_their_places(draft):
    draft.camera("a", distortion_parametres={"k1": 0.1})
    draft.camera("b", camera_model="pinhol")["intrinsics"]["fx"] = -3
    draft.camera("c", extrinsics=(2 * np.eye(4)).tolist())["images_data"][0]["filepath"] = (
        "gone.png"
    )
    draft.lidar(intrinsics={"vertical_resolution": {}})
    del draft.actor(1, [10, 11])["dimensions"]
    draft.actor(1, [10, 11])["trajectory"]["timestamps"].append(12)
    faults = dict(check_scene(draft.save()).errors)
    cameras = "ego_vehicle.sensors.cameras"
    assert set(faults) == {
        f"{cameras}[0].distortion_parametres",
        f"{cameras}[1].camera_model",
        f"{cameras}[1].intrinsics.fx",
        f"{cameras}[2].extrinsics",
        f"{cameras}[2].images_data[0].filepath",
        "ego_vehicle.sensors.lidars[0].intrinsics.vertical_resolution",
        "actors[0].dimensions",
        "actors[1].id",
        "actors[1].trajectory.object2world",
    }
    assert "did you mean 'distortion_parameters'?" in faults[f"{cameras}[0].distortion_parametres"]


def places(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(min(len(value), 1)):
            yield (*path, key)
            yield from places(value[key], (*path, key))


@pytest.mark.parametrize("junk", [None, "x", -1, 1e300, True, [], {}, [[1]], float("nan")])
def test_junk_at_any_place_loads_or_is_named(draft, tmp_path, junk):
    draft.camera(distortion_parameters={"k1": 0.1}, trajectory=trajectory([10, 11]))
    draft.lidar(intrinsics={"lidar_type": "rotating"})["lidar_pcds_data"][0] |= {
        "height": 2,
        "stamp_offset": 0.01,
    }
    draft.actor(1, [10, 11])["trajectory"]["linear_velocity"] = [[1, 2, 3]] * 2
    draft.json |= {
        "time_origin_ns": 5,
        "geodetic_origin": {"latitude": 1, "longitude": 2, "altitude": 3},
    }
    clean, refusals = draft.json, 0
    for *parents, last in places(clean):
        draft.json = part = copy.deepcopy(clean)
        for key in parents:
            part = part[key]
        part[last] = junk
        if check_scene(draft.save()).errors:
            refusals += 1
        else:
            assert scene_to_bag(draft.folder, tmp_path / "bag.mcap").size
            (tmp_path / "bag.mcap").unlink()
    assert refusals > 25


@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        (matrix((1, 2, 3)) @ np.diag([1.02, 1.02, 1.02, 1]), "scaled"),
        (matrix((1, 2, 3)) @ np.diag([1, -1, 1, 1]), "mirrored"),
        (matrix((1, 2, 3), (0.1, 0.2, 0.3)).T, "transposed"),
        (matrix((np.nan, 2, 3)), "NaN"),
        (np.eye(3), "4x4"),
    ],
)
def test_a_matrix_that_is_no_rigid_transform_is_named(draft, broken, cause):
    draft.lidar(extrinsics=broken.tolist())
    draft.ego["trajectory"] = trajectory([10, 11], lambda _: broken)
    with pytest.raises(FaultsError) as caught:
        load_scene(draft.save())
    faults = dict(caught.value.faults)
    assert cause in faults["ego_vehicle.sensors.lidars[0].extrinsics"]
    assert cause in faults["ego_vehicle.trajectory.object2world"]


def test_a_rotation_typed_to_three_digits_becomes_the_nearest_exact_one(draft):
    typed = matrix((1, 2, 3), (0.3, -0.7, 2.1)).round(3)
    draft.lidar(extrinsics=typed.tolist())
    left, _, right = np.linalg.svd(typed[:3, :3])
    np.testing.assert_allclose(
        load_scene(draft.save()).sensors[0].extrinsics[:3, :3], left @ right, atol=1e-14
    )


def test_poses_and_frames_are_sorted_and_exact_repeats_dropped(draft):
    draft.ego["trajectory"] = trajectory(
        [3, 1, 2, 1], linear_velocity=[[t, 0, 0] for t in (3, 1, 2, 1)]
    )
    images = draft.camera(times=[2, 1, 1])["images_data"]
    images.append(images[1])
    scene = load_scene(draft.save())
    ego = scene.ego_vehicle.trajectory
    assert ego.timestamps.tolist() == ego.linear_velocity[:, 0].tolist() == [1, 2, 3]
    np.testing.assert_allclose(ego.object2world, [driving(t) for t in (1, 2, 3)])
    assert [image.filepath.name for image in scene.sensors[0].images_data] == [
        "2.png",
        "3.png",
        "1.png",
    ]


def test_two_poses_at_one_instant_are_an_error_that_names_it(draft):
    draft.ego["trajectory"]["timestamps"][4] = 10.3
    with pytest.raises(MimicError, match=r"entries 3 and 4 differ, yet both are at 10\.3 s"):
        load_scene(draft.save())


@pytest.mark.parametrize("start", [0, 1.7e9])
@pytest.mark.parametrize(("unit", "scale"), [("milli", 1e3), ("micro", 1e6), ("nano", 1e9)])
def test_timestamps_in_another_unit_name_it(draft, start, unit, scale):
    draft.ego["trajectory"] = trajectory((start + np.arange(30) / 10) * scale)
    draft.camera(times=(start + np.arange(3) / 10) * scale)
    with pytest.raises(FaultsError) as caught:
        load_scene(draft.save())
    assert [f"looks like {unit}seconds" in fault.problem for fault in caught.value.faults] == [
        True
    ] * 2


def test_a_rare_snapshot_in_an_ordinary_drive_is_believed(draft):
    draft.ego["trajectory"] = trajectory(range(200))
    draft.camera(times=[0, 60, 120, 180])
    assert len(load_scene(draft.save()).sensors[0].images_data) == 4


@pytest.mark.parametrize("indent", [None, 2])
def test_a_long_trajectory_is_read_exactly(draft, indent):
    times = np.arange(40_000) / 100
    poses = np.tile(matrix(rpy=(0.1, 0.2, 0.3)), (len(times), 1, 1))
    poses[:, :3, 3] = speeds = np.random.default_rng(0).normal(size=(len(times), 3))
    draft.ego["trajectory"] = {
        "timestamps": times.tolist(),
        "object2world": poses.tolist(),
        "linear_velocity": speeds.tolist(),
    }
    (draft.folder / "scene.json").write_text(json.dumps(draft.json, indent=indent))
    ego = load_scene(draft.folder).ego_vehicle.trajectory
    for got, expected in (
        (ego.timestamps, times),
        (ego.object2world, poses),
        (ego.linear_velocity, speeds),
    ):
        np.testing.assert_array_equal(got, expected)


@pytest.mark.parametrize("way_out", ["dots", "absolute", "linked file", "linked folder"])
def test_a_path_outside_the_folder_needs_root(draft, tmp_path, way_out):
    image = draft.camera()["images_data"][0]
    outside = (draft.folder / image["filepath"]).rename(tmp_path / "outside.png")
    (draft.folder / "file.png").symlink_to(outside)
    (draft.folder / "folder").symlink_to(tmp_path)
    paths = {"dots": "../outside.png", "absolute": str(outside), "linked file": "file.png"}
    image["filepath"] = paths.get(way_out, "folder/outside.png")
    with pytest.raises(MimicError, match="leads outside the scene.*--root"):
        load_scene(draft.save())
    assert (
        load_scene(draft.folder, root=tmp_path).sensors[0].images_data[0].filepath.samefile(outside)
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"", "not valid JSON"),
        (b'{"actors": [],\n}', "not valid JSON at line"),
        (b"[" * 100_000, "nested too deeply"),
        (b'{"actors": "\xe9"}', "UTF-8"),
        (b"null", "write a group"),
        (b'{"format_version": 3, "novelty": 1}', "upgrade mimic_ros"),
    ],
    ids=range(6),
)
def test_text_that_is_no_scene_is_refused(draft, refused, text, cause):
    (draft.folder / "scene.json").write_bytes(text)
    assert cause in refused("info", draft.folder)


def test_objects_with_mimics_attribute_names_are_taken_as_they_are(draft, tmp_path):
    class Model(Enum):
        PINHOLE = auto()

    def objects(value, key=""):
        if key in ("extrinsics", "timestamps", "object2world"):
            return np.array(value)
        if isinstance(value, dict):
            return SimpleNamespace(own_extra=1, **{k: objects(v, k) for k, v in value.items()})
        if isinstance(value, list):
            return tuple(map(objects, value))
        special = {
            "filepath": lambda: str(draft.folder / value),
            "camera_model": lambda: Model.PINHOLE,
        }
        return special[key]() if key in special else np.array(value)[()]

    draft.camera(), draft.lidar(), draft.radar(), draft.actor(7, [10, 11])
    expected, theirs = raw_messages(draft.bag()), objects(draft.json)
    assert raw_messages(Bag(scene_to_bag(theirs, tmp_path / "direct").path)) == expected
    save_scene(theirs, tmp_path / "saved")
    assert raw_messages(Bag(scene_to_bag(tmp_path / "saved", tmp_path / "again").path)) == expected


def test_saving_in_place_replaces_only_scene_json(draft):
    draft.camera()
    scene = load_scene(draft.save())
    scene.sensors[0].name = "renamed"
    with pytest.raises(MimicError, match="holds the source"):
        save_scene(scene, draft.folder)
    save_scene(scene, draft.folder, force=True)
    saved = json.loads((draft.folder / "scene.json").read_text())["ego_vehicle"]["sensors"][
        "cameras"
    ][0]
    assert (saved["name"], saved["images_data"][0]["filepath"]) == ("renamed", "data/1.png")


def test_strict_lists_what_mimic_itself_requires(draft):
    draft.camera(intrinsics=None)
    draft.lidar()
    report = check_scene(draft.save())
    assert (report.errors, [fault.place for fault in report.warnings]) == (
        [],
        ["ego_vehicle.sensors.cameras[0].intrinsics"],
    )
    missing = {
        fault.place.removeprefix("ego_vehicle.sensors.")
        for fault in check_scene(draft.folder, strict=True).errors
    }
    assert {
        "cameras[0].intrinsics",
        "cameras[0].trajectory",
        "lidars[0].min_cut_off_range",
    } <= missing
    assert "lidars[0].lidar_pcds_data[*].has_missing_points" in missing
    assert not any("velocity" in place for place in missing)


def test_the_published_schema_is_the_models_and_judges_scenes(demo_scene):
    schema = json.loads((Path(__file__).parents[2] / "docs/scene.schema.json").read_text())
    assert schema == json.loads(json_schema()), "run `make schema`"
    scene = json.loads((demo_scene / "scene.json").read_text())
    jsonschema.validate(scene, schema)
    scene["actors"][0]["trajectory"]["object2world"][0].pop()
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(scene, schema)
