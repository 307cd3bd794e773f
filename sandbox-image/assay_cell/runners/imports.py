"""Decides which of the tests' imports mean the code under test."""

from __future__ import annotations

import builtins
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import TYPE_CHECKING, Any

from .code import UNNAMED, names_in
from .names import Names
from .planning.plainness import LIBRARIES
from .subject import Subject

if TYPE_CHECKING:
    from ..contract import Layout

_RUNNERS = ("pytest", "_pytest", "unittest", "doctest", "conftest")
# A test runner acts on such names in a test module.
_HOOKS = ("test", "Test", "pytest", "setup", "setUp", "teardown", "tearDown", "load_tests", "collect_ignore")


def _is_own(name: str) -> bool:
    """Whether the checker has this module, in its libraries or among the tests' files."""
    if name in sys.stdlib_module_names or name in sys.modules:
        return True
    spec = PathFinder.find_spec(name)
    return spec is not None and spec.origin is not None


class Importer:
    """A finder for the code's modules, and an `__import__` for the tests' own files."""

    def __init__(self, subject: Subject, names: Names, layout: Layout, plan: dict[str, Any]) -> None:
        self._subject = subject
        self._names = names
        self._plan = plan
        self._main: str = layout["main"]
        self._modules: list[str] = layout["modules"]
        self._folder = os.getcwd() + os.sep
        self._original = builtins.__import__
        self._pending: dict[str, ModuleType] = {}
        # The checker's own module wins, unless it hides the only one of the code's that the tests import.
        self._hidden = {name for name in self._modules if name in plan["local"] or _is_own(name)}
        if not subject.is_remote:
            self._hidden = set(self._modules) & sys.modules.keys()
        imported = [name for name in plan["imports"] if name not in _RUNNERS]
        direct = [name for name in imported if name in self._modules and name not in self._hidden]
        self._shadows = (
            [] if direct else [name for name in imported if name in self._hidden and self._leads(name)]
        )
        self._aliases = []
        if self._main and not (layout["named"] and (direct or self._shadows)):
            unknown = [name for name in imported if name not in self._modules and name not in plan["local"]]
            self._aliases = [name for name in unknown if not _is_own(name) and name not in LIBRARIES]

    def _leads(self, name: str) -> bool:
        if name == self._main:
            return True
        return name not in sys.stdlib_module_names and UNNAMED not in self._modules

    def install(self) -> None:
        sys.meta_path.insert(0, self)
        builtins.__import__ = self._names["__import__"] = self._import

    def _find(self, name: str) -> ModuleType | None:
        """Load the module of the code's that an import of this name stands for."""
        parts = name.split(".")
        if parts[0] in self._aliases:
            inner = next((i for i, part in enumerate(parts) if part in self._modules), None)
            parts = [self._main, *parts[1:]] if inner is None else parts[inner:]
        module: ModuleType | None = self._subject.load("load", ".".join(parts))
        if module is None and name in self._plan["import_paths"] and name.partition(".")[0] in self._aliases:
            module = self._subject.load("load", self._main)
        return module if isinstance(module, ModuleType) else None

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        top = name.partition(".")[0]
        # In one cell, the code's own modules are found in the ordinary way.
        is_code = self._subject.is_remote and top in self._modules and top not in self._hidden
        module = self._find(name) if is_code or top in self._aliases else None
        if module is None:
            return None
        self._pending[name] = module
        return ModuleSpec(name, self)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, placeholder: ModuleType) -> None:
        module = sys.modules[placeholder.__name__] = self._pending.pop(placeholder.__name__)
        vars(module).setdefault("__path__", [])

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        if not globals or not self._is_test(globals):
            return self._original(name, globals, locals, fromlist, level)
        if level:
            try:
                return self._original(name, globals, locals, fromlist, level)
            except ImportError:
                # The tests once lay beside the code, or inside its package.
                is_inner = name and self._subject.load("load", f"{self._main}.{name}")
                name = f"{self._main}.{name}" if is_inner else name or self._main
        top = name.partition(".")[0]
        if top in self._shadows:
            module = self._import_shadow(name, fromlist)
        else:
            module = self._original(name, globals, locals, fromlist, 0)
        is_code = (
            top in self._shadows or top in self._aliases or (top in self._modules and top not in self._hidden)
        )
        if is_code and tuple(fromlist or ()) == ("*",):
            return self._star(module, globals, names_in(sys._getframe(1).f_code))
        if top in self._aliases:
            # As in `from src import calc`, where the code is one file that the tests know as calc.
            for item in fromlist or ():
                if item in self._plan["dotted"] and item.islower() and not hasattr(module, item):
                    vars(module)[item] = self._find(f"{name}.{item}") or module
            self._check_alias(top, module, fromlist)
        return module

    def _check_alias(self, name: str, module: object, fromlist: Any) -> None:
        """Where the tests use bare names too, an import that the code can't answer is a package's."""
        wanted = fromlist or self._plan["attributes"]
        if self._plan["bare"] and "*" not in wanted and not any(hasattr(module, item) for item in wanted):
            is_used = fromlist or name in self._plan["dotted"]
            if is_used and self._names.entry not in wanted:
                raise ModuleNotFoundError(f"No module named {name!r}", name=name)

    def _is_test(self, namespace: dict[str, Any]) -> bool:
        if namespace.get("__builtins__") is self._names:
            return True
        return str(namespace.get("__file__")).removeprefix(self._folder) in self._plan["paths"]

    def _import_shadow(self, name: str, fromlist: Any) -> ModuleType | None:
        module = self._find(name)
        if module is None:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        for item in fromlist or ():
            if item != "*" and not hasattr(module, item):
                self._find(f"{name}.{item}")
        return module if fromlist else self._find(name.partition(".")[0])

    def _star(self, module: Any, namespace: dict[str, Any], used: set[str]) -> ModuleType:
        """Give only the names that the importer uses and would otherwise lack."""
        offer = ModuleType("offer")
        listed = getattr(module, "__all__", None)
        public = [name for name in dir(module) if not name.startswith("_")] if listed is None else listed
        wanted = (used | set(self._plan["words"])) - namespace.keys() - vars(builtins).keys()
        for name in public:
            if (
                type(name) is str
                and name in wanted
                and (name in self._plan["called"] or not name.startswith(_HOOKS))
            ):
                vars(offer)[name] = self._names.vet(name, getattr(module, name))
        vars(offer)["__all__"] = [name for name in vars(offer) if not name.startswith("__")]
        return offer
