"""Runs a task's checker on a program's outputs, and reports a letter for each: P, F, or U for the checker's fault."""

from __future__ import annotations

import json
import runpy
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from assay_cell.cell import Cell

    cell: Cell


def accepts(check: Callable[[str, str, str], object] | None, stdin: str, expected: str, actual: str) -> bool:
    try:
        return check is not None and bool(check(stdin, expected, actual))
    except (Exception, SystemExit):
        return False


with open("cases.json", encoding="utf-8") as file:
    cases: list[list[str]] = json.load(file)
try:
    checker = runpy.run_path("checker.py", run_name="checker").get("check")
except (Exception, SystemExit):
    checker = None
for given, wanted, printed in cases:
    if accepts(checker, given, wanted, printed):
        cell.report(b"P")  # noqa: F821
    else:
        # A refusal counts against the code only if the checker takes the expected output.
        cell.report(b"F" if accepts(checker, given, wanted, wanted) else b"U")  # noqa: F821
