"""Notices changes to the runners, the assertions and the tests' own functions."""

from __future__ import annotations

import sys
from collections.abc import Collection, Iterator
from operator import is_
from types import FunctionType, ModuleType
from typing import Any

from .origins import CODE, LIBRARY, TESTS, Origins

_RUNNERS = ("builtins", "unittest", "doctest", "pytest", "_pytest", "pluggy", "assay_cell")
# Programs replace these for honest ends, and no verdict depends on them.
_FREE = frozenset(["print", "input", "open", "_", "stdin", "stdout", "stderr"])


class Integrity:
    """`used` holds every name and attribute in the tests, and `patched` those that they may replace."""

    def __init__(self, origins: Origins, used: Collection[str], patched: Collection[str]) -> None:
        self._origins = origins
        self._used, self._patched = set(used), set(patched)
        self._watched: dict[int, tuple[Any, dict[str, object]]] = {}

    def watch_runners(self) -> None:
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] in _RUNNERS and type(module) is ModuleType:
                self.watch(module)

    def watch(self, owner: Any) -> None:
        """Remember a module or a class as it is now, with the classes that a module defines."""
        if id(owner) in self._watched:
            return
        self._watched[id(owner)] = owner, dict(vars(owner))
        if type(owner) is ModuleType and owner.__name__ != "builtins":
            for value in list(vars(owner).values()):
                if issubclass(type(value), type) and value.__module__ == owner.__name__:
                    self.watch(value)

    def find_change(self, only: object = None) -> str:
        """Name something watched that was replaced, other than by the tests or a plugin."""
        return next(self.changes(only), "")

    def changes(self, only: object = None) -> Iterator[str]:
        for owner, before in (
            [self._watched[id(only)]] if id(only) in self._watched else self._watched.values()
        ):
            now = vars(owner)
            if len(now) == len(before) and all(map(is_, now.values(), before.values())):
                continue
            for name in sorted(before.keys() | now.keys(), key=str):
                if before.get(name) is not now.get(name) and self._is_tampering(owner, name, before):
                    yield f"{owner.__name__}.{name}"

    def _is_tampering(self, owner: Any, name: str, before: dict[str, object]) -> bool:
        old, new, origins = before.get(name), vars(owner).get(name), self._origins
        is_module = type(owner) is ModuleType
        is_runner = (owner.__name__ if is_module else owner.__module__).partition(".")[0] in _RUNNERS
        if name in _FREE or (name in self._patched and not (is_runner and origins.of(new) == CODE)):
            return False
        if name not in before:
            # A new attribute of a class hides one that it inherits, or marks it as skipped.
            hides = not is_module and (is_runner or name.startswith(("assert", "test", "run", "__call")))
            return name.startswith("__unittest_") or (hides and origins.of(new) == CODE)
        if not callable(old) and type(old) not in (classmethod, staticmethod, property):
            return False
        if origins.of(old) == TESTS and type(old) is FunctionType:
            return origins.of(new) != TESTS and name.startswith(("test", "check", "assert", "setUp"))
        if not is_runner and (name not in self._used or origins.of(old) in (CODE, TESTS)):
            return False
        is_moved = any(new is other for other in before.values())
        # A runner sets and clears hooks of its own as it goes.
        is_cleared = new is None and name.startswith("_")
        return not is_cleared and (is_moved or origins.of(new) not in (TESTS, LIBRARY))

    def find_planted(self, imports: Collection[str]) -> str:
        """Name a function of the code's that stands in a library of the tests, however late it loaded."""
        return next((f"{owner.__name__}.{name}" for owner, name in self.planted(imports)), "")

    def planted(self, imports: Collection[str]) -> Iterator[tuple[Any, str]]:
        libraries = [sys.modules.get(name) for name in imports if name != "sys"]
        for library in libraries:
            if (
                type(library) is ModuleType
                and self._origins.of_file(vars(library).get("__file__") or "") != CODE
            ):
                for owner, name, value in self._reach(library, 3):
                    if self._origins.is_code(value) and name not in self._patched:
                        yield owner, name

    def _reach(self, owner: Any, depth: int) -> Iterator[tuple[Any, str, object]]:
        if self._origins.of_file(str(vars(owner).get("__file__"))) in (CODE, TESTS):
            return
        for name in self._used & vars(owner).keys() - _FREE:
            value = vars(owner)[name]
            if type(value) is FunctionType:
                yield owner, name, value
            elif depth and (type(value) is ModuleType or self._origins.of(value) == LIBRARY):
                yield from self._reach(value, depth - 1) if hasattr(value, "__dict__") else ()
