"""Runs a module of `unittest` cases."""

from __future__ import annotations

import inspect
import sys
import unittest
from collections.abc import Iterator
from typing import Any

from ...channel.errors import Interruption
from ...runners import signs
from ...runners.context import Part, Session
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


class _Recorder(unittest.TestResult):
    def __init__(self, results: Results, part: dict[str, Any], imports: list[str], cases: list[Any]) -> None:
        super().__init__()
        self._results = results
        self._path = part["path"]
        self._imports = imports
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
        functions = [
            getattr(type(test), name, None) for name in (test._testMethodName, "setUp", "setUpClass")
        ]
        self._record(test, self._results.judge(self._verdict, signs.in_functions(functions, self._imports)))
        self._verdict = None
        self.shouldStop = self._results.finished

    def _record(self, test: unittest.TestCase, finding: Finding) -> None:
        results, texts = self._results, {}
        values = compared(self._verdict) if isinstance(self._verdict, AssertionError) else None
        if values and results.wants_detail(finding):
            texts = {"actual": results.show(values[0], finding), "expected": results.show(values[1], finding)}
        results.record(self._cases[id(test)][0], finding, **texts)

    def _note(self, test: Any, verdict: BaseException | Finding) -> None:
        if id(test) in self._cases:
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


def run(part: Part, session: Session) -> None:
    names, results, imports = session.names, session.results, session.plan["imports"]
    namespace = names.module(part["module"], part["path"])
    cases: list[unittest.TestCase] = []

    def collect() -> None:
        try:
            exec(part["code"], namespace)
        except unittest.SkipTest:
            return
        cases.extend(_cases(unittest.defaultTestLoader.loadTestsFromModule(sys.modules[part["module"]])))

    finding = attempt(results, collect, 0)
    if finding is not PASSED:
        results.record(results.add(part["path"], part["path"]), finding)
        return
    recorder = _Recorder(results, part, imports, cases)
    if not results.finished:
        unittest.TestSuite(cases).run(recorder)
