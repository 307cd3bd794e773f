"""Parses and compiles a suite, and reports the plan that the checker runs."""

from __future__ import annotations

import marshal
import sys
from typing import TYPE_CHECKING

from ..channel import wire
from ..runners.planning.plan import plan_suite
from ..runners.planning.source import BrokenSuite

if TYPE_CHECKING:
    from ..cell import Cell


def main(cell: Cell) -> None:
    request, data = wire.unpack(cell.input)
    contents, start = {}, 0
    for path, size in request["files"]:
        contents[path] = data[start : start + size]
        start += size
    cell.report(b"started\n")
    try:
        plan = plan_suite(request["suite"], contents)
    except BrokenSuite as error:
        cell.report(wire.pack({"error": str(error)[:1000]}))
        return
    parts = plan["parts"]
    summary = {
        "python": sys.hexversion,
        "count": sum(part["count"] for part in parts) if all(part["count"] for part in parts) else 0,
        "pytest": "pytest" in plan["imports"] + plan["words"] or any(p["kind"] == "pytest" for p in parts),
        "needs_files": bool(plan["folders"]),
        "flaws": [test[0] for part in parts for test in part.get("tests", ()) if isinstance(test[0], str)][
            :1
        ],
    }
    cell.report(wire.pack(summary, marshal.dumps(plan)))
