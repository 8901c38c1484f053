"""Copies every message with rosbags. Usage: python copy_bag.py BAG OUT"""

import sys
from pathlib import Path

from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import StoragePlugin, Writer

with (
    AnyReader([Path(sys.argv[1])]) as reader,
    Writer(sys.argv[2], version=8, storage_plugin=StoragePlugin.MCAP) as writer,
):
    links = {
        each.id: writer.add_connection(each.topic, each.msgtype, typestore=reader.typestore)
        for each in reader.connections
    }
    for link, time, data in reader.messages():
        writer.write(links[link.id], time, data)
