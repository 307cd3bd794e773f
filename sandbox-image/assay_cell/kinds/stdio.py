"""Runs the code as a program on each input, and compares what it prints."""

from __future__ import annotations

import builtins
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, cast

from ..channel.errors import Interruption, Malformed
from ..runners.context import Part, Planning, Session
from ..runners.digest import digest
from ..runners.planning.source import BrokenSuite, Source, Usage
from ..runners.remote import Remote
from ..runners.results import Finding, broken_checker, wrong
from .calls.running import define

if TYPE_CHECKING:
    from ..contract import Stdio


Check = Callable[[str, str, str], object]


def plan(stdio: Stdio, planning: Planning) -> list[Part]:
    checker = stdio.get("checker", "")
    if checker and "check" not in Usage(Source("checker.py", checker).tree).bound:
        raise BrokenSuite("checker.py, line 1: there is no function check(stdin, expected, actual)")
    cases = [(case.get("stdin", ""), case.get("stdout", "")) for case in stdio.get("cases", ())]
    planning.plan["is_program"] = True
    part = {
        "noun": "case",
        "cases": cases,
        "by_lines": stdio.get("comparison") == "COMPARISON_LINES",
        "by_decimals": stdio.get("comparison") == "COMPARISON_DECIMAL_LINES",
        "ignore_case": stdio.get("ignore_case", False),
        "tolerance": stdio.get("tolerance", 0),
        "checker": checker,
        "count": len(cases),
    }
    return [part]


def _split(text: str, by_lines: bool) -> list[str]:
    if not by_lines:
        return text.split()
    return [line.rstrip() for line in text.rstrip().replace("\r\n", "\n").split("\n")]


def _is_close(expected: str, actual: str, tolerance: float) -> bool:
    if expected == actual:
        return True
    try:
        wanted, given = float(expected), float(actual)
    except ValueError:
        return False
    if "_" in actual or not (math.isfinite(wanted) and math.isfinite(given)):
        return False
    # An integer is an exact answer, even beside others that are not.
    is_exact = expected.lstrip("+-").isdigit() and actual.lstrip("+-").isdigit()
    return not is_exact and abs(wanted - given) <= tolerance * max(1, abs(wanted))


def same_output(expected: str, actual: str, by_lines: bool, tolerance: float) -> bool:
    wanted, given = _split(expected, by_lines), _split(actual, by_lines)
    if wanted == given or not tolerance or len(wanted) != len(given):
        return wanted == given
    if by_lines:
        return all(same_output(a, b, False, tolerance) for a, b in zip(wanted, given, strict=True))
    return all(_is_close(a, b, tolerance) for a, b in zip(wanted, given, strict=True))


def _same_decimals(expected: str, actual: str) -> bool:
    from decimal import Decimal

    try:
        return [*map(Decimal, expected.split())] == [*map(Decimal, actual.split())]
    except ArithmeticError:
        return False


def _compare(part: Part, expected: str, actual: str) -> bool:
    if part.get("ignore_case"):
        expected, actual = expected.lower(), actual.lower()
    if not part.get("by_decimals"):
        return same_output(expected, actual, part["by_lines"], part["tolerance"])
    wanted, given = ([line.strip() for line in text.strip().split("\n")] for text in (expected, actual))
    return len(wanted) == len(given) and all(
        a == b or _same_decimals(a, b) for a, b in zip(wanted, given, strict=True)
    )


def _ending(status: int, failure: bytes) -> Interruption:
    builtin, _, message = failure.decode(errors="replace").partition("\n")
    cls = vars(builtins).get(builtin)
    if isinstance(cls, type) and issubclass(cls, BaseException):
        return Interruption("E", "MEMORY" if cls is MemoryError else "EXCEPTION", message, cls.__name__)
    how = f"exited with status {status}" if status > 0 else f"was killed by signal {-status}"
    return Interruption("E", "DIED", f"the program {how}")


def _output(link: Remote, stdin: str, limit: int) -> str:
    try:
        answer = link.request("program", stdin.encode(), limit)
    except Exception as error:
        builtin = type(error).__name__ if vars(builtins).get(type(error).__name__) is type(error) else ""
        raise Interruption(
            "E", "LOAD_ERROR", f"the code does not load: {link.describe(error)}", builtin
        ) from None
    match answer:
        case (int(status), bytes(output), bytes(failure)):
            if len(output) > limit:
                raise Interruption("E", "LIMIT", "the program printed more than its limit")
            if status < 0:
                link.raise_if_limited()
            if status:
                raise _ending(status, failure)
            return output.decode(errors="replace")
    link.cut(Malformed("it is not a program's result"))


def _judge(check: Check, stdin: str, expected: str, actual: str, link: Remote) -> Finding | None:
    """A refusal counts against the code only if the checker takes the expected output."""
    try:
        if check(stdin, expected, actual):
            return None
        finding = wrong()
    except (Exception, SystemExit) as error:
        finding = wrong(f"the checker program could not read the output: {link.describe(error)}")
    try:
        return (
            finding
            if check(stdin, expected, expected)
            else broken_checker("the checker refuses the expected output")
        )
    except (Exception, SystemExit) as error:
        return broken_checker(f"the checker fails on the expected output: {link.describe(error)}")


def run(part: Part, session: Session) -> None:
    job, results, link = session.job, session.results, cast(Remote, session.results.subject)
    by_lines = part["by_lines"]
    results.add_part(part)
    try:
        check: Check = (
            define(part["checker"], "checker.py", "check", {"__name__": "checker"})
            if part["checker"]
            else lambda stdin, expected, actual: _compare(part, expected, actual)
        )
    except Exception as error:
        results.record(0, broken_checker(f"the checker does not load: {link.describe(error)}"))
        return
    for index, (stdin, expected) in enumerate(part["cases"]):
        if results.finished:
            return
        verdict: BaseException | Finding | None = None
        actual = ""
        try:
            link.begin(job["seconds_each"])
            actual = _output(link, stdin, job["output_bytes"])
            if results.digests is not None:
                results.digests[index] = digest(_split(actual, by_lines))
            verdict = _judge(check, stdin, expected, actual, link)
        except Interruption as fault:
            verdict = fault
        link.end()
        results.record(index, results.judge(verdict), input=stdin, expected=expected, actual=actual)
