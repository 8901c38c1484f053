"""Velodyne packets to PLY files. Usage: python velodyne.py BAG OUT"""

import sys
from pathlib import Path

import velodyne_decoder
from numpy.lib.recfunctions import repack_fields
from plyfile import PlyData, PlyElement
from rosbags.highlevel import AnyReader

(out := Path(sys.argv[2])).mkdir()
decoder = velodyne_decoder.ScanDecoder(velodyne_decoder.Config())
with AnyReader([Path(sys.argv[1])]) as reader:
    for number, (link, _, data) in enumerate(reader.messages()):
        packets = velodyne_decoder.PacketVector()
        for packet in reader.deserialize(data, link.msgtype).packets:
            stamp = packet.stamp.sec + packet.stamp.nanosec / 1e9
            packets.append(velodyne_decoder.VelodynePacket(stamp, packet.data.tolist()))
        points = repack_fields(decoder.decode(packets, True)[1])
        PlyData([PlyElement.describe(points, "vertex")]).write(out / f"{number:06d}.ply")
