"""Parses and compiles a suite, and reports the plan that the checker runs."""

from __future__ import annotations

import gc
import marshal
import sys
from typing import TYPE_CHECKING

from ..channel import wire
from ..runners.planning.plan import plan_suite
from ..runners.planning.source import BrokenSuite

if TYPE_CHECKING:
    from ..cell import Cell
    from ..contract import PlanSummary, Preparation

# Tests that use one of these can't pass in two cells.
_SHARING = frozenset(
    ["patch", "monkeypatch", "mocker", "freeze_time", "tmp_path", "mkdtemp", "TemporaryDirectory", "Barrier"]
)


def main(cell: Cell) -> None:
    # An expected value may be an integer of any length.
    sys.set_int_max_str_digits(0)
    request: Preparation
    request, data = wire.unpack_parts(cell.input)
    contents = dict(zip(request["paths"], map(bytes, data), strict=True))
    if contents:
        # A syntax tree is millions of objects, and none of them is garbage.
        gc.disable()
    cell.report(b"started\n")
    try:
        plan = plan_suite(request["suite"], contents, request["compiles"])
    except BrokenSuite as error:
        cell.report(wire.pack({"error": str(error)[:1000]}))
        return
    table = plan.pop("table")
    if not plan:
        facts = {"python": sys.hexversion, "count": len(table["rows"]), "is_plain": True, "vacuity": [""]}
        cell.report(wire.pack({**facts, "table": table}))
        return
    parts = plan["parts"]
    summary: PlanSummary = {
        "table": table,
        "python": sys.hexversion,
        "count": sum(part["count"] for part in parts) if all(part["count"] for part in parts) else 0,
        "needs_pytest": "pytest" in plan["imports"] + plan["words"]
        or any(p.get("kind") == "pytest" for p in parts),
        "needs_files": bool(plan["folders"]),
        "flaw": plan["flaw"],
        "is_plain": plan["is_plain"],
        "impure_tests": plan.get("impure", []),
        "shares_process": not _SHARING.isdisjoint(plan["words"] + plan["attributes"]),
        "vacuity": plan["vacuity"],
        "imports": plan["imports"],
    }
    cell.report(wire.pack(summary, marshal.dumps(plan)))
