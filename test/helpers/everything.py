"""A scene that uses every attribute, and all 13 camera models."""

from typing import get_args

import numpy as np

from mimic_ros.scene.model import CameraModel

from .drafts import LOOKING_FORWARD, XYZI, driving, matrix, some_points, trajectory
from .lights import filled, sensor_data

NAMES = [
    "front-left",
    "front left",
    "0",
    "../x",
    "Front",
    "front",
    "前方",
    "twin",
    "twin",
    "",
    "a\nb: 'c' #",
    "null",
    "on",
]


def use_everything(draft, start=0.0, origin=0):
    times = (start + np.arange(12) / 10).tolist()
    speeds = {
        "linear_velocity": [[t, 1, 2] for t in range(12)],
        "angular_velocity": [[0.1, 0.2, 0.3]] * 12,
    }
    draft.json |= {
        "time_origin_ns": origin,
        "geodetic_origin": {"latitude": -33.9, "longitude": 151.2, "altitude": 5},
    }
    draft.ego["trajectory"] = trajectory(times, **speeds)
    terms = ["k1", "k2", "k3", "k4", "p1", "p2", "k5", "k6", "s1", "s2", "s3", "s4"]
    for number, (model, name) in enumerate(zip(get_args(CameraModel), NAMES, strict=True)):
        images = [
            draft.image(times[1], "jpg", undistorded=True),
            draft.image(times[2], rolling_shutter={"line": 1e-5, "rows": [1, None]}),
            draft.image(times[2], rolling_shutter=1),
            draft.image(times[3], rolling_shutter=True),
        ]
        distortion = {
            term: 0.001 * (index + 1) for index, term in enumerate(terms[:number])
        } or None
        camera = draft.camera(
            name,
            id=str(number) if number % 2 else number,
            camera_model=model,
            distortion_parameters=distortion,
            images_data=images,
        )
        camera["intrinsics"]["skew"] = number % 3 / 10
    wobbling = trajectory(
        times,
        lambda t: driving(t) @ matrix((0, 0, np.sin(t % 10) / 10)) @ LOOKING_FORWARD,
        **speeds,
    )
    draft.camera("sprung", times[:2], trajectory=wobbling)
    draft.camera("unknown", times[:1], camera_model=None, intrinsics=None, extrinsics=None)
    draft.camera("idle", [])

    timed = some_points(12, [*XYZI, ("timestamp", "f8"), ("ring", "u2")])
    timed["timestamp"] = origin / 1e9 + times[4] + np.linspace(-0.04, 0.04, 12)
    timed["x"][2] = np.nan
    colours = [(name, "u1") for name in ("red", "green", "blue", "alpha")]
    clouds = [
        draft.cloud(
            times[4],
            timed,
            stamp_offset=-0.04,
            height=3,
            has_missing_points=True,
            egomotion_compensated=False,
        ),
        draft.cloud(
            times[5],
            some_points(5, [*XYZI, *colours]),
            stamp_offset=0.05,
            egomotion_compensated=True,
        ),
        draft.cloud(times[6], some_points(5, [*XYZI, ("rgb", "f4")]), has_missing_points=False),
        draft.cloud(times[7], some_points(0)),
    ]
    numbers = dict.fromkeys(
        ("vertical_fov", "horizontal_fov", "horizontal_resolution", "max_range", "min_range"), 0.5
    )
    beams = {"vertical_resolution": {"elevation_channel_mapping": {"0": -0.1, "1": 0.1}}}
    intrinsics = {
        "lidar_type": "solid-state",
        "rotation_type": "counter-clockwise",
        **numbers,
        **beams,
    }
    draft.lidar("front", lidar_pcds_data=clouds, intrinsics=intrinsics, min_cut_off_range=1.5)
    numbers = dict.fromkeys(
        (
            "range",
            "azimuth_fov",
            "elevation_fov",
            "elevation_resolution",
            "min_speed_resolution",
            "max_speed_resolution",
        ),
        0.25,
    )
    draft.radar(
        "front",
        times[:3],
        intrinsics={**numbers, "azimuth_resolution": [[0, 0.1], [1, 0.2]]},
        extrinsics=None,
        trajectory=trajectory(times[:4]),
    )

    draft.actor(7, times, name="a car", original_boxtype="Car", description='red, "dented"')[
        "trajectory"
    ] |= speeds
    draft.actor("7", times[2:5], boxtype="pedestrian", dynamic=False)
    draft.actor("sign", [times[0] + 0.05], boxtype="sign", dynamic=False)["trajectory"][
        "linear_velocity"
    ] = [[0, 0, 0.5]]
    draft.actor("blink", times[3:4], boxtype="bicycle")
    draft.actor("never", [], boxtype="unknown")
    detected = [sensor_data(0) for _ in range(2)]
    for index, message in enumerate(detected):
        message.timestamp.seconds = origin // 10**9 + max(int(start), 0)
        message.timestamp.nanos = index * 10**8
        filled(message.traffic_light.add())
    draft.lights(detected)
    return draft.save()
