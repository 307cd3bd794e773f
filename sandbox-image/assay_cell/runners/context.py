"""What every kind of suite is given, to plan and to run."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..contract import Job, Table
    from .names import Names
    from .planning.source import Usage
    from .planning.table import Tabulator
    from .results import Results

# Plans and their parts are marshalled between cells, and never read in Go.
Plan = dict[str, Any]
Part = dict[str, Any]


class Planning:
    def __init__(self, plan: Plan, contents: dict[str, bytes], usage: Usage) -> None:
        self.plan, self.contents, self.usage = plan, contents, usage
        # Cleared once a test does more than compute on plain values.
        self.is_plain = True
        # For each test, why it tests nothing, or else "".
        self.vacuity: list[str] = []
        # It is absent where the set-up code does more than define names.
        self.tabulator: Tabulator | None = None
        self.table: Table | None = None


class Session:
    def __init__(self, job: Job, plan: Plan, names: Names, results: Results) -> None:
        self.job, self.plan, self.names, self.results = job, plan, names, results
