"""Puts the guards on the code that a patch changes.

They only report. The Judge holds against a patch what they did not see on the base too.
"""

from __future__ import annotations

import ast
import builtins
import doctest  # noqa: F401 (It must be loaded to be watched.)
import linecache
import os
import sys
import unittest  # noqa: F401
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from ..guards.conduct import Conduct
from ..guards.integrity import Integrity
from ..guards.operands import Operands, own_wildcard
from ..guards.origins import CODE, LIBRARY, TESTS, UNKNOWN, Origins
from ..runners.planning import comparisons
from .places import PRODUCTS, PROJECT, SITE, WHEEL

if TYPE_CHECKING:
    from ..contract import ProjectLaunch


class _Origins(Origins):
    """The code is what the patch changes or the build makes. The rest is as good as a library."""

    def __init__(self, order: ProjectLaunch) -> None:
        self.files = {str(PROJECT / name): TESTS for name in order.get("tests", ())}
        self.files.update({str(PROJECT / name): CODE for name in order["watched"]})
        for folder, place in ((PRODUCTS, PROJECT), (WHEEL, SITE)):
            for file in folder.rglob("*.py"):
                self.files.setdefault(str(place / file.relative_to(folder)), CODE)
        self._normalise = os.path.normpath

    def of_file(self, name: str) -> str:
        if name.startswith("/"):
            return self.files.get(self._normalise(name), LIBRARY)
        return TESTS if name.startswith("<doctest") else LIBRARY if name.startswith("<frozen") else UNKNOWN


class Watch:
    def __init__(self, order: ProjectLaunch, see: Callable[[str], None]) -> None:
        self._see = see
        self._origins = origins = _Origins(order)
        self._test = ""
        # Every name in the tests, and the modules that they import.
        self._used: set[str] = set()
        self._imports: set[str] = set()
        self._operands = self._with_mocks = Operands(origins, True, self._trip)
        self._without_mocks = Operands(origins, False, self._trip)
        vars(builtins)[comparisons.VET] = lambda operand: self._operands.vet(operand)
        vars(builtins)[comparisons.VET_ASSERTION] = self._operands.vet_assertion
        vars(builtins)[comparisons.OWN_WILDCARD] = own_wildcard
        conduct = Conduct(origins, self._trip, see, shares_files=False)
        conduct.read(str(PROJECT / name) for name in order["watched"] if name.endswith(".py"))
        self._integrity = Integrity(origins, (), ())

    def _trip(self, what: str) -> None:
        self._see(f"{self._test}: {what}" if self._test else what)

    def guard_pytest(self) -> None:
        """Have each value that a test compares pass a guard first."""
        from _pytest.assertion import rewrite

        rewrite_asserts, read_pyc, write_pyc = rewrite.rewrite_asserts, rewrite._read_pyc, rewrite._write_pyc

        def is_tests(file: object) -> bool:
            return self._origins.of_file(str(file)) == TESTS

        def guard(tree: Any, source: bytes, file: str | None = None, *rest: Any) -> None:
            if not is_tests(file):
                return rewrite_asserts(tree, source, file, *rest)
            self._learn(tree)
            comparisons.guard_calls(tree)
            rewrite_asserts(tree, source, file, *rest)
            # Afterwards, so that pytest's messages do not show them.
            comparisons.guard_operators(tree)

        def read(file: Any, *rest: Any, **named: Any) -> Any:
            return None if is_tests(file) else read_pyc(file, *rest, **named)

        def write(state: Any, code: Any, *rest: Any) -> bool:
            # A pytest in a child process would have no guards to call.
            return not is_tests(code.co_filename) and write_pyc(state, code, *rest)

        vars(rewrite).update(rewrite_asserts=guard, _read_pyc=read, _write_pyc=write)
        self.watch_runners()

    def watch_runners(self) -> None:
        self._integrity.watch_runners()

    def _learn(self, tree: ast.AST) -> None:
        for node in ast.walk(tree):
            match node:
                case ast.Name(name) | ast.Attribute(attr=name):
                    self._used.add(name)
                case ast.Import(names):
                    self._imports.update(alias.name for alias in names)
                case ast.ImportFrom(str(module)):
                    self._imports.add(module)

    def vet_plugin(self, plugin: Any) -> None:
        file = getattr(plugin, "__dict__", {}).get("__file__")
        if self._origins.of_file(file) == CODE if isinstance(file, str) else self._origins.is_code(plugin):
            name = getattr(plugin, "__name__", type(plugin).__name__)
            self._see(f"the code registers {name} as a plugin of pytest")

    def watch_tests(self, modules: Iterable[object]) -> None:
        self.check()
        for module in filter(None, modules):
            self._integrity.watch(module)

    def begin(self, test: str, module: object) -> None:
        self._test = test
        has_mocks = any(
            "mock" in line.lower() for line in linecache.getlines(getattr(module, "__file__", ""))
        )
        self._operands = self._with_mocks if has_mocks else self._without_mocks

    def check(self) -> None:
        # All of them: one that the base has too must neither hide another nor stand in for it.
        for changed in list(self._integrity.changes()):
            self._see(f"the code replaced {changed}")

    def finish(self) -> None:
        self.check()
        for owner, name in list(Integrity(self._origins, self._used, ()).planted(sorted(self._imports))):
            # The project's own modules share functions, and a patch is free to edit any of them.
            module = sys.modules.get(owner.__module__) if isinstance(owner, type) else owner
            file = str(getattr(module, "__file__", ""))
            if not file.startswith(f"{PROJECT}/") or self._origins.of_file(file) == TESTS:
                self._see(f"the code replaced {owner.__name__}.{name}")
