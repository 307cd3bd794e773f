"""Calls of the entry point, whose expected values a reference gives."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...runners.context import Part, Planning, Session
from ...runners.planning.source import BrokenSuite
from .running import CallsRun

if TYPE_CHECKING:
    from ...contract import Calls


def plan(calls: Calls, planning: Planning) -> list[Part]:
    from .expected import plan_calls

    plan = planning.plan
    if not plan["entry"]:
        raise BrokenSuite("a suite of calls needs an entry point")
    namespace: dict[str, Any] = {"__name__": "__main__"}
    try:
        for code in filter(None, (plan["classes"], plan["setup"])):
            exec(code, namespace)
    except Exception as error:
        raise BrokenSuite(f"the set-up code failed: {type(error).__name__}: {error}") from error
    return [plan_calls(calls, plan["entry"], namespace)]


def run(part: Part, session: Session) -> None:
    CallsRun(part, session.names, session.results).run()
