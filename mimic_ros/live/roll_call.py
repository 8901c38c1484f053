"""Makes the DDS participants of this host known to a new one at once.

Fast DDS announces a new participant before it listens (RTPSParticipantImpl::enable). A running
participant answers that only once, so a quick answer is lost, and its next announcement is up to
3 s away. Here a plain socket asks for the answers again, and passes them on.
"""

import os
import socket
import struct
import time
from contextlib import suppress

_HOST = "127.0.0.1"
_PARTICIPANTS = 32  # As many as ROS looks for on one host.
_VERSION, _VENDOR = b"\2\3", b"\1\x0f"
# The numbers are those of the DDSI-RTPS specification, sections 9.3 to 9.6.
_PARTICIPANT, _ANNOUNCER, _DETECTOR = b"\0\0\1\xc1", b"\0\1\0\xc2", b"\0\1\0\xc7"
_DATA, _LITTLE_ENDIAN_WITH_PAYLOAD, _PARAMETER_LIST = 0x15, 5, b"\0\3\0\0"


def roll_call(domain: int, seconds: float) -> set[bytes]:
    """Pass on the answers that come within `seconds`, and give the GUID prefixes of their senders."""
    ports = [7410 + 250 * domain + 2 * index for index in range(_PARTICIPANTS)]
    prefix, deadline = _VENDOR + os.urandom(10), time.monotonic() + seconds
    present = set[bytes]()
    with socket.socket(type=socket.SOCK_DGRAM) as caller, suppress(TimeoutError):
        caller.bind((_HOST, 0))
        datagram = _announcement(prefix, caller.getsockname()[1])
        while True:
            for port in ports:
                caller.sendto(datagram, (_HOST, port))
            caller.settimeout(max(deadline - time.monotonic(), 1e-6))
            # An answer may be addressed to the caller. A prefix of zeros stands for anyone.
            datagram = caller.recv(1 << 16).replace(prefix, bytes(len(prefix)))
            present.add(datagram[8:20])
    return present


def _announcement(prefix: bytes, port: int) -> bytes:
    """That of a participant that has no topics, wants announcements at `port`, and lives 1 s."""
    parameters = [
        (0x15, _VERSION + bytes(2)),
        (0x16, _VENDOR + bytes(2)),
        (0x50, prefix + _PARTICIPANT),
        (0x32, struct.pack("<iI12x4s", 1, port, socket.inet_aton(_HOST))),  # Where it listens.
        (0x58, struct.pack("<I", 3)),  # Its endpoints: the announcer and the detector.
        (0x02, struct.pack("<iI", 1, 0)),  # Its lease.
        (0x01, b""),
    ]
    body = struct.pack("<HH4s4siI", 0, 16, _DETECTOR, _ANNOUNCER, 0, 1) + _PARAMETER_LIST
    body += b"".join(struct.pack("<HH", key, len(value)) + value for key, value in parameters)
    data = struct.pack("<BBH", _DATA, _LITTLE_ENDIAN_WITH_PAYLOAD, len(body)) + body
    return b"RTPS" + _VERSION + _VENDOR + prefix + data
