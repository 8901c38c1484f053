"""Gathers what a bag of ours says on /mimic/scene and /mimic/details."""

import struct
from array import array

from mimic_ros.bag.channels import Channel
from mimic_ros.bag.records import Records
from mimic_ros.rig import resolver
from mimic_ros.ros import cdr
from mimic_ros.ros.types import Bytes
from mimic_ros.stream.collecting import LAST_STAMP, Collector, Sink
from mimic_ros.stream.manifest import decode_details, decode_manifest
from mimic_ros.util.errors import DamagedError


class ManifestCollector(Collector):
    """Each distinct manifest, and all details."""

    def __init__(self, channel: Channel, sink: Sink) -> None:
        super().__init__(channel, sink)
        self._seen: set[str] = set()

    def add(self, records: Records) -> None:
        add = self._add_manifest if self.channel.topic == resolver.MANIFEST else self._add_details
        for row in range(len(records)):
            try:
                add(records.start_of(row))
            except (DamagedError, struct.error) as error:
                self.damaged(records.received[row : row + 1], error)

    def _add_manifest(self, data: Bytes) -> None:
        if (text := cdr.read_text(data, cdr.PREAMBLE)[0]) not in self._seen:
            self.sink.streams.manifests.append(decode_manifest(text))
            self._seen.add(text)

    def _add_details(self, data: Bytes) -> None:
        details, streams = decode_details(data), self.sink.streams
        if abs(details.stamp) > LAST_STAMP:
            raise DamagedError(f"is stamped {details.stamp} ns, after 2038")
        if details.topic:
            streams.frame_details.setdefault(details.topic, {})[details.stamp, details.repeat] = (
                details
            )
        for record in details.actors:
            streams.actors[record.frame] = record
            stamps = (*streams.lives.get(record.frame, ()), details.stamp)
            streams.lives[record.frame] = min(stamps), max(stamps)
        for name in ("linear_velocity", "angular_velocity"):
            for owner, vector in getattr(details, name).items():
                if len(vector) != 3:
                    raise DamagedError(f"holds a velocity of {len(vector)} numbers, not 3")
                if (name, owner) not in streams.velocities:
                    streams.velocities[name, owner] = array("q"), array("d")
                instants, numbers = streams.velocities[name, owner]
                instants.append(details.stamp)
                numbers.extend(vector)
