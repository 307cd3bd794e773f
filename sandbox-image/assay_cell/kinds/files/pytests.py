"""Runs test files under pytest itself."""

from __future__ import annotations

import os
from collections.abc import Generator
from types import ModuleType
from typing import Any

import pytest
from _pytest.assertion import rewrite

from ...channel.errors import Interruption
from ...guards.origins import TESTS
from ...runners.context import Part, Session
from ...runners.local import Local
from ...runners.planning import comparisons
from ...runners.results import ABSENT, PASSED, Finding, Results, broken, wrong
from .unittests import compared

_OPTIONS = (
    *("-p", "no:cacheprovider", "-p", "no:faulthandler", "-o", "addopts=", "--rootdir=.", "--confcutdir=."),
    *("-o", "console_output_style=classic"),
    *("--tb=no", "-qq", "--no-header", "--no-summary", "--continue-on-collection-errors"),
)


def _canary() -> None:
    raise AssertionError


class _Plugin:
    def __init__(self, results: Results) -> None:
        self._results = results
        self._local = results.subject if isinstance(results.subject, Local) else None
        self._canary: pytest.Function | None = None
        self._indexes: dict[str, int] = {}
        self._verdict: BaseException | Finding | None = None
        self._values: tuple[object, object, str] = (ABSENT, ABSENT, "")
        self._line = ""
        self.is_collected = False

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Generator[None, Any, None]:
        results = self._results
        outcome = yield
        if outcome.excinfo:
            # A fault is no `Exception`, so it may pass through pytest.
            error, report = outcome.excinfo[1], pytest.CollectReport(collector.nodeid, "failed", None, [])
            outcome.force_result(report)
        else:
            report = outcome.get_result()
            error = report.call.excinfo.value if report.failed and report.call.excinfo else None
        if isinstance(error, pytest.Collector.CollectError):
            error = error.__cause__ or broken(str(error))
        if report.skipped:
            error = Finding("S", message="the module was skipped")
        if error is not None or results.subject.fault:
            results.record(results.add(collector.nodeid), results.judge(error))

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._results.subject.end()
        for item in session.items:
            path, line, _ = item.location
            self._indexes[item.nodeid] = self._results.add(item.nodeid, path, 0 if line is None else line + 1)
        self.is_collected = True
        if self._local and session.items:
            self._local.watch_tests(
                [item.module for item in session.items if isinstance(item, pytest.Function)]
            )
            module = session.items[-1].getparent(pytest.Module)
            self._canary = pytest.Function.from_parent(module, name="test_last", callobj=_canary)
            session.items.append(self._canary)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: Any) -> Generator[None, Any, None]:
        results = self._results
        self._verdict, self._values, self._line = None, (ABSENT, ABSENT, ""), ""
        try:
            results.subject.begin()
        except Interruption as fault:
            self._verdict = fault
        yield
        results.subject.end()
        finding = results.judge(self._verdict)
        if self._local and item is self._canary:
            # Its module's marks and fixtures may skip it.
            self._local.expect_failure(finding.outcome != "P")
            return
        texts = {"input": self._line}
        if finding.outcome == "F":
            actual, expected, relation = self._values
            shown = results.show(expected, finding)
            texts.update(actual=results.show(actual, finding), expected=f"{relation} {shown}".strip())
        results.record(self._indexes[item.nodeid], finding, **texts)
        if results.finished:
            item.session.shouldfail = "no more tests are wanted"

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self) -> tuple[str, str, str]:
        # The cell's output is for what the code prints.
        return "", "", ""

    def pytest_assertrepr_compare(self, op: str, left: object, right: object) -> None:
        self._values = left, right, "" if op == "==" else op

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: Any) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if report.failed and not (self._verdict and self._is_failure(self._verdict)):
            self._fail(call.excinfo, report)
        elif report.skipped and self._verdict is None:
            self._verdict = Finding("S", message="failed as expected" if hasattr(report, "wasxfail") else "")

    def pytest_runtest_logreport(self, report: Any) -> None:
        # A subtest's failure is reported only here.
        if report.failed and self._verdict is None:
            self._verdict = wrong(report.longreprtext)

    @staticmethod
    def _is_failure(verdict: BaseException | Finding) -> bool:
        return isinstance(verdict, BaseException) or verdict.is_failure

    def _fail(self, info: Any, report: Any) -> None:
        error = info.value if info else None
        if isinstance(error, pytest.fail.Exception) and str(error).startswith("async def functions are not"):
            self._verdict = broken("an async test needs a plugin: name pytest-asyncio with --requirements")
        elif error is None or isinstance(error, pytest.fail.Exception):
            self._verdict = wrong(str(error or report.longreprtext))
        elif isinstance(error, pytest.FixtureLookupError):
            self._verdict = broken(
                f"there is no fixture {error.argname}: name its plugin with --requirements"
            )
        else:
            self._verdict = error
            if values := compared(error):
                self._values = (*values, "")
        entries = [e for e in info.traceback if str(e.path).startswith(os.getcwd())] if info else []
        if entries:
            self._line = str(entries[-1].statement).strip()


def run(part: Part, session: Session) -> None:
    names, results = session.names, session.results

    def create_module(self: object, spec: Any) -> ModuleType | None:
        if not str(spec.origin).startswith(os.getcwd()):
            return None
        module = ModuleType(spec.name)
        names.prepare(module)
        return module

    # pytest has no hook between making a test module and running it, which is when names are bound.
    rewrite.AssertionRewritingHook.create_module = create_module  # type: ignore[method-assign]
    paths = []
    for path, text in part["paths"].items():
        # pytest takes only a name that it could import.
        stem = os.path.basename(path).removesuffix(".py")
        paths.append(os.path.join(os.path.dirname(path), stem.replace(".", "_") + ".py"))
        os.rename(path, paths[-1])
        session.plan["paths"].append(paths[-1])
        if text is not None:
            with open(paths[-1], "w", encoding="utf-8") as file:
                file.write(text)
    if isinstance(results.subject, Local):
        _guard(results.subject, paths)
    plugin, before = _Plugin(results), len(results.outcomes)
    failure: list[BaseException] = []
    _keep_conftest_error(failure)
    results.subject.begin()
    status = pytest.main([*_OPTIONS, *(f"./{path}" for path in paths)], [plugin])
    results.subject.end()
    if not plugin.is_collected and len(results.outcomes) == before:
        finding = results.judge(failure[0] if failure else None)
        stopped = broken(f"pytest stopped with status {int(status)} before it ran a test")
        results.record(results.add("conftest.py"), stopped if finding is PASSED else finding)


def _guard(local: Local, paths: list[str]) -> None:
    """Put the guards on the comparisons in each file that pytest rewrites."""
    rewrite_asserts = rewrite.rewrite_asserts

    def rewrite_guarded(tree: Any, *arguments: Any) -> None:
        comparisons.guard_calls(tree)
        rewrite_asserts(tree, *arguments)
        # Afterwards, so that pytest's messages do not show them.
        comparisons.guard_operators(tree)

    def choose(tree: Any, source: bytes, path: str, *rest: Any) -> None:
        (rewrite_guarded if local.origins.of_file(path) == TESTS else rewrite_asserts)(
            tree, source, path, *rest
        )

    rewrite.rewrite_asserts = choose  # type: ignore[assignment]
    for path in paths:
        local.origins.add_tests(path)


def _keep_conftest_error(failure: list[BaseException]) -> None:
    """pytest only prints why a conftest.py failed, but whose fault that was decides the verdict."""
    from _pytest.config import ConftestImportFailure

    original: Any = ConftestImportFailure.__init__

    def remember(self: Any, *arguments: Any, **keywords: Any) -> None:
        original(self, *arguments, **keywords)
        failure.append(getattr(self, "cause", None) or self.excinfo[1])

    ConftestImportFailure.__init__ = remember  # type: ignore[method-assign]
