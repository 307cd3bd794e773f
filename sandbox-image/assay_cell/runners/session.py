"""Runs a compiled suite against one candidate."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING

from ..channel.errors import Interruption
from ..kinds import KINDS
from . import evaluation
from .code import Code
from .context import Part, Plan, Session
from .imports import Importer
from .names import Names
from .remote import Remote
from .results import Finding, Results, broken
from .subject import Local, Subject

if TYPE_CHECKING:
    from ..cell import Cell
    from ..contract import Job, Report


def run(cell: Cell, job: Job, plan: Plan) -> Report:
    """Return the report."""
    if plan["folders"]:
        sys.path[:0] = map(os.path.abspath, plan["folders"])
    if cell.peer < 0:
        return _run(Local(job, Code(job["layout"], job["source"].encode())), job, plan)
    link = Remote(cell, job)
    with evaluation.guarded(link):
        return _run(link, job, plan)


def _run(subject: Subject, job: Job, plan: Plan) -> Report:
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
    if subject.is_remote and not subject.is_used and plan["kind"] == "files" and "P" in results.outcomes:
        _note_unused(plan, results)
    return results.report()


def _note_unused(plan: Plan, results: Results) -> None:
    """Tests that pass without the code may have tested a copy of their own."""
    subject = results.subject
    try:
        copies = set(subject.load("defines", *plan["defined"])) & set(plan["defined"])
    except Interruption:
        copies = set()
    others = sorted(copies) or [name for name in plan["imports"] if name in plan["local"]]
    if others:
        results.record(
            results.add("the suite"), broken(f"the tests never use the code: they have their own {others[0]}")
        )
    else:
        subject.caveats["The tests never used the code."] = None


def _open(plan: Plan, names: Names, results: Results) -> Finding | None:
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
