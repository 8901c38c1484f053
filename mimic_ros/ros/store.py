"""rosbags' type store, which here writes a type's code only when that is first used.

By itself it compiles 13 functions for each type, which takes longer than converting a short scene.
"""

from functools import cached_property
from typing import Any

from rosbags.serde.cdr import generate_deserialize_cdr, generate_getsize_cdr, generate_serialize_cdr
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.base import normalize_fieldname
from rosbags.typesys.store import Typestore


class LazyStore(Typestore):
    """Humble's types, which are the same on the wire in every later release."""

    def __init__(self) -> None:
        super().__init__()
        self.plain = get_typestore(Stores.ROS2_HUMBLE)
        self.types, self.fielddefs = self.plain.types, self.plain.fielddefs
        self._codecs: dict[str, _Codec] = {}

    def get_msgdef(self, typename: str) -> Any:
        """A type's functions."""
        if typename not in self._codecs:
            self._codecs[typename] = _Codec(self, typename)
        return self._codecs[typename]


class _Codec:
    def __init__(self, store: LazyStore, kind: str) -> None:
        self._store, self._kind, self.cls = store, kind, store.types[kind]
        self.fields = [(normalize_fieldname(name), form) for name, form in store.fielddefs[kind][1]]
        self.getsize_cdr, self.size_cdr = generate_getsize_cdr(self.fields, store)

    @cached_property
    def serialize_cdr_le(self) -> Any:
        return generate_serialize_cdr(self.fields, self._store, "le")

    @cached_property
    def deserialize_cdr_le(self) -> Any:
        return generate_deserialize_cdr(self.fields, self._store, "le")

    def __getattr__(self, name: str) -> Any:
        # Big-endian and ROS 1.
        setattr(self, name, found := getattr(self._store.plain.get_msgdef(self._kind), name))
        return found
