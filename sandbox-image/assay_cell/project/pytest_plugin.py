"""Reports each of pytest's tests on the channel. A pytest that a test starts is left alone."""

from __future__ import annotations

import os
import sys
import unittest
from collections.abc import Generator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import pytest

from . import docstrings
from .channel import Channel, text
from .places import read_input

if TYPE_CHECKING:
    from .watching import Watch


def _canary() -> None:
    # Each of these raises, unless it has been disarmed.
    with suppress(AssertionError):
        unittest.TestCase().assertEqual(1, 2)
        return
    with suppress(pytest.fail.Exception):
        with pytest.raises(KeyError):
            pass
        return
    raise AssertionError("this test must fail: it shows that failures are reported")


class Reporter:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._watch: Watch | None = None
        order = read_input()
        if order.get("watched") and sys.version_info >= (3, 10):
            from . import watching

            self._watch = watching.Watch(order, channel.see)
            self._watch.guard_pytest()
        self._canary: pytest.Item | None = None
        self._outcome, self._message, self._seconds = "", "", 0.0
        channel.send({"began": True})

    def pytest_plugin_registered(self, plugin: object) -> None:
        if self._watch:
            self._watch.vet_plugin(plugin)

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            outcome = "error" if report.failed else "skipped"
            file = report.nodeid.partition("::")[0]
            self._channel.finish(report.nodeid or ".", outcome, _message(report), file)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        names = [text(item.nodeid) for item in session.items]
        self._channel.send({"listed": [{"id": name, "file": name.partition("::")[0]} for name in names]})
        docstrings.restore(session.items)
        if self._watch:
            self._watch.watch_tests(
                {item.module for item in session.items if isinstance(item, pytest.Function)}
            )

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, None]:
        self._outcome, self._message, self._seconds = "", "", 0.0
        if item is self._canary:
            yield
            self._channel.send({"canary_passed": self._outcome == "passed"})
            return
        self._channel.send({"started": text(item.nodeid)})
        if self._watch:
            self._watch.begin(item.nodeid, getattr(item, "module", None))
        if (yield).excinfo or not self._outcome:
            self._outcome, self._message = "error", "the test stopped the runner, or gave no result"
        self._channel.finish(item.nodeid, self._outcome, self._message, seconds=self._seconds)
        if self._watch:
            self._watch.check()

    def pytest_runtest_logreport(self, report: Any) -> None:
        is_subtest = hasattr(report, "context")
        self._seconds += 0 if is_subtest else report.duration
        if self._outcome in ("failed", "error"):
            return
        if report.failed:
            self._outcome, self._message = "failed" if report.when == "call" else "error", _message(report)
        elif is_subtest:
            pass
        elif report.skipped:
            self._outcome, self._message = (
                "xfailed" if hasattr(report, "wasxfail") else "skipped",
                _message(report),
            )
        elif report.passed and report.when == "call":
            self._outcome = "xpassed" if hasattr(report, "wasxfail") else "passed"

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, Any, None]:
        if (yield).excinfo:
            return
        if session.items and not session.config.option.collectonly:
            self._run_canary(session)
        if self._watch:
            self._watch.finish()
        self._channel.send({"ended": True})

    def _run_canary(self, session: pytest.Session) -> None:
        parent = session.items[-1].getparent(pytest.Module) or session
        self._canary = canary = pytest.Function.from_parent(parent, name="test_must_fail", callobj=_canary)
        # The project's fixtures were not written for it.
        canary.fixturenames.clear()
        failed = session.testsfailed
        with suppress(Exception):
            session.config.hook.pytest_runtest_protocol(item=canary, nextitem=None)
        # The command may go on only if pytest exits with 0.
        session.testsfailed = failed

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: Any) -> tuple[str, str, str] | None:
        return ("", "", "") if self._canary and report.nodeid == self._canary.nodeid else None


def _message(report: Any) -> str:
    if hasattr(report, "wasxfail"):
        return str(report.wasxfail)
    return str(report.longrepr[-1] if isinstance(report.longrepr, tuple) else report.longreprtext)


_channel = Channel.claim()
_unregistered = [Reporter(_channel)] if _channel else []
os.environ["PYTEST_PLUGINS"] = ",".join(
    n for n in os.environ.get("PYTEST_PLUGINS", "").split(",") if n != __name__
)
if not os.environ["PYTEST_PLUGINS"]:
    del os.environ["PYTEST_PLUGINS"]


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    if _unregistered:
        # Every test must report, whatever became of the others.
        config.option.maxfail, config.option.continue_on_collection_errors = 0, True
        # The guards watch one process, so pytest-xdist starts no others.
        config.option.dist, config.option.tx, config.option.numprocesses = "no", [], 0
        config.pluginmanager.register(_unregistered.pop())
