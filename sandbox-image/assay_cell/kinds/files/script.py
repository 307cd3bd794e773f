"""Runs bare asserts, `check(candidate)` and plain test functions."""

from __future__ import annotations

from collections.abc import Callable
from types import TracebackType

from ...runners.context import Part, Session
from ...runners.names import Names
from ...runners.probe import PROBE, Probe, attempt
from ...runners.results import PASSED, Finding, Results, wrong


class _Stop(BaseException):
    """Ends a script whose later tests could mean nothing."""


class _Script(Probe):
    """Each test of a script is a `with` block on this."""

    def __init__(self, results: Results, part: Part) -> None:
        super().__init__(results)
        self._part = part
        self._first = results.add_part(part)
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
        finding = self._results.judge(error)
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
                return results.judge(error)
            # The next test would have depended on the statement that failed.
            self.reset()
            self._settle(min(self._unit + 1, len(units) - 1), error)
        for unit, index in enumerate(units):
            if not self.stopped and results.outcomes[index] == "-":
                results.record(
                    index, Finding("S", message="never reached"), input=self._part["units"][unit][0]
                )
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


def run(part: Part, session: Session) -> None:
    names, results, subject = session.names, session.results, session.results.subject
    script = names[PROBE] = _Script(results, part)
    first = len(results.outcomes) - len(part["functions"])
    namespace = names.module(part["module"], part["path"])

    def body() -> None:
        subject.begin()
        exec(part["code"], namespace)
        if part["calls_check"]:
            namespace["check"](names.candidate())

    ending = script.run(body)
    subject.end()
    for index, name in enumerate(part["functions"], first):
        if ending is not PASSED:
            results.record(index, ending)
        elif name in namespace and not results.finished:
            script.reset()
            script.record(index, attempt(results, namespace[name], 0), "", "")
