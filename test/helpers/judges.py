"""Reads bags and resolves transforms with libraries and formulas that are not ours."""

from bisect import bisect_left
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from rosbags.highlevel import AnyReader
from scipy.spatial.transform import Rotation, Slerp

_DATATYPES = dict(enumerate(["i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"], 1))


class Entry(NamedTuple):
    topic: str
    time: int
    message: Any
    raw: bytes


class Bag:
    """Decoded by rosbags, from the bag's own definitions."""

    def __init__(self, path):
        self.path = path
        with AnyReader([path]) as reader:
            self.connections = {each.topic: each for each in reader.connections}
            self.entries = [
                Entry(link.topic, time, reader.deserialize(raw, link.msgtype), bytes(raw))
                for link, time, raw in reader.messages()
            ]

    def __getitem__(self, topic):
        return [entry.message for entry in self.entries if entry.topic == topic]

    def stamps(self, topic):
        return [stamp(message) for message in self[topic]]

    def tf(self):
        """A buffer that has heard the whole bag."""
        buffer = TfBuffer()
        for entry in self.entries:
            buffer.hear(entry.topic, entry.message)
        return buffer


def stamp(message):
    return message.header.stamp.sec * 10**9 + message.header.stamp.nanosec


def xyz(vector):
    return np.array([vector.x, vector.y, vector.z])


def as_matrix(pose):
    where = getattr(pose, "position", None) or pose.translation
    turn = getattr(pose, "orientation", None) or pose.rotation
    result = np.eye(4)
    result[:3, :3] = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).as_matrix()
    result[:3, 3] = xyz(where)
    return result


def blend(first, second, share):
    result = first + share * (second - first)
    turns = Rotation.from_matrix([first[:3, :3], second[:3, :3]])
    result[:3, :3] = Slerp([0, 1], turns)(share).as_matrix()
    return result


def cloud_points(cloud):
    dtype = {
        "names": [field.name for field in cloud.fields],
        "formats": [(_DATATYPES[f.datatype], (f.count,) * (f.count > 1)) for f in cloud.fields],
        "offsets": [field.offset for field in cloud.fields],
        "itemsize": cloud.point_step,
    }
    assert not cloud.is_bigendian
    assert (
        len(cloud.data)
        == cloud.height * cloud.row_step
        == cloud.height * cloud.width * cloud.point_step
    )
    return np.frombuffer(bytes(cloud.data), np.dtype(dtype))


class TfBuffer:
    """tf2's rules: one parent, static or moving, interpolation, and no extrapolation."""

    def __init__(self):
        self.parents, self.static, self.moving = {}, {}, defaultdict(dict)

    def hear(self, topic, message):
        for link in message.transforms if topic in ("/tf", "/tf_static") else ():
            child = link.child_frame_id
            assert self.parents.setdefault(child, link.header.frame_id) == link.header.frame_id
            if topic == "/tf_static":
                self.static[child] = as_matrix(link.transform)
            else:
                assert stamp(link) > 0
                self.moving[child][stamp(link)] = as_matrix(link.transform)
            assert not (child in self.static and child in self.moving)

    def _to_parent(self, frame, time):
        if frame in self.static:
            return self.static[frame]
        known = self.moving[frame]
        if time in known:
            return known[time]
        times = sorted(known)
        after = bisect_left(times, time)
        if not 0 < after < len(times):
            raise LookupError(f"{frame} would need extrapolation to {time}")
        start, end = times[after - 1], times[after]
        return blend(known[start], known[end], (time - start) / (end - start))

    def _chain(self, frame):
        return [frame, *(self._chain(self.parents[frame]) if frame in self.parents else ())]

    def lookup(self, target, source, time):
        """The matrix that takes points from `source` to `target`."""
        common = next((f for f in self._chain(source) if f in self._chain(target)), None)
        if common is None:
            raise LookupError(f"{source} and {target} are not connected")

        def up(frame):
            return (
                np.eye(4)
                if frame == common
                else up(self.parents[frame]) @ self._to_parent(frame, time)
            )

        return np.linalg.solve(up(target), up(source))
