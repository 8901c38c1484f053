"""An OSI trace as a SOURCE."""

import numpy as np
import pytest
from mcap.writer import Writer
from osi3.osi_groundtruth_pb2 import GroundTruth

from mimic_ros import bag_to_scene, check_scene, load_scene, scene_to_bag


def truth(step):
    message = GroundTruth(timestamp={"nanos": step * 10**8}, host_vehicle_id={"value": 1})
    size = {"length": 4, "width": 2, "height": 1.5}
    for number, y in ((1, 0), (2, 4)):
        base = {"position": {"x": 10.0 * step, "y": y, "z": 0.75}, "dimension": size}
        message.moving_object.add(
            id={"value": number},
            base=base,
            type="TYPE_VEHICLE",
            vehicle_classification={"type": "TYPE_SEMITRAILER"},
            vehicle_attributes={"bbcenter_to_rear": {"x": -1.5, "z": -0.5}},
        )
    message.stationary_object.add(
        id={"value": 3},
        base={"position": {"x": 7}, "dimension": size},
        classification={"type": "TYPE_POLE"},
    )
    message.traffic_light.add(
        id={"value": 4}, base={"position": {"x": 30, "z": 5}}, classification={"color": "COLOR_RED"}
    )
    return message.SerializeToString()


@pytest.mark.parametrize("name", ["drive.osi", "drive.mcap"])
def test_the_host_the_objects_and_the_lights(tmp_path, name):
    with (tmp_path / name).open("wb") as file:
        if name.endswith(".osi"):
            file.writelines(len(each).to_bytes(4, "little") + each for each in map(truth, range(3)))
        else:
            (writer := Writer(file)).start()
            channel = writer.register_channel(
                "truth", "protobuf", writer.register_schema("osi3.GroundTruth", "protobuf", b"")
            )
            for step in range(3):
                writer.add_message(channel, step, truth(step), step)
            writer.finish()
    scene = load_scene(bag_to_scene(tmp_path / name, tmp_path / "scene").path)
    np.testing.assert_allclose(scene.ego_vehicle.trajectory.object2world[2, :3, 3], [18.5, 0, 0.25])
    assert [
        (each.id, each.boxtype, each.dynamic, each.dimensions.length) for each in scene.actors
    ] == [(2, "vehicle", True, 4), (3, "unknown", False, 4)]
    assert scene_to_bag(tmp_path / name, tmp_path / "bag").topics["/traffic_lights/osi"] == 3


def test_real_traces(data, tmp_path):
    traces = [each for each in data.glob("osi/*/*") if each.suffix != ".txt"]
    for number, trace in enumerate(traces):
        assert bag_to_scene(trace, tmp_path / str(number)).info.poses > 1
        assert check_scene(tmp_path / str(number)).errors == []
    assert len(traces) == 4
