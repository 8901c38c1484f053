"""The definitions of types that come with a bag. They are someone else's text, and may be anything."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from rosbags.interfaces import Nodetype

from mimic_ros.ros.types import Schema, Topic, is_known, typestore

if TYPE_CHECKING:
    from rosbags.typesys.store import Typestore

TYPE_NAME = re.compile(r"[A-Za-z]\w*/(msg|srv|action)/[A-Za-z]\w*", re.ASCII)
HEADER, TIME = "std_msgs/msg/Header", "builtin_interfaces/msg/Time"
_LONGEST = 200_000  # Characters. The longest that drivers write have a tenth of that.
_DEEPEST = 32
_MOST_FIELDS = 100_000  # With every nested type written out.
Fields = dict[str, Any]  # By type: its constants and its fields, as rosbags parses them.


@lru_cache(maxsize=1024)
def parsed(kind: str, schema: Schema) -> Fields | None:
    """A type and all that it holds; None if its definition is missing, broken or beyond the limits."""
    from rosbags.typesys import get_types_from_idl, get_types_from_msg

    if not TYPE_NAME.fullmatch(kind) or not 0 < len(schema.text) <= _LONGEST:
        return None
    try:
        fields: Fields = {
            name: typestore(HEADER).fielddefs[name]
            for name in (TIME, "builtin_interfaces/msg/Duration")
        }
        if schema.encoding == "ros2idl":
            for part in re.split(r"^=+\nIDL: .*\n", schema.text, flags=re.MULTILINE):
                fields |= get_types_from_idl(part) if part.strip() else {}
        else:
            fields |= get_types_from_msg(schema.text, kind)
        fields[HEADER] = typestore(HEADER).fielddefs[HEADER]  # ROS 1's has a `seq`.
        _count_fields(fields, kind, 0, {})
    except Exception:  # The parser fails in many ways, RecursionError among them.
        return None
    return fields


def _count_fields(fields: Fields, kind: str, depth: int, counted: dict[str, int]) -> int:
    """Raises for a type that lacks a part, holds itself, or would take for ever to walk."""
    if kind not in counted:
        nested = [name for _, form in fields[kind][1] if (name := type_in(form))]
        if depth > _DEEPEST:
            raise ValueError(kind)
        counted[kind] = len(fields[kind][1]) + sum(
            _count_fields(fields, each, depth + 1, counted) for each in nested
        )
        if counted[kind] > _MOST_FIELDS:
            raise ValueError(kind)
    return counted[kind]


def type_in(form: Any) -> str | None:
    """The message type of a field or of its elements; None for numbers and strings."""
    node, detail = form
    if node == Nodetype.BASE:
        return None
    return str(detail) if node == Nodetype.NAME else type_in(detail[0])


class Ros1Type(NamedTuple):
    """A store that converts a ROS 1 type. `schema` is None if the type is as in ROS 2."""

    store: "Typestore"
    schema: Schema | None


@lru_cache(maxsize=1024)
def ros1_type(kind: str, text: str) -> Ros1Type | None:
    """None if the type is not known and its definition cannot be used."""
    fields, usual = parsed(kind, Schema(text)), typestore(kind)
    if kind in usual.fielddefs and (fields is None or _same(fields, usual.fielddefs, kind)):
        return Ros1Type(usual, None)
    if fields is None:
        return None
    if (store := _store_of(kind, fields)) is None:
        return None
    return Ros1Type(store, Schema(store.generate_msgdef(kind, ros_version=2)[0]))


def store_for(topic: Topic) -> "Typestore | None":
    """One that decodes a topic's CDR, by its own definition or else by ours."""
    if topic.schema and (fields := parsed(topic.type, topic.schema)):
        return _store_of(topic.type, fields)
    return typestore(topic.type) if is_known(topic.type) else None


def _store_of(kind: str, fields: Fields) -> "Typestore | None":
    from rosbags.typesys import Stores, get_typestore

    try:
        store = get_typestore(Stores.EMPTY)
        # rosbags turns definitions into code, so no constant's text may reach that.
        store.register({name: ([], each[1]) for name, each in fields.items()})
        store.get_msgdef(kind)
        store.fielddefs |= fields
        store.generate_msgdef(kind, ros_version=2)
    except Exception:  # As in `parsed`.
        return None
    return store


def _same(theirs: Fields, ours: Fields, kind: str) -> bool:
    if kind not in ours or len(theirs[kind][1]) != len(ours[kind][1]):
        return False
    return all(
        name.lower() == own_name
        and form == own_form
        and (not (nested := type_in(form)) or _same(theirs, ours, nested))
        for (name, form), (own_name, own_form) in zip(theirs[kind][1], ours[kind][1], strict=True)
    )
