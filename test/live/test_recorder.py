import re
import signal
import subprocess
import time

import cv2
import numpy as np
import pytest
from PIL import Image

from helpers.compare import assert_same_scene
from helpers.drafts import LOOKING_FORWARD, driving, ply_points, some_pixels, some_points
from helpers.everything import use_everything
from helpers.foreign import LIDAR_MOUNT, Foreign, ns
from mimic_ros import bag_to_scene, load_scene, scene_to_bag, source_info
from mimic_ros.nodes.middleware import middleware
from mimic_ros.ros import types

TRIGGER = "std_srvs/srv/Trigger"
PADDED = np.dtype(
    {
        "names": ["x", "y", "z", "ring"],
        "formats": ["f4", "f4", "f4", "u2"],
        "offsets": [0, 4, 8, 20],
        "itemsize": 32,
    }
)


def play_into_recorder(graph, scene, out):
    recorder = graph.cli("record", out)
    graph.said(recorder, "Recording")
    graph.finish(graph.cli("play", scene, "--rate", "0"))
    recorder.popen.send_signal(signal.SIGINT)
    output = graph.finish(recorder)
    assert "lost" not in output
    assert not (out / "journal.mcap").exists()
    assert_same_scene(out, scene)


def test_real_scenes_come_back(graph, real_scene, tmp_path):
    play_into_recorder(graph, real_scene, tmp_path / "out")


def test_the_demo_comes_back(graph, demo_scene, tmp_path):
    play_into_recorder(graph, demo_scene, tmp_path / "out")


def test_every_attribute_comes_back(graph, draft, tmp_path):
    play_into_recorder(graph, use_everything(draft), tmp_path / "out")


class Driver:
    """Best effort, with raw images and padded clouds, at 20 Hz."""

    def __init__(self, graph, reliable=False):
        self.graph, self.step, self.maker = graph, 0, Foreign(None)
        kinds = {
            "/cam/image_raw": types.IMAGE,
            "/cam/camera_info": types.CAMERA_INFO,
            "/lidar/points": types.CLOUD,
            "/tf": types.TRANSFORMS,
        }
        self.publishers = {
            topic: graph.publisher(topic, kind, reliable=reliable) for topic, kind in kinds.items()
        }

    def matched(self):
        self.graph.until(
            lambda: all(each.get_subscription_count() for each in self.publishers.values())
        )
        self.graph.spin(0.3)
        return self

    def _send(self):
        for topic, _, _, data in self.maker.messages:
            self.publishers[topic].publish(data)
        self.maker.messages.clear()

    def mount(self):
        for child, where in (("lidar", LIDAR_MOUNT), ("cam", LOOKING_FORWARD)):
            self.publishers["/tf_static"] = self.graph.publisher(
                "/tf_static", types.TRANSFORMS, latched=True
            )
            self.maker.tf("base_link", child, where)
            self._send()

    def drive(self, steps, pause=0.05, shape=(24, 32, 3), camera=True):
        for _ in range(steps):
            at = self.step / 20
            self.maker.tf("map", "base_link", driving(at), at)
            self.maker.cloud(at=at, points=some_points(50, PADDED, self.step))
            if camera:
                self.maker.image(at=at, pixels=some_pixels(self.step, shape))
            if self.step == 0:
                self.maker.info()
            self._send()
            self.step += 1
            self.graph.spin(pause)


def assert_driven(folder, steps=None):
    """Checks every frame of a scene against the driver, and gives their steps."""
    scene = load_scene(folder)
    camera, lidar = scene.sensors
    assert camera.intrinsics.fx == 30
    np.testing.assert_allclose(
        [camera.extrinsics, lidar.extrinsics], [LOOKING_FORWARD, LIDAR_MOUNT], atol=1e-9
    )
    found = [
        ((scene.frame_instants(each) - ns(0)) // 50_000_000).tolist() for each in scene.sensors
    ]
    for step, image in zip(found[0], camera.images_data, strict=True):
        np.testing.assert_array_equal(np.array(Image.open(image.filepath)), some_pixels(step))
    for step, cloud in zip(found[1], lidar.lidar_pcds_data, strict=True):
        assert ply_points(cloud.filepath).tolist() == some_points(50, PADDED, step).tolist()
    assert steps is None or found == [list(range(steps))] * 2
    return found[1]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_driver_that_starts_late_with_late_static_transforms(graph, tmp_path, number):
    recorder = graph.cli("record", tmp_path / "out")
    graph.said(recorder, "Recording")
    driver = Driver(graph).matched()
    driver.drive(5), driver.mount(), driver.drive(15)
    recorder.popen.send_signal(number)
    graph.finish(recorder)
    assert_driven(tmp_path / "out", 20)


def test_split_pieces_are_converted_while_recording_and_each_is_complete(graph, tmp_path):
    driver, out = Driver(graph), tmp_path / "out"
    driver.mount()
    recorder = graph.cli("record", out, "--split", "1")
    driver.matched()
    while not (out / "0000/scene.json").exists() or (out / "0000/journal.mcap").exists():
        assert driver.step < 600
        driver.drive(1)
    recorder.popen.send_signal(signal.SIGINT)
    graph.finish(recorder)
    pieces = sorted(out.iterdir())
    assert not list(out.glob("*/journal.mcap"))
    assert [step for piece in pieces for step in assert_driven(piece)] == list(range(driver.step))
    assert all(scene_to_bag(piece, tmp_path / f"bag_{piece.name}").notes == [] for piece in pieces)


def test_start_and_stop_services_and_a_duration(graph, tmp_path):
    driver = Driver(graph)
    driver.mount()
    recorder = graph.cli("record", tmp_path / "out", "--paused")
    driver.matched().drive(5)
    assert graph.call("/scene_recorder/start", TRIGGER).success
    driver.drive(5)
    assert graph.call("/scene_recorder/stop", TRIGGER).success
    graph.finish(recorder)
    assert assert_driven(tmp_path / "out") == [5, 6, 7, 8, 9]

    recorder = graph.cli(
        "record", tmp_path / "out", "--duration", "0.5", "--sensors", "lidar", "--force"
    )
    while recorder.popen.poll() is None:
        driver.drive(1)
    graph.finish(recorder)
    (lidar,) = load_scene(tmp_path / "out").sensors
    assert (lidar.name, 0 < len(lidar.lidar_pcds_data) < 15) == ("lidar", True)
    assert not (tmp_path / "out.recording").exists()


def test_after_kill_9_to_scene_recovers_all_but_the_last_second(graph, tmp_path, refused):
    driver, out = Driver(graph), tmp_path / "out"
    driver.mount()
    recorder = graph.cli("record", out)
    driver.matched().drive(40)
    assert "still being recorded" in refused("to-scene", out, out)
    recorder.popen.kill()
    graph.finish(recorder, -9)
    assert len(assert_driven(bag_to_scene(out, tmp_path / "copy").path)) >= 20
    bag_to_scene(out, out)
    assert_same_scene(out, tmp_path / "copy")
    assert not (out / "journal.mcap").exists()


def test_a_second_signal_leaves_the_journal_for_later(graph, tmp_path):
    driver, out = Driver(graph), tmp_path / "out"
    driver.mount()
    recorder = graph.cli("record", out)
    driver.matched().drive(5)
    recorder.popen.send_signal(signal.SIGINT)
    time.sleep(0.1)
    recorder.popen.send_signal(signal.SIGINT)
    assert "the journal is kept" in graph.finish(recorder, 1)
    assert_driven(bag_to_scene(out, out).path, 5)


def test_a_full_disk_is_one_line_and_the_journal_recovers(graph, tmp_path):
    (small := tmp_path / "small").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=200k", "tmpfs", small], check=True)
    driver = Driver(graph)
    driver.mount()
    recorder = graph.cli("record", small / "out")
    driver.matched()
    while recorder.popen.poll() is None:
        driver.drive(1)
    assert "No space left on device" in graph.finish(recorder, 1)
    assert len(assert_driven(bag_to_scene(small / "out", tmp_path / "copy").path)) > 30


def test_losses_and_silence_reach_diagnostics_and_the_summary(graph, tmp_path):
    driver = Driver(graph)
    reports = graph.listen("/diagnostics", "diagnostic_msgs/msg/DiagnosticArray")
    recorder = graph.cli("record", tmp_path / "out")
    driver.matched().drive(5)
    recorder.popen.send_signal(signal.SIGSTOP)
    driver.drive(1500, pause=0, camera=False)
    recorder.popen.send_signal(signal.SIGCONT)

    def report(topic):
        return next(
            (
                each.message
                for array in reports[-1:]
                for each in array.status
                if each.name.endswith(topic)
            ),
            "",
        )

    while "silent" not in report("/cam/image_raw") or "lost" not in report("/lidar/points"):
        assert driver.step < 2000
        driver.drive(1, camera=False)
    driver.drive(2, camera=False)
    recorder.popen.send_signal(signal.SIGINT)
    output = graph.finish(recorder)
    lost = driver.step - len(load_scene(tmp_path / "out").sensors[1].lidar_pcds_data)
    said = f" {lost} lost" if middleware().reports_losses else "some lost"
    assert any("/lidar/points" in line and said in line for line in output.splitlines())
    assert middleware().advice() in output


def test_a_dry_run_lists_rates_what_is_missing_and_the_disk(graph, tmp_path):
    driver = Driver(graph)
    recorder = graph.cli("record", tmp_path / "out", "--dry-run", "--duration", "4")
    while recorder.popen.poll() is None:
        driver.drive(1)
    output = graph.finish(recorder)
    assert all(
        part in output
        for part in ("20.0 Hz", "cameras.cam.calibration", "lidars.lidar.mounting", "minutes")
    )
    assert not (tmp_path / "out").exists()


def test_topics_are_chosen_by_what_arrives_and_all_others_are_listed(graph, tmp_path):
    kinds = {
        "/cam/image_raw/compressed": types.COMPRESSED_IMAGE,
        "/lidar/points": types.CLOUD,
        "/rear/points_undistorted": types.CLOUD,
        "/cam/image_raw": types.IMAGE,
    }
    publishers, maker = (
        {topic: graph.publisher(topic, kind) for topic, kind in kinds.items()},
        Foreign(None),
    )
    markers = graph.publisher("/markers", types.MARKERS)
    recorder = graph.cli("record", tmp_path / "out")
    graph.until(lambda: all(each.get_subscription_count() for each in publishers.values()))
    graph.spin(0.3)
    for at in np.arange(30) / 20:
        maker.compressed(
            "/cam/image_raw/compressed", at, cv2.imencode(".png", some_pixels())[1].tobytes()
        )
        maker.cloud(at=at), maker.cloud("/rear/points_undistorted", at, frame="rear")
        for topic, _, _, data in maker.messages[-3:]:
            publishers[topic].publish(data)
        graph.spin(0.05)
    recorder.popen.send_signal(signal.SIGINT)
    assert re.search(r"/markers +not recorded", graph.finish(recorder))
    assert not markers.get_subscription_count()
    assert [each.frames for each in source_info(tmp_path / "out").sensors] == [30, 30, 30]


def test_a_strict_dry_run_fails_if_a_sensor_would_be_lost(graph, tmp_path):
    driver, lost = Driver(graph), graph.publisher("/broken/points", types.CLOUD)
    driver.mount()
    for expected in (0, 1):
        recorder = graph.cli("record", tmp_path / "out", "--dry-run", "--strict", "--duration", "3")
        driver.matched()
        while recorder.popen.poll() is None:
            driver.maker.info()
            driver.drive(1)
            if expected:
                driver.maker.cloud("/broken/points", width=999)
                lost.publish(driver.maker.messages.pop()[3])
        assert ("the sensor on /broken/points" in graph.finish(recorder, expected)) == bool(
            expected
        )


def test_the_rigs_actors_take_the_place_of_the_players_ground_truth(graph, demo_scene, tmp_path):
    (rig := tmp_path / "rig.yaml").write_text("topics: {actors: /detections}")
    detections, maker = graph.publisher("/detections", types.DETECTIONS), Foreign(None)

    def detect(cloud):
        stamp = cloud.header.stamp.sec * 10**9 + cloud.header.stamp.nanosec
        maker.detections((stamp - ns(0)) / 1e9, [("seen", "car", LIDAR_MOUNT)])
        detections.publish(maker.messages[-1][3])

    graph.listen("/lidars/top/points", types.CLOUD, detect)
    recorder = graph.cli("record", tmp_path / "out", "--config", rig)
    graph.until(detections.get_subscription_count)
    graph.finish(graph.cli("play", demo_scene))
    recorder.popen.send_signal(signal.SIGINT)
    graph.finish(recorder)
    assert [each.id for each in load_scene(tmp_path / "out").actors] == ["seen"]
