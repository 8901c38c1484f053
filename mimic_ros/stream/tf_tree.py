"""A bag's whole TF tree, looked up at many instants at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mimic_ros.geometry.arrays import Flags, Floats, Integers
from mimic_ros.geometry.poses import IDENTITY_POSE, agree, compose, invert
from mimic_ros.geometry.track import Track, usable_track
from mimic_ros.stream.findings import Findings
from mimic_ros.stream.streams import Series

_WORLD_NAMES = (
    "map",
    "world",
    "odom",
    "odom_combined",
    "utm",
    "enu",
    "global",
    "earth",
    "camera_init",
)
_DEEPEST = 1000  # As tf2.


def is_world_name(frame: str) -> bool:
    """Whether a frame is named as one that stands still."""
    return frame.rpartition("/")[2].lower() in _WORLD_NAMES


@dataclass(frozen=True, eq=False)
class Edge:
    """A frame's link to its one parent. A constant edge holds at every instant."""

    link: Series
    track: Track
    constant: bool


class TfTree:
    """Of several links to one child, the busiest counts."""

    def __init__(self, links: Sequence[Series], findings: Findings) -> None:
        self.edges: dict[str, Edge] = {}
        self.used: set[Series] = set()  # The links that a lookup has gone through.
        for link in sorted(links, key=lambda link: (link.constant, not link.static, -len(link))):
            if link.child in self.edges:
                if (kept := self.edges[link.child].link).frame != link.frame:
                    findings.note(
                        f"TF gives {link.child} two parents; {kept.frame} is used, not {link.frame}"
                    )
            elif link.child and link.frame and link.child not in self.chain(link.frame):
                self.add(link, findings)

    def add(self, link: Series, findings: Findings) -> None:
        """Give a frame its parent."""
        # Of a static link's messages, only the order counts.
        track = usable_track(np.arange(len(link)), link.values) if link.static else link.track()
        if not len(track):
            findings.note(f"TF from {link.frame} to {link.child} holds no valid pose")
            return
        if link.static and not agree(track.poses, track.poses[-1]).all():
            findings.note(f"the static transform of {link.child} changes; the last one is used")
        self.edges[link.child] = Edge(link, track, link.constant)

    def chain(self, frame: str) -> list[str]:
        """The frame and its ancestors."""
        frames = [frame]
        while frames[-1] in self.edges and len(frames) < _DEEPEST:
            frames.append(self.edges[frames[-1]].link.frame)
        return frames

    def frames(self) -> set[str]:
        """Every frame."""
        return {*self.edges, *(edge.link.frame for edge in self.edges.values())}

    def path(self, target: str, source: str) -> tuple[list[Edge], list[Edge]] | None:
        """The edges up from `target` and up from `source` to where they meet, if they do."""
        ups = self.chain(target), self.chain(source)
        if not target or not source or ups[0][-1] != ups[1][-1]:
            return None
        shared = set(ups[0]) & set(ups[1])
        first, second = ([self.edges[frame] for frame in up if frame not in shared] for up in ups)
        return first, second

    def moving_edge(self, target: str, source: str) -> Edge | None:
        """The edge between two frames that changes most often; else the busiest one on /tf."""
        edges = [
            edge
            for part in self.path(target, source) or ()
            for edge in part
            if not edge.link.static
        ]
        return max(edges, key=lambda edge: (not edge.constant, len(edge.track)), default=None)

    def fixed(self, target: str, source: str) -> Floats | None:
        """The source-to-target pose, if the frames are joined and do not move against each other."""
        edge = self.moving_edge(target, source)
        instants = edge.track.instants if edge and not edge.constant else np.zeros(1, np.int64)
        poses, known = self.lookup(target, source, instants)
        poses = poses[known]
        return poses[0] if len(poses) and agree(poses, poses[0]).all() else None

    def lookup(self, target: str, source: str, instants: Integers) -> tuple[Floats, Flags]:
        """Source-to-target poses, which may be an edge's own array, and which of them are known."""
        path = self.path(target, source)
        known = np.full(len(instants), path is not None)
        ends = []
        for edges in path or ([], []):
            total = None
            for edge in edges:
                self.used.add(edge.link)
                if edge.constant:
                    poses = edge.track.poses[-1]
                elif instants is edge.track.instants:
                    poses = edge.track.poses  # A copy of an hour at 200 Hz would take 40 MB.
                else:
                    poses, edge_known = edge.track.at(instants)
                    known &= edge_known
                total = poses if total is None else compose(poses, total)
            ends.append(total)
        pose = IDENTITY_POSE if ends[1] is None else ends[1]
        pose = pose if ends[0] is None else compose(invert(ends[0]), pose)
        return (pose if pose.ndim == 2 else np.tile(pose, (len(instants), 1))), known
