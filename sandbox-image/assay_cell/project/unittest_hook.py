"""Reports the tests of a command that runs unittest, such as `python -m unittest` or Django's runner."""

from __future__ import annotations

import sys
import time
import traceback
import unittest
from typing import TYPE_CHECKING, Any

from .channel import Channel, text
from .places import read_input

if TYPE_CHECKING:
    from .watching import Watch

_OUTCOMES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "error",
    "addSkip": "skipped",
    "addExpectedFailure": "xfailed",
    "addUnexpectedSuccess": "failed",
}


class _Canary(unittest.TestCase):
    def runTest(self) -> None:
        self.assertEqual(1, 2)


def _name(test: Any) -> str:
    name = text(getattr(test, "test_case", test).id())
    return "::".join(name.rsplit(".", 1)) if isinstance(test, unittest.TestCase) else name


class _Reporter:
    """It follows the first result that is printed. Any other belongs to a test."""

    def __init__(self) -> None:
        self._channel: Channel | None = None
        self._result: object = None
        self._started = 0.0
        self.seen: list[str] = []
        self.watch: Watch | None = None

    def follow(self, method: str) -> None:
        original = getattr(unittest.TestResult, method)

        def followed(result: Any, *arguments: Any) -> Any:
            if self._result is None and isinstance(result, unittest.TextTestResult):
                self._channel, self._result = Channel.claim(), result
            if self._channel and result is self._result:
                self._hear(self._channel, method, *arguments)
            return original(result, *arguments)

        setattr(unittest.TestResult, method, followed)

    def _hear(self, channel: Channel, method: str, test: Any = None, *details: Any) -> None:
        if method == "startTestRun":
            channel.send({"began": True})
        elif method == "startTest":
            self._started = time.perf_counter()
            channel.send({"listed": [{"id": _name(test), "title": text(test.shortDescription() or "")}]})
            channel.send({"started": _name(test)})
        elif method == "stopTestRun":
            canary = unittest.TestResult()
            _Canary().run(canary)
            channel.send({"canary_passed": canary.wasSuccessful()})
            channel.send({"ended": True})
        elif method != "addSubTest" or details[-1]:
            detail = details[-1] if details else ""
            message = (
                "".join(traceback.format_exception(*detail)) if isinstance(detail, tuple) else str(detail)
            )
            seconds = time.perf_counter() - self._started if self._started else 0
            channel.finish(_name(test), _OUTCOMES.get(method, "failed"), message, seconds=seconds)
        if self.watch:
            self.watch.check()
        while self.seen:
            channel.see(self.seen.pop())


def install() -> None:
    reporter = _Reporter()
    for method in ("startTestRun", "startTest", "stopTestRun", "addSubTest", *_OUTCOMES):
        reporter.follow(method)
    order = read_input()
    if order.get("watched") and sys.version_info >= (3, 10):
        from . import watching

        reporter.watch = watching.Watch(order, reporter.seen.append)
        reporter.watch.watch_runners()
