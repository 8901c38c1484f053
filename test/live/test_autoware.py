import signal
from pathlib import Path

from helpers.judges import Bag, cloud_points
from mimic_ros import load_scene, scene_to_bag

SHIPPED = (Path(__file__).parents[2] / "config/rigs/autoware.yaml").read_text()
SIGNALS = "/perception/traffic_light_recognition/traffic_signals"


def test_typed_subscribers_decode_every_topic_in_the_installed_wire_format(
    graph, demo_scene, draft, tmp_path
):
    rig = draft.rig(SHIPPED.replace("groups: {}", "groups: {1: 500, 2: 500, 3: 500}"))
    bag = Bag(scene_to_bag(demo_scene, tmp_path / "bag", config=rig).path)
    topics = [
        each
        for each in bag.connections
        if each.startswith(("/sensing", "/localization", "/perception", "/vehicle"))
    ]
    for topic in topics:
        graph.listen(topic, bag.connections[topic].msgtype)
    ours = "exclude: [/mimic/*, /traffic_lights*, /actors*]"
    (tmp_path / "theirs.yaml").write_text(ours)
    recorder = graph.cli("record", tmp_path / "out", "--config", tmp_path / "theirs.yaml")
    graph.said(recorder, "Recording")
    graph.finish(graph.cli("play", demo_scene, "--config", rig, "--rate", "0.5"))
    graph.until(lambda: all(len(graph.heard[topic]) >= len(bag[topic]) for topic in topics), 15)
    # A first CameraInfo is sent again if the recorder subscribes just after it was announced.
    surplus = {each for each in topics if len(graph.heard[each]) > len(bag[each])}
    assert all(each.endswith("camera_info") for each in surplus)
    (group,) = graph.heard[SIGNALS][0].traffic_light_groups
    assert (
        group.traffic_light_group_id,
        [(each.color, each.status) for each in group.elements],
    ) == (500, [(1, 2)])
    assert (
        graph.heard["/perception/object_recognition/tracking/objects"][0]
        .objects[4]
        .shape.dimensions.x
        == 5.2
    )
    assert 9.9 < graph.heard["/vehicle/status/velocity_status"][0].longitudinal_velocity < 10.1
    assert (
        cloud_points(graph.heard["/sensing/lidar/concatenated/pointcloud"][0])["intensity"].max()
        > 50
    )

    recorder.popen.send_signal(signal.SIGINT)
    graph.finish(recorder)
    scene = load_scene(tmp_path / "out")
    assert ([each.kind for each in scene.sensors].count("lidar"), len(scene.actors)) == (1, 12)
    assert scene.traffic_lights.stat().st_size
