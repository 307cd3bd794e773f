"""Describes a class, so that the peer can build a mirror of it."""

from __future__ import annotations

import builtins
import sys
from collections import UserDict, UserList, UserString
from collections.abc import Mapping, Set
from enum import Enum
from types import FunctionType
from typing import TYPE_CHECKING, Any

from .errors import CannotCross
from .values import kind_of, value_base

if TYPE_CHECKING:
    from .objects import Objects

_BINARY = "add sub mul matmul truediv floordiv mod divmod pow lshift rshift and xor or"
COMPARISONS = frozenset(f"__{name}__" for name in ("eq", "ne", "lt", "le", "gt", "ge"))
BINARY = frozenset(f"__{prefix}{name}__" for name in _BINARY.split() for prefix in ("", "r", "i"))
_UNARY = "neg pos abs invert bool len int float complex index round trunc floor ceil"
UNARY = frozenset(f"__{name}__" for name in _UNARY.split())
_PROTOCOLS = """repr str format bytes fspath hash call iter next reversed contains getitem setitem delitem
missing enter exit await aiter anext aenter aexit get set delete set_name"""
# The special methods that a handle forwards.
SPECIAL = COMPARISONS | BINARY | UNARY | frozenset(f"__{name}__" for name in _PROTOCOLS.split())

# Standard equalities that are those of a plain value, and how to get that value.
_PLAIN_FORMS: dict[Any, Any] = {
    Mapping.__eq__: lambda value: dict(value.items()),
    Set.__eq__: set,
    UserDict.__eq__: dict,
    UserList.__eq__: list,
    UserString.__eq__: str,
    memoryview.__eq__: bytes,
}


def loaded(module: str, qualname: str) -> Any:
    """Find an object by name without importing anything or running any code. None if absent."""
    found: Any = sys.modules.get(module)
    if hasattr(type(found), "_assay_link"):
        return None
    for name in qualname.split(".") if qualname else ():
        found = getattr(found, "__dict__", {}).get(name)
    return found


def describe(objects: Objects, cls: type) -> list[Any]:
    """Encode a class. Those that both cells have go by name, and others in full the first time."""
    table = objects.link.table
    if kind := kind_of(cls):
        return ["class", "value", kind.tag]
    if getattr(builtins, cls.__name__, None) is cls and (cls is bool or issubclass(cls, BaseException)):
        return ["class", "builtin", cls.__name__]
    if objects.twins.get(cls.__name__) is cls:
        return ["class", "twin", cls.__name__]
    number = table.numbers.get(id(cls)) or table.exports.get(id(cls))
    if number:
        return ["class", "known", number]
    if "_assay_link" in vars(cls) or hasattr(type(cls), "_assay_mirror"):
        raise CannotCross(
            f"the class {cls.__name__} derives from one in the other cell, or was lost in a restart"
        )
    bases = [describe(objects, base) for base in cls.__bases__ if base is not object]
    doc = cls.__doc__ if type(cls.__doc__) is str else None
    names = [cls.__name__, cls.__qualname__, str(cls.__module__), doc]
    return ["class", "new", objects.export(cls), *names, bases, _methods(cls), _traits(cls), _fields(cls)]


def _methods(cls: type) -> list[str]:
    """List the special methods, and for a subclass of a built-in each method that it overrides."""
    base = value_base(cls)
    inherited = base.__mro__ if base else (object, BaseException)
    names: dict[str, None] = {}
    for ancestor in cls.__mro__:
        if ancestor not in inherited:
            for name, member in vars(ancestor).items():
                overrides = base and not name.startswith("__") and hasattr(base, name) and callable(member)
                if overrides or (name in SPECIAL and getattr(cls, name, None) is not None):
                    names[name] = None
    return list(names)


def _traits(cls: Any) -> list[str]:
    traits = []
    if cls.__hash__ is None:
        traits.append("unhashable")
    if issubclass(cls, Enum):
        traits.append("enum")
    if any("__instancecheck__" in vars(meta) for meta in cls.__class__.__mro__[:-2]):
        traits.append("abstract")
    if cls.__eq__ in _PLAIN_FORMS:
        traits.append("plain")
    parameters = getattr(cls, "__dataclass_params__", None)
    if parameters:
        traits.append("dataclass")
        if parameters.eq and cls.__eq__ is not object.__eq__:
            traits.append("fields")
            # Generated methods are compiled from a string.
            if not getattr(getattr(cls.__eq__, "__code__", None), "co_filename", "").startswith("<"):
                traits.append("own-equality")
        if parameters.order:
            traits.append("ordered")
    return traits + [f"compares-{name}" for name in _compared_types(cls)]


def _compared_types(cls: type) -> list[str]:
    """List the plain types that the class's comparisons name, and so may accept as operands."""
    names: set[str] = set()
    for method in (getattr(cls, name) for name in COMPARISONS):
        while type(method) is FunctionType:
            names.update(method.__code__.co_names)
            method = vars(method).get("__wrapped__")
    return [name for name in ("str", "bytes", "tuple", "list", "set", "dict") if name in names]


def _fields(cls: Any) -> list[str]:
    if issubclass(cls, tuple):
        return [name for name in vars(cls).get("_fields", ()) if type(name) is str]
    if hasattr(cls, "__dataclass_fields__"):
        return [field.name for field in sys.modules["dataclasses"].fields(cls)]
    return []


def comparable(value: Any) -> object:
    """Give the plain value that an object of a standard kind compares as."""
    cls: Any = type(value)
    if cls.__eq__ in _PLAIN_FORMS:
        return _PLAIN_FORMS[cls.__eq__](value)
    if isinstance(value, Enum):
        return value.name, value.value
    fields = sys.modules["dataclasses"].fields(value)
    return tuple(getattr(value, field.name) for field in fields if field.compare)
