"""Binds the names that tests use: built-ins and modules to the checker's own, the rest to the code."""

from __future__ import annotations

import builtins
import sys
from types import ModuleType
from typing import Any

from ..channel import ancestry, callers
from ..channel.errors import CannotCross, Interruption
from .planning.comparisons import OWN_WILDCARD, VET, VET_ASSERTION
from .subject import Subject

# Tests patch these, so they are looked up each time.
_PATCHED = ("open", "input", "print")
# The interpreter looks for these without `__missing__`, as when it pickles a method or an iterator.
_READ_DIRECTLY = ("__import__", "__build_class__", "getattr", "iter", "reversed")


def _unchanged(value: object) -> object:
    return value


class Names(dict[str, Any]):
    """Serves as `__builtins__` for the tests, so it is asked for every name that they don't define."""

    def __init__(self, subject: Subject, plan: dict[str, Any]) -> None:
        super().__init__({name: vars(builtins)[name] for name in _READ_DIRECTLY})
        if subject.is_remote:
            # Nothing of the code's can reach a comparison here unchecked, so the guards have no work.
            self.update(ancestry.CHECKS, **dict.fromkeys((VET, VET_ASSERTION, OWN_WILDCARD), _unchanged))
        self._subject = subject
        self._plan = plan
        self.entry: str = plan["entry"]
        # What the set-up code defined. Each test module starts with a copy.
        self.helpers: dict[str, Any] = {}
        # Set when a test uses a name that nobody defines.
        self.missed = False
        self._modules: list[ModuleType | None] = []

    def open(self) -> None:
        """Load the code, bind its entry point and run the set-up code."""
        subject, plan = self._subject, self._plan
        found = subject.load("open", self.entry)
        if self.entry:
            self[self.entry] = self._require(self.entry, found)
            subject.note(self[self.entry])
        elif plan["builtins"]:
            self._bind_builtins(subject.load("defines", *plan["builtins"]))
        if plan["setup"]:
            self.helpers = self.module("task")
            if plan["classes"]:
                exec(plan["classes"], self.helpers)
                self.helpers.update(subject.share({name: self.helpers[name] for name in plan["twins"]}))
            exec(plan["setup"], self.helpers)
            if self.entry:
                self.helpers[self.entry] = self[self.entry]

    def _bind_builtins(self, defined: tuple[str, ...]) -> None:
        for name in self._plan["builtins"]:
            if name in defined and self._plan["only_builtins"]:
                # The tests use no other name, so this one is the entry point.
                self[name] = self.require(name)
            elif name in defined:
                note = (
                    f"The code defines {name}, but a test that doesn't import it by name gets the built-in."
                )
                self._subject.caveats[note] = None

    def require(self, name: str) -> Any:
        return self._require(name, self._subject.load("lookup", name))

    def _require(self, name: str, found: object) -> Any:
        match found:
            case (value,):
                return value
        self._subject.interrupt(
            Interruption("E", "LOAD_ERROR", f"the code does not define {name}", "NameError")
        )

    def candidate(self) -> Any:
        """Find what to pass to `check`."""
        if self.entry:
            return self[self.entry]
        options = [str(name) for name in self._subject.load("infer_entry")]
        named = [name for name in options if name in self._plan["words"]] or options
        if len(named) > 1:
            message = f"check(candidate) could be for any of {', '.join(named[:8])}: name the entry point"
            self._subject.interrupt(Interruption("U", "BROKEN_TESTS", message))
        return self.require(named[0] if named else "a function")

    def module(self, name: str, path: str = "") -> dict[str, Any]:
        """Make a module for test code to run in, and return its namespace."""
        module = ModuleType(name)
        self.prepare(module)
        module.__file__ = path or f"{name}.py"
        # A module that is replaced must not be collected while its functions run.
        self._modules.append(sys.modules.get(name))
        sys.modules[name] = module
        return vars(module)

    def prepare(self, module: ModuleType) -> None:
        callers.mark(vars(module))
        vars(module).update(
            {k: v for k, v in self.helpers.items() if not k.startswith("__")}, __builtins__=self
        )

    def __missing__(self, name: str) -> Any:
        if name in vars(builtins):
            value = vars(builtins)[name]
            if name not in _PATCHED:
                self[name] = value
            return value
        found = () if name.startswith("__") else self._subject.load("lookup", name)
        if found:
            self._subject.note(found[0])
        value = self.vet(name, found[0]) if found else self._own_module(name)
        # A variable may be bound anew by the next call.
        if callable(value) or isinstance(value, ModuleType):
            self[name] = value
        return value

    def vet(self, name: str, value: Any) -> Any:
        """Given what the code binds a name to, say what the tests get. Modules are never the code's."""
        if issubclass(type(value), ModuleType):
            return self._import(name if name in sys.stdlib_module_names else value.__name__)
        is_data = not self._subject.is_foreign(value)
        is_real_class = isinstance(value, type) and is_data
        if name in sys.stdlib_module_names and name not in self._plan["called"] and not is_real_class:
            return value if is_data and name not in self._plan["dotted"] else self._import(name)
        return value

    def _own_module(self, name: str) -> ModuleType:
        if name not in sys.stdlib_module_names or name not in self._plan["dotted"]:
            self.missed = True
            raise KeyError(name)
        return self._import(name)

    def _import(self, name: str) -> ModuleType:
        if "__main__" in name:
            self._subject.interrupt(CannotCross(f"the tests use the code's module {name[:80]}"))
        __import__(name)
        return sys.modules[name]
