"""Loads the code under test into this process."""

from __future__ import annotations

import os
import sys
from functools import cached_property
from types import CodeType, FunctionType, ModuleType
from typing import TYPE_CHECKING, Any

from ..channel.values import value_base

if TYPE_CHECKING:
    from ..contract import Layout

# The name of a candidate that has none of its own.
UNNAMED = "solution"


class Code:
    """One source text, or the modules in the working folder."""

    def __init__(self, layout: Layout, source: bytes) -> None:
        self.modules: list[str] = layout["modules"]
        self._roots = [os.path.abspath(root) for root in layout["roots"]]
        self._own_entry: str = layout["entry"]
        # The module that bare names are looked for in, if there is an obvious one.
        self.main: str = layout["main"]
        self._source = None if layout["named"] else source.decode().removeprefix("\ufeff")
        self._prelude = layout.get("prelude", "")
        self._entry = ""
        self._loaded: set[str] = set()
        sys.path[:0] = self._roots
        if sys.version_info >= (3, 14) and (b"multiprocessing" in source or b"ProcessPool" in source):
            _fork_by_default()

    def compile_program(self) -> CodeType:
        if self._source is not None:
            return compile(self._source, f"{UNNAMED}.py", "exec", dont_inherit=True)
        for root in self._roots:
            for name in (f"{self.main}.py", f"{self.main}/__main__.py", "__main__.py"):
                if os.path.isfile(path := os.path.join(root, name)):
                    with open(path, "rb") as file:
                        return compile(file.read(), name, "exec", dont_inherit=True)
        raise ImportError("the code has no main.py, and more than one module")

    @cached_property
    def prelude_names(self) -> dict[str, Any]:
        """What the code finds defined when it starts."""
        names: dict[str, Any] = {"__name__": UNNAMED}
        if self._prelude:
            exec(compile(self._prelude, "<prelude>", "exec", dont_inherit=True), names)
        del names["__name__"]
        return names

    def load(self, name: str) -> ModuleType | None:
        """Import one of the code's modules. None if it has no such module."""
        top = name.partition(".")[0]
        if top not in self.modules:
            return None
        if top not in self._loaded:
            self._loaded.add(top)
            self._claim(top)
        if self._source is not None:
            return sys.modules.get(name)
        try:
            __import__(name)
        except ModuleNotFoundError as error:
            if not f"{name}.".startswith(f"{error.name}."):
                raise
            return None
        return self._alias(sys.modules[name])

    def _claim(self, top: str) -> None:
        if self._source is not None:
            module = sys.modules[UNNAMED] = ModuleType(UNNAMED)
            module.__file__ = os.path.abspath(f"{UNNAMED}.py")
            vars(module).update(self.prelude_names)
            exec(self.compile_program(), vars(module))
            self._alias(module)
        elif top in sys.modules and not str(getattr(sys.modules[top], "__file__", "")).startswith(
            os.getcwd()
        ):
            # What the warm parent has imported must not stand in for the code.
            for name in [name for name in sys.modules if name.partition(".")[0] == top]:
                del sys.modules[name]

    def _alias(self, module: ModuleType) -> ModuleType:
        if self._entry and self._own_entry and self._own_entry in vars(module):
            vars(module)[self._entry] = vars(module)[self._own_entry]
        return module

    def open(self, entry: str) -> tuple[object, ...]:
        """Load the main module, where there is one, and look up the tests' name for the entry point."""
        self._entry = entry
        if self.main:
            self.load(self.main)
        return self.lookup(entry) if entry else ()

    def lookup(self, name: str) -> tuple[object, ...]:
        """Find a bare name: a tuple of its value, or an empty one."""
        for module in [self.main] if self.main else self.modules:
            namespace = vars(self.load(module))
            if name in namespace:
                return (namespace[name],)
        return ()

    def twins(self, *names: str) -> dict[str, type]:
        """Find the code's own copies of classes that the task's text defines."""
        found = {name: value for name in names for value in self.lookup(name) if isinstance(value, type)}
        return {name: cls for name, cls in found.items() if cls.__name__ == name and not value_base(cls)}

    def defines(self, *names: str) -> tuple[str, ...]:
        return tuple(name for name in names if self.main and self.lookup(name))

    def infer_entry(self) -> tuple[str, ...]:
        """List what the entry point might be: the public definitions that no other one uses."""
        if self._own_entry:
            return (self._own_entry,)
        namespace = vars(self.load(self.main)) if self.main else {}
        own = {
            name: value
            for name, value in namespace.items()
            if callable(value) and str(getattr(value, "__module__", "")).partition(".")[0] == self.main
        }
        public = [name for name in own if not name.startswith(("_", "test_")) and name != "main"]
        used = {used for name in public for used in _names_used(own[name]) if used != name}
        roots = [name for name in public if name not in used] or public or list(own)
        functions = [name for name in roots if not isinstance(own[name], type)]
        return tuple(functions or roots)


def _fork_by_default() -> None:
    """From Python 3.14 a pool's workers import the code afresh, which they can't where it is no file."""
    import multiprocessing

    # Setting the method outright would keep the code from setting its own.
    context: Any = vars(multiprocessing.context)["_default_context"]
    context._default_context = multiprocessing.get_context("fork")


def call(function: Any, /, *arguments: object, **keywords: object) -> object:
    """Call the code from a frame that holds nothing else, in one cell as in two."""
    return function(*arguments, **keywords)


def names_in(code: CodeType) -> set[str]:
    """List the global names and attributes that a code object, or any within it, mentions."""
    names = set(code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names |= names_in(constant)
    return names


def _names_used(definition: Any) -> set[str]:
    members = vars(definition).values() if isinstance(definition, type) else [definition]
    functions = (getattr(member, "__wrapped__", member) for member in members)
    return {name for f in functions if isinstance(f, FunctionType) for name in names_in(f.__code__)}
