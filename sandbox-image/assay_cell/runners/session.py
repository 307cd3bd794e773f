"""Runs a compiled suite against one candidate."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING, Any

from ..channel.errors import Interruption
from . import evaluation
from .calls import CallsRun
from .code import Code
from .imports import Importer
from .names import Names
from .remote import Remote
from .results import Finding, Results, broken
from .script import run_script, run_statements
from .subject import Local, Subject

if TYPE_CHECKING:
    from ..cell import Cell


def run(cell: Cell, job: dict[str, Any], plan: dict[str, Any]) -> dict[str, Any]:
    """Return the report."""
    if plan["folders"]:
        sys.path[:0] = map(os.path.abspath, plan["folders"])
    if cell.peer < 0:
        return _run(Local(job, Code(job, job["source"].encode())), job, plan)
    link = Remote(cell, job)
    with evaluation.guarded(link):
        return _run(link, job, plan)


def _run(subject: Subject, job: dict[str, Any], plan: dict[str, Any]) -> dict[str, Any]:
    results, names = Results(job, subject), Names(subject, plan)
    if plan["needs_importer"] or job["main"] in plan["imports"]:
        Importer(subject, names, job, plan).install()
    finding = _open(plan, names, results)
    for part in plan["parts"]:
        if finding:
            _fail_all(part, finding, results)
        elif results.finished:
            results.add(part["count"])
        else:
            _run_part(part, job, plan, names, results)
    if subject.is_remote and not subject.is_used and plan["has_files"] and "P" in results.outcomes:
        _note_unused(plan, results)
    return results.report()


def _note_unused(plan: dict[str, Any], results: Results) -> None:
    """Tests that pass without the code may have tested a copy of their own."""
    subject = results.subject
    try:
        copies = set(subject.load("defines", *plan["defined"])) & set(plan["defined"])
    except Interruption:
        copies = set()
    others = sorted(copies) or [name for name in plan["imports"] if name in plan["local"]]
    if others:
        results.record(
            results.add(), broken(f"the tests never use the code: they have their own {others[0]}")
        )
    else:
        subject.caveats["The tests never used the code."] = None


def _open(plan: dict[str, Any], names: Names, results: Results) -> Finding | None:
    """Load the code and run the set-up. Return what every test comes to, if that fails."""
    if plan["is_program"]:
        return None
    subject = results.subject
    try:
        subject.begin()
        names.open()
    except Interruption as fault:
        return results.judge(fault)
    except BaseException as error:
        # Set-up code that never touched the code has only itself to blame.
        if not plan["setup_uses_code"] and not subject.fault:
            return broken(f"the set-up code failed: {subject.describe(error)}")
        return results.judge(error)
    finally:
        subject.end()
    return results.judge(None) if subject.fault else None


def _fail_all(part: dict[str, Any], finding: Finding, results: Results) -> None:
    count = part["count"] or 1
    first = results.add(count)
    results.record(first, finding, "loading the code")
    results.outcomes[first:] = finding.outcome * count


def _run_part(
    part: dict[str, Any], job: dict[str, Any], plan: dict[str, Any], names: Names, results: Results
) -> None:
    subject = results.subject
    try:
        match part["kind"], subject:
            case "script", _:
                run_script(part, names, results)
            case "statements", _:
                run_statements(part, names, results, job["only"])
            case "calls", Remote() as link:
                CallsRun(part, names, results, link).run()
            case "stdio", Remote() as link:
                from . import stdio

                stdio.run(part, job, results, link)
            case "doctest", _:
                from . import doctests

                doctests.run(part, names, results)
            case "unittest", _:
                from . import unittests

                unittests.run(part, names, results, plan["imports"])
            case "pytest", _:
                from . import pytests

                pytests.run(part, names, results, plan["imports"])
    except BaseException as error:
        subject.end()
        is_fault = subject.fault or isinstance(error, Interruption) or subject.threw(error)
        finding = (
            results.judge(error) if is_fault else broken(f"the tests stopped: {subject.describe(error)}")
        )
        unrun = results.outcomes.index("-") if "-" in results.outcomes else results.add()
        results.record(unrun, finding, part.get("path", ""))
