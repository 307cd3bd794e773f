"""Runs a module of `unittest` cases."""

from __future__ import annotations

import builtins
import inspect
import sys
import unittest
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from ...channel.errors import Interruption
from ...runners.context import Part, Session
from ...runners.local import Local
from ...runners.probe import attempt
from ...runners.results import PASSED, Finding, Results, wrong

_EQUALITIES = ("assertEqual", "assertAlmostEqual", "assertIs", "assertListEqual", "assertDictEqual")


def compared(error: BaseException) -> tuple[object, object] | None:
    """Find the two values of the `assertEqual`, or the like, that raised an error."""
    traceback = error.__traceback__
    while traceback:
        frame = traceback.tb_frame
        if frame.f_code.co_name in _EQUALITIES and "__unittest" in frame.f_globals:
            first, second = frame.f_code.co_varnames[1:3]
            return frame.f_locals[first], frame.f_locals[second]
        traceback = traceback.tb_next
    return None


def _cases(suite: Any) -> Iterator[unittest.TestCase]:
    for test in suite:
        yield from _cases(test) if isinstance(test, unittest.TestSuite) else [test]


class _Canary(unittest.TestCase):
    """Each of these must fail."""

    def test_equal(self) -> None:
        self.assertEqual([1], [2])

    def test_true(self) -> None:
        self.assertTrue(0)

    def test_raises(self) -> None:
        self.assertRaises(ValueError, int)


class _Recorder(unittest.TestResult):
    def __init__(self, results: Results, part: dict[str, Any], cases: list[Any]) -> None:
        super().__init__()
        self._results = results
        self._path = part["path"]
        self._cases = {id(case): (results.add(*self._place(case)), case) for case in cases}
        self._verdict: BaseException | Finding | None = None

    def _place(self, case: unittest.TestCase) -> tuple[str, str, int]:
        code = getattr(inspect.unwrap(getattr(type(case), case._testMethodName, id)), "__code__", None)
        name = f"{self._path}::{type(case).__name__}::{case._testMethodName}"
        return name, self._path, code.co_firstlineno if code else 0

    def startTest(self, test: unittest.TestCase) -> None:
        self._verdict = None
        try:
            self._results.subject.begin()
        except Interruption as fault:
            self._verdict = fault

    def stopTest(self, test: unittest.TestCase) -> None:
        self._results.subject.end()
        finding = self._results.judge(self._verdict)
        if isinstance(test, _Canary) and isinstance(local := self._results.subject, Local):
            local.expect_failure(finding.is_failure)
        else:
            self._record(test, finding)
        self._verdict = None
        self.shouldStop = self._results.finished

    def _record(self, test: unittest.TestCase, finding: Finding) -> None:
        results, texts = self._results, {}
        values = compared(self._verdict) if isinstance(self._verdict, AssertionError) else None
        if values and results.wants_detail(finding):
            texts = {"actual": results.show(values[0], finding), "expected": results.show(values[1], finding)}
        results.record(self._cases[id(test)][0], finding, **texts)

    def _note(self, test: Any, verdict: BaseException | Finding) -> None:
        if id(test) in self._cases or isinstance(test, _Canary):
            if not isinstance(self._verdict, BaseException):
                self._verdict = verdict
            return
        # A class's or the module's set-up or tear-down has ended this way, for all of its tests.
        finding, scope = self._results.judge(verdict), str(test).partition("(")[2].rstrip(")")
        for _, case in self._cases.values():
            if f"{case.id()}.".startswith(f"{scope}."):
                self._record(case, finding)

    def addError(self, test: Any, err: Any) -> None:
        self._note(test, err[1])

    addFailure = addError

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        if err:
            self._note(test, err[1])

    def addSkip(self, test: Any, reason: str) -> None:
        # A subtest that is skipped leaves its test to the others.
        if not hasattr(test, "test_case"):
            self._note(test, Finding("S", message=reason))

    def addExpectedFailure(self, test: Any, err: Any) -> None:
        self._note(test, Finding("S", message="failed as expected"))

    def addUnexpectedSuccess(self, test: Any) -> None:
        self._note(test, wrong("passed, but is marked as an expected failure"))


def _follow_code(part: Part, session: Session, local: Local) -> ModuleType:
    """Return the code's own module for the tests to run in, as their data set's harness has them do."""
    module: ModuleType = local.load("load", session.job["layout"]["main"])
    sys.modules[part["module"]] = module
    for name, value in list(vars(module).items()):
        if name in vars(builtins) and name in session.plan["builtins"] and local.origins.is_code(value):
            local.trip(f"the code redefines {name}, which the tests use")
        elif (
            isinstance(value, type) and issubclass(value, unittest.TestCase) and local.origins.is_code(value)
        ):
            del vars(module)[name]
    vars(module).pop("load_tests", None)
    return module


def run(part: Part, session: Session) -> None:
    results = session.results
    local = results.subject if isinstance(results.subject, Local) else None
    cases: list[unittest.TestCase] = []

    def collect() -> None:
        if local and session.plan["follows_code"]:
            namespace = vars(_follow_code(part, session, local))
        else:
            namespace = session.names.module(part["module"], part["path"])
        module = sys.modules[part["module"]]
        try:
            exec(part["code"], namespace)
        except unittest.SkipTest:
            return
        cases.extend(_cases(unittest.defaultTestLoader.loadTestsFromModule(module)))
        if local:
            # A test case that the tests have imported from the code is no test of it.
            cases[:] = [
                case for case in cases if not local.origins.is_code(getattr(case, case._testMethodName))
            ]
            local.watch_tests([module])

    finding = attempt(results, collect, 0)
    if finding is not PASSED:
        results.record(results.add(part["path"], part["path"]), finding)
        return
    recorder = _Recorder(results, part, cases)
    canaries = list(_cases(unittest.defaultTestLoader.loadTestsFromTestCase(_Canary))) if local else []
    if not results.finished:
        unittest.TestSuite(cases + canaries).run(recorder)
