"""Bags as other people's drivers and recorders write them, through rosbags."""

import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer
from scipy.spatial.transform import Rotation

from mimic_ros import bag_to_scene, load_scene
from mimic_ros.ros import types
from mimic_ros.ros.cdr import encode

from .drafts import LOOKING_FORWARD, driving, matrix, some_pixels, some_points

T0 = 1_700_000_000
K = [30, 0, 15.5, 0, 31, 11.5, 0, 0, 1]
LIDAR_MOUNT = matrix((1, 0, 2), (0, 0, 0.5))
_DATATYPES = {
    code: number for number, code in enumerate(["i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"], 1)
}


def ns(seconds):
    """Seconds after T0, as a stamp."""
    return T0 * 10**9 + round(seconds * 1e9)


def pose_fields(transform):
    transform = np.asarray(transform, float)
    return transform[:3, 3], Rotation.from_matrix(transform[:3, :3]).as_quat()


class Foreign:
    """`at` is seconds after T0. `stamp` and `received` override it, in nanoseconds."""

    def __init__(self, folder):
        self.folder, self.messages, self.conversions = folder, [], 0

    def raw(self, topic, kind, time, data):
        self.messages.append((topic, kind, time, data))

    def add(self, topic, kind, at, frame, stamp=None, received=None, **fields):
        header = divmod(ns(at) if stamp is None else stamp, 10**9), frame
        self.raw(
            topic,
            kind,
            ns(at) if received is None else received,
            encode(kind, {"header": header, **fields}),
        )

    def tf(self, parent, child, transform, at=None, stamp=None, received=None):
        time = ns(at or 0)
        link = (
            (divmod(time if stamp is None else stamp, 10**9), parent),
            child,
            pose_fields(transform),
        )
        topic = "/tf_static" if at is None else "/tf"
        self.raw(
            topic,
            types.TRANSFORMS,
            time if received is None else received,
            encode(types.TRANSFORMS, [[link]]),
        )

    def drive(self, seconds=2, parent="map", child="base_link"):
        for at in np.arange(seconds * 10 + 1) / 10:
            self.tf(parent, child, driving(at), at)

    def vehicle(self, seconds=2):
        self.drive(seconds)
        self.tf("base_link", "lidar", LIDAR_MOUNT)
        self.tf("base_link", "cam", LOOKING_FORWARD)

    def odometry(
        self,
        topic,
        at,
        transform,
        frame="odom",
        child="base_link",
        twist=((0, 0, 0), (0, 0, 0)),
        **times,
    ):
        state = {"pose": {"pose": pose_fields(transform)}, "twist": {"twist": twist}}
        self.add(topic, types.ODOMETRY, at, frame, child_frame_id=child, **state, **times)

    def image(self, topic="/cam/image_raw", at=1, pixels=None, frame="cam", **fields):
        pixels = some_pixels() if pixels is None else pixels
        usual = {
            "height": pixels.shape[0],
            "width": pixels.shape[1],
            "encoding": "rgb8",
            "step": pixels[0].nbytes,
            "data": np.frombuffer(pixels.tobytes(), np.uint8),
        }
        self.add(topic, types.IMAGE, at, frame, **usual | fields)

    def compressed(self, topic, at, data, text="png", frame="cam"):
        self.add(
            topic,
            types.COMPRESSED_IMAGE,
            at,
            frame,
            format=text,
            data=np.frombuffer(data, np.uint8),
        )

    def info(self, topic="/cam/camera_info", at=1, frame="cam", **fields):
        usual = {
            "width": 32,
            "height": 24,
            "distortion_model": "plumb_bob",
            "d": [0.1, 0.2, 0.01, 0.02, 0.3],
            "k": K,
            "r": np.eye(3),
            "p": [[28, 0, 14.5, 0], [0, 29, 10.5, 0], [0, 0, 1, 0]],
        }
        self.add(topic, types.CAMERA_INFO, at, frame, **usual | fields)

    def cloud(self, topic="/lidar/points", at=1, points=None, frame="lidar", **fields):
        points = some_points() if points is None else points
        listed = [
            (name, offset, _DATATYPES[kind.base.str[1:]], kind.shape[0] if kind.shape else 1)
            for name, (kind, offset) in points.dtype.fields.items()
        ]
        usual = {
            "height": 1,
            "width": len(points),
            "fields": listed,
            "point_step": points.itemsize,
            "row_step": points.nbytes,
            "data": points.view(np.uint8),
            "is_dense": True,
        }
        self.add(topic, types.CLOUD, at, frame, **usual | fields)

    def detections(self, at, boxes, topic="/tracks", frame="map"):
        listed = [
            {
                "id": name,
                "results": [{"hypothesis": (label, 0.9)}],
                "bbox": (pose_fields(where), (4, 2, 1.5)),
            }
            for name, label, where in boxes
        ]
        self.add(topic, types.DETECTIONS, at, frame, detections=listed)

    def write(self, name="bag", storage="mcap", version=8, compression=None):
        writer = Writer(
            self.folder / name, version=version, storage_plugin=StoragePlugin[storage.upper()]
        )
        if compression:
            writer.set_compression(*compression)
        with writer:
            links = {}
            for topic, kind, time, data in sorted(self.messages, key=lambda message: message[2]):
                if (topic, kind) not in links:
                    known = kind in types.typestore(kind).types
                    given = (
                        {"typestore": types.typestore(kind)}
                        if known
                        else {"msgdef": "uint8 x", "rihs01": "?"}
                    )
                    links[topic, kind] = writer.add_connection(topic, kind, **given)
                writer.write(links[topic, kind], time, data)
        return self.folder / name

    def rig(self, text):
        (self.folder / "my_rig.yaml").write_text(text, "utf-8")
        return self.folder / "my_rig.yaml"

    def convert(self, rig=None, **options):
        """The scene, with the summary's lines left in `said` and its topics in `topics`."""
        self.conversions += 1
        self.out = self.folder / f"scene_{self.conversions}"
        self.summary = bag_to_scene(
            self.write(f"bag_{self.conversions}"), self.out, config=rig and self.rig(rig), **options
        )
        info = self.summary.info
        self.said = "\n".join(info.missing + info.notes)
        self.topics = {each.topic: each for each in info.topics}
        return load_scene(self.summary.scenes[0])
