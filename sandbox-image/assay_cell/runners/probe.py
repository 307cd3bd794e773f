"""Runs a test, and keeps the values that its asserts compare."""

from __future__ import annotations

from collections.abc import Callable

from .results import ABSENT, Finding, Results

# The name under which rewritten tests find their `Probe`.
PROBE = "__assay__"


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

    def record(self, index: int, finding: Finding, source: str, relation: str) -> None:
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
        results.record(index, finding, input=source, expected=expected, actual=actual)


def attempt(results: Results, test: Callable[[], object], seconds: float) -> Finding:
    """Run a test that stands alone."""
    try:
        try:
            results.subject.begin(seconds)
            test()
        finally:
            results.subject.end()
    except BaseException as error:
        return results.judge(error)
    return results.judge(None)
