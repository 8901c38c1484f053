"""Finds and moves the stamps in a serialized message of any type, by its definition."""

import re
import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from rosbags.interfaces import Nodetype

from mimic_ros.geometry.time import SECOND
from mimic_ros.ros import cdr
from mimic_ros.ros.definitions import HEADER, TIME, Fields, parsed
from mimic_ros.ros.layout import Layout
from mimic_ros.ros.types import Bytes, Topic, definition

_COMMENT = re.compile(r"#.*")
_STAMP_FIELD = re.compile(
    r"^\s*(?:(?:\w+/)*Header[\[\]\d<=]*\s+\w+|(?:builtin_interfaces/(?:msg/)?Time|time)\s+stamp)\b",
    re.MULTILINE,
)
_FIRST_FIELD = re.compile(r"^\s*[\w/]\S*\s+\w+(?!\w|\s*=).*", re.MULTILINE)
_PARTS = re.compile(r"^=+\s*\nMSG: ", re.MULTILINE)
_SIZES = {"bool": 1, "byte": 1, "char": 1, "octet": 1}


class MessageStamps:
    """The stamps of a topic's type: those of its headers, and every other time that is named `stamp`."""

    def __init__(self, topic: Topic) -> None:
        self._topic, schema = topic, definition(topic)
        own, *others = _PARTS.split(_COMMENT.sub("", schema.text))
        others = [
            part for part in others if not part.partition("\n")[0].strip().endswith("/Header")
        ]
        first = _FIRST_FIELD.search(own)
        is_idl = schema.encoding == "ros2idl"
        self.leading = bool(
            first and "[" not in first[0].split()[0] and _STAMP_FIELD.match(first[0])
        )
        if is_idl and self._fields:
            name, form = next(iter(self._fields[topic.type][1]), ("", (Nodetype.BASE, "")))
            self.leading = form == (Nodetype.NAME, HEADER) or (name, form[1]) == ("stamp", TIME)
        # Whether the leading one is the only one, so that no message need be walked.
        count = len(_STAMP_FIELD.findall("\n".join([own, *others])))
        self.plain = not is_idl and count <= (1 if self.leading else 0)
        self.defined = bool(schema.text)

    @cached_property
    def _fields(self) -> Fields | None:
        return parsed(self._topic.type, definition(self._topic))

    def moved(self, data: Bytes, move: Callable[[int], int]) -> Bytes:
        """The message with each stamp mapped. 0 means "no stamp", and stays."""
        if data[:2] != cdr.LITTLE_ENDIAN:
            return data
        offsets = (
            [cdr.PREAMBLE] if self.leading and len(data) >= cdr.PREAMBLE + cdr.TIME.size else []
        )
        if not self.plain and self._fields:
            with suppress(struct.error):
                offsets = list(_walk(self._fields, self._topic.type, Layout(data)))
        result = bytearray(data) if offsets else data
        for offset in offsets:
            seconds, nanoseconds = cdr.TIME.unpack_from(data, offset)
            if stamp := seconds * SECOND + nanoseconds:
                with suppress(struct.error):  # A stamp on another clock may not fit once moved.
                    cdr.TIME.pack_into(result, offset, *divmod(move(stamp), SECOND))
        return bytes(result) if offsets else data


def _walk(fields: Fields, kind: str, layout: Layout) -> Iterator[int]:
    for name, form in fields[kind][1]:
        if name == "stamp" and form == (Nodetype.NAME, TIME):
            yield layout.field(cdr.TIME.size, 4)
        else:
            yield from _walk_field(fields, form, layout)
    if not fields[kind][1]:
        layout.field(1)  # An empty message holds one byte.


def _walk_field(fields: Fields, form: Any, layout: Layout, count: int = 1) -> Iterator[int]:
    node, detail = form
    if node in (Nodetype.ARRAY, Nodetype.SEQUENCE):
        count = detail[1] if node == Nodetype.ARRAY else layout.constant("I")
        yield from _walk_field(fields, detail[0], layout, count) if count else ()
    elif node == Nodetype.BASE and detail[0] != "string":
        if not (size := _SIZES.get(detail[0]) or int(re.sub(r"\D", "", detail[0]) or 0) // 8):
            raise struct.error(f"{detail[0]} has no fixed size")
        layout.field(size * count, size)
    else:
        for _ in range(count):
            if node == Nodetype.NAME:
                yield from _walk(fields, detail, layout)
            else:
                layout.text()
