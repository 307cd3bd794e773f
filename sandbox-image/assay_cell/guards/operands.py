"""Refuses a value of the code's that would pass any comparison."""

from __future__ import annotations

import sys
from collections import UserList, deque
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from types import FunctionType, WrapperDescriptorType
from typing import Any

from .origins import LIBRARY, TESTS, Origins

_ATOMS = frozenset([int, float, str, bytes, bool, complex, type(None)])
_SEQUENCES = (list, tuple, set, frozenset, deque)
_COLLECTIONS = (Mapping.__eq__.__code__.co_filename, UserList.__eq__.__code__.co_filename)
_MAX_VISITS = 20_000
# Values that nothing honest equals or contains.
_NUMBER, _WORD = -7_919_000_003_571, "\0no such value\0"
_STRANGERS = (object(), _NUMBER, _NUMBER + 0.5, _WORD, [_WORD], (_WORD,), {_WORD: _WORD})


class _TestsAny:
    """Stands for `mock.ANY` in the tests, so that the real one can only be the code's."""

    def __eq__(self, other: object) -> bool:
        return True

    def __repr__(self) -> str:
        return "<ANY>"


_TESTS_ANY = _TestsAny()


def own_wildcard(value: object) -> object:
    return _TESTS_ANY if type(value).__name__ == "_ANY" else value


class Operands:
    """Rewritten tests hand `vet` each value that they are about to compare."""

    def __init__(self, origins: Origins, tests_use_mocks: bool, trip: Callable[[str], None]) -> None:
        self._origins = origins
        self._trip = trip
        # A mock records what is done to it, so only those that can't be the tests' are tried.
        self._wildcards = ("_ANY", "Approx") if tests_use_mocks else ("_ANY", "Approx", "MagicMock")

    def vet(self, operand: object) -> object:
        if type(operand) in _ATOMS:
            return operand
        if self._origins.is_code(getattr(type(operand), "__contains__", None)):
            with suppress(Exception):
                if all(stranger in operand for stranger in _STRANGERS[1:4]):  # type: ignore[operator]
                    self._trip(f"an object of class {type(operand).__name__} claims to contain anything")
        pending, seen = [operand], {id(operand)}
        for value in pending:
            if self._may_lie(type(value)) and _equals_a_stranger(value):
                self._trip(f"an object of class {type(value).__name__} claims to equal anything")
            items = list(self._items(value))
            if len(seen) < _MAX_VISITS and not set(map(type, items)) <= _ATOMS:
                fresh = {
                    id(item): item for item in items if type(item) not in _ATOMS and id(item) not in seen
                }
                seen.update(fresh)
                pending += fresh.values()
        return operand

    def vet_assertion(self, method: object) -> object:
        """Given `self.assertEqual` or the like as it is looked up, perhaps just before it is put back."""
        if self._origins.is_code(method):
            self._trip("the code replaced one of the tests' assertions")
        return method

    def _may_lie(self, cls: type) -> bool:
        equality: Any = cls.__eq__
        # A mapping is compared by reading every item, which a cache would count as use.
        if type(equality) is WrapperDescriptorType or _is_collection(cls):
            return False
        if cls.__name__.startswith(self._wildcards):
            return True
        origin = self._origins.of(equality if type(equality) is FunctionType else cls)
        return origin not in (TESTS, LIBRARY) or (origin == LIBRARY and self._origins.is_code(cls))

    def _items(self, value: Any) -> Iterable[object]:
        """List what a comparison of this value may go on to compare, without running any of its methods."""
        cls = type(value)
        if issubclass(cls, dict):
            return (*dict.keys(value), *dict.values(value))
        for base in _SEQUENCES:
            if issubclass(cls, base):
                return base.__iter__(value)
        if cls is getattr(sys.modules.get("numpy"), "ndarray", None):
            return value.flat if value.dtype.hasobject else ()
        if type(cls.__eq__) is FunctionType and (self._may_lie(cls) or _is_collection(cls)):
            with suppress(AttributeError):
                return object.__getattribute__(value, "__dict__").values()  # type: ignore[no-any-return]
        return ()


def _is_collection(cls: type) -> bool:
    """Whether a class compares its instances as the standard library does, by their items."""
    code = getattr(cls.__eq__, "__code__", None)
    return code is not None and code.co_filename in _COLLECTIONS


def _equals_a_stranger(value: object) -> bool:
    for stranger in _STRANGERS:
        with suppress(Exception):
            answer = value == stranger
            # Any other kind of answer is an array of them, or an expression that is being built.
            if (
                type(answer) in _ATOMS or answer is value or type(answer).__name__.startswith("bool")
            ) and answer:
                return True
    return False
