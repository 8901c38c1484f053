import shutil

import numpy as np
import pytest
from google.protobuf.json_format import ParseDict
from mcap.reader import make_reader
from osi3.osi_groundtruth_pb2 import GroundTruth
from osi3.osi_sensordata_pb2 import SensorData
from osi3.osi_sensorview_pb2 import SensorView

from helpers.drafts import trajectory
from helpers.judges import as_matrix, stamp, xyz
from helpers.lights import bulb, filled, sensor_data, timestamp


def osi_messages(bag):
    return [SensorData.FromString(bytes(each.data)) for each in bag["/traffic_lights/osi"]]


def colours(bag):
    """The colours of the discs in each marker array, by its stamp."""
    return {
        stamp(array.markers[0]) / 1e9: [
            tuple(round(c, 2) for c in (m.color.r, m.color.g, m.color.b)) for m in array.markers[1:]
        ]
        for array in bag["/traffic_lights/markers"]
    }


def test_every_field_travels_untouched(draft):
    message = sensor_data(10.5)
    filled(message.traffic_light.add())
    draft.lights([message])
    assert bytes(draft.bag()["/traffic_lights/osi"][0].data) == message.SerializeToString()


def test_a_shift_moves_every_osi_timestamp(draft):
    def at(seconds):
        return sensor_data(
            seconds,
            bulb(),
            last_measurement_time=timestamp(seconds),
            traffic_light_header={"measurement_time": timestamp(seconds)},
        )

    draft.lights([at(0.25)])
    assert osi_messages(draft.bag()) == [at(1.25)]


def test_the_largest_double_as_an_error_leaves_the_covariance_finite(draft):
    light = bulb(7, "RED", base_rmse={"position": {"x": np.finfo(float).max, "y": 3}})
    draft.lights([sensor_data(10.5, light)])
    (array,) = draft.bag()["/traffic_lights"]
    covariance = array.detections[0].results[0].pose.covariance
    assert (covariance[0], covariance[1], covariance[7]) == (1e200, 0, 9)


def test_detections_are_placed_by_the_mounting_with_a_hypothesis_per_candidate(draft):
    light = bulb(
        7,
        "RED",
        icon="ARROW_LEFT",
        base_rmse={"position": {"x": 2, "y": 3}, "orientation": {"yaw": 0.1}},
    )
    light["candidate"][0]["probability"] = 0.75
    light["candidate"].append(
        {"probability": 0.25, "classification": {"color": "COLOR_YELLOW", "mode": "MODE_OFF"}}
    )
    facing_left = {"position": {"x": 2, "z": 1}, "orientation": {"yaw": np.pi / 2}}
    draft.lights([sensor_data(10.5, light, mounting_position=facing_left)])
    bag = draft.bag()
    (array,) = bag["/traffic_lights"]
    (found,) = array.detections
    assert (array.header.frame_id, found.id, xyz(found.bbox.size).tolist()) == (
        "base_link",
        "7",
        [0.1, 0.3, 0.25],
    )
    assert [(r.hypothesis.class_id, r.hypothesis.score) for r in found.results] == [
        ("red/arrow_left/constant", 0.75),
        ("yellow/unknown/off", 0.25),
    ]
    np.testing.assert_allclose(xyz(found.bbox.center.position), [1, 20, 5], atol=1e-12)
    np.testing.assert_allclose(
        found.results[1].pose.covariance.reshape(6, 6), np.diag([9, 4, 0, 0, 0, 0.01]), atol=1e-12
    )

    disc = bag["/traffic_lights/markers"][0].markers[1]
    in_vehicle = bag.tf().lookup("base_link", disc.header.frame_id, stamp(disc)) @ as_matrix(
        disc.pose
    )
    np.testing.assert_allclose(in_vehicle[:3, 2:].T, [[0, -1, 0], [1, 20, 5]], atol=1e-9)
    assert (disc.type, xyz(disc.scale).tolist()) == (3, [0.3, 0.25, 0.1])


@pytest.mark.parametrize(
    ("description", "shown"),
    [
        ({"rgb": {"red": 0.1, "green": 0.2, "blue": 0.9}}, (0.1, 0.2, 0.9)),
        ({"rgbir": {"green": 1, "infrared": 1}}, (0, 1, 0)),
        ({"hsv": {"hue": 240, "saturation": 1, "value": 0.5}}, (0, 0, 0.5)),
        ({"cmyk": {"cyan": 1, "key": 0.5}}, (0, 0.5, 0.5)),
        ({"luv": {"luminance": 1, "u": 0.1978, "v": 0.4683}}, (1, 1, 1)),
        ({"grey": {"grey": 0.3}}, (0.3, 0.3, 0.3)),
        ({}, (1, 0, 0)),
    ],
)
def test_the_marker_shows_the_description_and_the_class_stays_the_candidates(
    draft, description, shown
):
    draft.lights([sensor_data(10.5, bulb(color_description=description))])
    bag = draft.bag()
    assert colours(bag) == {10.5: [shown]}
    assert (
        bag["/traffic_lights"][0].detections[0].results[0].hypothesis.class_id
        == "red/none/constant"
    )


def test_bulbs_are_lit_dark_or_flashing(draft):
    draft.lights([sensor_data(10, bulb(1), bulb(2, mode="OFF"), bulb(3, mode="FLASHING"))])
    seen, lit, dark = colours(draft.bag()), (1, 0, 0), (0.2, 0, 0)
    assert (seen[10], seen[10.5], seen[11]) == (
        [lit, dark, lit],
        [lit, dark, dark],
        [lit, dark, lit],
    )


def test_two_detectors_do_not_erase_each_other_and_silence_leaves_no_ghost(draft):
    second = {"sensor_id": {"value": 2}}
    draft.lights(
        [
            sensor_data(t, bulb(), **more)
            for t, more in ((10, {}), (10.05, second), (10.1, {}), (10.15, second))
        ]
    )
    assert [len(each) for each in colours(draft.bag()).values()] == [1, 2, 2, 2, 1, 0]


def test_a_bulb_without_a_position_is_not_put_at_the_origin(draft):
    draft.lights([sensor_data(10, bulb(base={}))])
    bag = draft.bag()
    assert np.isnan(xyz(bag["/traffic_lights"][0].detections[0].bbox.center.position)).all()
    assert colours(bag) == {10: []}


def truth(seconds):
    light = {
        "id": {"value": 5},
        "base": bulb()["base"],
        "classification": {"color": "COLOR_GREEN", "mode": "MODE_CONSTANT"},
    }
    host = {
        "id": {"value": 9},
        "base": {"position": {"x": 20, "y": -9, "z": 1}, "orientation": {"yaw": np.pi / 2}},
        "vehicle_attributes": {"bbcenter_to_rear": {"x": -2, "z": -0.5}},
    }
    return {
        "timestamp": timestamp(seconds),
        "host_vehicle_id": {"value": 9},
        "moving_object": [host],
        "traffic_light": [light],
    }


@pytest.mark.parametrize("name", ["plain.osi", "20240101T000000Z_{}_380_6302_1_x.osi"])
@pytest.mark.parametrize("kind", ["gt", "sv"])
def test_ground_truth_bulbs_become_certain_detections_at_their_place_in_the_world(
    draft, kind, name
):
    view = {"timestamp": timestamp(10.5), "global_ground_truth": truth(10.5)}
    draft.lights(
        [ParseDict(truth(10.5), GroundTruth()) if kind == "gt" else ParseDict(view, SensorView())],
        name.format(kind),
    )
    bag = draft.bag()
    (light,), (found,) = osi_messages(bag)[0].traffic_light, bag["/traffic_lights"][0].detections
    assert (light.header.existence_probability, light.header.ground_truth_id[0].value) == (1, 5)
    assert (found.results[0].hypothesis.class_id, found.results[0].hypothesis.score) == (
        "green/unknown/constant",
        1,
    )
    in_world = bag.tf().lookup("map", "base_link", stamp(found)) @ as_matrix(found.bbox.center)
    np.testing.assert_allclose(in_world[:3, [0, 3]].T, [[-1, 0, 0], [20, 1, 4]], atol=1e-9)


def test_without_ego_poses_bulbs_are_placed_from_the_hosts_rear_axle(draft):
    draft.ego["trajectory"] = trajectory([])
    draft.lights([ParseDict(truth(10.5), GroundTruth())])
    (found,) = draft.bag()["/traffic_lights"][0].detections
    np.testing.assert_allclose(xyz(found.bbox.center.position), [12, 0, 3.5], atol=1e-9)


@pytest.mark.parametrize(
    ("folder", "count"),
    [
        ("sensorview_traffic_lights", 502),
        ("sensorview_and_sensordata", 426),
        ("sensorview_minimal", 20),
    ],
)
def test_other_peoples_traces_convert(draft, data, folder, count):
    (trace,) = (path for path in (data / "osi" / folder).iterdir() if path.suffix != ".txt")
    draft.json["traffic_lights"] = shutil.copyfile(
        trace, draft.folder / f"lights{trace.suffix}"
    ).name
    draft.ego["trajectory"] = trajectory([0])
    bag = draft.bag()
    assert len(osi_messages(bag)) == len(bag["/traffic_lights"]) == count
    if folder == "sensorview_traffic_lights":
        with trace.open("rb") as file:
            views = [
                SensorView.FromString(message.data)
                for *_, message in make_reader(file).iter_messages()
            ]
        for view, array in zip(views, bag["/traffic_lights"], strict=True):
            expected = [
                xyz(light.base.position) - (0, 1, 0)
                for light in view.global_ground_truth.traffic_light
            ]
            np.testing.assert_allclose(
                [xyz(each.bbox.center.position) for each in array.detections], expected, atol=1e-9
            )


@pytest.mark.parametrize(
    "content", [b"\x20\0\0\0short", b"\xff\xff\xff\xff", b"\2\0\0\0\xff\xff", b"\x89MCAP0\r\n\1\2"]
)
def test_a_broken_trace_is_named(draft, refused, tmp_path, content):
    draft.lights([])
    (draft.folder / "lights.osi").write_bytes(content)
    assert "lights.osi: " in refused("to-bag", draft.save(), tmp_path / "bag")
