"""Mutable values. Each crosses as an empty shell whose contents follow, and follow again on change.

Contents are read and written through the built-in class, never through a subclass's overrides.
"""

from __future__ import annotations

from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable
from operator import is_
from types import SimpleNamespace
from typing import Any


def _identical(before: list[Any], after: list[Any]) -> bool:
    return len(before) == len(after) and all(map(is_, before, after))


class Container:
    """How one kind of mutable value is made, read and written."""

    def __init__(
        self,
        tag: str,
        read: Callable[[Any], list[Any]],
        write: Callable[[Any, list[Any]], None],
        *,
        shell: Callable[..., Any] = lambda cls, base: base.__new__(cls),
        fixed: Callable[[Any], list[Any]] = lambda value: [],
        unchanged: Callable[[list[Any], list[Any]], bool] = _identical,
        hashes: bool = False,
    ) -> None:
        self.tag = tag
        self.read = read
        self.write = write
        # Makes an empty value from its class, its built-in class and the scalars that `fixed` gave.
        self.shell = shell
        self.fixed = fixed
        self.unchanged = unchanged
        # Writing hashes the contents, so they must be whole by then.
        self.hashes = hashes


def _write_list(value: list[Any], items: list[Any]) -> None:
    list.__setitem__(value, slice(None), items)


def _write_set(value: set[Any], items: list[Any]) -> None:
    set.clear(value)
    set.update(value, items)


def pairs(items: list[Any]) -> zip[tuple[Any, Any]]:
    half = len(items) // 2
    return zip(items[:half], items[half:], strict=True)


def read_dict(value: dict[Any, Any]) -> list[Any]:
    return [*dict.keys(value), *dict.values(value)]


def _write_dict(value: dict[Any, Any], items: list[Any]) -> None:
    dict.clear(value)
    dict.update(value, pairs(items))


def _read_ordered(value: OrderedDict[Any, Any]) -> list[Any]:
    keys = list(OrderedDict.__iter__(value))
    return keys + [dict.__getitem__(value, key) for key in keys]


def _write_ordered(value: OrderedDict[Any, Any], items: list[Any]) -> None:
    OrderedDict.clear(value)
    for key, item in pairs(items):
        OrderedDict.__setitem__(value, key, item)


def _write_default(value: defaultdict[Any, Any], items: list[Any]) -> None:
    object.__setattr__(value, "default_factory", items[0])
    _write_dict(value, items[1:])


def _deque_shell(cls: Any, base: Any, maxlen: int | None) -> Any:
    value = base.__new__(cls)
    base.__init__(value, (), maxlen)
    return value


def _write_deque(value: deque[Any], items: list[Any]) -> None:
    deque.clear(value)
    deque.extend(value, items)


def _write_bytearray(value: bytearray, items: list[Any]) -> None:
    bytearray.__setitem__(value, slice(None), items[0].encode("latin-1"))


def _slots(cls: type) -> list[str]:
    return [name for name in dir(cls) if type(getattr(cls, name, None)).__name__ == "member_descriptor"]


def _read_state(value: object) -> list[Any]:
    state = dict(getattr(value, "__dict__", ()))
    if hasattr(value, "__slots__"):
        state.update((name, getattr(value, name)) for name in _slots(type(value)) if hasattr(value, name))
    return read_dict(state)


def write_attributes(value: object, items: list[Any]) -> None:
    """Set instance attributes, but for those that would stand in for a method or a property."""
    cls = type(value)
    for name, item in pairs(items):
        inherited = getattr(cls, name, None)
        is_code = callable(inherited) or isinstance(inherited, property)
        if not is_code and not name.startswith("__"):
            object.__setattr__(value, name, item)


def _write_state(value: object, items: list[Any]) -> None:
    getattr(value, "__dict__", {}).clear()
    write_attributes(value, items)


# An instance of a class that the task's own text defines, so that both cells have the class.
TWIN = Container("twin", _read_state, _write_state)

CONTAINERS: dict[type, Container] = {
    list: Container("list", list.copy, _write_list),
    dict: Container("dict", read_dict, _write_dict, hashes=True),
    set: Container("set", lambda value: list(set.__iter__(value)), _write_set, hashes=True),
    Counter: Container("Counter", read_dict, _write_dict, hashes=True),
    OrderedDict: Container("OrderedDict", _read_ordered, _write_ordered, hashes=True),
    defaultdict: Container(
        "defaultdict", lambda value: [value.default_factory, *read_dict(value)], _write_default, hashes=True
    ),
    deque: Container(
        "deque",
        lambda value: list(deque.__iter__(value)),
        _write_deque,
        shell=_deque_shell,
        fixed=lambda value: [value.maxlen],
    ),
    bytearray: Container(
        "bytearray", lambda value: [str(value, "latin-1")], _write_bytearray, unchanged=list.__eq__
    ),
    SimpleNamespace: Container("SimpleNamespace", _read_state, _write_state),
}
