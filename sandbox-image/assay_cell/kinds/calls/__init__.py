"""Calls of the entry point, whose expected values a reference gives."""

from __future__ import annotations

import marshal
from functools import partial
from typing import TYPE_CHECKING, Any

from ...runners.context import Part, Plan, Planning, Session
from ...runners.planning.source import BrokenSuite
from ...runners.results import Results
from .marking import Marker
from .running import CallsRun

if TYPE_CHECKING:
    from ...contract import Calls


def plan(calls: Calls, planning: Planning) -> list[Part]:
    from .expected import plan_calls

    plan = planning.plan
    if not plan["entry"]:
        raise BrokenSuite("a suite of calls needs an entry point")
    try:
        namespace = _set_up(plan)
    except Exception as error:
        raise BrokenSuite(f"the set-up code failed: {type(error).__name__}: {error}") from error
    part, rows = plan_calls(calls, plan["entry"], namespace)
    if planning.tabulator and all(rows):
        planning.table = {"function": plan["entry"], "rows": rows, "noun": part["noun"]}
    return [part]


def _set_up(plan: Plan) -> dict[str, Any]:
    namespace: dict[str, Any] = {"__name__": "__main__"}
    for code in filter(None, (plan["classes"], plan["setup"])):
        exec(code, namespace)
    return namespace


def run(part: Part, session: Session) -> None:
    CallsRun(part, session.names, session.results).run()


def rule(plan: Plan, results: Results, tests: list[int], answers: list[memoryview]) -> None:
    """Rule on answers that the Verifier has found to be in the closed encoding."""
    (part,) = plan["parts"]
    results.add_part(part)
    marker = Marker(part, plan["entry"], _set_up(plan), results)
    for index, answer in zip(tests, answers, strict=True):
        if not results.finished:
            results.subject.begin(part["seconds"][index])
            marker.settle(index, partial(marshal.loads, answer))
