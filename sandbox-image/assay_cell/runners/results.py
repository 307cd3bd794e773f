"""Collects each test's outcome, and writes the checker's report."""

from __future__ import annotations

import reprlib
import sys
from typing import TYPE_CHECKING, Any

from ..channel.errors import Interruption
from ..channel.exceptions import nearest_builtin, text_of
from ..channel.handles import Handle
from .context import Part
from .subject import Subject

if TYPE_CHECKING:
    from ..contract import Job, Report, TestDetail

_MAX_TEXT = 1000
_FAILURES_SHOWN = 20
_MAX_DETAIL = 1 << 20
NO_DIGEST = bytes(8)
# Stands for a value that a test never got as far as.
ABSENT: Any = object()


class _Shower(reprlib.Repr):
    """Shows a value in bounded time and space."""

    def __init__(self, asks: bool) -> None:
        super().__init__()
        self._asks = asks
        self.maxlevel, self.maxstring, self.maxlong, self.maxother = 4, 600, 200, 600
        self.maxtuple = self.maxlist = self.maxset = self.maxfrozenset = self.maxdict = self.maxdeque = 40
        self._left = 2000

    def repr1(self, x: Any, level: int) -> str:
        self._left -= 1
        if self._left < 0:
            return "..."
        cls = type(x)
        if cls is int and x.bit_length() > 10_000:
            return f"<an integer of {x.bit_length()} bits>"
        if issubclass(cls, Handle):
            return self.repr_instance(x, level) if self._asks else f"<{cls.__name__} object>"
        return super().repr1(x, level)


def clip(text: str) -> str:
    return text if len(text) <= _MAX_TEXT else text[: _MAX_TEXT - 3] + "..."


class Finding:
    """How one test ended."""

    def __init__(self, outcome: str, cause: str = "", message: str = "", builtin: str = "") -> None:
        self.outcome = outcome
        self.cause = cause
        self.message = message
        self.builtin = builtin

    @property
    def is_failure(self) -> bool:
        return self.outcome in "FET"


PASSED = Finding("P")


def wrong(message: str = "") -> Finding:
    return Finding("F", "WRONG_ANSWER", message, "AssertionError")


def broken(message: str) -> Finding:
    return Finding("U", "BROKEN_TESTS", message)


def broken_checker(message: str) -> Finding:
    return Finding("U", "BROKEN_TASK", message)


class Results:
    """The outcomes of one suite."""

    def __init__(self, job: Job, subject: Subject) -> None:
        self.subject = subject
        self.outcomes: list[str] = []
        self.digests: dict[int, bytes] | None = {} if job["digests"] else None
        self._fail_fast = job["fail_fast"]
        self._full = job["full_detail"]
        self._timeout_budget = job["timeout_budget"]
        # Each test's id, file and line.
        self._places: dict[int, tuple[str, str, int]] = {}
        self._noun = "test"
        self._wants_ids = job["ids"]
        # A module that the tests import and the cell lacks, and any other fault that is the suite's alone.
        self.missing_module = self.task_fault = ""
        self._decisive: tuple[Finding, TestDetail] | None = None
        self._details: dict[int, TestDetail] = {}
        self._is_cut = self._has_unsendable = False

    def add(self, id: str, file: str = "", line: int = 0) -> int:
        """Make room for a test, not run as yet, and return its index."""
        self._places[len(self.outcomes)] = id, file, line
        self.outcomes.append("-")
        return len(self.outcomes) - 1

    def add_part(self, part: Part) -> int:
        """Make room for the tests that were planned, which have `places` or go by a `noun` and a number."""
        first, self._noun = len(self.outcomes), part.get("noun", "test")
        self._places.update(enumerate(part.get("places", ()), first))
        self.outcomes += "-" * part["count"]
        return first

    def place(self, index: int) -> tuple[str, str, int]:
        return self._places.get(index) or (f"{self._noun} {index + 1}", "", 0)

    @property
    def finished(self) -> bool:
        """Whether to run no more tests."""
        has_failed = self._decisive is not None and self._decisive[0].is_failure
        return (self._fail_fast and has_failed) or self.subject.lost >= self._timeout_budget

    def judge(self, error: BaseException | Finding | None) -> Finding:
        """Decide the test that has just ended."""
        subject = self.subject
        fault, doubt = subject.fault, subject.doubt
        subject.fault, subject.doubt = None, ""
        if fault is None and isinstance(error, Interruption):
            fault = error
        if fault:
            return Finding(fault.outcome, fault.cause, fault.message, fault.builtin)
        finding = self._explain(error) if isinstance(error, BaseException) else error or PASSED
        if finding.is_failure and doubt:
            return Finding("U", "CANNOT_CROSS", f"{doubt} ({finding.message or 'it failed here'})")
        return finding

    def _explain(self, error: BaseException) -> Finding:
        is_ours = not self.subject.threw(error)
        if isinstance(error, AssertionError) and is_ours:
            return wrong(text_of(error))
        if type(error).__name__ == "PackageNotFoundError":
            return broken(f"{text_of(error)}: check the folder that holds it, or name it with --requirements")
        if (
            isinstance(error, ModuleNotFoundError)
            and is_ours
            and str(error.name).partition(".")[0] not in sys.modules
        ):
            self.missing_module = str(error.name).partition(".")[0]
            return broken(f"the tests import {error.name}, which is missing: name it with --requirements")
        cause = "MEMORY" if isinstance(error, MemoryError) else "EXCEPTION"
        return Finding("E", cause, self.subject.describe(error), nearest_builtin(type(error)).__name__)

    def overrule(self, outcomes: str, finding: Finding) -> None:
        """Give a finding to every test that has one of these outcomes."""
        for index, outcome in enumerate(self.outcomes):
            if outcome in outcomes:
                self.outcomes[index] = "-"
                self.record(index, finding)

    def wants_detail(self, finding: Finding) -> bool:
        if self._full:
            return True
        is_first = finding.is_failure and not (self._decisive and self._decisive[0].is_failure)
        return finding.outcome not in "PS" and (is_first or len(self._details) < _FAILURES_SHOWN)

    def show(self, value: object, finding: Finding) -> str:
        """Render a value. The code is asked to render its own objects only once the test has failed."""
        if value is ABSENT:
            return ""
        try:
            return _Shower(finding.is_failure and not self.subject.broken).repr(value)
        except (Interruption, Exception):
            self.subject.fault = None
            return f"<{type(value).__name__} object>"

    def record(self, index: int, finding: Finding, name: str = "", **texts: str) -> None:
        """Note an outcome, and any of its `input`, `expected` and `actual`. A test's first failure stands."""
        if self.outcomes[index] not in "-PS":
            return
        self.outcomes[index] = finding.outcome
        self._has_unsendable |= finding.cause == "CANNOT_CROSS"
        if finding.cause == "BROKEN_TASK":
            self.task_fault = "its checker fails on the expected answer"
        if not self.wants_detail(finding):
            self._is_cut |= finding.outcome not in "PS"
            return
        id, file, line = self.place(index)
        texts.update(id=id, file=file, name=name or id, outcome=finding.outcome, message=finding.message)
        detail: TestDetail = {"index": index, "line": line}
        detail.update({key: clip(text) for key, text in texts.items() if text})  # type: ignore[typeddict-item]
        self._details[index] = detail
        best = self._decisive
        if finding.cause and (not best or (finding.is_failure and not best[0].is_failure)):
            self._decisive = finding, detail

    def report(self) -> Report:
        details, size = [], 0
        for detail in sorted(self._details.values(), key=lambda detail: detail["outcome"] in "PS"):
            size += sum(len(str(text)) + 12 for text in detail.values())
            if size <= _MAX_DETAIL:
                details.append(detail)
        report: Report = {
            "outcomes": "".join(self.outcomes),
            "tests": sorted(details, key=lambda detail: detail["index"]),
            "missing_module": self.missing_module,
            "task_fault": self.task_fault,
            "truncated": self._is_cut or size > _MAX_DETAIL,
            "unsendable_value": self._has_unsendable,
            "caveats": [clip(caveat) for caveat in self.subject.caveats][:10],
        }
        if self._wants_ids:
            report["ids"] = [clip(self.place(index)[0]) for index in range(len(self.outcomes))]
        if self._decisive:
            finding, detail = self._decisive
            report |= {
                "cause": finding.cause,
                "builtin": finding.builtin,
                "message": _summary(finding, detail),
            }
        if self.digests is not None:
            report["digests"] = b"".join(
                self.digests.get(i, NO_DIGEST) for i in range(len(self.outcomes))
            ).hex()
        return report


def _summary(finding: Finding, detail: TestDetail) -> str:
    if finding.cause == "LOAD_ERROR":
        return _one_line(finding.message)
    test = str(detail.get("input") or detail.get("name") or "")[:200]
    if finding.outcome == "F" and "expected" in detail and "actual" in detail:
        reason = f"expected {detail['expected'][:200]}, got {detail['actual'][:200]}"
    else:
        reason = finding.message.strip().partition("\n")[0] or "failed"
    return _one_line(f"{test}: {reason}".removeprefix(": "))


def _one_line(text: str) -> str:
    return clip(" ".join(line.strip() for line in text.splitlines() if line.strip()))
