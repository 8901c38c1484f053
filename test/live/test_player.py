import os
import pty
import signal
import sys
import time
from itertools import pairwise

import numpy as np
import pytest
from builtin_interfaces.msg import Time
from geometry_msgs.msg import PointStamped
from rclpy.serialization import deserialize_message

from helpers.drafts import driving, trajectory
from helpers.judges import Bag, TfBuffer, stamp
from mimic_ros import scene_to_bag
from mimic_ros.live.roll_call import roll_call
from mimic_ros.nodes.interfaces import interface
from mimic_ros.nodes.middleware import FastDds, middleware
from mimic_ros.nodes.runtime import qos
from mimic_ros.ros import types

POINTS, CLOCK = "/lidars/top/points", "rosgraph_msgs/msg/Clock"
MS = 10**6


def clock_ns(message):
    return message.clock.sec * 10**9 + message.clock.nanosec


def ask(graph, service, **fields):
    kind = "".join(word.title() for word in service.split("_"))
    return graph.call(f"/scene_player/{service}", f"rosbag2_interfaces/srv/{kind}", **fields)


@pytest.fixture
def short(draft):
    draft.ego["trajectory"] = trajectory(np.arange(100, 106) / 10)
    draft.lidar(times=np.arange(5) / 10 + 10.05)
    return draft.save()


@pytest.fixture
def long(draft):
    times = np.arange(100, 700) / 10
    draft.ego["trajectory"] = trajectory(times)
    cloud = draft.cloud(0)
    draft.lidar(lidar_pcds_data=[cloud | {"timestamp": time} for time in times.tolist()])
    draft.actor("early", times[:100]), draft.actor("late", [40, 69])
    return draft.save()


def test_a_typed_subscriber_gets_every_message_of_the_bag_and_raw_images_too(
    graph, demo_scene, tmp_path
):
    bag = Bag(scene_to_bag(demo_scene, tmp_path / "bag").path)
    for topic, link in bag.connections.items():
        graph.listen(topic, link.msgtype)
    raw, clock = graph.listen("/cameras/left/image_raw", types.IMAGE), graph.listen("/clock", CLOCK)
    graph.finish(graph.cli("play", demo_scene, "--rate", "0.5"))
    graph.spin(0.5)
    for topic, link in bag.connections.items():
        expected = [
            deserialize_message(entry.raw, interface(link.msgtype))
            for entry in bag.entries
            if entry.topic == topic
        ]
        assert graph.heard[topic][-len(expected) :] == expected, topic
    assert [(stamp(each), each.encoding) for each in raw] == [
        (each, "bgr8") for each in bag.stamps("/cameras/left/camera_info")
    ]
    ticks = list(map(clock_ns, clock))
    assert (ticks, ticks[-1]) == (sorted(ticks), bag.entries[-1].time)


def test_images_are_decoded_only_for_a_subscriber(graph, draft):
    path = draft.folder / draft.camera()["images_data"][0]["filepath"]
    path.write_bytes(path.read_bytes()[:100] + b"damage" + path.read_bytes()[106:])
    graph.finish(graph.cli("play", draft.save(), "--rate", "0"))
    graph.listen("/cameras/front/image_raw", types.IMAGE)
    assert f"{path}: fails its checksum" in graph.finish(
        graph.cli("play", draft.folder, "--rate", "0"), 1
    )


def test_looping_keeps_stamps_rising(graph, short):
    clouds, transforms = graph.listen(POINTS, types.CLOUD), graph.listen("/tf", types.TRANSFORMS)
    player = graph.cli("play", short, "--loop", "--rate", "3")
    graph.until(lambda: len(clouds) > 12)
    player.popen.send_signal(signal.SIGINT)
    graph.finish(player)
    assert [stamp(each) // MS for each in clouds[3:7]] == [10350, 10450, 10650, 10750]
    assert all(stamp(a.transforms[0]) < stamp(b.transforms[0]) for a, b in pairwise(transforms))


def test_wall_time_restamps_everything_alike_through_a_pause(graph, long):
    buffer, arrivals = TfBuffer(), []
    graph.listen(POINTS, types.CLOUD, lambda cloud: arrivals.append((stamp(cloud), time.time_ns())))
    graph.listen("/tf", types.TRANSFORMS, lambda message: buffer.hear("/tf", message))
    clock = graph.listen("/clock", CLOCK)
    player = graph.cli("play", long, "--wall-time", "--duration", "2")
    graph.until(lambda: len(arrivals) > 2)
    ask(graph, "pause"), graph.spin(1), ask(graph, "resume")
    graph.finish(player)
    assert (len(arrivals), clock) == (20, [])
    assert abs(arrivals[-1][1] - arrivals[-1][0]) < 900 * MS
    poses = [buffer.moving["base_link"][each] for each, _ in arrivals]
    np.testing.assert_allclose(poses, [driving(10 + step / 10) for step in range(20)], atol=1e-9)


def test_the_services_of_rosbag2_steer_it(graph, long):
    clouds, actors = graph.listen(POINTS, types.CLOUD), graph.listen("/actors", types.DETECTIONS)
    statics = graph.listen("/tf_static", types.TRANSFORMS)
    markers = graph.listen("/actors/markers", types.MARKERS)
    player = graph.cli("play", long, "--paused")
    graph.said(player, "Paused")
    assert ask(graph, "play_next").success
    graph.spin(0.3)
    assert list(map(stamp, clouds)) == [10_000 * MS]

    for seconds, present in ((50, "late"), (15, "early")):
        statics.clear(), actors.clear(), markers.clear(), clouds.clear()
        assert ask(graph, "seek", time=Time(sec=seconds, nanosec=500 * MS)).success
        graph.until(lambda: statics and actors and markers and clouds)
        assert list(map(stamp, clouds)) == [(seconds * 1000 + 400) * MS]
        assert (
            [each.id for each in actors[-1].detections]
            == [markers[-1].markers[-1].text]
            == [present]
        )
    ask(graph, "play_next")
    graph.until(lambda: len(clouds) == 2)
    assert stamp(clouds[1]) == 15_500 * MS

    assert not ask(graph, "set_rate", rate=0.0).success
    ask(graph, "toggle_paused")
    assert not ask(graph, "play_next").success
    assert ask(graph, "set_rate", rate=25.0).success
    graph.finish(player)
    graph.spin(0.3)
    assert [stamp(each) // (100 * MS) for each in clouds[1:]] == list(range(155, 700))


def test_space_pauses_in_a_terminal(graph, long):
    keyboard, terminal = pty.openpty()
    player = graph.start(
        "setsid", "--ctty", sys.executable, "-m", "mimic_ros", "play", long, stdin=terminal
    )
    graph.said(player, "Playing")
    os.write(keyboard, b" ")
    graph.said(player, "Paused")
    assert ask(graph, "play_next").success


def test_it_waits_for_a_named_subscriber_and_gives_up_in_time(graph, short):
    assert "for a subscriber on /lidars/top/points" in graph.finish(
        graph.cli("play", short, "--wait-for", POINTS, "--timeout", "0.5"), 1
    )
    player = graph.cli("play", short, "--wait-for", POINTS, "--rate", "0")
    graph.said(player, "Waiting for")
    clouds = graph.listen(POINTS, types.CLOUD)
    graph.finish(player)
    assert len(clouds) == 5


class SlowNode:
    """Takes a while for each cloud, with a queue of one, and needs the cloud's transform."""

    def __init__(self, graph, answers=lambda count: True):
        self.buffer, self.seen, self.answers = TfBuffer(), [], answers
        self.out = graph.publisher("/answer", "geometry_msgs/msg/PointStamped")
        graph.node.create_subscription(interface(types.CLOUD), POINTS, self.work, qos(1))
        graph.listen("/tf", types.TRANSFORMS, lambda message: self.buffer.hear("/tf", message))
        graph.listen(
            "/tf_static",
            types.TRANSFORMS,
            lambda message: self.buffer.hear("/tf_static", message),
            latched=True,
        )

    def work(self, cloud):
        self.buffer.lookup("map", cloud.header.frame_id, stamp(cloud) + 50 * MS)
        self.out.publish(PointStamped())  # An answer to something else.
        time.sleep(0.08)
        self.seen.append(stamp(cloud))
        if self.answers(len(self.seen)):
            self.out.publish(PointStamped(header=cloud.header))


def test_a_slow_node_in_lockstep_sees_every_frame_with_its_transform_in_20_runs(graph, short):
    node = SlowNode(graph)
    for _ in range(20):
        node.buffer, node.seen = TfBuffer(), []
        graph.finish(graph.cli("play", short, "--lockstep", "top=/answer"))
        assert node.seen == [(10_050 + 100 * step) * MS for step in range(5)]


def test_the_answers_are_captured(graph, short, tmp_path):
    node = SlowNode(graph)
    graph.finish(
        graph.cli("play", short, "--lockstep", "top=/answer", "--capture", tmp_path / "answers")
    )
    stamps = Bag(tmp_path / "answers").stamps("/answer")
    assert (stamps[::2], stamps[1::2]) == ([0] * 5, node.seen)
    assert len(node.seen) == 5


def test_a_missing_last_answer_is_a_failure(graph, short):
    node = SlowNode(graph, answers=lambda count: count < 5)
    output = graph.finish(
        graph.cli("play", short, "--lockstep", "top=/answer", "--timeout", "4"), 1
    )
    assert len(node.seen) == 5
    assert "an answer on /answer to the frame of top stamped 10.45" in output


@pytest.mark.parametrize("options", [[], ["--wall-time"]])
def test_a_loop_over_clocks_that_are_decades_apart(graph, draft, options):
    draft.lidar(times=[1_700_000_000, 1_700_000_000.1])
    clouds = graph.listen("/lidars/top/points", types.CLOUD)
    player = graph.cli(
        "play", draft.save(), "--loop", "--rate", 5, "--wait-for", "/lidars/top/points", *options
    )
    graph.until(lambda: len(clouds) >= 6)
    player.popen.send_signal(signal.SIGINT)
    graph.finish(player)
    assert (
        np.diff([each.header.stamp.sec + each.header.stamp.nanosec / 1e9 for each in clouds]) > 0
    ).all()


def test_the_clock_runs_while_it_waits_for_a_subscriber(graph, short):
    clock = graph.listen("/clock", CLOCK)
    player = graph.cli("play", short, "--wait-for", POINTS)
    graph.until(lambda: len(clock) > 3)
    assert set(map(clock_ns, clock)) == {10_000 * MS}
    graph.listen(POINTS, types.CLOUD)
    graph.finish(player)


def test_a_camera_shows_while_paused_with_its_info_and_its_transform(graph, demo_scene):
    infos = graph.listen("/cameras/front/camera_info", types.CAMERA_INFO)
    graph.said(graph.cli("play", demo_scene, "--paused"), "Paused")
    graph.until(lambda: infos)
    buffer = TfBuffer()
    graph.listen("/tf", types.TRANSFORMS, lambda message: buffer.hear("/tf", message))
    graph.listen(
        "/tf_static", types.TRANSFORMS, lambda each: buffer.hear("/tf_static", each), latched=True
    )
    sought = stamp(infos[0]) + 250 * MS
    assert ask(graph, "seek", time=Time(sec=sought // 10**9, nanosec=sought % 10**9)).success
    images = graph.listen("/cameras/front/image_raw", types.IMAGE)
    graph.until(lambda: images)
    graph.spin(0.5)
    assert stamp(infos[0]) < stamp(images[-1]) == stamp(infos[-1]) < sought
    assert len(images) == 1
    assert buffer.lookup("map", images[0].header.frame_id, stamp(images[0])).shape == (4, 4)


def test_a_running_subscriber_misses_nothing_though_the_player_does_not_wait_long(graph, short):
    clouds = graph.listen(POINTS, types.CLOUD)
    for run in range(1, 9):
        graph.finish(graph.cli("play", short, "--rate", "0"))
        graph.spin(0.05)
        assert len(clouds) == 5 * run


def test_every_node_of_this_host_answers_the_roll_call(graph):
    (own,) = graph.node.get_publishers_info_by_topic("/parameter_events")
    assert roll_call(graph.context.get_domain_id(), 1) == {bytes(own.endpoint_gid[:12])}


def test_a_small_dev_shm_is_named_where_the_rmw_needs_it(graph, short):
    mount = 'mount -t tmpfs -o size=10m tmpfs /dev/shm && exec "$@"'
    play = (
        sys.executable,
        "-m",
        "mimic_ros",
        "play",
        short,
        "--wait-for",
        POINTS,
        "--timeout",
        "0.1",
    )
    output = graph.finish(graph.start("unshare", "--mount", "sh", "-c", mount, "sh", *play), 1)
    assert ("--shm-size" in output) == isinstance(middleware(), FastDds)
