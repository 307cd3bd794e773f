"""The code in the tests' own process, under the guards."""

from __future__ import annotations

import builtins
import sys
from contextlib import suppress
from importlib import import_module
from traceback import walk_tb
from types import FunctionType, ModuleType
from typing import TYPE_CHECKING, Any

from ..channel.errors import Interruption
from ..guards.conduct import Conduct
from ..guards.integrity import Integrity
from ..guards.operands import Operands, own_wildcard
from ..guards.origins import CODE, TESTS, Origins
from .code import Code
from .context import Plan
from .planning.comparisons import OWN_WILDCARD, VET, VET_ASSERTION
from .recursion import discount_frames
from .subject import Subject

if TYPE_CHECKING:
    from ..contract import Job

# The namespaces are checked after each of the first so many tests, and then after every so many.
_CHECK_EVERY = 50
# About as many frames as lie between here and a test's under any runner.
_RUNNER_FRAMES = 8
# With these, a test may be about a function that it never calls.
_INSPECTIONS = {
    "inspect",
    "typing",
    "callable",
    "hasattr",
    "getattr",
    "__doc__",
    "__name__",
    "__annotations__",
}


class Local(Subject):
    """Make it before the tests' folders join `sys.path`, so that no file can stand in for a runner."""

    def __init__(self, job: Job, plan: Plan) -> None:
        super().__init__(job)
        self._plan, self._ended = plan, 0
        self._modules = job["layout"]["modules"]
        # Why every test fails, and why none can be believed to pass.
        self.tampering = self.distrust = ""
        self.origins = origins = Origins(plan["paths"])
        libraries = self._import_libraries(job["layout"]["main"])
        used = {*plan["words"], *plan["attributes"]}
        operands = Operands(origins, any("Mock" in word or word == "patch" for word in used), self.trip)
        self._operands, self._case = operands, getattr(sys.modules.get("unittest"), "TestCase", None)
        vars(builtins).update(
            {VET: self._vet, VET_ASSERTION: operands.vet_assertion, OWN_WILDCARD: own_wildcard}
        )
        self._conduct = Conduct(origins, self.trip, self._distrust, "__file__" in used)
        self.integrity = Integrity(origins, used, plan["patched"])
        self.integrity.watch_runners()
        for library in libraries:
            self.integrity.watch(library)
        self._code = Code(job["layout"], job["source"].encode())
        discount_frames(_RUNNER_FRAMES)

    def _import_libraries(self, main: str) -> list[ModuleType]:
        """Import the runners and the tests' standard modules, before the code can hide or change them."""
        kinds = {part.get("kind") for part in self._plan["parts"]} & {"doctest", "unittest", "pytest"}
        for kind in kinds:
            import_module(f"..kinds.files.{kind}s", __package__)
        libraries = []
        for name in self._plan["import_paths"]:
            top = name.partition(".")[0]
            if top != main and (top in sys.stdlib_module_names or top == "pytest"):
                with suppress(Exception):
                    libraries.append(import_module(name))
        return [library for library in libraries if library is not sys]

    def ask(self, method: str, *arguments: object) -> Any:
        # What the code runs as it loads is no test's doing.
        sys.setprofile(None)
        try:
            return getattr(self._code, method)(*arguments)
        finally:
            self._conduct.listen()

    def share(self, classes: dict[str, type]) -> dict[str, type]:
        # In one process, the code knows only its own copies.
        return {**classes, **self.load("twins", *classes)}

    def _vet(self, operand: object) -> object:
        # A changed assertion may put itself back as it is called, which is next.
        if self._case and (changed := self.integrity.find_change(self._case)):
            self.trip(f"the code replaced {changed}")
        return self._operands.vet(operand)

    def trip(self, reason: str) -> None:
        """Fail the running test, whatever it goes on to do."""
        self.fault = self.fault or Interruption("F", "TAMPERING", reason)

    def _distrust(self, reason: str) -> None:
        self.distrust = self.distrust or reason

    def expect_failure(self, has_failed: bool) -> None:
        """Take the outcome of a canary: a test of Assay's own that runs among the others, and must fail."""
        if not has_failed:
            self.tampering = self.tampering or "a test that must fail did not, so the runner was changed"

    def watch_tests(self, modules: list[ModuleType]) -> None:
        for module in modules:
            self.integrity.watch(module)

    def end(self) -> None:
        super().end()
        self._ended += 1
        if self._ended <= _CHECK_EVERY or not self._ended % _CHECK_EVERY:
            self.check()

    def check(self) -> None:
        sys.setprofile(None)
        integrity = self.integrity
        changed = integrity.find_change() or integrity.find_planted(self._plan["imports"])
        if changed and not self.tampering:
            self.tampering = f"the code replaced {changed}"
        self._conduct.listen()

    def conclude(self) -> None:
        """Make the checks that need making only once, after the last test."""
        self.check()
        sys.setprofile(None)
        self._conduct.read(str(vars(module).get("__file__")) for module in self._loaded())
        if "globals" in self._plan["words"] and not self._plan["only_builtins"]:
            for part in self._plan["parts"]:
                names = getattr(sys.modules.get(part.get("module")), "__dict__", {})
                if any(self.origins.is_code(names.get(name)) for name in self._plan["builtins"]):
                    self._distrust("the tests have taken the code's version of a built-in function")

    def _loaded(self) -> list[ModuleType]:
        return [
            module
            for name, module in list(sys.modules.items())
            if name.partition(".")[0] in self._modules
            and self.origins.of_file(str(vars(module).get("__file__"))) != TESTS
        ]

    def threw(self, error: object) -> bool:
        frames = walk_tb(getattr(error, "__traceback__", None))
        owners = [self.origins.of_file(frame.f_code.co_filename) for frame, _ in frames]
        return next((owner for owner in reversed(owners) if owner in (CODE, TESTS)), TESTS) == CODE

    def is_foreign(self, value: object) -> bool:
        return self.origins.is_code(value) or (callable(value) and not isinstance(value, type))

    def was_used(self) -> bool:
        """Whether a test ran one of the code's functions, or names anything else of the code's."""
        named = {*self._plan["words"], *self._plan["attributes"]} - set(self._plan["defined"])
        idle = (ModuleType,) if named & _INSPECTIONS else (FunctionType, ModuleType)
        return self._conduct.has_run or any(
            type(vars(module)[name]) not in idle
            for module in self._loaded()
            for name in named & vars(module).keys()
            if name == "__version__" or not name.startswith("__")
        )

    def _overrun(self, *_: object) -> None:
        self.lost += 0 if self.fault else self._armed
        self.interrupt(Interruption("T", "TIMEOUT", f"the code ran past {self._armed:g} s of CPU time"))
