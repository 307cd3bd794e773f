"""Runs bare asserts, `check(candidate)`, plain test functions, and statements that stand alone."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from types import TracebackType
from typing import Any

from .digest import digest
from .names import Names
from .results import ABSENT, PASSED, Finding, Results, broken, wrong

# The name under which rewritten tests find their `Probe`.
PROBE = "__assay__"


class _Stop(BaseException):
    """Ends a script whose later tests could mean nothing."""


class Probe:
    """Rewritten asserts hand it the values that they compare."""

    def __init__(self, results: Results) -> None:
        self._results = results
        self.reset()

    def reset(self) -> None:
        self._actual = self._expected = ABSENT
        self._failed: tuple[str, str] | None = None

    def actual(self, value: object) -> object:
        self._actual = value
        return value

    def expected(self, value: object) -> object:
        self._expected = value
        return value

    def failed(self, source: str, relation: str, message: object = "") -> object:
        """Give the message of an assert that has failed."""
        self._failed = source, relation
        return message

    def record(self, index: int, finding: Finding, name: str, source: str, relation: str) -> None:
        """Record a test. `relation` is its comparison, if it is a single assert."""
        results = self._results
        if not results.wants_detail(finding):
            results.record(index, finding)
            return
        if finding.outcome == "F" and self._failed:
            source, relation = self._failed
        expected = results.show(self._expected, finding) if relation else ""
        if relation not in ("", "=="):
            expected = f"{relation} {expected}".strip()
        actual = results.show(self._actual, finding) if relation else ""
        results.record(index, finding, name, input=source, expected=expected, actual=actual)


class _Script(Probe):
    """Each test of a script is a `with` block on this."""

    def __init__(self, results: Results, part: dict[str, Any]) -> None:
        super().__init__(results)
        self._part = part
        self._first = results.add(len(part["units"]))
        self._unit = -1
        self.stopped = False

    def __call__(self, unit: int) -> _Script:
        if self.stopped:
            raise _Stop
        self._unit = unit
        self.reset()
        return self

    def __enter__(self) -> None:
        pass

    def __exit__(self, cls: object, error: BaseException | None, traceback: TracebackType | None) -> bool:
        is_exit = isinstance(error, SystemExit)
        finding = self._settle(self._unit, _exit_status(error))
        if finding is not PASSED:
            results = self._results
            if (
                finding.outcome in "UT"
                or results.subject.broken
                or results.finished
                or finding.cause == "LOAD_ERROR"
            ):
                self.stopped = True
        if self.stopped or is_exit:
            raise _Stop
        return True

    def _settle(self, unit: int, error: BaseException | Finding | None) -> Finding:
        finding = self._results.judge(error, self._part["sign"])
        self.record(self._first + unit, finding, *self._part["units"][unit])
        return finding

    def run(self, body: Callable[[], None]) -> Finding:
        """Run the script. Return how it ended, if that was outside any test and it has none to blame."""
        results, error = self._results, None
        try:
            body()
        except _Stop:
            pass
        except BaseException as raised:
            error = _exit_status(raised)
        units = range(self._first, self._first + len(self._part["units"]))
        if not self.stopped and (error is not None or results.subject.fault):
            self.stopped = True
            if not units:
                return results.judge(error, self._part["sign"])
            # The next test would have depended on the statement that failed.
            self.reset()
            self._settle(min(self._unit + 1, len(units) - 1), error)
        for unit, index in enumerate(units):
            if not self.stopped and results.outcomes[index] == "-":
                name, source, _ = self._part["units"][unit]
                results.record(index, Finding("S", message="never reached"), name, input=source)
        return PASSED


def _exit_status(error: BaseException | None) -> BaseException | Finding | None:
    """A test script may end by exiting, and says by its status how it went. The code may not."""
    if not isinstance(error, SystemExit):
        return error
    is_own, traceback = False, error.__traceback__
    while traceback:
        if traceback.tb_frame.f_globals.get("__name__") != "_sitebuiltins":
            is_own = isinstance(traceback.tb_frame.f_builtins, Names)
        traceback = traceback.tb_next
    if not is_own:
        return error
    return wrong(f"the tests exited with {error.code!r}") if error.code else None


def run_script(part: dict[str, Any], names: Names, results: Results) -> None:
    subject = results.subject
    script = names[PROBE] = _Script(results, part)
    first = results.add(len(part["functions"]))
    namespace = names.module(part["module"], part["path"])

    def body() -> None:
        subject.begin()
        exec(part["code"], namespace)
        if part["calls_check"]:
            namespace["check"](names.candidate())

    ending = script.run(body)
    subject.end()
    for index, (name, sign) in enumerate(part["functions"], first):
        title = f"{part['path']}::{name}"
        if ending is not PASSED:
            results.record(index, ending, title)
        elif name in namespace and not results.finished:
            script.reset()
            script.record(index, attempt(results, namespace[name], 0, sign), title, "", "")


def attempt(results: Results, test: Callable[[], object], seconds: float, sign: str = "") -> Finding:
    """Run a test that stands alone."""
    try:
        try:
            results.subject.begin(seconds)
            test()
        finally:
            results.subject.end()
    except BaseException as error:
        return results.judge(error, sign)
    return results.judge(None, sign)


def run_statements(part: dict[str, Any], names: Names, results: Results, only: int) -> None:
    probe = names[PROBE] = Probe(results)
    first = results.add(len(part["tests"]))
    base = names.module("__main__")
    answers: list[bytes] = []
    if results.digests is not None and names.entry:
        names[names.entry] = base[names.entry] = _digesting(names[names.entry], answers)
    for index, (code, source, relation, sign) in enumerate(part["tests"], first):
        if results.finished:
            return
        if only >= 0 and index != only:
            continue
        probe.reset()
        answers.clear()
        names.missed = False
        if isinstance(code, str):
            finding = broken(code)
        else:
            finding = attempt(results, partial(exec, code, dict(base)), part["seconds"], sign)
        if names.entry and finding.builtin == "NameError" and finding.cause == "EXCEPTION" and names.missed:
            # The code owes only the entry point.
            finding = broken(finding.message)
        probe.record(index, finding, f"test {index + 1}", source, relation)
        if answers and results.digests is not None:
            results.digests[index] = answers[0] if len(answers) == 1 else digest(answers)


def _digesting(entry: Any, answers: list[bytes]) -> Any:
    """Digest each answer as it is given, since the test may go on to change it."""
    if isinstance(entry, type) or not callable(entry):
        return entry

    def call(*arguments: object, **keywords: object) -> object:
        answer = entry(*arguments, **keywords)
        if any(found := digest(answer)):
            answers.append(found)
        return answer

    return call
