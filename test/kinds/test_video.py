"""Each picture has a number drawn on it, which must be that of its stamp."""

import pickle

import cv2
import numpy as np
import pytest

from helpers.compare import extra_messages
from helpers.drafts import some_pixels
from helpers.foreign import ns
from helpers.judges import Bag, stamp
from helpers.packets import ENCODERS, FFMPEG, FOXGLOVE, add_video, encoded, number_in
from mimic_ros import bag_to_scene, load_scene, read_source, scene_to_bag, source_info
from mimic_ros.live.journal import Journal
from mimic_ros.ros import types
from mimic_ros.ros.types import Topic


def numbers(scene, camera=0):
    camera = scene.sensors[camera]
    found = [number_in(cv2.imread(str(each.filepath))) for each in camera.images_data]
    assert [ns(each / 10) for each in found] == scene.frame_instants(camera).tolist()
    return found


@pytest.mark.parametrize("kind", [FFMPEG, FOXGLOVE, types.COMPRESSED_IMAGE])
@pytest.mark.parametrize("codec", ENCODERS)
def test_each_picture_has_its_own_stamp(foreign, tmp_path, codec, kind):
    packets = encoded(codec, range(35))
    assert codec == "av1" or packets != sorted(packets)
    topic = (
        "/cam/image_raw/compressed" if kind == types.COMPRESSED_IMAGE else "/cam/image_raw/ffmpeg"
    )
    add_video(foreign, codec, packets, kind, topic), foreign.info(width=128, height=64)
    scene = foreign.convert()
    assert numbers(scene) == list(range(35))
    assert (
        scene.sensors[0].name,
        scene.sensors[0].intrinsics.fx,
        scene.sensors[0].images_data[0].filepath.suffix,
    ) == ("cam", 30, ".jpg")
    for source in (foreign.out, tmp_path / "bag_1"):
        again = Bag(
            scene_to_bag(
                source, tmp_path / "again", config=foreign.out / "rig.yaml", force=True
            ).path
        )
        assert [each.raw for each in again.entries if each.topic == topic] == [
            each[3] for each in foreign.messages[:35]
        ]
        images = again[foreign.summary.info.sensors[0].topic]
        assert [ns(number_in(cv2.imdecode(each.data, 1)) / 10) for each in images] == [
            *map(stamp, images)
        ]


@pytest.mark.parametrize("lost", [11, 12, 13, 20, 22])
@pytest.mark.parametrize("codec", ENCODERS)
def test_a_late_start_and_a_lost_packet_leave_only_whole_pictures(foreign, codec, lost):
    packets = encoded(codec, range(45))
    add_video(foreign, codec, packets[3:lost] + packets[lost + 1 :])
    found = numbers(foreign.convert())
    assert set(range(30, 45)) <= set(found)
    assert f"{41 - len(found)} pictures left out" in foreign.said
    assert source_info(foreign.folder / "bag_1").sensors[0].frames == len(found)


@pytest.mark.parametrize("codec", ["h264", "h265"])
def test_a_camera_that_skips_a_frame_loses_no_other(foreign, codec):
    taken = [each for each in range(25) if each != 13]
    add_video(foreign, codec, encoded(codec, taken))
    assert numbers(foreign.convert()) == taken


@pytest.mark.parametrize("codec", ENCODERS)
def test_a_change_of_size_gives_two_cameras_and_png_is_on_request(foreign, codec):
    add_video(foreign, codec, encoded(codec, range(15)) + encoded(codec, range(15, 25), 256))
    scene = foreign.convert(images="png")
    assert [numbers(scene, 0), numbers(scene, 1)] == [list(range(15)), list(range(15, 25))]
    assert scene.sensors[1].images_data[0].filepath.suffix == ".png"


@pytest.mark.parametrize("codec", ENCODERS)
def test_a_window_and_random_access(foreign, codec):
    add_video(foreign, codec, encoded(codec, range(40)))
    assert numbers(foreign.convert(start=1.75, duration=0.9)) == list(range(18, 27))
    frames = (
        pickle.loads(pickle.dumps(read_source(foreign.folder / "bag_1"))).sensors[0].images_data
    )
    assert [
        number_in(frames[each].filepath.content().pixels) for each in (38, 3, 19, 19, 18, 0)
    ] == [38, 3, 19, 19, 18, 0]


def test_the_pieces_of_a_recording_lose_no_picture(foreign, tmp_path):
    add_video(foreign, "h264", encoded("h264", range(30)))
    journal = Journal(lambda _: None)
    for row, (topic, kind, time, data) in enumerate(foreign.messages):
        if row in (0, 14):
            journal.begin(tmp_path / f"out/{row:04d}", 1)
        journal.add(Topic(topic, kind), [(time, data)])
    journal.close()
    assert source_info(tmp_path / "out").sensors[0].frames == 30
    pieces = bag_to_scene(tmp_path / "out", tmp_path / "out").scenes
    assert sorted(number for each in pieces for number in numbers(load_scene(each))) == list(
        range(30)
    )
    assert (
        sum(len(extra_messages(each / "extra_topics.mcap")[topic, kind]) for each in pieces) == 30
    )


@pytest.mark.parametrize("bits", [10, 12, 14])
def test_deep_bayer_fills_sixteen_bits(foreign, bits):
    mosaic = np.zeros((24, 32), np.uint16)
    mosaic[::2, ::2] = 1 << bits - 1
    foreign.image(pixels=mosaic, encoding=f"bayer_rggb{bits}")
    pixels = cv2.imread(
        str(foreign.convert().sensors[0].images_data[0].filepath), cv2.IMREAD_UNCHANGED
    )
    assert pixels[10, 10].tolist() == [0, 0, 32768]


def test_a_thermal_camera_with_a_camera_info_is_one_and_depth_is_not(foreign):
    pixels = some_pixels(0, (24, 32), np.uint16)
    for name in ("thermal", "depth"):
        (
            foreign.image(f"/{name}/image_raw", pixels=pixels, encoding="16UC1", frame=name),
            foreign.info(f"/{name}/camera_info", frame=name),
        )
    (camera,) = foreign.convert().sensors
    np.testing.assert_array_equal(
        cv2.imread(str(camera.images_data[0].filepath), cv2.IMREAD_UNCHANGED), pixels
    )
    assert (camera.name, foreign.topics["/depth/image_raw"].outcome) == ("thermal", "kept")
