"""Video topics to JPEG files. Usage: python video.py BAG OUT"""

import sys
from pathlib import Path

import av
import cv2
from rosbags.highlevel import AnyReader

(out := Path(sys.argv[2])).mkdir()
with AnyReader([Path(sys.argv[1])]) as reader:
    decoders = {each.id: av.CodecContext.create("h264", "r") for each in reader.connections}

    def save(link, packet):
        for picture in decoders[link.id].decode(packet):
            cv2.imwrite(f"{out}/{link.id}_{picture.pts}.jpg", picture.to_ndarray(format="bgr24"))

    for link, time, data in reader.messages():
        packet = av.Packet(reader.deserialize(data, link.msgtype).data.tobytes())
        packet.pts = time
        save(link, packet)
    for link in reader.connections:
        save(link, None)
