"""The classes whose instances cross by value. Those outside `builtins` are imported when first met."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from types import MappingProxyType
from typing import Any

from .containers import CONTAINERS, Container, pairs, read_dict


class Value:
    """How one kind of immutable value is taken apart and put together."""

    def __init__(self, tag: str, parts: Callable[[Any], list[Any]], build: Callable[..., Any]) -> None:
        self.tag = tag
        self.parts = parts
        # Takes the class to make, the built-in class under it, and the parts.
        self.build = build


Kind = Container | Value


def construct(cls: Any, base: Any, *parts: Any) -> Any:
    """Make an instance of `cls` with the constructor of its built-in class."""
    return base.__new__(cls, *parts)


def _collect(cls: Any, base: Any, *items: Any) -> Any:
    return base.__new__(cls, items)


def _read_float(cls: Any, base: Any, text: str) -> Any:
    return math.nan if text == "math.nan" and cls is float else base.__new__(cls, str.lower(text))


def _float_parts(value: float) -> list[Any]:
    # Containers compare by identity first, so it matters which NaN this is.
    return ["math.nan" if value is math.nan else float.__repr__(value)]


def _flat(items: Any) -> list[Any]:
    return read_dict(dict(items))


_KEYS = Value("keys", list, lambda cls, base, *keys: dict.fromkeys(keys).keys())
_VALUES = Value("values", list, lambda cls, base, *values: dict(enumerate(values)).values())
_ITEMS = Value("items", _flat, lambda cls, base, *items: dict(pairs(list(items))).items())

BY_CLASS: dict[type, Kind] = {
    int: Value("int", lambda v: [hex(v)], lambda cls, base, text: base.__new__(cls, text, 16)),
    float: Value("float", _float_parts, _read_float),
    str: Value(
        "str", lambda v: [str.__str__(v)], lambda cls, base, text: base.__new__(cls, str.__str__(text))
    ),
    bytes: Value(
        "bytes", lambda v: [str(v, "latin-1")], lambda cls, base, text: base.__new__(cls, text, "latin-1")
    ),
    complex: Value("complex", lambda v: [v.real, v.imag], construct),
    tuple: Value("tuple", lambda v: list(tuple.__iter__(v)), _collect),
    frozenset: Value("frozenset", lambda v: list(frozenset.__iter__(v)), _collect),
    range: Value("range", lambda v: [v.start, v.stop, v.step], construct),
    slice: Value("slice", lambda v: [v.start, v.stop, v.step], construct),
    type(...): Value("ellipsis", lambda v: [], construct),
    type(NotImplemented): Value("NotImplemented", lambda v: [], construct),
    MappingProxyType: Value("mappingproxy", _flat, lambda cls, base, *items: base(dict(pairs(list(items))))),
    **CONTAINERS,
}
for _mapping in (cls() for cls in CONTAINERS if cls.__name__ in ("dict", "OrderedDict")):
    BY_CLASS[type(_mapping.keys())] = _KEYS
    BY_CLASS[type(_mapping.values())] = _VALUES
    BY_CLASS[type(_mapping.items())] = _ITEMS

BY_TAG: dict[str, tuple[Any, Kind]] = {kind.tag: (cls, kind) for cls, kind in BY_CLASS.items()}

# Modules that define more such classes. Their tags begin with the module's name and a dot.
_LIBRARIES = frozenset(
    ["array", "datetime", "decimal", "fractions", "numpy", "pandas", "pathlib", "re", "uuid", "zoneinfo"]
)
_loaded: set[str] = set()


def _load(library: str) -> None:
    from . import library_values

    _loaded.add(library)
    for cls, kind in library_values.kinds(library).items():
        BY_CLASS[cls] = kind
        BY_TAG[kind.tag] = (cls, kind)


def kind_of(cls: type) -> Kind | None:
    """Say how instances of exactly this class cross by value, if they do."""
    if cls not in BY_CLASS:
        library = str(getattr(cls, "__module__", "")).partition(".")[0]
        if library in _LIBRARIES and library not in _loaded and library in sys.modules:
            _load(library)
    return BY_CLASS.get(cls)


def kind_named(tag: str) -> tuple[Any, Kind]:
    """Find a tag's class and kind, or raise `KeyError`."""
    if tag not in BY_TAG:
        library = tag.partition(".")[0]
        if library in _LIBRARIES and library not in _loaded:
            _load(library)
    return BY_TAG[tag]


def value_base(cls: type) -> type | None:
    """Find the nearest class in the ancestry of `cls` whose instances cross by value."""
    return next((base for base in cls.__mro__ if kind_of(base)), None)
