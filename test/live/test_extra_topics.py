"""An IMU, a fix, a custom type and a drive command, through `record` and `play`."""

import signal

from rclpy.serialization import deserialize_message

from helpers.compare import extra_messages
from helpers.foreign import Foreign, ns
from mimic_ros.nodes.interfaces import interface
from mimic_ros.nodes.runtime import qos
from mimic_ros.ros import cdr, types

TWIST, REPORT = "geometry_msgs/msg/Twist", "autoware_vehicle_msgs/msg/VelocityReport"
KINDS = {"/imu": types.IMU, "/fix": types.FIX, "/speed": REPORT, "/cmd_vel": TWIST}


def test_a_rig_is_recorded_and_played_back_equal_but_for_its_commands(graph, tmp_path):
    publishers = {
        topic: graph.node.create_publisher(interface(kind), topic, qos(1000))
        for topic, kind in KINDS.items()
    }
    recorder, maker = graph.cli("record", tmp_path / "out"), Foreign(None)
    graph.until(lambda: all(each.get_subscription_count() for each in publishers.values()))
    graph.spin(0.5)
    sent = {topic: [] for topic in KINDS}
    for step in range(400):
        maker.add("/imu", types.IMU, step / 400, "imu_link", angular_velocity=(0, 0, step))
        if step % 40 == 0:
            maker.add(
                "/fix", types.FIX, step / 400, "gnss", latitude=48, position_covariance=[step] * 9
            )
            maker.add("/speed", REPORT, step / 400, "base_link", longitudinal_velocity=step)
            maker.raw("/cmd_vel", TWIST, 0, cdr.encode(TWIST, {"linear": (step, 0, 0)}))
        for topic, kind, _, data in maker.messages:
            sent[topic].append(deserialize_message(data, interface(kind)))
            publishers[topic].publish(sent[topic][-1])
        maker.messages.clear()
        graph.spin(1 / 400)
    graph.spin(0.5)
    recorder.popen.send_signal(signal.SIGINT)
    graph.finish(recorder)
    assert not (tmp_path / "out/journal.mcap").exists()
    assert len(extra_messages(tmp_path / "out/extra_topics.mcap")["/cmd_vel", TWIST]) == 10

    heard = {topic: graph.listen(topic, kind) for topic, kind in KINDS.items()}
    for named in ([], ["--extra", "/cmd_vel"]):
        output = graph.finish(graph.cli("play", tmp_path / "out", "--wait-for", "/imu", *named))
        graph.spin(0.5)
        assert ("held back /cmd_vel" in output) == (not named)
        for topic, messages in heard.items():
            assert messages == (sent[topic] if named or topic != "/cmd_vel" else []), topic
            messages.clear()


def test_a_type_that_is_not_installed_is_named_and_the_rest_goes_on(graph, foreign):
    for at in (1, 1.1):
        foreign.add("/imu", types.IMU, at, "imu_link")
        foreign.raw("/packets", "velodyne_extra_msgs/msg/Scan", ns(at), b"\0\1\0\0\1")
    foreign.convert()
    heard = graph.listen("/imu", types.IMU)
    assert "velodyne_extra_msgs" in graph.finish(
        graph.cli("play", foreign.out, "--wait-for", "/imu")
    )
    graph.until(lambda: len(heard) == 2)
