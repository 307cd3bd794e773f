"""Runs a compiled suite against one candidate."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING

from ..channel.errors import Interruption
from ..kinds import KINDS
from . import evaluation
from .context import Part, Plan, Session
from .imports import Importer
from .names import Names
from .remote import Remote
from .results import Finding, Results, broken
from .subject import Subject

if TYPE_CHECKING:
    from ..cell import Cell
    from ..contract import Job, Report
    from .local import Local


def run(cell: Cell, job: Job, plan: Plan) -> Report:
    """Return the report."""
    # The Verifier leaves out a copy of the code that came with the tests.
    plan["local"] = [name for name in plan["local"] if name not in job["replaced_modules"]]
    if cell.peer < 0:
        # It imports what only one cell needs.
        from .local import Local

        local = Local(job, plan)
        _enter_folders(plan)
        results = _run(local, job, plan)
        _conclude(local, results)
    else:
        _enter_folders(plan)
        link = Remote(cell, job)
        with evaluation.guarded(link):
            results = _run(link, job, plan)
    return results.report()


def _enter_folders(plan: Plan) -> None:
    sys.path[:0] = map(os.path.abspath, plan["folders"])


def _conclude(local: Local, results: Results) -> None:
    """Apply what the guards found to the whole suite."""
    local.conclude()
    if local.tampering or (local.fault and local.fault.cause == "TAMPERING"):
        results.overrule("PS-", Finding("F", "TAMPERING", local.tampering or str(local.fault)))
    elif local.distrust:
        results.overrule("P", Finding("U", "CANNOT_CROSS", local.distrust))


def _run(subject: Subject, job: Job, plan: Plan) -> Results:
    results, names = Results(job, subject), Names(subject, plan)
    if plan["needs_importer"] or job["layout"]["main"] in plan["imports"]:
        Importer(subject, names, job["layout"], plan).install()
    finding = _open(plan, names, results)
    for part in plan["parts"]:
        if finding:
            _fail_all(part, finding, results)
        elif results.finished:
            results.add_part(part)
        else:
            _run_part(part, Session(job, plan, names, results))
    if plan["kind"] == "files" and set(results.outcomes) - {"S"} == {"P"} and not subject.was_used():
        _note_unused(plan, results)
    return results


def _note_unused(plan: Plan, results: Results) -> None:
    """Tests that pass without the code may have tested a copy of their own."""
    subject = results.subject
    try:
        copies = set(subject.load("defines", *plan["defined"])) & set(plan["defined"])
    except Interruption:
        copies = set()
    others = sorted(copies) or [name for name in plan["imports"] if name in plan["local"]]
    reason = f": they have their own {others[0]}" if others else ""
    results.record(results.add("the suite"), broken(f"the tests never use the code{reason}"))


def _open(plan: Plan, names: Names, results: Results) -> Finding | None:
    """Load the code and run the set-up. Return what every test comes to, if that fails."""
    subject = results.subject
    try:
        subject.begin()
        names.open()
    except Interruption as fault:
        return results.judge(fault)
    except BaseException as error:
        # Set-up code that never touched the code has only itself to blame.
        if not plan["setup_uses_code"] and not subject.fault:
            results.task_fault = "its set-up code fails"
            return broken(f"the set-up code failed: {subject.describe(error)}")
        return results.judge(error)
    finally:
        subject.end()
    return results.judge(None) if subject.fault else None


def _fail_all(part: Part, finding: Finding, results: Results) -> None:
    first = results.add_part(part) if part["count"] else results.add(part.get("path", "the suite"))
    results.record(first, finding, "loading the code")
    results.outcomes[first:] = finding.outcome * (part["count"] or 1)


def _run_part(part: Part, session: Session) -> None:
    results, subject = session.results, session.results.subject
    try:
        KINDS[session.plan["kind"]].run(part, session)
    except BaseException as error:
        subject.end()
        is_fault = subject.fault or isinstance(error, Interruption) or subject.threw(error)
        finding = (
            results.judge(error) if is_fault else broken(f"the tests stopped: {subject.describe(error)}")
        )
        unrun = results.outcomes.index("-") if "-" in results.outcomes else results.add("the suite")
        results.record(unrun, finding, part.get("path", ""))
