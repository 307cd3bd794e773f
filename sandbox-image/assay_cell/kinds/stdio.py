"""Rules on a program's output with the suite's own checker. Any other comparison is made in Go."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from ..channel.errors import Interruption
from ..runners.context import Part, Plan, Planning
from ..runners.planning.source import BrokenSuite, Source, Usage
from ..runners.results import Finding, Results, broken_checker, wrong
from ..runners.subject import Subject
from .calls.marking import define

if TYPE_CHECKING:
    from ..contract import Stdio


Check = Callable[[str, str, str], object]


def plan(stdio: Stdio, planning: Planning) -> list[Part]:
    """Only a suite that has a checker is planned, and it comes with its cases blank."""
    if "check" not in Usage(Source("checker.py", stdio["checker"]).tree).bound:
        raise BrokenSuite("checker.py, line 1: there is no function check(stdin, expected, actual)")
    part = {"noun": "case", "checker": stdio["checker"], "seconds": stdio.get("seconds_each", 0)}
    return [{**part, "count": len(stdio.get("cases", ()))}]


def _judge(check: Check, stdin: str, expected: str, actual: str, subject: Subject) -> Finding | None:
    """A refusal counts against the code only if the checker takes the expected output."""
    try:
        if check(stdin, expected, actual):
            return None
        finding = wrong()
    except (Exception, SystemExit) as error:
        finding = wrong(f"the checker program could not read the output: {subject.describe(error)}")
    try:
        return (
            finding
            if check(stdin, expected, expected)
            else broken_checker("the checker refuses the expected output")
        )
    except (Exception, SystemExit) as error:
        return broken_checker(f"the checker fails on the expected output: {subject.describe(error)}")


def rule(plan: Plan, results: Results, tests: list[int], texts: list[memoryview]) -> None:
    """`texts` holds each test's stdin, expected output and output."""
    (part,), subject = plan["parts"], results.subject
    results.add_part(part)
    try:
        check: Check = define(part["checker"], "checker.py", "check", {"__name__": "checker"})
    except Exception as error:
        results.record(tests[0], broken_checker(f"the checker does not load: {subject.describe(error)}"))
        return
    for place, index in enumerate(tests):
        if results.finished:
            return
        stdin, expected, actual = (str(text, errors="replace") for text in texts[3 * place : 3 * place + 3])
        try:
            subject.begin(part["seconds"])
            verdict: BaseException | Finding | None = _judge(check, stdin, expected, actual, subject)
        except Interruption as fault:
            verdict = fault
        subject.end()
        results.record(index, results.judge(verdict), input=stdin, expected=expected, actual=actual)
