"""Reads loose data into msgspec structs, and reports every fault with its place.

msgspec itself stops at the first fault and knows no forgiving spellings. The input may be
mappings, or any objects that have the struct's attribute names.
"""

import math
import os
import reprlib
from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import msgspec
import numpy as np
from msgspec import inspect

from mimic_ros.util.errors import Fault, suggestion

T = TypeVar("T")
Reader = Callable[[Any, str, list[Fault]], Any]

_RAW_NULL = msgspec.Raw(b"null")
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class UnfitError(Exception):
    """A value does not fit its attribute. The message says why and what would fit."""


def read_struct(kind: type[T], data: object, faults: list[Fault], place: str = "") -> T:
    """`data` as a `kind`. A faulty value becomes None or an empty list, so checks can go on.

    An attribute annotated `Meta(extra={"read": function})` is read by that function, and one
    with `Meta(extra={"alias": name})` is also found under that name.
    """
    return cast("T", _root_reader(kind)(data, place, faults))  # type: ignore[arg-type]


@cache
def _root_reader(kind: type) -> Reader:
    return _reader(inspect.type_info(kind))


def extra(info: inspect.Type, key: str) -> Any:
    """What an annotation's `Meta(extra=...)` holds for `key`, or None."""
    return (info.extra or {}).get(key) if isinstance(info, inspect.Metadata) else None


def _reader(info: inspect.Type) -> Reader:
    if isinstance(info, inspect.Metadata):
        custom = extra(info, "read")
        return _guarded(custom) if custom else _reader(info.type)
    if isinstance(info, inspect.StructType):
        return _struct_reader(info)
    if isinstance(info, inspect.ListType):
        return _list_reader(_reader(info.item_type))
    if isinstance(info, inspect.DictType):
        return _dict_reader(
            _reader(info.value_type),
            {} if isinstance(info.value_type, inspect.StructType) else None,
        )
    if isinstance(info, inspect.UnionType):
        (only,) = (each for each in info.types if not isinstance(each, inspect.NoneType))
        return _reader(only)
    return _guarded(_scalar_reader(info))


def _guarded(convert: Callable[[Any], Any]) -> Reader:
    def read(value: object, place: str, faults: list[Fault]) -> Any:
        try:
            return convert(value)
        except UnfitError as error:
            faults.append(Fault(place, str(error)))
            return None

    return read


def _struct_reader(info: inspect.StructType) -> Reader:
    fields = [
        (field.name, extra(field.type, "alias"), field.required, _reader(field.type))
        for field in info.fields
    ]
    names = [name for name, *_ in fields]
    known = {*names, *(alias for _, alias, *_ in fields if alias), "$schema"}

    def read(data: Any, place: str, faults: list[Fault]) -> Any:
        prefix = f"{place}." if place else ""
        get: Callable[[Any, str, Any], Any] = getattr
        meant = ""
        if isinstance(data, Mapping):
            get = type(data).get
            for key in (key for key in data if key not in known):
                hint = suggestion(str(key), names)
                meant += hint
                faults.append(Fault(f"{prefix}{key}", f"is not a known key; {hint}"))
        elif isinstance(data, str | int | float | list | tuple | None):
            faults.append(Fault(place, expected(f"a group with {', '.join(names[:3])}", data)))
            return read({}, place, [])
        values = {}
        for name, alias, required, reader in fields:
            value = get(data, name, None)
            if type(value) is msgspec.Raw and value == _RAW_NULL:
                value = None
            if alias and (other := get(data, alias, None)) is not None:
                if value is not None and value != other:
                    faults.append(Fault(prefix + name, f"contradicts {alias}; keep one of them"))
                value = other
            if value is not None:
                values[name] = reader(value, prefix + name, faults)
            elif required:
                if f"{name!r}?" not in meant:
                    faults.append(Fault(prefix + name, "is missing; add it"))
                values[name] = reader(None, "", [])
        return info.cls(**values)

    return read


def _list_reader(item: Reader) -> Reader:
    def read(data: Any, place: str, faults: list[Fault]) -> Any:
        if isinstance(data, str | Mapping) or not hasattr(data, "__iter__"):
            faults.append(Fault(place, expected("a list", data)))
            return []
        return [item(value, f"{place}[{index}]", faults) for index, value in enumerate(data)]

    return read


def _dict_reader(item: Reader, empty: object) -> Reader:
    def read(data: Any, place: str, faults: list[Fault]) -> Any:
        if not isinstance(data, Mapping):
            faults.append(Fault(place, expected("a group of `name: value` entries", data)))
            return {}
        return {
            str(key): item(empty if value is None else value, f"{place}.{key}", faults)
            for key, value in data.items()
        }

    return read


def _scalar_reader(info: inspect.Type) -> Callable[[Any], Any]:
    if isinstance(info, inspect.FloatType | inspect.IntType):
        return lambda value: _number(value, info)
    if isinstance(info, inspect.LiteralType):
        choices = {_plain(str(choice)): str(choice) for choice in info.values}
        return lambda value: _choice(value, choices)
    readers: dict[type, Callable[[Any], Any]] = {
        inspect.BoolType: truth,
        inspect.StrType: text,
        inspect.AnyType: _json_value,
        inspect.CustomType: path_from,
    }
    return readers[type(info)]


def expected(wanted: str, value: object) -> str:
    """The problem with a value of the wrong kind."""
    return f"is {'null' if value is None else reprlib.repr(value)}; write {wanted}"


def _number(value: Any, info: inspect.FloatType | inspect.IntType) -> float:
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise UnfitError(expected("a finite number", value))
    if isinstance(info, inspect.IntType):
        if not number.is_integer():
            raise UnfitError(expected("a whole number", value))
        # From the value itself, since a float holds only 53 bits.
        number = int(value) if str(value).lstrip("-").isdigit() else int(number)
    if info.gt is not None and number <= info.gt:
        raise UnfitError(expected(f"a number above {info.gt}", value))
    if info.ge is not None and number < info.ge:
        raise UnfitError(expected(f"at least {info.ge}", value))
    if info.le is not None and number > info.le:
        raise UnfitError(expected(f"at most {info.le}", value))
    return number


def _plain(word: str) -> str:
    return word.strip().lower().replace("-", "_").replace(" ", "_")


def _choice(value: object, choices: dict[str, str]) -> str:
    words = (value.value, value.name) if isinstance(value, Enum) else (value,)
    for word in words:
        if (choice := choices.get(_plain(str(word)))) is not None:
            return choice
    raise UnfitError(f"is {reprlib.repr(value)}; {suggestion(str(words[-1]), choices.values())}")


def one_of(value: object, choices: Iterable[str]) -> str:
    """The choice that `value` is, whatever its case."""
    return _choice(value, {_plain(choice): choice for choice in choices})


def truth(value: object) -> bool:
    """`value` as true or false, however that was typed."""
    if (found := _TRUTHS.get(str(value).strip().lower())) is None:
        raise UnfitError(expected("true or false", value))
    return found


def text(value: object) -> str:
    """`value` as text; a name may be typed as a number."""
    if isinstance(value, Enum):
        value = value.value
    if isinstance(value, bool) or not isinstance(value, str | int | np.integer):
        raise UnfitError(expected("text", value))
    try:
        return str(value).encode().decode()
    except UnicodeError:
        raise UnfitError(expected("valid Unicode", value)) from None


def path_from(value: object) -> Path:
    """`value` as the path of a file."""
    if isinstance(value, Path):
        return value
    if not isinstance(value, str | os.PathLike) or not value or "\0" in os.fspath(value):
        raise UnfitError(expected("the path of a file", value))
    return Path(value)


def _json_value(value: object) -> Any:
    try:
        plain = msgspec.to_builtins(value, enc_hook=_builtin, str_keys=True)
        carried = msgspec.json.decode(msgspec.json.encode(plain))
    except (TypeError, ValueError, RecursionError):
        raise UnfitError(expected("a value that JSON can hold", value)) from None
    if _holds_nan(plain):
        raise UnfitError(expected("finite numbers, since JSON has no others", value))
    return carried


def _builtin(value: Any) -> object:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else vars(value)


def _holds_nan(value: object) -> bool:
    if isinstance(value, dict | list | tuple):
        return any(map(_holds_nan, value.values() if isinstance(value, dict) else value))
    return isinstance(value, float) and not math.isfinite(value)
